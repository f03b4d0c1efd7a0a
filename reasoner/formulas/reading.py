"""The normal form of a derivation and that of a written formula, by which the two are compared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from reasoner.errors import FormulaError
from reasoner.formulas import normal
from reasoner.formulas.normal import Algebra, Joint, Piece, Pinned, Powers, joint, multiply
from reasoner.values import expression as tree
from reasoner.values.expression import Call, Expression, Probability, Step, Variable
from reasoner.values.formula import Formula

# The product of each piece of a formula, and under None that of the formula itself.
Parts = dict[Piece | None, Powers]
# The primes that each name carries.
Primes = Mapping[str, int]


def key(term: Probability) -> Piece:
    return Piece(*map(plain, (term.outcomes, term.given, term.actions, term.exposures)))


@lru_cache(maxsize=4096)
def plain(variables: tuple[Variable, ...]) -> Joint:
    """Without primes and stars."""
    return frozenset([Variable(v[0], 0, False, v[3]) if v[1] or v[2] else v for v in variables])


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
            term, product = self.step(step)
            if piece := name(term, product):
                parts[piece], product = product, {piece: 1}
            self._solved[term] = parts[None] = product
        self._solved = {}
        return parts

    def step(self, step: Step) -> tuple[Piece, Powers]:
        return key(step.term), self.read(step.equals, {})

    def formula(self, formula: Formula, literal: bool) -> Parts:
        """Each piece stays a factor. If `literal`, no sum is simplified."""
        self._sum = self.algebra.sum_as_written if literal else self.algebra.sum
        self._definitions = {part.name: part for part in formula.definitions}
        pieces = [(key(part.term), part) for part in formula.definitions if part.term]
        self._called: dict[str, Powers] = {part.name: {piece: 1} for piece, part in pieces}
        for name in self._definitions:
            self._meaning(name)  # In order, so that a long chain of parts needs no recursion.
        parts: Parts = {piece: self._within(its.parameters, its.body, {}) for piece, its in pieces}
        return parts | {None: self.read(formula.body, {})}

    def read(self, expression: Expression, scope: Primes) -> Powers:
        _in_scope(tree.mentions(expression), scope)
        product: Powers = {}
        match expression:
            case Probability():
                return self.term(expression)
            case tree.Product(factors):
                for factor in factors:
                    multiply(product, self.read(factor, scope))
            case tree.Quotient(numerator, denominator):
                multiply(product, self.read(numerator, scope))
                multiply(product, self.read(denominator, scope), -1)
            case tree.Sum(variables, body):
                return self._sum(plain(variables), self._within(variables, body, scope))
            case Fraction() as value:
                return normal.constant(value)
            case Call():
                return self._call(expression)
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
        multiply(product, joint(piece.outcomes.difference(repeated) | given))
        multiply(product, joint(given), -1)
        return product

    def _meaning(self, name: str) -> Powers:
        if name not in self._called:
            part = self._definitions[name]
            self._called[name] = self._within(part.parameters, part.body, {})
        return self._called[name]

    def _within(self, bound: tuple[Variable, ...], body: Expression, scope: Primes) -> Powers:
        _in_scope(bound, inner := {**scope, **{v.name: v.primes for v in bound}})
        return self.read(body, inner)

    def _call(self, call: Call) -> Powers:
        parameters = self._definitions[call.name].parameters
        if [v.name for v in call.arguments] != [v.name for v in parameters]:
            raise FormulaError(f"{call.name} is used on other variables than its own")
        product = self._meaning(call.name)
        for name, _, _, value in call.arguments:
            if value is not None:
                product = self.algebra.pin(product, Pinned(Variable(name), value))
        return product


class SideReader(Reader):
    def term(self, term: Probability) -> Powers:
        """On the side of a step, a term and its stars stand as they are."""
        return {key(term): 1, **joint(plain(tuple(v for v in tree.mentions(term) if v.starred)))}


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
