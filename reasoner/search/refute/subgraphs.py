"""Sets of edges, as a search takes them apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from reasoner.kernel.obstruction import Edges
from reasoner.values.graph import Graph
from reasoner.values.query import Query

_NONE = frozenset[tuple[str, str]]()


def edges_of(graph: Graph) -> Edges:
    """Those that a model may do without."""
    return Edges(graph.directed - graph.dropout_edges, graph.bidirected)


def count(edges: Edges) -> int:
    return len(edges.directed) + len(edges.bidirected)


def singly(edges: Edges) -> list[Edges]:
    directed = [Edges(frozenset([edge]), _NONE) for edge in sorted(edges.directed)]
    return directed + [Edges(_NONE, frozenset([edge])) for edge in sorted(edges.bidirected)]


def own_edges(graph: Graph, query: Query) -> Iterator[Edges]:
    """Each edge between an outcome and its own indicator."""
    for name in filter(graph.missing.__contains__, query.outcomes):
        own = name, graph.missing[name]
        if own in graph.directed:
            yield Edges(frozenset([own]), _NONE)
        if (pair := (min(own), max(own))) in graph.bidirected:
            yield Edges(_NONE, frozenset([pair]))


def joined(parts: Sequence[Edges]) -> Edges:
    return Edges(*(frozenset().union(*(part[kind] for part in parts)) for kind in (0, 1)))


def among(edges: Edges, nodes: Set[str]) -> Edges:
    return Edges(*(frozenset(e for e in part if e[0] in nodes and e[1] in nodes) for part in edges))


def without(edges: Edges, other: Edges) -> Edges:
    return Edges(edges.directed - other.directed, edges.bidirected - other.bidirected)
