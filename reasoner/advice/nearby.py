"""After a no, the queries close to it that can be recovered."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from reasoner.advice.trials import CHEAP_ROUNDS, Trial, in_rounds
from reasoner.clusters.permits import over_members
from reasoner.clusters.views import overview
from reasoner.kernel.terms import query_term
from reasoner.limits import Deadline, OutOfTime
from reasoner.logic.bits import Nodes
from reasoner.results.result import Result, Verdict
from reasoner.values.graph import Graph
from reasoner.values.names import listed
from reasoner.values.query import Query

_MOST_EXPOSURES = 3


class Nearby(NamedTuple):
    """A recoverable query, with what it means beside the one that was asked."""

    meaning: str
    result: Result

    @property
    def query(self) -> Query:
        return self.result.query

    def __str__(self) -> str:
        return f"{self.query}, {self.meaning}"


def nearby(graph: Graph, query: Query, deadline: Deadline) -> list[Nearby]:
    """Of each sort of nearby query, the closest that a short search proves before the deadline.

    >>> from reasoner import parse_graph, parse_query
    >>> graph = parse_graph("X -> Y -> S; selected S")
    >>> print(nearby(graph, parse_query("P(Y | X)"), Deadline())[0])
    OR(Y, X), the odds ratio
    """
    if any(name in query.given for name, *_ in query.thresholds):
        return []  # Such a condition is no part of a table, so no verdict speaks for it.
    sorts: list[dict[Query, str]] = []
    proven: dict[Query, Result] = {}
    with suppress(OutOfTime):
        sorts += _Neighbours(graph, query, deadline).sorts()
        others = dict.fromkeys(other for sort in sorts for other in sort if other != query)
        trials = ((other, Trial(graph, other, deadline)) for other in others)
        for other, result in in_rounds(trials, CHEAP_ROUNDS):
            if result and result.verdict is Verdict.RECOVERABLE:
                proven[other] = result
    closest = {other: sort[other] for sort in sorts for other in [*filter(proven.get, sort)][:1]}
    return [Nearby(meaning, proven[other]) for other, meaning in closest.items()]


class _Neighbours:
    def __init__(self, graph: Graph, query: Query, deadline: Deadline) -> None:
        self._graph, self._query = graph, query
        self._view = view = overview(graph, query, deadline)
        self._term = term = query_term(view, over_members(graph, query))
        exposures = (term.exposures or term.actions or term.given) & ~view.gates
        # Levels of what the exposure or the outcome affects would change what the effect means.
        taken = view.descendants(exposures | term.outcomes) | term.nodes | view.latent | view.gates
        causes = view.ancestors(term.outcomes, exposures) & ~taken
        related = view.reach(term.outcomes, term.given, term.actions).nodes & ~taken
        of_gates = view.ancestors(view.needed(term.nodes | causes))
        of_exposure = view.ancestors(exposures)
        # The confounders, then what also bears on being recorded, then all that is related.
        wider = (of_exposure, of_exposure | of_gates)
        self._levels = [*(causes & part for part in wider), related & (wider[1] | causes)]

    def sorts(self) -> Iterator[dict[Query, str]]:
        """For each sort, its queries with their meanings, closest first."""
        query, view, term = self._query, self._view, self._term
        for odds in self._odds_ratios():
            yield dict(self._narrowed(odds, "the odds ratio", at) for at in (0, *self._levels))
        same = "the effect" if query.actions and not query.exposures else "the same"
        yield dict(self._narrowed(query, same, levels) for levels in self._levels)
        if term.nodes & view.chained:
            return  # Dropout may rule out a further condition on indicators.
        recorded = [(0, nodes) for nodes in (0, term.outcomes, term.nodes)]
        recorded += [(0, term.nodes | levels) for levels in self._levels]
        recorded += [(levels, term.nodes | levels) for levels in self._levels]
        # A group that the actions leave as it is comes first: it compares like with like.
        yield dict(
            self._narrowed(query, same, levels, gates)
            for barred in (view.descendants(term.actions), 0)
            for levels, nodes in recorded
            if (gates := view.needed(nodes) & ~term.nodes & ~barred)
        )

    def _odds_ratios(self) -> Iterator[Query]:
        query, view = self._query, self._view
        if query.exposures or len(query.outcomes) > 1 or self._term.outcomes & view.gates:
            return
        names = query.actions or query.given
        plain = [n for n in names if not view.nodes(self._graph.members(n)) & view.gates]
        for name in plain[:_MOST_EXPOSURES]:
            given, actions = (
                tuple(sorted(part, key=lambda other: other != name))
                for part in (query.given, query.actions)
            )
            values = tuple(pair for pair in query.values if pair[0] not in (name, *query.outcomes))
            yield Query(query.outcomes, given, actions, values, exposures=(name,))

    def _narrowed(
        self, query: Query, meaning: str, levels: Nodes, gates: Nodes = 0
    ) -> tuple[Query, str]:
        """The query within the levels of some nodes, in the rows that pass some gates."""
        view = self._view
        indicators, selected = (
            view.names_of(gates & part) for part in (view.indicators, view.selected)
        )
        if levels:
            meaning += f" within levels of {listed(view.names_of(levels))}"
        if gates:
            who = ["selected"] * bool(selected)
            if indicators:
                who.append(f"with {listed(view.names_of(view.covered_by(gates)))} recorded")
            meaning += f" among those {', '.join(who)}"
        if gates & view.descendants(self._term.actions):
            meaning += ", a group that the action itself changes"
        given = (*query.given, *view.names_of(levels), *indicators, *selected)
        values = (*query.values, *((n, "0") for n in indicators), *((n, "1") for n in selected))
        return replace(query, given=given, values=values), meaning
