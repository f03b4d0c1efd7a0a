"""A formula in the form that is evaluated: over columns, as sums of products of powers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

from reasoner.syntax import expression_text, natural_key
from reasoner.values import expression as tree
from reasoner.values.graph import Graph


class Key(NamedTuple):
    """A variable of the formula. Several may range over one column."""

    name: str
    primes: int = 0


# Indicators with fixed values.
Pins = frozenset[tuple[str, int]]


@dataclass(frozen=True)
class Term:
    """P(outcomes, outcome_pins | given, given_pins) in the recorded law."""

    outcomes: tuple[Key, ...]
    given: tuple[Key, ...] = ()
    outcome_pins: Pins = frozenset()
    given_pins: Pins = frozenset()
    # As the formula prints it.
    text: str = field(default="", compare=False)

    @cached_property
    def free(self) -> frozenset[Key]:
        return frozenset(self.outcomes + self.given)


class Factor(NamedTuple):
    part: Part
    # 1 or -1.
    power: int = 1


@dataclass(frozen=True, eq=False)
class Contraction:
    """The sum, over `summed`, of a product."""

    summed: tuple[Key, ...]
    factors: tuple[Factor, ...]

    @cached_property
    def free(self) -> frozenset[Key]:
        return frozenset().union(*(f.part.free for f in self.factors)).difference(self.summed)


@dataclass(frozen=True, eq=False)
class Addition:
    left: Part
    sign: int
    right: Part

    @cached_property
    def free(self) -> frozenset[Key]:
        return self.left.free | self.right.free


@dataclass(frozen=True)
class Constant:
    value: float
    free: frozenset[Key] = frozenset()


Part = Term | Contraction | Addition | Constant
_Scope = Mapping[Key, Key | int]


def lower(formula: tree.Formula, graph: Graph) -> Contraction:
    """Put members for clusters, and one shared part for each use of a definition."""
    return _Lowering(formula, graph).contraction(formula.body, {})


def members(graph: Graph, name: str) -> list[str]:
    return sorted(graph.members(name), key=natural_key)


def pieces(part: Part) -> tuple[Part, ...]:
    if isinstance(part, Contraction):
        return tuple(factor.part for factor in part.factors)
    return (part.left, part.right) if isinstance(part, Addition) else ()


def walk(root: Part) -> Iterator[Part]:
    """Each distinct part once."""
    seen, pending = {root}, [root]
    while pending:
        part = pending.pop()
        yield part
        fresh = [piece for piece in dict.fromkeys(pieces(part)) if piece not in seen]
        seen.update(fresh)
        pending += reversed(fresh)


def terms_of(root: Part) -> list[Term]:
    return [part for part in walk(root) if isinstance(part, Term)]


def names_of(root: Part) -> set[str]:
    """The variables and indicators that a part mentions."""
    names = {
        key.name for part in walk(root) if isinstance(part, Contraction) for key in part.summed
    }
    for term in terms_of(root):
        names.update(name for name, _ in (*term.free, *term.outcome_pins, *term.given_pins))
    return names


def is_linear_in(root: Part, name: str) -> bool:
    """Whether a variable is only ever averaged, so that its values are never strata."""
    for part in walk(root):
        keys = [key for piece in pieces(part) for key in piece.free if key.name == name]
        if isinstance(part, Term):
            linear = all(key.name != name for key in part.given)
        elif isinstance(part, Contraction):
            divisors = [key.name for f in part.factors if f.power < 0 for key in f.part.free]
            linear = len(keys) == len(set(keys)) and name not in divisors
        else:
            linear = len(keys) == 2 * len(set(keys))
        if not linear:
            return False
    return True


class _Lowering:
    def __init__(self, formula: tree.Formula, graph: Graph) -> None:
        self.graph = graph
        self.definitions = {part.name: part for part in formula.definitions}
        self.calls: dict[object, Part] = {}

    def contraction(self, expression: tree.Expression, scope: _Scope) -> Contraction:
        summed: list[Key] = []
        while isinstance(expression, tree.Sum):
            used = tree.free_variables(expression)
            taken = {slot for variable in used for slot in self._slots(variable, scope)}
            scope = dict(scope)
            for key in (key for variable in expression.variables for key in self._keys(variable)):
                options = (Key(key.name, primes) for primes in count())
                summed.append(next(o for o in options if o not in taken and o not in summed))
                scope[key] = summed[-1]
            expression = expression.body
        return Contraction(tuple(summed), tuple(self._factors(expression, scope, 1)))

    def _factors(self, expression: tree.Expression, scope: _Scope, power: int) -> Iterator[Factor]:
        match expression:
            case tree.Product(factors):
                for factor in factors:
                    yield from self._factors(factor, scope, power)
            case tree.Quotient(numerator, denominator):
                yield from self._factors(numerator, scope, power)
                yield from self._factors(denominator, scope, -power)
            case tree.Sum():
                yield Factor(self.contraction(expression, scope), power)
            case tree.Plus(left, right) | tree.Minus(left, right):
                sign = 1 if isinstance(expression, tree.Plus) else -1
                sides = self.contraction(left, scope), self.contraction(right, scope)
                yield Factor(Addition(sides[0], sign, sides[1]), power)
            case tree.Number(value):
                yield Factor(Constant(float(value)), power)
            case tree.Call():
                yield Factor(self._call(expression, scope), power)
            case tree.Probability():
                outcomes, outcome_pins = self._side(expression.outcomes, scope)
                given, given_pins = self._side(expression.given, scope)
                outcomes = tuple(key for key in outcomes if key not in given)
                text = expression_text(expression)
                yield Factor(Term(outcomes, given, outcome_pins, given_pins, text), power)

    def _call(self, call: tree.Call, scope: _Scope) -> Part:
        definition = self.definitions[call.name]
        inner = {
            key: slot
            for parameter, argument in zip(definition.parameters, call.arguments, strict=True)
            for key, slot in zip(self._keys(parameter), self._slots(argument, scope), strict=True)
        }
        use = (call.name, tuple(inner.values()))
        if use not in self.calls:
            self.calls[use] = self.contraction(definition.body, inner)
        return self.calls[use]

    def _keys(self, variable: tree.Variable) -> list[Key]:
        return [Key(name, variable.primes) for name in members(self.graph, variable.name)]

    def _slots(self, variable: tree.Variable, scope: _Scope) -> list[Key | int]:
        keys = self._keys(variable)
        if variable.value is not None:
            return [int(variable.value)] * len(keys)
        return [scope.get(key, key) for key in keys]

    def _side(
        self, variables: tuple[tree.Variable, ...], scope: _Scope
    ) -> tuple[tuple[Key, ...], Pins]:
        slots = [
            (key.name, slot)
            for variable in variables
            for key, slot in zip(self._keys(variable), self._slots(variable, scope), strict=True)
        ]
        keys = dict.fromkeys(slot for _, slot in slots if isinstance(slot, Key))
        return tuple(keys), frozenset((name, s) for name, s in slots if isinstance(s, int))
