"""Formulas as text that reads back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from reasoner.values.expression import (
    Call,
    Definition,
    Expression,
    Minus,
    Number,
    Plus,
    Probability,
    Product,
    Quotient,
    Sum,
    Variable,
    map_children,
)
from reasoner.values.names import quote
from reasoner.values.rewriting import substitute
from reasoner.values.term_text import term_text, variable_text

# How tightly each form binds. A part gets brackets where its place needs a tighter one.
_ADDITION, _DIVISION, _PRODUCT, _FACTOR = range(4)


def formula_text(body: Expression, definitions: Sequence[Definition]) -> str:
    """The body, and below it each definition on a line of its own."""
    whole, parts = as_printed(body, definitions)
    lines = (f"\n  {expression_text(head)} = {expression_text(part)}" for head, part in parts)
    return expression_text(whole) + " where" * bool(parts) + "".join(lines)


def as_printed(
    body: Expression, definitions: Sequence[Definition]
) -> tuple[Expression, list[tuple[Expression, Expression]]]:
    """The body and both sides of each definition, with a piece's term in place of its calls."""
    if not definitions:
        return body, []
    named = {part.name: part for part in definitions}

    def shown(expression: Expression) -> Expression:
        if isinstance(expression, Call) and (part := named.get(expression.name)) and part.term:
            passed = zip(part.parameters, expression.arguments, strict=True)
            return substitute(part.term, dict(passed))
        return map_children(expression, shown)

    return shown(body), [
        (part.term or Call(part.name, part.parameters), shown(part.body)) for part in definitions
    ]


def expression_text(expression: Expression) -> str:
    return _text(expression, _ADDITION)


def _variables(variables: Iterable[Variable]) -> str:
    return ", ".join(map(variable_text, variables))


def _text(expression: Expression, place: int) -> str:
    match expression:
        case Probability():
            return term_text(expression)
        case Sum((), only) | Product((only,)):
            return _text(only, place)
        case Sum(variables, body):
            return f"sum[{_variables(variables)}]({_text(body, _ADDITION)})"
        case Call(name, arguments):
            return f"{quote(name)}({_variables(arguments)})"
        case Product(()):
            return "1"
        case Product(factors):
            text, binding = " ".join([_text(factor, _FACTOR) for factor in factors]), _PRODUCT
        case Quotient(numerator, denominator):
            text = f"{_text(numerator, _PRODUCT)} / {_text(denominator, _FACTOR)}"
            binding = _DIVISION
        case Plus(left, right) | Minus(left, right):
            sign = "+" if isinstance(expression, Plus) else "-"
            text, binding = f"{_text(left, _ADDITION)} {sign} {_text(right, _DIVISION)}", _ADDITION
        case Number(value):
            text = str(value)
            binding = _ADDITION if value < 0 else _FACTOR if value.denominator == 1 else _DIVISION
    return text if binding >= place else f"({text})"
