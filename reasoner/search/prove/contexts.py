"""A term can be recovered in any context that leaves it the same, and a richer one may be easier.

A condition that the outcomes ignore costs nothing once its indicator is a condition too, yet it
may shield another variable from its indicator. An action that they ignore cuts edges.
"""

from __future__ import annotations

from collections.abc import Iterator

from reasoner.kernel.terms import Term
from reasoner.logic.bits import Nodes, singles
from reasoner.search.prove.goal import Goal, Proposals


def reverse_in_context(goal: Goal) -> Proposals:
    """Bayes' rule on the troublesome conditions, in each richer context."""
    structure = goal.structure
    trouble = goal.blocked | goal.unpinned | goal.needed & goal.term.outcomes
    if moved := structure.covered_by(trouble) & goal.observed.given:
        for term in _contexts(goal, moved):
            yield goal.from_joint(term, moved, 0)


def reverse_and_weigh(goal: Goal) -> Proposals:
    """For a propensity whose causes hide behind indicators that it affects itself.

    Bayes' rule asks for the joint of the indicator and those causes. That is the recorded joint
    over the chance of being recorded, which may rest on laws that do not involve the indicator.
    """
    structure, hiding = goal.structure, goal.blocked & goal.structure.indicators
    moved = structure.covered_by(hiding) & goal.observed.given
    if moved and not goal.term.outcomes & ~structure.indicators:
        for term in dict.fromkeys([goal.gated(), *_contexts(goal, moved)]):
            if turned := goal.from_joint(term, moved, 0):
                joints = dict.fromkeys(turned.equation.premises)
                weighted = [goal.apply("weighting", joint, hiding, hiding) for joint in joints]
                if all(weighted):
                    yield turned, *filter(None, weighted)


def _contexts(goal: Goal, observed: Nodes) -> Iterator[Term]:
    structure, term = goal.structure, goal.gated()
    actions = goal.term.actions & ~observed
    yield term.over(term.outcomes, term.context & ~actions, actions)
    idle = structure.relevant(term.nodes) & ~(structure.latent | term.nodes | goal.reach.nodes)
    free = [
        node
        for node in singles(idle & ~structure.gates)
        if not structure.indicators_of(node) & ~(idle | term.given & term.zeros)
    ]
    for added in (sum(free), *free):
        if added:
            gated = goal.gated(added)
            yield gated.over(term.outcomes, gated.given | added, term.actions)
