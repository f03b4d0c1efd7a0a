"""Choose the numbers of levels at which to try the rank test."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import combinations, islice, permutations
from math import prod

from reasoner.kernel.core import Edges, cut_down
from reasoner.kernel.obstruction import Obstruction
from reasoner.kernel.rank import PRIMES, Rank, rises
from reasoner.kernel.sizes import Sizes
from reasoner.limits import Deadline
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# The levels that a few variables get, in the order in which they most often succeed.
_LEVELS = ((), (4,), (7,), (4, 4), (12, 3), (16,), (24, 5))
_MOST_ARRANGEMENTS = 8
_MOST_FREEDOM, _MOST_WORK = 600, 8_000_000
# What any test takes, in entries of a matrix.
_OVERHEAD = 5000


def by_rank(
    graph: Graph, query: Query, edges: Edges, deadline: Deadline, budget: int
) -> Iterator[Obstruction | None]:
    """Try choices of levels, with a pause after `budget` entries, and after six times that."""
    spent = 0
    if not (core := cut_down(graph, query, edges)):
        return
    for sizes in dict.fromkeys(_choices(graph, edges)):
        deadline.check()
        network = sizes.network(core[0])
        if network is None or network.freedom > _MOST_FREEDOM:
            if sizes == Sizes():
                return
            continue
        found = Obstruction(graph, query, edges, Rank(sizes))
        if rises(network, core[1], PRIMES[0], _MOST_WORK, deadline) and found.holds():
            yield found
        spent += network.freedom * min(network.freedom, prod(network.columns.values())) + _OVERHEAD
        if spent >= budget:
            yield None
            budget *= 6


def _choices(graph: Graph, edges: Edges) -> Iterator[Sizes]:
    """With few levels, a child can stand in for its hidden parent. So some nodes get more."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for parent, child in sorted(edges.directed):
        sorter.add(child, parent)
    causes = {parent for parent, _ in edges.directed} & graph.variables - graph.selected
    # A variable that can be missing is the likeliest to need the room.
    names = [name for name in sorter.static_order() if name in causes]
    names.sort(
        key=lambda name: (
            graph.missing.get(name, name if name in graph.latent else "") not in edges.ends
        )
    )
    hidden = (2, 4) if edges.bidirected else (2,)
    yield Sizes()
    # Where it is missing, a variable that hides itself is a latent, and needs as many levels.
    for name in names:
        if (name, graph.missing.get(name)) in edges.directed:
            yield from (Sizes(((name, many),)) for many in (4, 16))
    for many in _LEVELS:
        arrangements = combinations if len(set(many)) < 2 else permutations
        for chosen in islice(arrangements(names, len(many)), _MOST_ARRANGEMENTS):
            yield from (Sizes(tuple(zip(chosen, many, strict=True)), levels) for levels in hidden)
    if edges.bidirected:
        yield Sizes((), 8)
