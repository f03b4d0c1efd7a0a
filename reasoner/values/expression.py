"""Expressions as immutable trees."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple


class Variable(NamedTuple):
    """One mention of a variable, a cluster or an indicator: `X`, `X'`, `X*` or `R_X=0`."""

    name: str
    # Tells a bound variable from another of the same name.
    primes: int = 0
    # The recorded value of a partially observed variable.
    starred: bool = False
    # A fixed value, as typed. An indicator's is "0" or "1".
    value: str | None = None


@dataclass(frozen=True)
class Probability:
    """P(outcomes | given, do(actions)). Only the steps of a derivation have actions.

    A name may stand on both sides: `P(R_X | R_X=0)` is 1 where R_X is 0, and 0 elsewhere.
    """

    outcomes: tuple[Variable, ...]
    given: tuple[Variable, ...] = ()
    actions: tuple[Variable, ...] = ()
    # With these, which also stand among the conditions, the term is OR(outcomes, exposures | ...).
    exposures: tuple[Variable, ...] = ()


@dataclass(frozen=True)
class Sum:
    """The sum of `body` over all values of `variables`, which carry no star and no value."""

    variables: tuple[Variable, ...]
    body: Expression


@dataclass(frozen=True)
class Product:
    factors: tuple[Expression, ...]


@dataclass(frozen=True)
class Quotient:
    numerator: Expression
    denominator: Expression


@dataclass(frozen=True)
class Plus:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Minus:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Number:
    value: Fraction


@dataclass(frozen=True)
class Call:
    """A use of a named part. Arguments match its parameters by position, and may have values."""

    name: str
    arguments: tuple[Variable, ...]


Expression = Probability | Sum | Product | Quotient | Plus | Minus | Number | Call


@dataclass(frozen=True)
class Definition:
    """A named part, whose free variables are its parameters. It may call other parts."""

    name: str
    parameters: tuple[Variable, ...]
    body: Expression
    # What the part is, such as P(R_X=0 | Y). If given, it is printed in place of each call.
    term: Probability | None = None


def children(expression: Expression) -> tuple[Expression, ...]:
    """The direct parts of an expression."""
    match expression:
        case Sum(_, body):
            return (body,)
        case Product(factors):
            return factors
        case Quotient(left, right) | Plus(left, right) | Minus(left, right):
            return (left, right)
    return ()


def map_children(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """The same expression, with each direct part changed."""
    match expression:
        case Sum(variables, body):
            return Sum(variables, change(body))
        case Product(factors):
            return Product(tuple(map(change, factors)))
        case Quotient(left, right) | Plus(left, right) | Minus(left, right):
            return type(expression)(change(left), change(right))
    return expression


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all its parts, in reading order. It does not follow calls."""
    pending = [expression]
    while pending:
        part = pending.pop()
        yield part
        pending += reversed(children(part))


def mentions(expression: Expression) -> tuple[Variable, ...]:
    """The variables written in a term or a call. Other forms have none of their own."""
    if isinstance(expression, Probability):
        return expression.outcomes + expression.given + expression.actions
    return expression.arguments if isinstance(expression, Call) else ()


def free_variables(expression: Expression) -> frozenset[Variable]:
    """The variables that have no value and that no sum binds, with primes but without stars."""
    own = (Variable(v.name, v.primes) for v in mentions(expression) if v.value is None)
    free = frozenset(own).union(*map(free_variables, children(expression)))
    return free.difference(expression.variables) if isinstance(expression, Sum) else free
