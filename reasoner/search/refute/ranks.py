"""Choose the numbers of levels at which to try the rank test."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import combinations, islice
from math import prod
from random import Random
from time import monotonic

from reasoner.kernel.core import Edges
from reasoner.kernel.rank import PRIMES, Rank, rises
from reasoner.kernel.sizes import Sizes
from reasoner.limits import Deadline
from reasoner.models.network import Network
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# The levels that a few variables get, in the order in which they most often succeed.
_LEVELS = ((4,), (7,), (4, 4))
_MOST_ARRANGEMENTS = 8
# What later tests draw from, for variables and for hidden causes, and their most free entries.
_DRAWN_LEVELS, _DRAWN_HIDDEN, _DRAWN_FREEDOM = (2, 2, 3, 3, 5, 8, 12), (2, 4, 4, 8), 300
# Beyond these, one test would take longer than the clock may go unwatched.
_MOST_FREEDOM, _MOST_WORK = 500, 8_000_000
# What any test takes, in entries of a matrix.
_OVERHEAD = 5000


def find_rank(graph: Graph, query: Query, entries: int, deadline: Deadline) -> Rank | None:
    """Test a claim that was cut down to its edges, until the matrices had so many entries."""
    for sizes in dict.fromkeys(_choices(graph)):
        network = sizes.network(graph)
        if network is not None and network.freedom <= _MOST_FREEDOM:
            if _rises(network, query, deadline):
                return Rank(sizes)
            entries -= network.freedom * min(network.freedom, prod(network.columns.values()))
        entries -= _OVERHEAD
        if entries <= 0:
            break
    return None


def draw_rank(graph: Graph, query: Query, seed: int, deadline: Deadline) -> Rank | None:
    """One test at random numbers of levels, lowered until it is small enough."""
    random, names = Random(seed), (graph.variables & Edges.of(graph).ends) - graph.selected
    levels = {name: random.choice(_DRAWN_LEVELS) for name in sorted(names)}
    hidden = random.choice(_DRAWN_HIDDEN) if graph.bidirected else 2

    def sizes(levels: dict[str, int]) -> Sizes:
        return Sizes(tuple((name, many) for name, many in levels.items() if many > 2), hidden)

    while not (network := sizes(levels).network(graph)) or network.freedom > _DRAWN_FREEDOM:
        if not (roomy := sizes(levels).levels):
            return None
        name, many = random.choice(roomy)
        levels[name] = many // 2 + 1
    if not _rises(network, query, deadline):
        return None
    # Fewer levels make a counterexample quicker to find and to read.
    for name in list(levels):
        while levels[name] > 2:
            fewer = levels | {name: levels[name] // 2 + 1}
            if not (network := sizes(fewer).network(graph)) or not _rises(network, query, deadline):
                break
            levels = fewer
    return Rank(sizes(levels))


def rank_again(rank: Rank, smaller: Graph, query: Query, deadline: Deadline) -> Rank | None:
    """The same numbers of levels, on fewer edges. Two levels for all are tried anyway."""
    sizes = sizes_in(smaller, rank.sizes)
    network = None if sizes == Sizes() else sizes.network(smaller)
    return Rank(sizes) if network and _rises(network, query, deadline) else None


def sizes_in(smaller: Graph, sizes: Sizes) -> Sizes:
    """Those of the sizes for which a graph with fewer edges still has a use."""
    linked = Edges.of(smaller).ends
    levels = tuple((name, many) for name, many in sizes.levels if name in linked)
    return Sizes(levels, sizes.hidden_levels if smaller.bidirected else 2)


def _rises(network: Network, query: Query, deadline: Deadline) -> bool:
    start = monotonic()
    if found := rises(network, query, PRIMES[0], _MOST_WORK, deadline):
        # The kernel repeats this for each prime, and watches no clock.
        deadline.expect(len(PRIMES) * (monotonic() - start))
    return found


def _choices(graph: Graph) -> Iterator[Sizes]:
    """With few levels, a child can stand in for its hidden parent. So some nodes get more."""
    yield Sizes()
    edges = Edges.of(graph)
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for parent, child in sorted(edges.directed):
        sorter.add(child, parent)
    causes = ({parent for parent, _ in edges.directed} & graph.variables) - graph.selected
    names = [name for name in sorter.static_order() if name in causes]
    # A variable that can go unseen is the likeliest to need the room.
    names.sort(key=lambda name: name not in graph.missing and name not in graph.latent)
    # Where it is missing, a variable that hides itself is a latent, and needs as many levels.
    for name in names:
        if (name, graph.missing.get(name)) in edges.directed:
            yield from (Sizes(((name, many),)) for many in (4, 16))
    hidden = (2, 4) if edges.bidirected else (2,)
    yield from (Sizes((), levels) for levels in hidden[1:])
    for many in _LEVELS:
        for chosen in islice(combinations(names, len(many)), _MOST_ARRANGEMENTS):
            yield from (Sizes(tuple(zip(chosen, many, strict=True)), levels) for levels in hidden)
