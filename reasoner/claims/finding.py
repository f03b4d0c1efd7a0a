"""The status of a claimed formula, from its terms, the trials and our own answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from operator import eq
from random import Random
from typing import Any, NamedTuple

from reasoner.answer import recover
from reasoner.claims.coverage import Coverage, Covered, Gap, cover
from reasoner.claims.equation import ClaimedEquation
from reasoner.claims.recorded import unrecorded
from reasoner.claims.trials import FEW_CELLS, MOST_CELLS, Failure, Trials
from reasoner.claims.witness import counterexample, described
from reasoner.errors import FormulaError
from reasoner.formulas.reading import Reader
from reasoner.limits import Deadline, OutOfTime
from reasoner.results.result import Result, Verdict
from reasoner.values.expression import Minus, Probability, mentions
from reasoner.values.formula import Formula

# A formula that we derived is proven, so the trials are only a second opinion on it.
_SECOND_OPINION_SECONDS = 0.5


class Finding(NamedTuple):
    status: str
    reason: str
    observable: bool
    # None when neither was shown.
    equal: bool | None
    counterexample: dict[str, Any] | None = None


def check_formula(result: Result, formula: Formula, time_limit: float) -> Finding:
    """Judge a formula for the query of `result`. The same claim always draws the same models."""
    claim = result.graph, result.query
    equation = ClaimedEquation(*claim, formula)
    random = Random(f"{result.graph} {result.query} {formula}")
    ours = _is_derived(equation, result)
    seconds = min(time_limit, _SECOND_OPINION_SECONDS) if ours else time_limit
    coverage: Coverage
    try:
        trials = Trials(equation, random, Deadline(seconds), FEW_CELLS if ours else MOST_CELLS)
        coverage = cover(trials, result.query, formula, exhaustive=not ours)
    except OutOfTime:
        coverage = Gap(f"the time limit of {time_limit:g} s was reached")

    lack = unrecorded(equation)
    opening = "The formula is " + (f"not observable: {lack}." if lack else "observable.")
    if isinstance(coverage, Failure):
        found = counterexample(coverage, random)
        where = f" of the compatible graph [{found['graph']}]" if result.graph.clusters else ""
        difference = described(found, equation.compares_odds)
        reason = f"{opening} It is wrong: in a random model{where}, {difference}."
        return Finding("refuted", reason, not lack, False, found)
    if not lack and result.verdict is Verdict.NOT_RECOVERABLE:
        reason = f"{opening} It is wrong, since the query is not recoverable."
        return Finding("refuted", reason, True, False)
    if isinstance(coverage, Covered):
        reason = f"{opening} It equals the query, exactly, in {coverage.where}."
    elif ours or (not lack and _is_derived(equation, recover(*claim, time_limit, "recoverall"))):
        reason = f"{opening} It is the formula that we derive."
    else:
        reason = f"{opening} No model refuted it, but the check is incomplete: {coverage.cause}."
        return Finding("refuted" if lack else "undecided", reason, not lack, None)
    return Finding("refuted" if lack else "confirmed", reason, not lack, True)


def _is_derived(equation: ClaimedEquation, result: Result) -> bool:
    """Whether the formula has the normal form of the result's."""
    ours = result.estimand and ClaimedEquation(result.graph, result.query, result.estimand)
    # What cancels may be 0/0.
    if not ours or not Counter(_zeros(equation)) <= Counter(_zeros(ours)):
        return False
    reader = Reader()
    both = [Formula(its.claimed, tuple(its.parts.values())) for its in (equation, ours)]
    with suppress(FormulaError, RecursionError):
        return any(eq(*(reader.formula(f, literal) for f in both)) for literal in (True, False))
    return False


def _zeros(equation: ClaimedEquation) -> Iterator[object]:
    """What may make a part 0: a difference, a variable named twice, or a pattern of dropout."""
    graph = equation.graph
    for part in equation.written():
        if isinstance(part, Minus) or part == 0:
            yield type(part)
        elif isinstance(part, Probability):
            named = frozenset(mentions(part))
            row = frozenset(v for v in named if graph.monotone and v.name in graph.indicators)
            if len({v.name for v in named}) < len(named):
                yield named
            elif any(indicator.value != "0" for indicator in row):
                yield row
