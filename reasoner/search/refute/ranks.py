"""Choose the numbers of levels at which to try the rank test."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from itertools import combinations, islice, permutations
from math import prod
from random import Random
from time import monotonic

from reasoner.kernel.rank import PRIMES, Rank, rises
from reasoner.limits import Deadline
from reasoner.models.network import Network, Sizes
from reasoner.search.refute.subgraphs import edges_of
from reasoner.values.graph import FrozenMap, Graph
from reasoner.values.query import Query

# The levels that a few variables get, in the order in which they most often succeed.
_LEVELS = ((4,), (7,), (4, 4), (12, 3), (16,), (24,))
_MOST_ARRANGEMENTS = 8
# What later tests draw from, for variables and for hidden causes, and their most free entries.
_DRAWN_LEVELS, _DRAWN_HIDDEN, _DRAWN_FREEDOM = (2, 2, 3, 3, 5, 8, 12), (2, 4, 4, 8), 300
# Large tests seldom succeed where smaller ones fail, so each draw may have a few more entries.
_DRAWN_ENTRIES = 1500
# Beyond these, one test would take longer than the clock may go unwatched.
_MOST_FREEDOM, _MOST_WORK = 500, 8_000_000
# Effort is counted in entries of a matrix: what any test adds, and the most of a quick one.
_OVERHEAD, _QUICK = 2500, 40_000
# Sums of products of its residues fit in 64 bits, which makes it quicker than the kernel's primes.
_PRIME = 2**26 - 5
BINARY = Rank(FrozenMap(), 2)


def find_rank(
    graph: Graph, query: Query, choices: Iterator[Rank], effort: int, deadline: Deadline
) -> Rank | None:
    """Test a claim that was cut down to its edges at the next choices, while the effort lasts."""
    for rank in choices:
        network = rank.network(graph)
        if network is not None and network.freedom <= _MOST_FREEDOM:
            if _rises(network, query, deadline):
                return rank
            effort -= _entries(network)
        effort -= _OVERHEAD
        if effort <= 0:
            break
    return None


def draw_rank(graph: Graph, query: Query, seed: int, deadline: Deadline) -> Rank | None:
    """One test at random numbers of levels, lowered until it is small enough."""
    random, names = Random(seed), resizable(graph)
    levels = [(name, random.choice(_DRAWN_LEVELS)) for name in names]
    rank = sized(levels, random.choice(_DRAWN_HIDDEN) if graph.bidirected else 2)

    def halved(name: str) -> Rank:
        return sized((rank.levels | {name: rank.levels[name] // 2 + 1}).items(), rank.hidden_levels)

    while (
        not (network := rank.network(graph))
        or network.freedom > _DRAWN_FREEDOM
        or _entries(network) > _DRAWN_ENTRIES * (seed + 10)
    ):
        if not rank.levels:
            return None
        rank = halved(random.choice(list(rank.levels)))
    if not _rises(network, query, deadline):
        return None
    # Fewer levels make a counterexample quicker to find and to read.
    for name in names:
        while name in rank.levels and _rises(halved(name).network(graph), query, deadline):
            rank = halved(name)
    return rank


def rank_again(rank: Rank, smaller: Graph, query: Query, deadline: Deadline) -> Rank | None:
    """The same numbers of levels, on fewer edges."""
    rank = sizes_in(smaller, rank)
    return rank if _rises(rank.network(smaller), query, deadline) else None


def is_quick(graph: Graph) -> bool:
    """Whether a test at two levels takes only milliseconds."""
    network = BINARY.network(graph)
    return network is not None and _entries(network) <= _QUICK


def resizable(graph: Graph) -> list[str]:
    """The variables whose number of levels a witness may choose."""
    return sorted((graph.variables & edges_of(graph).ends) - graph.selected)


def sized(levels: Iterable[tuple[str, int]], hidden: int = 2) -> Rank:
    return Rank(FrozenMap((name, int(many)) for name, many in levels if many > 2), hidden)


def sizes_in(smaller: Graph, sizes: Sizes) -> Rank:
    """Those of the sizes for which a graph with fewer edges still has a use."""
    names = resizable(smaller)
    levels = (pair for pair in sizes.levels.items() if pair[0] in names)
    return sized(levels, sizes.hidden_levels if smaller.bidirected else 2)


def _entries(network: Network) -> int:
    return network.freedom * min(network.freedom, prod(network.columns.values()))


def _rises(network: Network | None, query: Query, deadline: Deadline) -> bool:
    if network is None:
        return False
    deadline.check()
    start = monotonic()
    if found := rises(network, query, _PRIME, _MOST_WORK, deadline.check):
        # The kernel repeats this for each prime, and watches no clock.
        deadline.expect(len(PRIMES) * (monotonic() - start))
    return found


def usual_levels(graph: Graph) -> Iterator[Rank]:
    """With few levels, a child can stand in for its hidden parent. So some nodes get more."""
    yield BINARY
    edges = edges_of(graph)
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
            yield from (sized([(name, many)]) for many in (4, 16))
    hidden = (2, 4) if edges.bidirected else (2,)
    yield from (sized((), levels) for levels in hidden[1:])
    for many in _LEVELS:
        arrangements = combinations if len(set(many)) == 1 else permutations
        for chosen in islice(arrangements(names, len(many)), _MOST_ARRANGEMENTS):
            yield from (sized(zip(chosen, many, strict=True), levels) for levels in hidden)
