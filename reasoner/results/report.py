"""Results and derivations in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import indent
from typing import TYPE_CHECKING

from reasoner.syntax import (
    expression_latex,
    expression_text,
    graph_text,
    listed,
    natural_key,
    query_term,
    quote,
)
from reasoner.values.derivation import Step
from reasoner.values.expression import Call, Expression, Probability, free_variables
from reasoner.values.graph import Graph

if TYPE_CHECKING:
    from reasoner.results.result import Result

_INDENT = "  "
_MOST_CASES = 10
_MOST_STATEMENTS = 60
_VERDICTS = {
    "recoverable": "is recoverable",
    "recoverable_per_graph": "is recoverable in each compatible graph",
    "not_recoverable": "is not recoverable",
    "unknown": "is unknown",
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
    formula, term = result.estimand, decided_table(result)
    assert formula is not None, "only a recoverable query has an equation"
    if latex:
        return f"{expression_latex(term)} = {formula.latex()}"
    parts = ";\n      ".join(
        _equation(Call(part.name, part.parameters), part.body) for part in formula.definitions
    )
    body = _equation(term, formula.body)
    return f"{body}\nwhere {parts}" if parts else body


def steps_text(steps: Sequence[Step]) -> str:
    """Each equality, with its rule and the condition on the graph that allows it."""
    width = len(str(len(steps)))
    return "\n".join(
        f"{number:>{width}}. {_equation(step.term, step.equals)}\n"
        f"{'':>{width}}    {step.rule}{': ' if step.because else ''}{step.because}"
        for number, step in enumerate(steps, 1)
    )


def graph_lines(graph: Graph) -> list[str]:
    """What every answer says of its graph, since a wrong role gives a wrong answer."""
    if not graph.missing:
        return ["Partially observed: none.", *graph.remarks]
    name = min(graph.missing, key=natural_key)
    coding = f"{quote(graph.missing[name])}=0 means that {quote(name)} was observed"
    return [f"Partially observed: {listed(graph.missing)}. {coding}.", *graph.remarks]


def _equation(left: Expression, right: Expression) -> str:
    return f"{expression_text(left)} = {expression_text(right)}"


def decided_table(result: Result) -> Probability:
    """The query as it was decided: only an indicator keeps its value."""
    graph, query = result.graph, result.query
    indicators = graph.indicator_names
    return query_term(replace(query, values=tuple(v for v in query.values if v[0] in indicators)))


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
        yield f"{verdict}. {_sentence(obstruction.explanation)}"
        if obstruction.edges:
            yield f"{_INDENT}Edges to blame: {'; '.join(obstruction.edges)}"
        if result.graph.clusters:
            yield f"{_INDENT}It fails in this compatible graph: {_brief(obstruction.graph)}"
    else:
        yield f"{verdict}: {_sentence(result.reason)}"


def _brief(graph: Graph) -> str:
    statements = graph_text(graph, "\n").split("\n")
    more = len(statements) - _MOST_STATEMENTS
    rest = f"; ... ({more:,} more statements in the JSON)" if more > 0 else ""
    return "; ".join(statements[:_MOST_STATEMENTS]) + rest


def _sentence(text: str) -> str:
    return text.removesuffix(".") + "."


def _notes(result: Result) -> Iterator[str]:
    table = decided_table(result)
    if result.query.mean or table != query_term(result.query):
        yield f"The verdict is that of the whole table {expression_text(table)}."
    if result.estimand is not None:
        members = result.graph.members
        asked = {node for name in result.query.names for node in members(name)}
        free = (variable.name for variable in free_variables(result.estimand.body))
        if spare := [name for name in free if not members(name) <= asked]:
            yield f"The formula holds for any value of {listed(spare)}."
        if result.requires:
            yield f"The data must have rows with {'; and with '.join(result.requires)}."
