"""The equalities of which derivations are made. Their graphical conditions are decided in ASP.

A rule takes a term and some sets of nodes, and returns an equation, or None if it does not apply.
Below, each formula leaves out the conditions and actions that all of its terms share.
"""

from collections.abc import Callable
from fractions import Fraction

from reasoner.kernel.terms import Equation, Term, earlier, impossible, probability
from reasoner.logic.bits import Nodes, singles, subsets, union
from reasoner.logic.structure import Structure
from reasoner.values import expression as tree
from reasoner.values.expression import Expression, Minus, Plus, Product, Quotient, Sum, Variable

Rule = Callable[..., Equation | None]
# The odds-ratio rule has a premise for each subset of its indicators.
_MOST_ODDS = 7


def recorded(structure: Structure, term: Term) -> Equation | None:
    """P(Y | S=1) is in the data when Y is fully observed."""
    return None if term.nodes & structure.partial else _from_data(structure, term)


def proxy(structure: Structure, term: Term) -> Equation | None:
    """X is X* beside R_X=0."""
    return _from_data(structure, term) if term.nodes & structure.partial else None


def _from_data(structure: Structure, term: Term) -> Equation | None:
    """The data show a term when all its gates are open, and its conditions' are conditions."""
    shut = structure.needed(term.nodes) & ~term.zeros | structure.needed(term.given) & ~term.given
    if term.actions or shut:
        return None
    return Equation((), lambda: probability(structure, term, structure.partial))


def rule_1(structure: Structure, term: Term, nodes: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y | Z) = P(Y) when Y is separated from Z. An added Z may have `zeros`."""
    if not term.toggles(term.given, nodes, zeros) or structure.reach(*term[:3]).nodes & nodes:
        return None
    return Equation((term.over(term.outcomes, term.given ^ nodes, term.actions, zeros),))


def rule_2(structure: Structure, term: Term, nodes: Nodes) -> Equation | None:
    """P(Y | do(Z)) = P(Y | Z) when every open path from Y ends in an edge out of Z."""
    if nodes & ~term.given and nodes & ~term.actions:
        return None
    if not nodes or structure.reach(*term[:3]).heads & nodes:
        return None
    return Equation((term.odds(term.given ^ nodes, term.actions ^ nodes),))


def rule_3(structure: Structure, term: Term, nodes: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y | do(Z)) = P(Y) when no open path from Y ends in an edge out of Z."""
    if not term.toggles(term.actions, nodes, zeros):
        return None
    if structure.reach(term.outcomes, term.given, term.actions & ~nodes).tails & nodes:
        return None
    return Equation((term.odds(term.given, term.actions ^ nodes, zeros),))


def chain_rule(structure: Structure, term: Term, *parts: Nodes) -> Equation | None:
    """P(A, B, C) = P(C | A, B) P(B | A) P(A)."""
    if len(parts) < 2 or union(parts) != term.outcomes:
        return None
    factors, given = [], term.given
    for part in parts:
        factors.append(term.over(part, given, term.actions))
        given |= part
    return Equation(tuple(reversed(factors)), lambda *written: Product(written))


def total_probability(structure: Structure, term: Term, added: Nodes) -> Equation | None:
    """P(Y) = sum[W] P(Y, W)."""
    if not added or added & term.nodes:
        return None
    joint = term.over(term.outcomes | added, term.given, term.actions)
    return Equation((joint,), lambda body: _sum(structure, added, body))


def conditioning(structure: Structure, term: Term, moved: Nodes) -> Equation | None:
    """P(Y | Z) = P(Y, Z) / P(Z)."""
    if not moved or moved & ~term.given:
        return None
    rest = term.given & ~moved
    margin = term.over(moved, rest, term.actions)
    joint = term.over(term.outcomes | moved, rest, term.actions)
    return Equation((joint, margin), Quotient, divisors=(margin,))


def normalising(structure: Structure, term: Term, moved: Nodes, added: Nodes) -> Equation | None:
    """P(Y | Z) = sum[W] P(Y, Z, W) / sum[Y, W] P(Y, Z, W). Lemma 2 of Mohan and Pearl is a case."""
    if not moved or moved & ~term.given or added & term.nodes:
        return None
    rest = term.given & ~moved
    joint = term.over(term.outcomes | moved | added, rest, term.actions)
    whole = joint._replace(zeros=joint.zeros & ~term.outcomes, ones=joint.ones & ~term.outcomes)

    def right(below: Expression, above: Expression) -> Expression:
        total = _sum(structure, term.outcomes | added, below)
        return Quotient(_sum(structure, added, above), total)

    return Equation((whole, joint), right, divisors=(term.over(moved, rest, term.actions),))


def weighting(structure: Structure, term: Term, added: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y) = P(Y, R=0) / P(R=0 | Y), the general m-factorisation of Mohan and Pearl."""
    if added & term.nodes or zeros & ~added:
        return None
    weight = term.over(added, term.given | term.outcomes, term.actions, zeros)
    return term.over(term.outcomes | added, term.given, term.actions, zeros).divided(weight)


def reweighting(structure: Structure, term: Term, added: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y) is proportional to P(Y | Z) / P(Z | Y), at any value of Z."""
    if added & term.nodes or zeros & ~added or term.outcomes & term.pinned:
        return None
    weight = term.over(added, term.given | term.outcomes, term.actions, zeros)
    selected = term.over(term.outcomes, term.given | added, term.actions, zeros)

    def right(above: Expression, below: Expression) -> Expression:
        ratio = Quotient(above, below)
        return Quotient(ratio, _sum(structure, term.outcomes, ratio))

    return Equation((selected, weight), right, divisors=(weight,))


def fixing(structure: Structure, term: Term, fixed: Nodes, before: Nodes) -> Equation | None:
    """P(A, B | do(Z)) = P(A, B, Z) / P(Z | B), by Rule 2 for A given B, and Rule 3 for B."""
    after, actions = term.outcomes & ~before, term.actions & ~fixed
    if fixed & ~term.actions or before & ~term.outcomes or not after:
        return None
    if not rule_2(structure, term.over(after, term.given | before, term.actions), fixed):
        return None
    if before and not rule_3(structure, term.over(before, term.given, term.actions), fixed, 0):
        return None
    weight = term.over(fixed, term.given | before, actions)
    return term.over(term.outcomes | fixed, term.given, actions).divided(weight)


def odds_ratio(structure: Structure, term: Term, indicators: Nodes) -> Equation | None:
    """P(X, R, W) = g P(R, W) / sum[X] g, when each R_i is separated from X_i by all the rest.

    The joint interaction of R is then free of X (Nabi, Bhattacharya and Shpitser 2020), and g is
    the rest: the alternating product of P(X, R, W) with each nonempty part of R set to 0.
    """
    if indicators & ~(term.outcomes & ~term.zeros) or not 0 < indicators.bit_count() <= _MOST_ODDS:
        return None
    rest, hidden = term.outcomes | term.given, structure.covered_by(indicators) & term.outcomes
    for one in singles(indicators):
        own = structure.covered_by(one) & term.outcomes
        if not own or structure.reach(one, rest & ~one & ~own, term.actions).nodes & own:
            return None
    parts = list(subsets(indicators, _MOST_ODDS))
    patterns = tuple(term.over(*term[:3], zeros) for zeros in parts)

    def right(margin: Expression, *written: Expression) -> Expression:
        signed = [(part.bit_count() % 2, w) for part, w in zip(parts, written, strict=True)]
        below, above = (Product(tuple(w for its, w in signed if its == odd)) for odd in (0, 1))
        known = Quotient(above, below) if below.factors else above
        return Quotient(Product((known, margin)), _sum(structure, hidden, known))

    margin = term.over(term.outcomes & ~hidden, term.given, term.actions)
    return Equation((margin, *patterns), right, patterns)


def complement(structure: Structure, term: Term, indicator: Nodes) -> Equation | None:
    """P(Y, R=1) = P(Y) - P(Y, R=0)."""
    if indicator.bit_count() != 1 or not indicator & term.outcomes & term.ones:
        return None
    observed = term.over(*term[:3], indicator)
    if indicator == term.outcomes:
        return Equation((observed,), lambda part: Minus(Fraction(1), part))
    margin = term.over(term.outcomes ^ indicator, term.given, term.actions)
    return Equation((margin, observed), Minus)


def cases(structure: Structure, term: Term, indicator: Nodes) -> Equation | None:
    """f(R) = d f(0) + (1 - d) f(1), where d is 1 at R=0 and 0 at R=1."""
    free = term.nodes & structure.indicators & ~term.pinned
    if indicator.bit_count() != 1 or not indicator & free:
        return None
    both = term.over(*term[:3], indicator), term._replace(ones=term.ones | indicator)

    def right(zero: Expression, one: Expression, *ratio: Expression) -> Expression:
        (name,) = structure.names_of(indicator)
        plain = tree.Probability((Variable(name),), (Variable(name, value="0"),))
        switch = Quotient(*ratio) if ratio else plain
        return Plus(Product((switch, zero)), Product((Minus(Fraction(1), switch), one)))

    # Under dropout, d is P(later=0 | R) / P(later=0 | R=0).
    later = min((later for first, later in structure.dropout if first == indicator), default=0)
    rows = structure.selected
    ratio = [Term(later, indicator | rows, 0, later | rows | zero) for zero in (0, indicator)]
    return Equation((*both, *ratio) if later else both, right)


def still_observed(structure: Structure, term: Term, implied: Nodes) -> Equation | None:
    """Under dropout, a later indicator that is 0 implies that the earlier ones are."""
    if not implied or implied & (term.actions | term.pinned | term.outcomes):
        return None
    if not implied & ~earlier(structure, term.given & term.zeros, term.actions):
        return Equation((term.over(term.outcomes, term.given | implied, term.actions, implied),))
    if not implied & (term.given | ~earlier(structure, term.outcomes & term.zeros, term.actions)):
        return Equation((term.over(term.outcomes | implied, term.given, term.actions, implied),))
    return None


def dropped_out(structure: Structure, term: Term, indicator: Nodes) -> Equation | None:
    """Under dropout, P(later | R=1, W) = P(later | R=1)."""
    if indicator.bit_count() != 1 or not indicator & term.ones & term.context:
        return None
    if not all(earlier(structure, one, term.actions) & indicator for one in singles(term.outcomes)):
        return None
    return Equation((term.over(term.outcomes, indicator, 0),))


def ruled_out(structure: Structure, term: Term) -> Equation | None:
    """Under dropout, P(later=0, R=1) = 0. So P(R=0 | later=0) and P(later=1 | R=1) are 1."""
    if impossible(structure, term, term.outcomes):
        return Equation((), lambda: Fraction(0))
    opposite = term.outcomes & term.pinned
    term = term._replace(zeros=term.zeros ^ opposite, ones=term.ones ^ opposite)
    each = (term.over(one, term.given, term.actions) for one in singles(term.outcomes))
    certain = all(impossible(structure, other, other.outcomes) for other in each)
    return Equation((), lambda: Fraction(1)) if certain else None


def _sum(structure: Structure, nodes: Nodes, body: Expression) -> Expression:
    return Sum(tuple(map(Variable, structure.names_of(nodes))), body) if nodes else body


# The rules for OR(Y, X). Each says that two sides have the same odds ratios in Y and X, so the
# sides may differ by any factor that lacks Y or lacks X.
def odds_of_table(structure: Structure, term: Term) -> Equation | None:
    """OR(Y, X) = P(Y | X)."""
    return Equation((term._replace(exposures=0),))


def no_association(structure: Structure, term: Term) -> Equation | None:
    """OR(Y, X) = 1 when P(Y | X) is free of X."""
    if _depends(structure, term) & term.exposures:
        return None
    return Equation((), lambda: Fraction(1))


def symmetry(structure: Structure, term: Term) -> Equation | None:
    """OR(Y, X) = OR(X, Y), where X is no action."""
    sides = term.outcomes | term.exposures
    if sides & (term.actions | term.pinned | structure.chained):
        return None
    return Equation((Term(term.exposures, term.given ^ sides, *term[2:5], term.outcomes),))


def collapsing(
    structure: Structure, term: Term, nodes: Nodes, zeros: Nodes, side: Nodes
) -> Equation | None:
    """OR(Y, X | W) = OR(Y, X) when P(W | Y, X) is free of one `side`, Y or X."""
    toggled = _with_weight(structure, term, nodes, zeros)
    if not toggled or side not in (term.outcomes, term.exposures):
        return None
    other, weight = toggled
    return None if side & _depends(structure, weight) else Equation((other,))


def odds_weighting(structure: Structure, term: Term, nodes: Nodes, zeros: Nodes) -> Equation | None:
    """OR(Y, X | W) = OR(Y, X) P(W | Y, X), solved for either side."""
    if not (toggled := _with_weight(structure, term, nodes, zeros)):
        return None
    if nodes & term.given:
        return Equation(toggled, lambda *written: Product(written), toggled[1:])
    return Term.divided(*toggled)


def _with_weight(
    structure: Structure, term: Term, nodes: Nodes, zeros: Nodes
) -> tuple[Term, Term] | None:
    """The odds ratios with these conditions added or dropped, and the law of the conditions."""
    sides = term.outcomes | term.exposures
    if sides & (nodes | structure.chained) or not term.toggles(term.given, nodes, zeros):
        return None
    weight = term.over(nodes, term.outcomes | term.given & ~nodes, term.actions, zeros)
    return term.odds(term.given ^ nodes, term.actions, zeros), weight


def _depends(structure: Structure, term: Term) -> Nodes:
    """The conditions and actions that Rules 1 and 3 cannot drop."""
    heads, tails = structure.reach(*term[:3])
    return tails & term.context | heads & term.given


# The rules for tables, and those for odds ratios.
TABLE_RULES: set[Rule] = {recorded, proxy, rule_1, rule_2, rule_3, chain_rule, total_probability}
TABLE_RULES |= {conditioning, normalising, weighting, reweighting, fixing, odds_ratio, complement}
TABLE_RULES |= {cases, still_observed, dropped_out, ruled_out}
ODDS_RULES: set[Rule] = {odds_of_table, no_association, symmetry, collapsing, odds_weighting}
ODDS_RULES |= {rule_2, rule_3}
RULES = {rule.__name__.replace("_", " "): rule for rule in TABLE_RULES | ODDS_RULES}
