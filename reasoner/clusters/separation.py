"""Separations by name, in a graph over variables or in all that a cluster graph allows."""

from __future__ import annotations

from collections.abc import Iterable, Set
from contextlib import suppress

from reasoner.clusters.views import View, views
from reasoner.limits import Deadline, OutOfTime
from reasoner.logic.relations import Relations
from reasoner.values.graph import Graph
from reasoner.values.query import Query


class Separations:
    """In a large cluster, only members that the query or the drawing tells apart can be split.

    Past `deadline` a new question raises OutOfTime. The finer views of a cluster graph may need a
    search, so past `patience` they are left out, and what only they could answer is None.
    """

    def __init__(
        self, graph: Graph, query: Query, deadline: Deadline, patience: Deadline | None = None
    ) -> None:
        self._nodes = graph.nodes
        found = views(graph, query, deadline) if graph.groups else [Relations(graph, deadline)]
        self.views: list[Relations] = list(found)
        for view in self.views[1:]:
            view.deadline = patience or deadline

    def holds(
        self,
        one: Iterable[str],
        other: Iterable[str],
        given: Iterable[str] = (),
        actions: Iterable[str] = (),
    ) -> bool | None:
        """True if separated in all compatible graphs, False if joined in one, and else None."""
        parts = [set(part) for part in (one, other, given, actions)]
        answer = self._answer(self.views[0], *parts)
        with suppress(OutOfTime):
            for view in self.views[1:]:
                answer = self._answer(view, *parts) if answer is None else answer
        return answer

    def _answer(self, view: Relations, *parts: Set[str]) -> bool | None:
        masks = [view.nodes(part) for part in parts]
        if not isinstance(view, View):
            return view.separated(*masks)
        if any(view.nodes(part) & view.nodes(self._nodes - part) for part in parts[2:]):
            return None  # Conditioning on a part of one node would not close it.
        if view.separated(*masks):
            return True
        return False if view.exact and not masks[0] & masks[1] else None
