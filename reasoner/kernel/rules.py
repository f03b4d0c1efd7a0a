"""The equalities of which derivations are made. Their graphical conditions are decided in ASP.

A rule takes a term and some sets of nodes, and returns an equation, or None if it does not apply.
Below, each formula leaves out the conditions and actions that all of its terms share.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from importlib import import_module
from typing import NamedTuple

from reasoner.kernel.terms import Term, probability, reach_of
from reasoner.logic.bits import Nodes, singles, subsets, union
from reasoner.logic.structure import Structure
from reasoner.values.expression import (
    Expression,
    Minus,
    Number,
    Plus,
    Probability,
    Product,
    Quotient,
    Sum,
    Variable,
)

# The odds-ratio rule has a premise for each subset of its indicators.
MOST_ODDS = 7
ONE = Number(Fraction(1))

_EITHER = ("rule 2", "rule 3")
_ODDS = ("odds of table", "no association", "symmetry", "collapsing", "odds weighting")
# The names of the rules, by their module.
RULES = {
    "rules": (
        *("recorded", "proxy", "rule 1", *_EITHER, "chain rule", "total probability"),
        *("conditioning", "normalising", "weighting", "reweighting", "fixing", "odds ratio"),
        *("complement", "cases"),
    ),
    "odds_rules": _ODDS,
    "dropout_rules": ("still observed", "dropped out", "ruled out"),
}


class Equation(NamedTuple):
    premises: tuple[Term, ...]
    # Builds the right side from the premises, as written.
    right: Callable[..., Expression]
    # The terms that must be positive.
    divisors: tuple[Term, ...] = ()


class Rewrite(NamedTuple):
    """One rule, applied."""

    rule: str
    term: Term
    arguments: tuple[Nodes, ...]
    equation: Equation


@cache
def rule_named(name: str) -> Callable[..., Equation | None] | None:
    """Most claims need the rules of this module alone, so the others load when first used."""
    for module, names in RULES.items():
        if name in names:
            return vars(import_module(f"reasoner.kernel.{module}")).get(name.replace(" ", "_"))
    return None


def apply(structure: Structure, rule: str, term: Term, *arguments: Nodes) -> Rewrite | None:
    function = rule_named(rule)
    if function is None or (rule not in _EITHER and bool(term.exposures) != (rule in _ODDS)):
        return None
    equation = function(structure, term, *arguments)
    if equation is None or not all(_well_formed(structure, part) for part in equation.premises):
        return None
    if structure.dropout:
        from reasoner.kernel.dropout import defined

        # Where the conditions of a chain's factor cannot occur, an earlier factor is 0.
        premises = () if rule == "chain rule" else equation.premises
        if not defined(structure, term, premises, equation.divisors):
            return None
    return Rewrite(rule, term, arguments, equation)


def _well_formed(structure: Structure, term: Term) -> bool:
    outcomes, given, actions, zeros, ones, exposures = term
    return bool(outcomes) and not (
        outcomes & given
        or (outcomes | given) & actions
        or term.nodes & (structure.latent | ~structure.everything)
        or (zeros | ones) & ~structure.gates
        or exposures & ~(given | actions)
        or ones & structure.groups
    )


def recorded(structure: Structure, term: Term) -> Equation | None:
    """P(Y | S=1) is in the data when Y is fully observed."""
    if term.nodes & structure.partial or not _shown(structure, term):
        return None
    return Equation((), lambda: probability(structure, term))


def proxy(structure: Structure, term: Term) -> Equation | None:
    """X is X* beside R_X=0."""
    if not term.nodes & structure.partial or not _shown(structure, term):
        return None
    return Equation((), lambda: probability(structure, term, structure.partial))


def _shown(structure: Structure, term: Term) -> bool:
    """Whether the data show a term: all its gates are open, and its conditions' are conditions."""
    return not (
        term.actions
        or structure.needed(term.nodes) & ~term.zeros
        or structure.needed(term.given) & ~term.given
    )


def rule_1(structure: Structure, term: Term, nodes: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y | Z) = P(Y) when Y is separated from Z. An added Z may have `zeros`."""
    if not toggles(term, term.given, nodes, zeros) or reach_of(structure, term).nodes & nodes:
        return None
    return same(term.over(term.outcomes, term.given ^ nodes, term.actions, zeros))


def rule_2(structure: Structure, term: Term, nodes: Nodes) -> Equation | None:
    """P(Y | do(Z)) = P(Y | Z) when every open path from Y ends in an edge out of Z."""
    if nodes & ~term.given and nodes & ~term.actions:
        return None
    if not nodes or reach_of(structure, term).heads & nodes:
        return None
    return same(term.odds(term.given ^ nodes, term.actions ^ nodes))


def rule_3(structure: Structure, term: Term, nodes: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y | do(Z)) = P(Y) when no open path from Y ends in an edge out of Z."""
    if not toggles(term, term.actions, nodes, zeros):
        return None
    if structure.reach(term.outcomes, term.given, term.actions & ~nodes).tails & nodes:
        return None
    return same(term.odds(term.given, term.actions ^ nodes, zeros))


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
    return Equation(
        (joint.freed(term.outcomes), joint),
        lambda whole, part: Quotient(
            _sum(structure, added, part), _sum(structure, term.outcomes | added, whole)
        ),
        divisors=(term.over(moved, rest, term.actions),),
    )


def weighting(structure: Structure, term: Term, added: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y) = P(Y, R=0) / P(R=0 | Y), the general m-factorisation of Mohan and Pearl."""
    if added & term.nodes or zeros & ~added:
        return None
    weight = term.over(added, term.given | term.outcomes, term.actions, zeros)
    return divided(term.over(term.outcomes | added, term.given, term.actions, zeros), weight)


def reweighting(structure: Structure, term: Term, added: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y) is proportional to P(Y | Z) / P(Z | Y), at any value of Z."""
    if added & term.nodes or zeros & ~added or term.outcomes & term.pinned:
        return None
    weight = term.over(added, term.given | term.outcomes, term.actions, zeros)
    selected = term.over(term.outcomes, term.given | added, term.actions, zeros)

    def right(above: Expression, below: Expression) -> Expression:
        return Quotient(
            Quotient(above, below), _sum(structure, term.outcomes, Quotient(above, below))
        )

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
    return divided(term.over(term.outcomes | fixed, term.given, actions), weight)


def odds_ratio(structure: Structure, term: Term, indicators: Nodes) -> Equation | None:
    """P(X, R, W) = g P(R, W) / sum[X] g, when each R_i is separated from X_i by all the rest.

    The joint interaction of R is then free of X (Nabi, Bhattacharya and Shpitser 2020), and g is
    the rest: the alternating product of P(X, R, W) with each nonempty part of R set to 0.
    """
    if indicators & ~(term.outcomes & ~term.zeros) or not 0 < indicators.bit_count() <= MOST_ODDS:
        return None
    pairs = [(one, structure.covered_by(one) & term.outcomes) for one in singles(indicators)]
    rest = term.outcomes | term.given
    for one, own in pairs:
        if not own or not structure.separated(one, own, rest & ~one & ~own, term.actions):
            return None
    hidden = union(own for _, own in pairs)
    parts = list(subsets(indicators, MOST_ODDS))
    patterns = tuple(term.over(*term[:3], zeros) for zeros in parts)

    def right(margin: Expression, *written: Expression) -> Expression:
        below, above = (
            Product(
                tuple(
                    w for w, part in zip(written, parts, strict=True) if part.bit_count() % 2 == odd
                )
            )
            for odd in (0, 1)
        )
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
        return Equation((observed,), lambda part: Minus(ONE, part))
    return Equation(
        (term.over(term.outcomes ^ indicator, term.given, term.actions), observed), Minus
    )


def cases(structure: Structure, term: Term, indicator: Nodes) -> Equation | None:
    """f(R) = d f(0) + (1 - d) f(1), where d is 1 at R=0 and 0 at R=1."""
    free = term.nodes & structure.indicators & ~term.pinned
    if indicator.bit_count() != 1 or not indicator & free:
        return None
    both = term.over(*term[:3], indicator), term._replace(ones=term.ones | indicator)

    def right(zero: Expression, one: Expression, *ratio: Expression) -> Expression:
        (name,) = structure.names_of(indicator)
        switch = (
            Quotient(*ratio)
            if ratio
            else Probability((Variable(name),), (Variable(name, value="0"),))
        )
        return Plus(Product((switch, zero)), Product((Minus(ONE, switch), one)))

    # Under dropout, d is P(later=0 | R) / P(later=0 | R=0).
    later = min((later for first, later in structure.dropout if first == indicator), default=0)
    rows = structure.selected
    ratio = tuple(
        Term(later, indicator | rows, 0, later | rows | pinned) for pinned in (0, indicator)
    )
    return Equation(both + ratio if later else both, right)


def same(other: Term) -> Equation:
    return Equation((other,), lambda written: written)


def divided(term: Term, weight: Term) -> Equation:
    return Equation((weight, term), lambda below, above: Quotient(above, below), (weight,))


def toggles(term: Term, part: Nodes, nodes: Nodes, zeros: Nodes) -> bool:
    """Whether the nodes are all in this part of the term, or all new and so free to be 0."""
    if nodes & term.nodes:
        return not (nodes & ~part or zeros)
    return bool(nodes) and not zeros & ~nodes


def _sum(structure: Structure, nodes: Nodes, body: Expression) -> Expression:
    return Sum(tuple(map(Variable, structure.names_of(nodes))), body) if nodes else body
