"""The equalities of which derivations are made. Their graphical conditions are decided in ASP.

A rule takes a term and some sets of nodes, and returns an equation, or None if it does not apply.
Below, each formula leaves out the conditions and actions that all of its terms share.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from reasoner.kernel.dropout import clashes, earlier, impossible
from reasoner.kernel.terms import Term, probability, reach_of
from reasoner.logic.bits import Nodes, singles, subsets, union
from reasoner.logic.structure import Structure
from reasoner.syntax import quote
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
_ONE = Number(Fraction(1))


class Equation(NamedTuple):
    premises: tuple[Term, ...]
    # Builds the right side from the premises, as written.
    right: Callable[..., Expression]
    because: Callable[[], str] = str
    # The terms that must be positive.
    divisors: tuple[Term, ...] = ()


class Rewrite(NamedTuple):
    """One rule, applied."""

    rule: str
    term: Term
    arguments: tuple[Nodes, ...]
    equation: Equation


def apply(structure: Structure, rule: str, term: Term, *arguments: Nodes) -> Rewrite | None:
    equation = RULES[rule](structure, term, *arguments)
    if equation is None or not all(_well_formed(structure, part) for part in equation.premises):
        return None
    if structure.dropout and not _defined(structure, rule, term, equation):
        return None
    return Rewrite(rule, term, arguments, equation)


def _well_formed(structure: Structure, term: Term) -> bool:
    outcomes, given, actions, zeros, ones = term
    return bool(outcomes) and not (
        outcomes & given
        or (outcomes | given) & actions
        or term.nodes & (structure.latent | ~structure.everything)
        or (zeros | ones) & ~structure.indicators
        or ones & structure.groups
    )


def _defined(structure: Structure, rule: str, term: Term, equation: Equation) -> bool:
    """Whether the right side is defined wherever the left is, though some patterns never occur."""
    if any(clashes(structure, part, part.outcomes | part.given) for part in equation.divisors):
        return False
    if rule == "chain rule":
        return True  # Where a factor's conditions cannot occur, an earlier factor is 0.
    allowed = clashes(structure, term, term.given)
    return all(clashes(structure, part, part.given) <= allowed for part in equation.premises)


def recorded(structure: Structure, term: Term) -> Equation | None:
    """P(Y) is in the data when Y is fully observed."""
    if term.actions or term.nodes & structure.partial:
        return None
    return Equation((), lambda: probability(structure, term), lambda: "the data hold it")


def proxy(structure: Structure, term: Term) -> Equation | None:
    """X is X* beside R_X=0. Where X is a condition, R_X=0 must be one too."""
    needed = structure.indicators_of(term.nodes)
    if term.actions or not needed or needed & ~term.zeros:
        return None
    if structure.indicators_of(term.given) & ~term.given:
        return None
    return Equation(
        (),
        lambda: probability(structure, term, structure.partial),
        lambda: "a variable equals its record where its indicator is 0",
    )


def rule_1(structure: Structure, term: Term, nodes: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y | Z) = P(Y) when Y is separated from Z. An added Z may have `zeros`."""
    if not _toggles(term, term.given, nodes, zeros) or reach_of(structure, term).nodes & nodes:
        return None
    other = term.over(term.outcomes, term.given ^ nodes, term.actions, zeros)
    return _same(other, lambda: _separation(structure, term, nodes))


def rule_2(structure: Structure, term: Term, nodes: Nodes) -> Equation | None:
    """P(Y | do(Z)) = P(Y | Z) when every open path from Y ends in an edge out of Z."""
    if nodes & ~term.given and nodes & ~term.actions:
        return None
    if not nodes or reach_of(structure, term).heads & nodes:
        return None
    other = term.over(term.outcomes, term.given ^ nodes, term.actions ^ nodes)
    return _same(other, lambda: _separation(structure, term, nodes, out_of=nodes))


def rule_3(structure: Structure, term: Term, nodes: Nodes, zeros: Nodes) -> Equation | None:
    """P(Y | do(Z)) = P(Y) when no open path from Y ends in an edge out of Z."""
    if not _toggles(term, term.actions, nodes, zeros):
        return None
    given, actions = term.given, term.actions & ~nodes
    if structure.reach(term.outcomes, given, actions).tails & nodes:
        return None
    other = term.over(term.outcomes, given, term.actions ^ nodes, zeros)

    def because() -> str:
        if not given:
            return _separation(structure, term, nodes, into=nodes)
        cut = f"the edges into {_listed(structure, nodes)} are cut unless they lead to a condition"
        return f"{_separation(structure, term, nodes)}; {cut}"

    return _same(other, because)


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
    joint = term.over(term.outcomes | added, term.given, term.actions, zeros)
    return Equation(
        (weight, joint), lambda below, above: Quotient(above, below), divisors=(weight,)
    )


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
    grounds = [rule_2(structure, term.over(after, term.given | before, term.actions), fixed)]
    if before:
        grounds.append(rule_3(structure, term.over(before, term.given, term.actions), fixed, 0))
    if not all(grounds):
        return None
    weight = term.over(fixed, term.given | before, actions)
    return Equation(
        (weight, term.over(term.outcomes | fixed, term.given, actions)),
        lambda below, above: Quotient(above, below),
        lambda: "; ".join(ground.because() for ground in grounds if ground),
        (weight,),
    )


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

    def because() -> str:
        return "; ".join(
            _separation(structure, Term(one, rest & ~one, term.actions), own) for one, own in pairs
        )

    margin = term.over(term.outcomes & ~hidden, term.given, term.actions)
    return Equation((margin, *patterns), right, because, patterns)


def complement(structure: Structure, term: Term, indicator: Nodes) -> Equation | None:
    """P(Y, R=1) = P(Y) - P(Y, R=0)."""
    if indicator.bit_count() != 1 or not indicator & term.outcomes & term.ones:
        return None
    observed = term.over(*term[:3], indicator)
    if indicator == term.outcomes:
        return Equation((observed,), lambda part: Minus(_ONE, part))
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
        return Plus(Product((switch, zero)), Product((Minus(_ONE, switch), one)))

    # Under dropout, d is P(later=0 | R) / P(later=0 | R=0).
    later = min((later for first, later in structure.dropout if first == indicator), default=0)
    ratio = (Term(later, indicator, 0, later), Term(later, indicator, 0, later | indicator))
    return Equation(both + ratio if later else both, right)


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
    return _same(other, lambda: "monotone: who is observed later was observed earlier")


def dropped_out(structure: Structure, term: Term, indicator: Nodes) -> Equation | None:
    """Under dropout, P(later | R=1, W) = P(later | R=1)."""
    if indicator.bit_count() != 1 or not indicator & term.ones & term.context:
        return None
    if not all(earlier(structure, one, term.actions) & indicator for one in singles(term.outcomes)):
        return None
    other = term.over(term.outcomes, indicator, 0)
    return _same(other, lambda: "monotone: who is missing once is missing later")


def ruled_out(structure: Structure, term: Term) -> Equation | None:
    """Under dropout, P(later=0, R=1) = 0."""
    if not impossible(structure, term, term.outcomes):
        return None
    return Equation((), lambda: Number(Fraction(0)), lambda: "monotone: nobody returns")


RULES: dict[str, Callable[..., Equation | None]] = {
    rule.__name__.replace("_", " "): rule
    for rule in (
        *(recorded, proxy, rule_1, rule_2, rule_3),
        *(chain_rule, total_probability, conditioning, normalising, weighting, reweighting),
        *(fixing, odds_ratio, complement, cases, still_observed, dropped_out, ruled_out),
    )
}


def _same(other: Term, because: Callable[[], str]) -> Equation:
    return Equation((other,), lambda written: written, because)


def _toggles(term: Term, part: Nodes, nodes: Nodes, zeros: Nodes) -> bool:
    """Whether the nodes are all in this part of the term, or all new and so free to be 0."""
    if nodes & term.nodes:
        return not (nodes & ~part or zeros)
    return bool(nodes) and not zeros & ~nodes


def _sum(structure: Structure, nodes: Nodes, body: Expression) -> Expression:
    return Sum(tuple(map(Variable, structure.names_of(nodes))), body) if nodes else body


def _listed(structure: Structure, nodes: Nodes) -> str:
    return ", ".join(map(quote, structure.names_of(nodes)))


def _separation(
    structure: Structure, term: Term, nodes: Nodes, into: Nodes = 0, out_of: Nodes = 0
) -> str:
    """In words, that the term's other conditions and actions separate its outcomes from `nodes`."""
    text = f"{_listed(structure, term.outcomes)} ⊥ {_listed(structure, nodes)}"
    if given := term.context & ~nodes:
        text += f" | {_listed(structure, given)}"
    ways = (("into", into | term.actions & ~nodes), ("out of", out_of))
    if cuts := [f"{way} {_listed(structure, part)}" for way, part in ways if part]:
        text += f", without the edges {' and '.join(cuts)}"
    return text
