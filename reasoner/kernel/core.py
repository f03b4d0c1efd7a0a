"""A claim, cut down to some of its edges."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from reasoner.values.graph import Edge, FrozenMap, Graph
from reasoner.values.query import Query


class Edges(NamedTuple):
    directed: frozenset[Edge]
    bidirected: frozenset[Edge]

    @classmethod
    def of(cls, graph: Graph) -> Edges:
        return cls(graph.directed - graph.dropout_edges, graph.bidirected)

    @classmethod
    def joined(cls, parts: Sequence[Edges]) -> Edges:
        return cls(*(frozenset().union(*(part[kind] for part in parts)) for kind in (0, 1)))

    @property
    def ends(self) -> frozenset[str]:
        return frozenset().union(*self.directed, *self.bidirected)

    @property
    def size(self) -> int:
        return len(self.directed) + len(self.bidirected)

    def among(self, nodes: Set[str]) -> Edges:
        return Edges(
            *(frozenset(e for e in part if e[0] in nodes and e[1] in nodes) for part in self)
        )

    def within(self, other: Edges | Graph) -> bool:
        return self.directed <= other.directed and self.bidirected <= other.bidirected

    def without(self, other: Edges) -> Edges:
        return Edges(self.directed - other.directed, self.bidirected - other.bidirected)

    def each(self) -> list[Edges]:
        nothing: frozenset[Edge] = frozenset()
        return [Edges(frozenset([edge]), nothing) for edge in sorted(self.directed)] + [
            Edges(nothing, frozenset([edge])) for edge in sorted(self.bidirected)
        ]


def cut_down(graph: Graph, query: Query, edges: Edges) -> tuple[Graph, Query] | None:
    """The claim on these edges, without the nodes that they leave alone, if an outcome is left.

    A lone node is independent of the rest, so it changes no verdict.
    """
    touched = set(edges.ends)
    recorders = {graph.missing.get(name, name) for name in touched}
    chains = _chains(graph, recorders)
    touched |= {graph.missing[name] for chain in chains for name in chain}
    outcomes, given, actions = (
        tuple(name for name in part if name in touched)
        for part in (query.outcomes, query.given, query.actions)
    )
    if not outcomes:
        return None
    missing = {name: its for name, its in graph.missing.items() if its in touched}
    small = Graph(
        variables=graph.variables & touched | missing.keys(),
        directed=edges.directed,
        bidirected=edges.bidirected,
        missing=FrozenMap(missing),
        latent=graph.latent & touched,
        monotone=chains,
    )
    values = tuple(pair for pair in query.values if pair[0] in touched & graph.indicators)
    return small, Query(outcomes, given, actions, values)


def _chains(graph: Graph, indicators: Iterable[str]) -> frozenset[tuple[str, ...]]:
    """The chains of dropout that meet these indicators, or one another. No model can omit them."""
    met, chains = set(indicators), set[tuple[str, ...]]()
    while fresh := {
        chain for chain in graph.monotone - chains if met & {graph.missing[name] for name in chain}
    }:
        chains |= fresh
        met |= {graph.missing[name] for chain in fresh for name in chain}
    return frozenset(chains)
