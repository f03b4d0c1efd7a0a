"""The kind of missingness in a graph, and whether dropping incomplete rows is enough."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, field
from enum import StrEnum

from reasoner.advice.complete_cases import complete_cases_unbiased
from reasoner.advice.trials import TIME_LIMIT, first_answer
from reasoner.clusters.permits import over_members
from reasoner.clusters.separation import Separations
from reasoner.limits import NEVER, Deadline
from reasoner.models.shown import observed
from reasoner.results.result import Result, Verdict
from reasoner.values.graph import Graph
from reasoner.values.names import listed
from reasoner.values.query import Query

_BIAS = {True: "are unbiased", False: "are biased", None: "may be biased"}


class Mechanism(StrEnum):
    MCAR = "MCAR"
    MAR = "MAR"
    MNAR = "MNAR"
    # Only on a cycle of clusters that is too long to search.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Diagnosis:
    """Each finding is True if it holds in all models, False if it fails in some, and else None."""

    mechanism: Mechanism
    # For the rows in which no variable of the graph is missing.
    complete_cases_valid: bool | None
    # For the rows in which none of `columns` is: the query's variables, and an effect's covariates.
    available_cases_valid: bool | None
    columns: frozenset[str]
    # Whether the data are missing at random in Rubin's sense.
    ignorable: bool | None
    result: Result = field(repr=False, compare=False)

    def __str__(self) -> str:
        graph = self.result.graph
        opening = "Among the selected rows, missingness" if graph.selected else "Missingness"
        is_open = self.mechanism is Mechanism.UNKNOWN
        opening += " may be MNAR" if is_open else f" is {self.mechanism}"
        opening += "" if graph.missing else ", as nothing is missing"
        line = f"{opening}; complete cases {self._on_complete_cases()}."
        if self.ignorable and graph.monotone:
            within = " to the selected rows" if graph.selected else ""
            return (
                f"{line} The dropout is MAR in Rubin's sense, so likelihood methods and multiple"
                f" imputation apply{within}."
            )
        return line

    def _on_complete_cases(self) -> str:
        if not self.result.graph.missing and not self.result.graph.selected:
            return "are all the rows"
        if self.result.verdict is Verdict.NOT_RECOVERABLE:
            # To call them biased would blame the dropping of rows for, say, confounding.
            return "cannot answer this query either"
        bias = f"{_BIAS[self.complete_cases_valid]} for this query"
        if self.available_cases_valid and not self.complete_cases_valid:
            rows = f"rows complete in {listed(self.columns)}" if self.columns else "all rows"
            return f"{bias}, but {rows} are unbiased"
        return bias


def diagnose(graph: Graph | str, query: Query | str, time_limit: float = TIME_LIMIT) -> Diagnosis:
    """Whether data are MCAR, MAR or MNAR, and whether complete cases answer the query.

    >>> print(diagnose("X -> Y; X -> R_Y", "P(Y | X)"))
    Missingness is MAR; complete cases are unbiased for this query.
    """
    return find_diagnosis(*first_answer(graph, query, time_limit))


def find_diagnosis(result: Result, deadline: Deadline, cutoff: Deadline = NEVER) -> Diagnosis:
    """At the deadline, any search that an effect or a cluster graph needs ends undecided.

    Plain separations go on until `cutoff`, which raises OutOfTime.
    """
    graph, query, formula = result.graph, result.query, result.estimand
    separations = Separations(graph, query, cutoff, deadline)
    mechanism = _mechanism(graph, separations)
    ignorable = mechanism in (Mechanism.MCAR, Mechanism.MAR) or _is_ignorable(graph, separations)
    measured = graph.variables - graph.latent - graph.selected

    def is_valid(columns: Set[str]) -> bool | None:
        if result.verdict is Verdict.NOT_RECOVERABLE:
            return False
        all_rows = not graph.selected and columns.isdisjoint(graph.missing)
        if all_rows and formula is not None and formula.columns <= columns:
            return True
        return complete_cases_unbiased(graph, query, columns, deadline, separations)

    columns = measured.intersection(over_members(graph, query).names)
    if query.actions and formula is not None:
        columns |= formula.columns & measured
    complete = available = is_valid(measured)
    if not columns.issuperset(graph.missing):
        available = is_valid(columns)
    return Diagnosis(mechanism, complete, available, columns, ignorable, result)


def _mechanism(graph: Graph, separations: Separations) -> Mechanism:
    """The graphical definitions of Mohan, Pearl and Tian (2013), on the measured variables."""
    measured, selected = graph.variables - graph.latent, graph.selected
    if not graph.missing or separations.holds(graph.indicators, measured - selected, selected):
        return Mechanism.MCAR
    apart = separations.holds(graph.indicators, graph.missing, measured.difference(graph.missing))
    return {True: Mechanism.MAR, False: Mechanism.MNAR, None: Mechanism.UNKNOWN}[apart]


def _is_ignorable(graph: Graph, separations: Separations) -> bool | None:
    """Whether the chance of each pattern depends only on what the pattern shows.

    An indicator is free only while those before it in dropout are 0, so it may depend on their
    variables. Every other variable can be missing beside it. docs/advice.md has the argument.
    """
    measured, view = graph.variables - graph.latent, separations.views[0]
    causes = view.ancestors(view.nodes(measured))
    # A walk through an indicator is that one's to answer for, unless it shapes the variables' law.
    inert = {name for name in graph.indicators if not view.nodes([name]) & causes}
    after = defaultdict(set)
    for name in graph.indicators:
        after[frozenset(observed(graph, [name]) - {name})].add(name)
    answers = set()
    for earlier, indicators in after.items():
        unseen = {name for name, its in graph.missing.items() if its not in earlier}
        answers.add(separations.holds(indicators, unseen, measured - unseen, inert - indicators))
    if False in answers:
        # Among clusters, an indicator may be a cause in some compatible graphs only.
        return None if graph.groups and graph.monotone and inert != graph.indicators else False
    return answers == {True} or None
