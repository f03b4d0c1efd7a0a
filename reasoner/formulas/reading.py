"""The normal form of a derivation and that of a written formula, by which the two are compared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from reasoner.errors import FormulaError
from reasoner.formulas import normal
from reasoner.formulas.normal import Algebra, Joint, Piece, Pinned, Powers, joint, multiply
from reasoner.values import expression as tree
from reasoner.values.derivation import Step
from reasoner.values.expression import Call, Expression, Probability, Variable
from reasoner.values.formula import Formula

# The product of each piece of a formula, and under None that of the formula itself.
Parts = dict[Piece | None, Powers]
# The primes that each name carries.
Primes = Mapping[str, int]


def key(term: Probability) -> Piece:
    return Piece(
        plain(term.outcomes), plain(term.given), plain(term.actions), plain(term.exposures)
    )


@lru_cache(maxsize=4096)
def plain(variables: tuple[Variable, ...]) -> Joint:
    """Without primes and stars."""
    return frozenset([Variable(v[0], 0, False, v[3]) if v[1] or v[2] else v for v in variables])


def normal_form(formula: Formula, selected: Iterable[str] = ()) -> Powers:
    """With every named part put in its place, and without `S=1` for each of `selected`."""
    parts = tuple(replace(part, term=None) for part in formula.definitions)
    return Reader(selected).formula(Formula(formula.body, parts), literal=False)[None]


def same_values(steps: Sequence[Step]) -> dict[Piece, Piece]:
    """Each term, with the one at which its chain of plain equalities ends."""
    ends: dict[Piece, Piece] = {}
    for step in reversed(steps):
        own = key(step.term)
        ends[own] = ends.get(key(step.equals), own) if isinstance(step.equals, Probability) else own
    return ends


def follows(formula: Formula, steps: Sequence[Step], selected: Iterable[str]) -> bool:
    """Whether the steps give the formula, and give each of its pieces to the term that names it."""
    reader, ends = Reader(selected), same_values(steps)
    pieces = [key(part.term) for part in formula.definitions if part.term]
    names = {ends.get(piece): piece for piece in pieces}
    derived = reader.derivation(steps, lambda term, _: names.get(term))
    readings = (reader.formula(formula, literal) for literal in (True, False))
    return len(names) == len(pieces) and derived in readings


class Reader:
    """Equal products come out equal only from one reader, which holds their compound factors."""

    def __init__(self, selected: Iterable[str] = ()) -> None:
        self.algebra = Algebra()
        # The recorded terms that were met: all their variables, and their conditions.
        self.recorded: dict[tuple[Joint, Joint], None] = {}
        # The data hold no other rows, so these conditions go without saying.
        self._selected = frozenset(Variable(name, value="1") for name in selected)
        self._sum = self.algebra.sum
        self._solved: dict[Piece, Powers] = {}

    def derivation(
        self, steps: Sequence[Step], name: Callable[[Piece, Powers], Piece | None]
    ) -> Parts:
        """Put the steps into one another, last first; a term that gets a `name` stays a factor."""
        parts: Parts = {}
        self._sum = self.algebra.sum
        for step in reversed(steps):
            term, product = key(step.term), self.read(step.equals, {})
            if piece := name(term, product):
                parts[piece], product = product, {piece: 1}
            self._solved[term] = parts[None] = product
        self._solved = {}
        return parts

    def formula(self, formula: Formula, literal: bool) -> Parts:
        """Each piece stays a factor. If `literal`, no sum is simplified."""
        self._sum = self.algebra.sum_as_written if literal else self.algebra.sum
        self._definitions = {part.name: part for part in formula.definitions}
        pieces = {part.name: key(part.term) for part in formula.definitions if part.term}
        self._called: dict[str, Powers] = {name: {piece: 1} for name, piece in pieces.items()}
        for name in self._definitions:
            self._meaning(name)  # In order, so that a long chain of parts needs no recursion.
        parts: Parts = {piece: self._body(name) for name, piece in pieces.items()}
        return parts | {None: self.read(formula.body, {})}

    def read(self, expression: Expression, scope: Primes) -> Powers:
        product: Powers = {}
        match expression:
            case Probability():
                _in_scope(tree.mentions(expression), scope)
                return self.term(expression)
            case tree.Product(factors):
                for factor in factors:
                    multiply(product, self.read(factor, scope))
            case tree.Quotient(numerator, denominator):
                multiply(product, self.read(numerator, scope))
                multiply(product, self.read(denominator, scope), -1)
            case tree.Sum(variables, body):
                inner = {**scope, **{variable.name: variable.primes for variable in variables}}
                _in_scope(variables, inner)
                return self._sum(plain(variables), self.read(body, inner))
            case tree.Number(value):
                return normal.constant(value)
            case Call():
                return self._call(expression, scope)
            case _:
                sides = self.read(expression.left, scope), self.read(expression.right, scope)
                return self.algebra.add(type(expression), *sides)
        return product

    def term(self, term: Probability) -> Powers:
        """What a later step has found for it, or else its joints in the data."""
        if (piece := key(term)) in self._solved:
            return self._solved[piece]
        if piece.actions or piece.exposures:
            raise FormulaError("a term with do() or OR() is not in the data")
        product: Powers = {}
        given = piece.given - self._selected
        conditions = {condition.name: condition for condition in given}
        repeated = sorted(outcome for outcome in piece.outcomes if outcome.name in conditions)
        for outcome in repeated:
            multiply(product, _agreement(outcome, conditions[outcome.name]))
        whole = piece.outcomes.difference(repeated) | given
        self.recorded[whole, given] = None
        multiply(product, joint(whole))
        multiply(product, joint(given), -1)
        return product

    def _meaning(self, name: str) -> Powers:
        if name not in self._called:
            self._called[name] = self._body(name)
        return self._called[name]

    def _body(self, name: str) -> Powers:
        part = self._definitions[name]
        _in_scope(part.parameters, scope := {v.name: v.primes for v in part.parameters})
        return self.read(part.body, scope)

    def _call(self, call: Call, scope: Primes) -> Powers:
        parameters = self._definitions[call.name].parameters
        if [v.name for v in call.arguments] != [v.name for v in parameters]:
            raise FormulaError(f"{call.name} is used on other variables than its own")
        _in_scope(call.arguments, scope)
        product = self._meaning(call.name)
        for name, _, _, value in call.arguments:
            if value is not None:
                product = self.algebra.pin(product, Pinned(Variable(name), value))
        return product


def _in_scope(variables: Iterable[Variable], scope: Primes) -> None:
    """The normal form has no primes, so a name must mean the innermost variable that has it."""
    for name, primes, _, value in variables:
        if value is None and primes != scope.get(name, 0):
            raise FormulaError(f"{name} has other primes than the nearest sum over it")


def _agreement(outcome: Variable, condition: Variable) -> Powers:
    """P(R=a | R=b), where either value may be left open."""
    for one, other in ((outcome, condition), (condition, outcome)):
        if one.value is None and other.value is not None:
            return {Pinned(one, other.value): 1}
    return normal.constant(Fraction(outcome == condition))
