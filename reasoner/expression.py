"""Formulas as immutable trees."""

from __future__ import annotations

from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Formula:
    """An expression with the parts that it names after `where`."""

    body: Expression
    definitions: tuple[Definition, ...] = ()
    # The only variables that the data must hold.
    columns: frozenset[str] = field(default=frozenset(), compare=False)
