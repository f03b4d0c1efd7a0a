"""The patterns of missingness without which a formula has no value."""

from __future__ import annotations

from collections.abc import Iterator

from reasoner.formulas.names import Names
from reasoner.syntax import quote
from reasoner.values.expression import (
    Expression,
    Formula,
    Probability,
    Quotient,
    Variable,
    children,
)
from reasoner.values.graph import Graph


def required_patterns(formula: Formula, graph: Graph) -> tuple[str, ...]:
    """The patterns that some row must show, such as "R_X=0, R_Y=0", with none implied by another.

    A pattern is needed where the formula conditions on it, divides by its probability, or reads
    the values recorded under it.
    """
    names = Names(graph)
    patterns = {
        frozenset(v for v in variables if v.value is not None and names.is_indicator(v.name))
        for variables in _strata(formula)
    }
    widest: list[frozenset[Variable]] = []
    for pattern in sorted(patterns, key=len, reverse=True):
        if pattern and not any(pattern < other for other in widest):
            widest.append(pattern)
    rows = sorted(map(names.ordered, widest), key=lambda row: list(map(names.rank, row)))
    return tuple(", ".join(f"{quote(v.name)}={v.value}" for v in row) for row in rows)


def _strata(formula: Formula) -> Iterator[tuple[Variable, ...]]:
    # A named part may be used as a divisor.
    pending: list[tuple[Expression, bool]] = [(part.body, True) for part in formula.definitions]
    pending.append((formula.body, False))
    while pending:
        expression, divides = pending.pop()
        if isinstance(expression, Quotient):
            pending += [(expression.numerator, divides), (expression.denominator, True)]
        elif not isinstance(expression, Probability):
            pending += [(child, divides) for child in children(expression)]
        elif {v.name for v in expression.outcomes} <= {v.name for v in expression.given}:
            continue  # P(R | R=0) is known without data.
        elif divides or any(outcome.starred for outcome in expression.outcomes):
            yield expression.outcomes + expression.given
        else:
            yield expression.given
