"""The kind of missingness in a graph, and whether dropping incomplete rows is enough."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from enum import StrEnum

from reasoner.advice.selection import recoverable_from_rows
from reasoner.advice.trials import TIME_LIMIT, first_answer
from reasoner.clusters.permits import over_members
from reasoner.clusters.separation import Separations
from reasoner.limits import NEVER, Deadline
from reasoner.results.result import Result, Verdict
from reasoner.values.graph import Graph
from reasoner.values.names import listed
from reasoner.values.query import Query

_BIAS = {True: "are unbiased", False: "are biased", None: "may be biased"}


class Mechanism(StrEnum):
    MCAR = "MCAR"
    MAR = "MAR"
    MNAR = "MNAR"


@dataclass(frozen=True)
class Diagnosis:
    """A validity is True if it holds in all models, False if it fails in some, and else None."""

    mechanism: Mechanism
    # For the rows in which no variable of the graph is missing.
    complete_cases_valid: bool | None
    # For the rows in which none of `columns` is: the query's variables, and an effect's covariates.
    available_cases_valid: bool | None
    columns: frozenset[str]
    result: Result = field(repr=False, compare=False)

    def __str__(self) -> str:
        opening = f"Missingness is {self.mechanism}"
        if not self.result.graph.missing:
            return f"{opening}, as nothing is missing; complete cases are all the rows."
        if self.result.verdict is Verdict.NOT_RECOVERABLE:
            # To call them biased would blame the dropping of rows for, say, confounding.
            return f"{opening}; complete cases cannot answer this query either."
        line = f"{opening}; complete cases {_BIAS[self.complete_cases_valid]}"
        if self.available_cases_valid and not self.complete_cases_valid:
            rows = f"rows complete in {listed(self.columns)}" if self.columns else "all rows"
            return f"{line} for this query, but {rows} are unbiased."
        return f"{line} for this query."


def diagnose(graph: Graph | str, query: Query | str, time_limit: float = TIME_LIMIT) -> Diagnosis:
    """Whether data are MCAR, MAR or MNAR, and whether complete cases answer the query.

    >>> print(diagnose("X -> Y; X -> R_Y", "P(Y | X)"))
    Missingness is MAR; complete cases are unbiased for this query.
    """
    return find_diagnosis(*first_answer(graph, query, time_limit))


def find_diagnosis(result: Result, deadline: Deadline, cutoff: Deadline = NEVER) -> Diagnosis:
    """At the deadline, the search that an effect may need ends undecided.

    The mechanism needs only separations, and has no undecided value: `cutoff` raises OutOfTime.
    """
    graph = result.graph
    separations = Separations(graph, result.query, cutoff)
    measured = graph.variables - graph.latent
    columns = measured.intersection(over_members(graph, result.query).names)
    if result.query.actions and result.estimand is not None:
        columns |= result.estimand.columns
    complete = available = _is_valid(result, measured, separations, deadline)
    if not complete and not columns.issuperset(graph.missing):
        available = _is_valid(result, columns, separations, deadline)
    return Diagnosis(_mechanism(graph, separations), complete, available, columns, result)


def _mechanism(graph: Graph, separations: Separations) -> Mechanism:
    """The graphical definitions of Mohan, Pearl and Tian (2013), on the measured variables."""
    measured = graph.variables - graph.latent
    if not graph.missing or separations.holds(graph.indicators, measured):
        return Mechanism.MCAR
    if separations.holds(graph.indicators, graph.missing, measured.difference(graph.missing)):
        return Mechanism.MAR
    return Mechanism.MNAR


def _is_valid(
    result: Result, columns: Set[str], separations: Separations, deadline: Deadline
) -> bool | None:
    """Whether the query can be computed from the rows that have all of these columns."""
    graph, query = result.graph, over_members(result.graph, result.query)
    selecting = {graph.missing[name] for name in columns if name in graph.missing}
    if result.verdict is Verdict.NOT_RECOVERABLE:
        return False
    if not selecting and result.estimand is not None and result.estimand.columns <= columns:
        return True
    asked = graph.indicators.intersection(query.names)
    zeros = {name for name in asked - set(query.outcomes) if (name, "0") in query.values}
    if selecting and graph.monotone and not asked <= zeros.intersection(query.given):
        return None  # Dropout ties these to the other indicators in ways that no separation shows.
    if dropped := selecting & asked - zeros:
        # The query is about rows that were dropped, unless it only sets their indicators.
        return None if dropped.issubset(query.actions) else False
    given = _with_earlier(graph, zeros.intersection(query.given)).union(query.given)
    # Selection that depends on the outcome cannot be undone (Bareinboim, Tian and Pearl 2014).
    apart = separations.holds(query.outcomes, selecting - given - zeros, given, query.actions)
    if apart and query.actions:
        return recoverable_from_rows(graph, result.query, columns, separations.views[-1], deadline)
    return apart


def _with_earlier(graph: Graph, indicators: Iterable[str]) -> set[str]:
    """These indicators, and those that dropout makes 0 when they are."""
    found = set(indicators)
    while more := {earlier for earlier, later in graph.dropout_edges if later in found} - found:
        found |= more
    return found
