"""Separations by name, in a graph over variables or in all that a cluster graph allows."""

from __future__ import annotations

from collections.abc import Iterable

from reasoner.clusters.views import View, views
from reasoner.limits import Deadline
from reasoner.logic.relations import Relations
from reasoner.values.graph import Graph
from reasoner.values.query import Query


class Separations:
    """In a large cluster, only members that the query or the drawing tells apart can be split."""

    def __init__(self, graph: Graph, query: Query, deadline: Deadline) -> None:
        self._nodes = graph.nodes
        self.views = (
            [*views(graph, query, deadline)] if graph.groups else [Relations(graph, deadline)]
        )

    @property
    def exact(self) -> bool:
        """Whether each walk that is open in the finest view is open in some compatible graph."""
        return not isinstance(self.views[-1], View) or self.views[-1].exact

    def holds(
        self,
        one: Iterable[str],
        other: Iterable[str],
        given: Iterable[str] = (),
        actions: Iterable[str] = (),
    ) -> bool | None:
        """True if separated in all compatible graphs, False if joined in one, and else None."""
        parts = [set(part) for part in (one, other, given, actions)]
        for view in self.views:
            masks = [view.nodes(part) for part in parts]
            if isinstance(view, View) and any(
                mask & view.nodes(self._nodes - part)
                for mask, part in zip(masks[2:], parts[2:], strict=True)
            ):
                continue  # Conditioning on a part of one node would not close it.
            if view.separated(*masks):
                return True
            if not isinstance(view, View) or (view.exact and not masks[0] & masks[1]):
                return False
        return None
