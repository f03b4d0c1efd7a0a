"""The normal form of a derivation and that of a written formula, by which the two are compared."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction

from reasoner.errors import FormulaError
from reasoner.formulas.normal import (
    Algebra,
    Joint,
    Piece,
    Pinned,
    Powers,
    constant,
    joint,
    multiply,
)
from reasoner.values.derivation import Step
from reasoner.values.expression import (
    Call,
    Definition,
    Expression,
    Number,
    Probability,
    Product,
    Quotient,
    Sum,
    Variable,
    mentions,
)
from reasoner.values.formula import Formula

# A term, whatever the order of its variables.
Key = tuple[Joint, ...]
# The product of each piece of a formula, and under None that of the formula itself.
Parts = dict[Key | None, Powers]
# The primes that each name carries.
Scope = Mapping[str, int]
_NO_PRIMES: Scope = {}


def key(term: Probability) -> Key:
    return tuple(map(_plain, (term.outcomes, term.given, term.actions, term.exposures)))


def _plain(variables: Iterable[Variable]) -> Joint:
    return frozenset([Variable(v[0], 0, False, v[3]) if v[1] or v[2] else v for v in variables])


def normal_form(formula: Formula, selected: Iterable[str] = ()) -> Powers:
    """With every named part put in its place, and without `S=1` for each of `selected`."""
    return Reader(selected).formula(formula, literal=False, expand=True)[None]


def same_values(steps: Sequence[Step]) -> dict[Key, Key]:
    """Each term, with the one at which its chain of plain equalities ends."""
    ends: dict[Key, Key] = {}
    for step in reversed(steps):
        own = key(step.term)
        ends[own] = ends.get(key(step.equals), own) if isinstance(step.equals, Probability) else own
    return ends


def follows(formula: Formula, steps: Sequence[Step], selected: Iterable[str]) -> bool:
    """Whether the steps give the formula, and give each of its pieces to the term that names it."""
    reader = Reader(selected)
    ends = same_values(steps)
    pieces = (key(part.term) for part in formula.definitions if part.term)
    names = {ends.get(piece): piece for piece in pieces}
    derived = reader.derivation(steps, lambda term, _: names.get(term))
    return any(reader.formula(formula, literal) == derived for literal in (True, False))


class Reader:
    """Equal products come out equal only from one reader, which holds their compound factors."""

    def __init__(self, selected: Iterable[str] = (), in_data: bool = True) -> None:
        """Unless `in_data`, as on the sides of a step, each term and its stars stand as they are."""
        self._in_data = in_data
        self.algebra = Algebra()
        self._sum = self.algebra.sum
        # The data hold no other rows, so these conditions go without saying.
        self._selected = frozenset(Variable(name, value="1") for name in selected)
        self._definitions: dict[str, Definition] = {}
        self._called: dict[str, Powers] = {}
        self._solved: dict[Key, Powers] = {}
        # The recorded terms that were met: all their variables, and their conditions.
        self.recorded: dict[tuple[Joint, Joint], None] = {}

    def derivation(self, steps: Sequence[Step], name: Callable[[Key, Powers], Key | None]) -> Parts:
        """Put the steps into one another, last first. A term that gets a `name` stands for itself.

        A variable that a step adds may take any value, so an outer sum may bind it.
        """
        parts: Parts = {}
        self._sum = self.algebra.sum
        for step in reversed(steps):
            term, product = key(step.term), self.read(step.equals)
            if piece := name(term, product):
                parts[piece], product = product, {Piece(*piece): 1}
            self._solved[term] = parts[None] = product
        self._solved = {}
        return parts

    def formula(self, formula: Formula, literal: bool, expand: bool = False) -> Parts:
        """If `literal`, no sum is simplified. Unless `expand`, each piece stands for itself."""
        self._sum = self.algebra.sum_as_written if literal else self.algebra.sum
        self._definitions = {part.name: part for part in formula.definitions}
        pieces = {p.name: key(p.term) for p in formula.definitions if p.term and not expand}
        self._called = {name: {Piece(*piece): 1} for name, piece in pieces.items()}
        parts: Parts = {}
        for name in self._definitions:
            if name in pieces:
                parts[pieces[name]] = self._body(name)
            elif name not in self._called:
                self._called[name] = self._body(name)
        return parts | {None: self.read(formula.body)}

    def read(self, expression: Expression, scope: Scope = _NO_PRIMES) -> Powers:
        product: Powers = {}
        match expression:
            case Probability():
                _in_scope(mentions(expression), scope)
                term = key(expression)
                if not self._in_data:
                    stars = _plain(v for v in mentions(expression) if v.starred)
                    return {Piece(*term): 1} | joint(stars)
                return self._solved[term] if term in self._solved else self._from_data(*term)
            case Product(factors):
                for factor in factors:
                    multiply(product, self.read(factor, scope))
            case Quotient(numerator, denominator):
                multiply(product, self.read(numerator, scope))
                multiply(product, self.read(denominator, scope), -1)
            case Sum(variables, body):
                bound = {variable.name: variable.primes for variable in variables}
                if len(bound) < len(variables):
                    raise FormulaError("a sum runs over two variables of one name")
                return self._sum(_plain(variables), self.read(body, {**scope, **bound}))
            case Number(value):
                return constant(value)
            case Call():
                return self._call(expression, scope)
            case _:
                sides = self.read(expression.left, scope), self.read(expression.right, scope)
                return self.algebra.add(type(expression), *sides)
        return product

    def _body(self, name: str) -> Powers:
        part = self._definitions[name]
        return self.read(part.body, {v.name: v.primes for v in part.parameters})

    def _call(self, call: Call, scope: Scope) -> Powers:
        part = self._definitions[call.name]
        if [v.name for v in call.arguments] != [v.name for v in part.parameters]:
            raise FormulaError(f"{call.name} is used on other variables than its own")
        if call.name not in self._called:
            self._called[call.name] = self._body(call.name)
        product = self._called[call.name]
        _in_scope(call.arguments, scope)
        for name, _, _, value in call.arguments:
            if value is not None:
                product = self.algebra.pin(product, Pinned(Variable(name), value))
        return product

    def _from_data(self, outcomes: Joint, given: Joint, *others: Joint) -> Powers:
        if any(others):
            raise FormulaError("a term with do() or OR() is not in the data")
        product: Powers = {}
        given -= self._selected
        conditions = {condition.name: condition for condition in given}
        repeated = sorted(outcome for outcome in outcomes if outcome.name in conditions)
        for outcome in repeated:
            multiply(product, _agreement(outcome, conditions[outcome.name]))
        whole = outcomes.difference(repeated) | given
        self.recorded[whole, given] = None
        multiply(product, joint(whole))
        multiply(product, joint(given), -1)
        return product


def _in_scope(variables: Iterable[Variable], scope: Scope) -> None:
    """The normal form has no primes, so a name must mean the innermost variable that has it."""
    for name, primes, _, value in variables:
        if value is None and primes != scope.get(name, 0):
            raise FormulaError(f"{name} has other primes than the nearest sum over it")


def _agreement(outcome: Variable, condition: Variable) -> Powers:
    """P(R=a | R=b), where either value may be left open."""
    if outcome.value is None and condition.value is not None:
        return {Pinned(outcome, condition.value): 1}
    if condition.value is None and outcome.value is not None:
        return {Pinned(condition, outcome.value): 1}
    return constant(Fraction(outcome == condition))
