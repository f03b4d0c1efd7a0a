"""The single changes to a study, or to its assumptions, of which a repair is made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace

from reasoner.advice.edges import AnyEdge, edited, link, links_of
from reasoner.clusters.kinds import thinned
from reasoner.clusters.permits import drawings
from reasoner.values.graph import FrozenMap, Graph
from reasoner.values.names import natural_key, quote
from reasoner.values.query import Query

# Of the members that nothing tells apart, an edge is narrowed to this many.
_MOST_ALIKE = 10


@dataclass(frozen=True)
class RemoveEdge:
    edge: AnyEdge

    def __str__(self) -> str:
        return f"assume no {self.edge}"

    def apply(self, graph: Graph) -> Graph:
        return edited(graph, removed=[self.edge])

    def touches(self, graph: Graph, blamed: Set[AnyEdge]) -> bool:
        """Whether the change can spoil a counterexample that uses only the blamed edges."""
        return any(_stands_for(self.edge, edge, graph) for edge in blamed)


@dataclass(frozen=True)
class NarrowEdge:
    edge: AnyEdge
    narrower: AnyEdge
    # The R_Cluster that only `edge` names. The edges that it permits inside go with its name.
    dissolved: str | None = None

    def __str__(self) -> str:
        also = f", with no edges inside {quote(self.dissolved)}" if self.dissolved else ""
        return f"narrow {self.edge} to {self.narrower}{also}"

    def apply(self, graph: Graph) -> Graph:
        kept = (item for item in graph.indicator_clusters.items() if item[0] != self.dissolved)
        graph = edited(graph, added=[self.narrower], removed=[self.edge])
        return replace(graph, indicator_clusters=FrozenMap(kept))

    def touches(self, graph: Graph, blamed: Set[AnyEdge]) -> bool:
        inside = graph.members(self.dissolved) if self.dissolved else frozenset()
        return any(
            (_stands_for(self.edge, edge, graph) and not _stands_for(self.narrower, edge, graph))
            or {edge.tail, edge.head} <= inside
            for edge in blamed
        )


@dataclass(frozen=True)
class MeasureLatent:
    variable: str

    def __str__(self) -> str:
        return f"measure {quote(self.variable)}"

    def apply(self, graph: Graph) -> Graph:
        return replace(graph, latent=graph.latent - {self.variable})

    def touches(self, graph: Graph, blamed: Set[AnyEdge]) -> bool:
        return any(self.variable in (edge.tail, edge.head) for edge in blamed)


@dataclass(frozen=True)
class CollectInFull:
    variable: str

    def __str__(self) -> str:
        return f"collect {quote(self.variable)} in full"

    def apply(self, graph: Graph) -> Graph:
        return collected(graph, {self.variable})

    def touches(self, graph: Graph, blamed: Set[AnyEdge]) -> bool:
        # An indicator without edges is a coin, which hides nothing that more rows would not show.
        indicator = graph.missing[self.variable]
        return any(indicator in edge[:2] for edge in (*blamed, *graph.dropout_edges))


@dataclass(frozen=True)
class KeepAllRows:
    variable: str

    def __str__(self) -> str:
        return f"keep the rows that {quote(self.variable)} leaves out"

    def apply(self, graph: Graph) -> Graph:
        return replace(graph, selected=graph.selected - {self.variable})

    def touches(self, graph: Graph, blamed: Set[AnyEdge]) -> bool:
        return True  # Even with no edges, the share of rows that it keeps is unknown.


Change = RemoveEdge | NarrowEdge | MeasureLatent | CollectInFull | KeepAllRows


def _stands_for(drawn: AnyEdge, edge: AnyEdge, graph: Graph) -> bool:
    ways = drawings(graph, (edge.tail, edge.head), edge.directed)
    return drawn.directed == edge.directed and (drawn.tail, drawn.head) in ways


def collected(graph: Graph, variables: Set[str]) -> Graph:
    """The graph in which these are never missing. Indicators left idle go, with their edges."""
    missing = {name: its for name, its in graph.missing.items() if name not in variables}
    gone = set(graph.indicators.difference(missing.values()))
    gone.update(name for name in graph.indicator_clusters if graph.members(name) <= gone)
    chains = (tuple(name for name in chain if name in missing) for chain in graph.monotone)
    kept = {name: its - gone for name, its in graph.indicator_clusters.items() if name not in gone}
    return replace(
        edited(graph, removed=(edge for edge in links_of(graph) if {edge.tail, edge.head} & gone)),
        missing=FrozenMap(missing),
        indicator_clusters=FrozenMap(kept),
        monotone=frozenset(chain for chain in chains if len(chain) > 1),
    )


def narrowings(edges: Iterable[AnyEdge], graph: Graph, query: Query) -> Iterator[NarrowEdge]:
    """Each edge with one of its ends replaced by a single member."""
    thin = thinned(graph, query, _MOST_ALIKE, query.names)
    members = {n: sorted(its, key=natural_key) for n, its in thin.groups.items() if len(its) > 1}
    uses = Counter(end for edge in links_of(graph) for end in {edge.tail, edge.head})
    for edge in edges:
        narrower = [link(tail, edge.head, edge.directed) for tail in members.get(edge.tail, ())]
        narrower += [link(edge.tail, head, edge.directed) for head in members.get(edge.head, ())]
        for other in dict.fromkeys(narrower):
            left = set(edge[:2]).difference(other[:2], query.names)
            unnamed = (end for end in left if uses[end] == 1 and end not in graph.clusters)
            yield NarrowEdge(
                edge, other, None if graph.inside_drawn else min(unnamed, default=None)
            )
