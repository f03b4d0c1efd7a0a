"""A claim, cut down to some of its edges."""

from __future__ import annotations

from collections.abc import Iterable, Set
from typing import NamedTuple

from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.query import Query


class Edges(NamedTuple):
    directed: frozenset[Edge]
    bidirected: frozenset[Edge]

    @classmethod
    def of(cls, graph: Graph) -> Edges:
        return cls(graph.directed - graph.dropout_edges, graph.bidirected)

    @property
    def ends(self) -> frozenset[str]:
        return frozenset().union(*self.directed, *self.bidirected)

    @property
    def size(self) -> int:
        return len(self.directed) + len(self.bidirected)

    def within(self, other: Edges | Graph) -> bool:
        return self.directed <= other.directed and self.bidirected <= other.bidirected


def cut_down(graph: Graph, query: Query, edges: Edges) -> tuple[Graph, Query] | None:
    """The claim on these edges, without the nodes that they leave alone, if an outcome is left.

    A lone node is independent of the rest, so it changes no verdict, unless it is an outcome that
    selects the rows.
    """
    touched = edges.ends | graph.selected.intersection(query.outcomes)
    recorders = {graph.missing.get(name, name) for name in touched}
    chains = _chains(graph, recorders)
    touched |= {graph.missing[name] for chain in chains for name in chain}
    asked = query_among(graph, query, touched)
    if not asked.outcomes or (query.exposures and not asked.exposures):
        return None
    missing = {name: its for name, its in graph.missing.items() if its in touched}
    small = Graph(
        variables=(graph.variables & touched).union(missing),
        directed=edges.directed,
        bidirected=edges.bidirected,
        missing=FrozenMap(missing),
        latent=graph.latent & touched,
        selected=graph.selected & touched,
        monotone=chains,
    )
    return small, asked


def query_among(graph: Graph, query: Query, nodes: Set[str]) -> Query:
    """The query's whole table on these nodes. Only indicators and selection keep their values."""
    outcomes, given, actions, exposures = (
        tuple(name for name in part if name in nodes)
        for part in (query.outcomes, query.given, query.actions, query.exposures)
    )
    values = tuple(
        (name, value)
        for name, value in query.values
        if name in nodes and (name in graph.indicators or name in graph.selected)
    )
    return Query(outcomes, given, actions, values, exposures=exposures)


def _chains(graph: Graph, indicators: Iterable[str]) -> frozenset[tuple[str, ...]]:
    """The chains of dropout that meet these indicators, or one another. No model can omit them."""
    met, chains = set(indicators), set[tuple[str, ...]]()
    while fresh := {
        chain for chain in graph.monotone - chains if met & {graph.missing[name] for name in chain}
    }:
        chains |= fresh
        met |= {graph.missing[name] for chain in fresh for name in chain}
    return frozenset(chains)
