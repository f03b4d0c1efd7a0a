"""Choose the numbers of levels at which to try the rank test."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import combinations, islice, permutations

from reasoner.kernel.core import Edges
from reasoner.kernel.obstruction import Obstruction
from reasoner.kernel.rank import Rank, rises
from reasoner.limits import Deadline
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# The levels that a few variables get, in the order in which they most often succeed.
_LEVELS = ((), (4,), (7,), (4, 4), (12, 3), (16,), (24, 5))
_MOST_ARRANGEMENTS = 8
# What any test takes, in entries of a matrix.
_OVERHEAD = 5000


def by_rank(
    graph: Graph, query: Query, edges: Edges, deadline: Deadline, budget: int
) -> Iterator[Obstruction | None]:
    """Try choices of levels, with a pause after `budget` entries, and after six times that."""
    spent = 0
    for rank in dict.fromkeys(_choices(graph, edges)):
        deadline.check()
        network = rank.network(graph, query, edges, deadline)
        if network is None:
            if rank == Rank():
                return
            continue
        if rises(network):
            yield Obstruction(graph, query, edges, rank)
        spent += network.freedom * network.most_rank + _OVERHEAD
        if spent >= budget:
            yield None
            budget *= 6


def _choices(graph: Graph, edges: Edges) -> Iterator[Rank]:
    """With few levels, a child can stand in for its hidden parent. So some nodes get more."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for parent, child in sorted(edges.directed):
        sorter.add(child, parent)
    causes = {parent for parent, _ in edges.directed} & graph.variables
    # A variable that can be missing is the likeliest to need the room.
    names = [name for name in sorter.static_order() if name in causes]
    names.sort(
        key=lambda name: (
            graph.missing.get(name, name if name in graph.latent else "") not in edges.ends
        )
    )
    hidden = (2, 4) if edges.bidirected else (2,)
    yield Rank()
    # Where it is missing, a variable that hides itself is a latent, and needs as many levels.
    for name in names:
        if (name, graph.missing.get(name)) in edges.directed:
            yield from (Rank(((name, many),)) for many in (4, 16))
    for many in _LEVELS:
        arrangements = combinations if len(set(many)) < 2 else permutations
        for chosen in islice(arrangements(names, len(many)), _MOST_ARRANGEMENTS):
            yield from (Rank(tuple(zip(chosen, many, strict=True)), levels) for levels in hidden)
    if edges.bidirected:
        yield Rank((), 8)
