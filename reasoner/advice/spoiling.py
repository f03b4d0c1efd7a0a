"""Whether one more edge makes a formula wrong."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from reasoner.advice.edges import AnyEdge, edited, link
from reasoner.clusters.enumeration import MOST_EDGES
from reasoner.clusters.kinds import thinned
from reasoner.clusters.permits import edges_permitted
from reasoner.limits import Deadline, OutOfTime
from reasoner.logic.searches import closure
from reasoner.syntax.trees import walk
from reasoner.values.expression import mentions
from reasoner.values.formula import Formula
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# The part of the whole time limit that one test may take.
_SHARE = 0.25


class Spoilers:
    """A derivation may fail where its formula is still right, so models decide."""

    def __init__(self, graph: Graph, query: Query, formula: Formula, deadline: Deadline) -> None:
        self._graph, self._query, self._formula, self._deadline = graph, query, formula, deadline
        parts = (formula.body, *(part.body for part in formula.definitions))
        self._named = {v.name for part in parts for e in walk(part) for v in mentions(e)}
        self._named.update(query.names)
        # The edges that have been shown to make it wrong.
        self.known: set[AnyEdge] = set()
        # A variable that neither side names can take more levels, and pass on all that it gets.
        self._relays = set() if graph.groups else graph.variables - graph.selected - self._named
        self._relays_below: dict[str, list[str]] = defaultdict(list)
        self._relays_above: dict[str, list[str]] = defaultdict(list)
        for parent, child in graph.directed:
            self._relays_below[parent] += [child] * (child in self._relays)
            self._relays_above[child] += [parent] * (parent in self._relays)

    def spoils(self, edge: AnyEdge) -> bool | None:
        """None if the models are too large to tell."""
        if edge not in self.known:
            right = self._is_right(edited(self._graph, [edge]))
            if right is not False:
                return None if right is None else False
            # So does every edge that can do what this one does.
            self.known.update(closure([edge], self._through_relays))
        return True

    def _through_relays(self, edge: AnyEdge) -> Iterator[AnyEdge]:
        self._deadline.check()
        if edge in self.known:
            return
        tail, head, directed = edge
        yield from (link(tail, relay, directed) for relay in self._relays_above[head])
        if directed:
            yield from (AnyEdge(relay, head, True) for relay in self._relays_below[tail])
        else:
            yield from (link(relay, head, False) for relay in self._relays_above[tail])
            ways = ((tail, head), (head, tail))
            yield from (AnyEdge(*ends, True) for ends in ways if ends[0] in self._relays)

    def _is_right(self, graph: Graph) -> bool | None:
        # This loads numpy, which is often not needed.
        from reasoner.claims.coverage import is_right

        query, formula = self._query, self._formula
        deadline = Deadline(min(self._deadline.remaining(), self._deadline.seconds * _SHARE))
        thin = thinned(graph, query, 2, self._named) if graph.groups else graph
        with suppress(OutOfTime):
            # What is wrong where few members have edges is wrong in the whole.
            if thin != graph and is_right(thin, query, formula, deadline) is False:
                return False
            if edges_permitted(graph) <= MOST_EDGES:
                return is_right(graph, query, formula, deadline)
        return None
