"""Write out a proof, with the steps of Rules 1 to 3 that the search passes over."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

from reasoner.kernel.offers import Proof, Rewrite, apply
from reasoner.kernel.terms import Term
from reasoner.logic.bits import union
from reasoner.logic.relations import Relations
from reasoner.logic.searches import postorder
from reasoner.search.prove.canonical import canonical


def derivation(structure: Relations, query: Term, proved: Mapping[Term, Rewrite]) -> Proof | None:
    """The steps, each before those that rewrite its right side. None if a rule refuses one."""
    rewrites: dict[Term, Rewrite] = {}

    def premises(term: Term) -> tuple[Term, ...]:
        if term not in rewrites:
            move = _plainest(structure, term, proved[canonical(structure, term)])
            if (path := bridge(structure, term, move.term)) is None:
                return ()
            # Where the path meets itself, its last visit counts; an earlier path stays as it is.
            for rewrite in (move, *reversed(path)):
                rewrites.setdefault(rewrite.term, rewrite)
        return rewrites[term].equation.premises

    terms = postorder([query], premises)[::-1]
    complete = rewrites.keys() >= set(terms)
    return Proof(structure, tuple(rewrites[term] for term in terms)) if complete else None


def _plainest(structure: Relations, start: Term, move: Rewrite) -> Rewrite:
    """The same move without the conditions that it would add only for its premises to drop."""
    term = move.term
    if not (idle := term.given & ~start.nodes) or not move.equation.premises:
        return move
    goals = [canonical(structure, premise) for premise in move.equation.premises]
    idle &= ~union(goal.nodes for goal in goals)
    lean = term.over(term.outcomes, term.given & ~idle, term.actions)
    if not idle or canonical(structure, lean) != canonical(structure, term):
        return move
    other = apply(structure, move.rule, lean, *move.arguments)
    same = other and [canonical(structure, part) for part in other.equation.premises] == goals
    return other if other and same else move


def bridge(structure: Relations, start: Term, end: Term) -> list[Rewrite] | None:
    """The steps between two terms with one canonical form: straight if allowed, or through it."""
    straight = _straight(structure, start, end)
    if straight is not None:
        return straight
    stops = (
        start,
        _acted(structure, start),
        canonical(structure, start),
        _acted(structure, end),
        end,
    )
    path = []
    for one, other in pairwise(stops):
        leg = _straight(structure, one, other)
        if leg is None:
            return None
        path += leg
    return path


def _acted(structure: Relations, term: Term) -> Term:
    """The canonical form, but with the idle actions still there."""
    lean = canonical(structure, term)
    return term.over(term.outcomes, lean.given, lean.actions | term.actions)


def _straight(structure: Relations, start: Term, end: Term) -> list[Rewrite] | None:
    kept = start.context & end.context & ~(start.zeros ^ end.zeros | start.ones ^ end.ones)
    moves = (
        ("rule 1", start.given & ~kept, 0),
        ("rule 2", start.given & end.actions & kept),
        ("rule 3", start.actions & ~kept, 0),
        ("rule 3", end.actions & ~kept, end.actions & ~kept & end.zeros),
        ("rule 2", start.actions & end.given & kept),
        ("rule 1", end.given & ~kept, end.given & ~kept & end.zeros),
    )
    path, term = [], start
    for rule, *arguments in moves:
        if arguments[0]:
            rewrite = apply(structure, rule, term, *arguments)
            if rewrite is None:
                return None
            path.append(rewrite)
            (term,) = rewrite.equation.premises
    return path if term == end else None
