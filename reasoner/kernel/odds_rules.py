"""The rules for OR(Y, X). Each says that two sides have the same odds ratios in Y and X.

So the sides may differ by any factor that lacks Y or lacks X. Rules 2 and 3 apply as well.
"""

from __future__ import annotations

from reasoner.kernel.rules import ONE, Equation, divided, same, toggles
from reasoner.kernel.terms import Term, reach_of
from reasoner.logic.bits import Nodes
from reasoner.logic.structure import Structure
from reasoner.values.expression import Product


def odds_of_table(structure: Structure, term: Term) -> Equation | None:
    """OR(Y, X) = P(Y | X)."""
    return same(term._replace(exposures=0))


def no_association(structure: Structure, term: Term) -> Equation | None:
    """OR(Y, X) = 1 when P(Y | X) is free of X."""
    if _depends(structure, term) & term.exposures:
        return None
    return Equation((), lambda: ONE)


def symmetry(structure: Structure, term: Term) -> Equation | None:
    """OR(Y, X) = OR(X, Y), where X is no action."""
    sides = term.outcomes | term.exposures
    if sides & (term.actions | term.pinned | structure.chained):
        return None
    return same(Term(term.exposures, term.given ^ sides, *term[2:5], term.outcomes))


def collapsing(
    structure: Structure, term: Term, nodes: Nodes, zeros: Nodes, side: Nodes
) -> Equation | None:
    """OR(Y, X | W) = OR(Y, X) when P(W | Y, X) is free of one `side`, Y or X."""
    toggled = _with_weight(structure, term, nodes, zeros)
    if not toggled or side not in (term.outcomes, term.exposures):
        return None
    other, weight = toggled
    return None if side & _depends(structure, weight) else same(other)


def odds_weighting(structure: Structure, term: Term, nodes: Nodes, zeros: Nodes) -> Equation | None:
    """OR(Y, X | W) = OR(Y, X) P(W | Y, X), solved for either side."""
    if not (toggled := _with_weight(structure, term, nodes, zeros)):
        return None
    if nodes & term.given:
        return Equation(toggled, lambda *written: Product(written), toggled[1:])
    return divided(*toggled)


def _with_weight(
    structure: Structure, term: Term, nodes: Nodes, zeros: Nodes
) -> tuple[Term, Term] | None:
    """The odds ratios with these conditions added or dropped, and the law of the conditions."""
    sides = term.outcomes | term.exposures
    if sides & (nodes | structure.chained) or not toggles(term, term.given, nodes, zeros):
        return None
    weight = term.over(nodes, term.outcomes | term.given & ~nodes, term.actions, zeros)
    return term.odds(term.given ^ nodes, term.actions, zeros), weight


def _depends(structure: Structure, term: Term) -> Nodes:
    """The conditions and actions that Rules 1 and 3 cannot drop."""
    heads, tails = reach_of(structure, term)
    return tails & term.context | heads & term.given
