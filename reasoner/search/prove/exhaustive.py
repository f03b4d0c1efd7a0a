"""Every small move, for the cores that the directed tactics leave."""

from __future__ import annotations

from collections.abc import Iterator

from reasoner.kernel.terms import Term
from reasoner.logic.bits import Nodes, singles, subsets
from reasoner.search.prove.goal import Goal, Proposals


def moves(goal: Goal, most: int) -> Proposals:
    """Each rule of probability, on up to so many nodes."""
    return _moves(goal, goal.gated(), most)


def moves_in_context(goal: Goal) -> Proposals:
    """The same on one node, from the equal terms that have other conditions and actions."""
    for term in _equal_terms(goal):
        yield from _moves(goal, term, 1)


def _nearby(goal: Goal) -> Nodes:
    structure, nodes = goal.structure, goal.term.nodes
    return structure.relevant(nodes) & ~structure.latent & ~nodes


def _moves(goal: Goal, term: Term, most: int) -> Proposals:
    gates = goal.structure.gates
    outside = _nearby(goal) & ~term.nodes
    for part in subsets(term.outcomes, min(most, term.outcomes.bit_count() - 1)):
        yield goal.apply("chain rule", term, term.outcomes & ~part, part)
        yield goal.apply("chain rule", term, part, term.outcomes & ~part)
    for part in subsets(outside, most):
        yield goal.apply("total probability", term, part)
        yield goal.apply("weighting", term, part, part & gates)
        yield goal.apply("reweighting", term, part, part & gates)
    for part in subsets(term.given, most):
        if term.outcomes & term.pinned:
            yield goal.apply("conditioning", term, part)
        else:
            yield goal.apply("normalising", term, part, 0)


def _equal_terms(goal: Goal) -> Iterator[Term]:
    plain, gated = goal.observed, goal.gated()
    gates = goal.structure.gates
    nearby = _nearby(goal)
    idle, harmless = nearby & ~goal.reach.nodes, nearby & ~goal.reach.tails

    def extended(term: Term, given: Nodes, actions: Nodes) -> Term:
        given, actions = given & ~term.nodes, actions & ~term.nodes & ~given
        zeros = (given | actions) & gates
        return term.over(term.outcomes, term.given | given, term.actions | actions, zeros)

    terms = [
        plain,
        goal.term,
        plain.over(plain.outcomes, plain.given & goal.term.nodes, plain.actions),
        extended(plain, idle & gates, 0),
        extended(plain, idle & gates, harmless & gates),
        extended(plain, 0, harmless & gates),
        *(extended(gated, node, 0) for node in singles(idle)),
        *(extended(gated, 0, node) for node in singles(harmless)),
    ]
    return (term for term in dict.fromkeys(terms) if term != gated)
