"""Separations by name, in a graph over variables or in all that a cluster graph allows."""

from __future__ import annotations

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from reasoner.clusters.permits import groups, homes
from reasoner.graph import Graph
from reasoner.limits import Deadline
from reasoner.query import Query
from reasoner.structure import Structure


class Separations:
    def __init__(self, graph: Graph, query: Query, deadline: Deadline) -> None:
        if groups(graph):
            from reasoner.clusters.views import AnyGraph, views

            self.views = list(views(graph, query, deadline))
            self._walks_are_real = isinstance(self.views[-1], AnyGraph) or _is_acyclic(graph)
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


def _is_acyclic(graph: Graph) -> bool:
    """Whether no cycle joins the clusters, so that no edge rules another out."""
    home = homes(graph)
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for parent, child in graph.directed | graph.dropout_edges:
        sorter.add(home.get(child, child), home.get(parent, parent))
    try:
        sorter.prepare()
    except CycleError:
        return False
    return True
