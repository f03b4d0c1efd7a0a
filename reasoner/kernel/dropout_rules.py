"""The equalities that `monotone` adds to those of `rules`."""

from __future__ import annotations

from fractions import Fraction

from reasoner.kernel.dropout import earlier, impossible
from reasoner.kernel.rules import Equation, same
from reasoner.kernel.terms import Term
from reasoner.logic.bits import Nodes, singles
from reasoner.logic.structure import Structure
from reasoner.values.expression import Number


def still_observed(structure: Structure, term: Term, implied: Nodes) -> Equation | None:
    """Under dropout, a later indicator that is 0 implies that the earlier ones are."""
    if not implied or implied & (term.actions | term.pinned | term.outcomes):
        return None
    if not implied & ~earlier(structure, term.given & term.zeros, term.actions):
        other = term.over(term.outcomes, term.given | implied, term.actions, implied)
    elif not implied & (term.given | ~earlier(structure, term.outcomes & term.zeros, term.actions)):
        other = term.over(term.outcomes | implied, term.given, term.actions, implied)
    else:
        return None
    return same(other)


def dropped_out(structure: Structure, term: Term, indicator: Nodes) -> Equation | None:
    """Under dropout, P(later | R=1, W) = P(later | R=1)."""
    if indicator.bit_count() != 1 or not indicator & term.ones & term.context:
        return None
    if not all(earlier(structure, one, term.actions) & indicator for one in singles(term.outcomes)):
        return None
    return same(term.over(term.outcomes, indicator, 0))


def ruled_out(structure: Structure, term: Term) -> Equation | None:
    """Under dropout, P(later=0, R=1) = 0."""
    if not impossible(structure, term, term.outcomes):
        return None
    return Equation((), lambda: Number(Fraction(0)))
