"""Separations by name, in a graph over variables or in all that a cluster graph allows."""

from __future__ import annotations

from collections.abc import Iterable

from reasoner.clusters.permits import groups
from reasoner.limits import Deadline
from reasoner.logic.structure import Structure
from reasoner.values.graph import Graph
from reasoner.values.query import Query


class Separations:
    def __init__(self, graph: Graph, query: Query, deadline: Deadline) -> None:
        if groups(graph):
            from reasoner.clusters.views import AnyGraph, views
            from reasoner.logic.feasibility import near_cycles

            self.views = list(views(graph, query, deadline))
            # With no cycle among the clusters, no edge rules another out.
            self._walks_are_real = isinstance(self.views[-1], AnyGraph) or not near_cycles(graph)
        else:
            self.views, self._walks_are_real = [Structure(graph, deadline)], True

    def holds(
        self,
        one: Iterable[str],
        other: Iterable[str],
        given: Iterable[str] = (),
        actions: Iterable[str] = (),
    ) -> bool | None:
        """True if separated in all compatible graphs, False if joined in one, and else None."""
        if any(
            view.separated(*map(view.nodes, (one, other, given, actions))) for view in self.views
        ):
            return True
        return False if self._walks_are_real else None
