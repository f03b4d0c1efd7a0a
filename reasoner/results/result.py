"""What `recover` returns, as a value, as JSON and in words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import indent
from typing import TYPE_CHECKING, Any

from reasoner.errors import ReasonerError
from reasoner.formulas.needs import required_patterns
from reasoner.kernel.certificate import CODING, FORMAT
from reasoner.kernel.obstruction import whole_table
from reasoner.kernel.saving import term_parts
from reasoner.results.obstruction import DescribedObstruction
from reasoner.results.wording import WordedStep, selected_rows, sign, worded
from reasoner.syntax.trees import free_variables
from reasoner.values.cached import cached_property
from reasoner.values.expression import Step
from reasoner.values.formula import Formula
from reasoner.values.formula_text import expression_text
from reasoner.values.graph import Graph
from reasoner.values.graph_text import graph_text
from reasoner.values.latex import expression_latex
from reasoner.values.names import listed, natural_key, quote
from reasoner.values.query import Query
from reasoner.values.verdict import Verdict

if TYPE_CHECKING:
    from reasoner.results.counterexample import Counterexample

__all__ = ["Result", "Verdict"]

_INDENT = "  "
_MOST_CASES = 10
_MOST_STATEMENTS = 60
_VERDICTS = {
    "recoverable": "is recoverable",
    "recoverable_per_graph": "is recoverable in each compatible graph",
    "not_recoverable": "is not recoverable",
    "unknown": "is unknown",
}


@dataclass(frozen=True, repr=False)
class Result:
    """A verdict with its evidence."""

    graph: Graph
    query: Query
    verdict: Verdict
    # The verdict's ground in a short sentence; for `unknown`, the limit that was reached.
    reason: str = ""
    # After a "yes": the steps as the kernel took them, and for a cluster graph in which view of it.
    steps: tuple[Step, ...] = ()
    view: dict[str, Any] | None = field(default=None, compare=False)
    # After a "no": edges that are enough to make the query fail, and the witness to that.
    obstruction: DescribedObstruction | None = field(default=None, compare=False)
    # For `recoverable_per_graph`: compatible graphs that cover the class, with their results.
    cases: tuple[tuple[Graph, Result], ...] = ()

    @cached_property
    def estimand(self) -> Formula | None:
        if not self.steps:
            return None
        from reasoner.formulas.estimand import build_estimand  # A "no" is printed sooner without.

        return build_estimand(self.steps, self.graph)

    @cached_property
    def derivation(self) -> tuple[WordedStep, ...]:
        return tuple(worded(step, self.graph) for step in self.steps)

    @cached_property
    def requires(self) -> tuple[str, ...]:
        """The patterns of missingness that must occur in the data."""
        return required_patterns(self.estimand, self.graph) if self.estimand else ()

    def counterexample(self) -> Counterexample:
        """Two models that give the same data and different answers."""
        if self.obstruction is None:
            raise ReasonerError(f"there is no counterexample, as the verdict is {self.verdict}")
        return self.obstruction.counterexample()

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON, from which `check` replays the evidence."""
        graph = self.graph
        whole: dict[str, Any] = {
            "format": FORMAT,
            "graph": str(graph),
            "query": str(self.query),
            "decided_for": str(whole_table(graph, self.query)),
            "verdict": str(self.verdict),
            "estimand": self.estimand and str(self.estimand),
            "reason": self.reason,
            "partially_observed": {
                name: graph.missing[name] for name in sorted(graph.missing, key=natural_key)
            },
            "coding": CODING,
        }
        if graph.selected:
            whole["selected"] = sorted(graph.selected, key=natural_key)
        if self.steps:
            whole["requires"] = list(self.requires)
            whole["derivation"] = list(map(_saved, self.derivation))
        if self.view is not None:
            whole["view"] = dict(self.view)
        if self.obstruction:
            whole["obstruction"] = self.obstruction.to_dict()
        if self.cases:
            whole["cases"] = [result.to_dict() for _, result in self.cases]
        return whole

    def __str__(self) -> str:
        return result_text(self)

    def __repr__(self) -> str:
        formula = f": {self.estimand}" if self.estimand else ""
        return f"<Result: {self.query} is {self.verdict}{formula}>"

    def _repr_html_(self) -> str:
        from reasoner.render.notebook import result_html

        return result_html(self)


def _saved(step: WordedStep) -> dict[str, Any]:
    return {
        "rule": step.rule,
        "term": expression_text(step.term),
        "equals": expression_text(step.equals),
        "because": step.because,
        "parts": term_parts(step.term),
        "arguments": list(map(list, step.arguments)),
    }


def result_text(result: Result, latex: bool = False) -> str:
    """The verdict, its formula or the edges to blame, and how to read them."""
    notes = [*_notes(result), *graph_lines(result.graph)]
    return "\n\n".join([*_answer(result, latex), "\n".join(notes)])


def verdict_text(result: Result) -> str:
    """The verdict as a sentence with no full stop."""
    subject = "The verdict on " if result.verdict == "unknown" else ""
    return f"{subject}{result.query} {_VERDICTS[result.verdict]}"


def equation_text(result: Result, latex: bool = False) -> str:
    """The query's table and its formula, with each named part on a line of its own."""
    formula, term = result.estimand, whole_table(result.graph, result.query).term
    assert formula is not None, "only a recoverable query has an equation"
    if latex:
        equals = r"\sim" if term.exposures else "="
        return f"{expression_latex(term)} {equals} {formula.latex()}"
    return f"{expression_text(term)} {sign(term)} {formula}"


def graph_lines(graph: Graph) -> list[str]:
    """What every answer says of its graph, since a wrong role gives a wrong answer."""
    line = "Partially observed: none."
    if graph.missing:
        name = min(graph.missing, key=natural_key)
        coding = f"{quote(graph.missing[name])}=0 means that {quote(name)} was observed"
        line = f"Partially observed: {listed(graph.missing)}. {coding}."
    kept = selected_rows(graph)
    selection = [f"Selected sample: the data hold only the rows with {kept}."] if kept else []
    return [line, *selection, *graph.remarks]


def _answer(result: Result, latex: bool) -> Iterator[str]:
    verdict = verdict_text(result)
    if result.estimand is not None:
        yield f"{verdict}:"
        yield indent(equation_text(result, latex), _INDENT)
    elif result.cases:
        yield f"{verdict}, but no formula common to them all was found:"
        for graph, case in result.cases[:_MOST_CASES]:
            yield indent(
                f"In {_brief(graph)}\n{indent(equation_text(case, latex), _INDENT)}", _INDENT
            )
        if len(result.cases) > _MOST_CASES:
            yield f"{_INDENT}... and {len(result.cases) - _MOST_CASES:,} more cases."
    elif (obstruction := result.obstruction) is not None:
        yield f"{verdict}. {obstruction.explanation}"
        if obstruction.edges:
            yield f"{_INDENT}Edges to blame: {'; '.join(obstruction.edges)}"
        if result.graph.clusters:
            yield f"{_INDENT}It fails in this compatible graph: {_brief(obstruction.graph)}"
    else:
        yield f"{verdict}: {result.reason.removesuffix('.')}."


def _brief(graph: Graph) -> str:
    statements = graph_text(graph, "\n").split("\n")
    more = len(statements) - _MOST_STATEMENTS
    rest = f"; ... ({more:,} more statements in the JSON)" if more > 0 else ""
    return "; ".join(statements[:_MOST_STATEMENTS]) + rest


def _notes(result: Result) -> Iterator[str]:
    table = whole_table(result.graph, result.query)
    if table != result.query:
        yield f"The verdict is that of the whole table {table}."
    if table.exposures and (result.estimand is not None or result.cases):
        sides = f"{listed(table.outcomes)} and {listed(table.exposures)}"
        yield f"~ means that the formula has the same odds ratios of {sides}, not the same values."
    if result.graph.selected and result.graph.selected.isdisjoint(table.given):
        yield "The query is about the whole population, selected or not."
    if result.estimand is not None:
        members = result.graph.members
        asked = {node for name in result.query.names for node in members(name)}
        free = (variable.name for variable in free_variables(result.estimand.body))
        if spare := [name for name in free if not members(name) <= asked]:
            yield f"The formula holds for any value of {listed(spare)}."
        if result.requires:
            yield f"The data must have rows with {'; and with '.join(result.requires)}."
