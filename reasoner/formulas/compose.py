"""Substitute the steps of a derivation into one another, last step first."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from reasoner.errors import FormulaError
from reasoner.formulas.layout import Arranger, Conditional
from reasoner.formulas.names import Names
from reasoner.formulas.normal import Algebra, Joint, Pinned, Powers, constant, joint, multiply
from reasoner.formulas.writer import write
from reasoner.values.derivation import Step
from reasoner.values.expression import (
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
from reasoner.values.graph import Graph

# The right sides of these rules are read from the data, and no step rewrites them.
_FINAL_RULES = ("proxy", "recorded")

Key = tuple[Joint, Joint, Joint]


def build_estimand(steps: Sequence[Step], graph: Graph) -> Formula:
    """The formula for the first step's term, simplified by the laws of probability alone.

    The same steps always give the same formula. A variable that a step adds to its right side
    may take any value, so where an outer sum binds that name, it takes the sum's value.
    """
    composer = _Composer()
    product: Powers = {}
    for step in reversed(steps):
        product = composer.add(step)
    product = composer.algebra.share_normalised(product)
    names = Names(graph)
    layout = Arranger(composer.written, names.is_indicator).arrange(product)
    query = (name for part in _key(steps[0].term) for name, _, _, value in part if value is None)
    return write(layout, query, names)


def _plain(variables: Iterable[Variable]) -> Joint:
    return frozenset([v._replace(starred=False) if v.starred else v for v in variables])


def _key(term: Probability) -> Key:
    return _plain(term.outcomes), _plain(term.given), _plain(term.actions)


class _Composer:
    def __init__(self) -> None:
        self.written: dict[Conditional, None] = {}
        self.algebra = Algebra()
        self._solved: dict[Key, Powers] = {}

    def add(self, step: Step) -> Powers:
        product = self._product(step.equals, {} if step.rule in _FINAL_RULES else self._solved)
        product = self.algebra.bracket_high_powers(product)
        self._solved[_key(step.term)] = product
        return product

    def _product(self, expression: Expression, solved: Mapping[Key, Powers]) -> Powers:
        product: Powers = {}
        match expression:
            case Probability():
                key = _key(expression)
                return solved[key] if key in solved else self._recorded(*key)
            case Product(factors):
                for factor in factors:
                    multiply(product, self._product(factor, solved))
                return product
            case Quotient(numerator, denominator):
                multiply(product, self._product(numerator, solved))
                multiply(product, self._product(denominator, solved), -1)
                return product
            case Sum(variables, body):
                return self.algebra.sum(frozenset(variables), self._product(body, solved))
            case Plus(left, right) | Minus(left, right):
                sides = self._product(left, solved), self._product(right, solved)
                return self.algebra.add(type(expression), *sides)
            case Number(value):
                return constant(value)
        raise FormulaError("a step of a derivation cannot call a named part")

    def _recorded(self, outcomes: Joint, given: Joint, actions: Joint) -> Powers:
        if actions:
            raise FormulaError("the derivation stops at a term that still has a do()")
        product: Powers = {}
        conditions = {condition.name: condition for condition in given}
        repeated = sorted(outcome for outcome in outcomes if outcome.name in conditions)
        for outcome in repeated:
            multiply(product, _agreement(outcome, conditions[outcome.name]))
        whole = outcomes.difference(repeated) | given
        self.written[Conditional(whole, given)] = None
        multiply(product, joint(whole))
        multiply(product, joint(given), -1)
        return product


def _agreement(outcome: Variable, condition: Variable) -> Powers:
    """P(R=a | R=b), where either value may be left open."""
    if outcome.value is None and condition.value is not None:
        return {Pinned(outcome, condition.value): 1}
    if condition.value is None and outcome.value is not None:
        return {Pinned(condition, outcome.value): 1}
    return constant(Fraction(outcome == condition))
