"""Formulas as immutable trees."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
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


@dataclass(frozen=True)
class Formula:
    """An expression with the parts that it names after `where`."""

    body: Expression
    definitions: tuple[Definition, ...] = ()
    # The only variables that the data must hold.
    columns: frozenset[str] = field(default=frozenset(), compare=False)

    def __str__(self) -> str:
        from reasoner.syntax import formula_text

        return formula_text(self)

    def __repr__(self) -> str:
        return f"Formula({str(self)!r})"

    def latex(self) -> str:
        """The formula for LaTeX's math mode, without dollar signs."""
        from reasoner.syntax import formula_latex

        return formula_latex(self)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"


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


def substitute(expression: Expression, replacements: Mapping[Variable, Variable]) -> Expression:
    """Replace free variables, given as `free_variables` gives them, by others or by values.

    Each mention keeps its star. A sum that would capture a replacement gets more primes.
    """
    if not replacements:
        return expression

    def replaced(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
        return tuple(
            replacements[key]._replace(starred=variable.starred)
            if (key := variable._replace(starred=False)) in replacements
            else variable
            for variable in variables
        )

    match expression:
        case Probability(outcomes, given, actions, exposures):
            return Probability(*map(replaced, (outcomes, given, actions, exposures)))
        case Call(name, arguments):
            return Call(name, replaced(arguments))
        case Sum(variables, body):
            free = free_variables(expression)
            inner = {old: new for old, new in replacements.items() if old in free}
            arriving = {new._replace(starred=False) for new in inner.values()}
            taken = {*arriving, *free, *variables}
            for variable in variables:
                if variable in arriving:
                    fresh = variable
                    while fresh in taken:
                        fresh = fresh._replace(primes=fresh.primes + 1)
                    taken.add(fresh)
                    inner[variable] = fresh
            bound = tuple(inner.get(variable, variable) for variable in variables)
            return Sum(bound, substitute(body, inner))
    return map_children(expression, lambda part: substitute(part, replacements))
