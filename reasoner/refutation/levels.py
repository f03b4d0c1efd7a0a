"""Choose the numbers of levels at which to try the rank test."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import TopologicalSorter
from itertools import combinations, islice

from reasoner.graph import Graph
from reasoner.limits import Deadline
from reasoner.query import Query
from reasoner.refutation.core import Edges
from reasoner.refutation.obstruction import Obstruction
from reasoner.refutation.rank import Rank, rises


def by_rank(
    graph: Graph, query: Query, edges: Edges, deadline: Deadline, tries: int
) -> Obstruction | None:
    for rank in islice(dict.fromkeys(_choices(graph, edges)), tries):
        network = rank.network(graph, query, edges, deadline)
        if network and rises(network):
            return Obstruction(graph, query, edges, rank)
    return None


def _choices(graph: Graph, edges: Edges) -> Iterator[Rank]:
    """With few levels, a child can stand in for its hidden parent. So some nodes get more."""
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for parent, child in sorted(edges.directed):
        sorter.add(child, parent)
    causes = {parent for parent, _ in edges.directed} & graph.variables
    names = [name for name in sorter.static_order() if name in causes]
    hidden = (2, 4) if edges.bidirected else (2,)
    yield from (Rank((), levels) for levels in hidden)
    for size, many in ((1, 4), (2, 4), (1, 6), (len(names), 3), (3, 4), (2, 6), (1, 9)):
        for chosen in islice(combinations(names, size), 6):
            yield from (Rank(tuple((name, many) for name in chosen), levels) for levels in hidden)
    if edges.bidirected:
        yield Rank((), 8)
