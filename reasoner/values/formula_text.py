"""Formulas as text that reads back."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from reasoner.values.expression import (
    Call,
    Expression,
    Formula,
    Minus,
    Number,
    Plus,
    Probability,
    Product,
    Quotient,
    Sum,
    Variable,
)
from reasoner.values.names import quote, quote_value

# How tightly each form binds. A part gets brackets where its place needs a tighter one.
_ADDITION, _DIVISION, _PRODUCT, _FACTOR = range(4)


def formula_text(formula: Formula) -> str:
    parts = "; ".join(
        f"{quote(part.name)}({_variables(part.parameters)}) = {expression_text(part.body)}"
        for part in formula.definitions
    )
    return expression_text(formula.body) + (f" where {parts}" if parts else "")


def expression_text(expression: Expression) -> str:
    return _text(expression, _ADDITION)


def variable_text(variable: Variable) -> str:
    name, primes, starred, value = variable
    text = quote(name) + "'" * primes + "*" * starred
    return text if value is None else f"{text}={quote_value(value)}"


def term_inside(
    term: Probability, write: Callable[[Variable], str], do: str = "do", bar: str = " | "
) -> str:
    """What stands between the brackets of P(...) or OR(...)."""
    exposed = {variable.name for variable in term.exposures}

    def conditions(before_bar: bool) -> list[str]:
        given, actions = (
            [write(variable) for variable in part if (variable.name in exposed) == before_bar]
            for part in (term.given, term.actions)
        )
        return [*given, f"{do}({', '.join(actions)})"] if actions else given

    left = ", ".join([*map(write, term.outcomes), *(conditions(True) if exposed else ())])
    right = ", ".join(conditions(False))
    return left + bar + right if right else left


def _variables(variables: Iterable[Variable]) -> str:
    return ", ".join(map(variable_text, variables))


def _text(expression: Expression, place: int) -> str:
    match expression:
        case Probability():
            head = "OR" if expression.exposures else "P"
            return f"{head}({term_inside(expression, variable_text)})"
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
