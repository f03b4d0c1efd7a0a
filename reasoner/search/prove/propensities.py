"""Recover a propensity whose causes hide behind indicators that it affects itself.

Bayes' rule asks for the joint of the indicator and those causes. That is the recorded joint over
the chance of being recorded, which may rest on laws in which the indicator plays no part.
"""

from __future__ import annotations

from collections.abc import Iterator

from reasoner.kernel.terms import Term
from reasoner.logic.bits import Nodes, singles, union
from reasoner.search.prove.goal import Goal, Proposals


def reverse_and_weigh(goal: Goal) -> Proposals:
    structure, hiding = goal.structure, goal.blocked & goal.structure.indicators
    causes = structure.covered_by(hiding) & goal.observed.given
    if not causes or goal.term.outcomes & ~structure.indicators:
        return
    for term in _contexts(goal, causes):
        if turned := goal.from_joint(term, causes, 0):
            joints = dict.fromkeys(turned.equation.premises)
            weighted = [goal.apply("weighting", joint, hiding, hiding) for joint in joints]
            if all(weighted):
                yield turned, *filter(None, weighted)


def _contexts(goal: Goal, causes: Nodes) -> Iterator[Term]:
    """Equal terms, in which the causes are conditions. A richer context may shield them."""
    structure, term = goal.structure, goal.gated()
    yield term
    # Actions cut edges.
    actions = goal.term.actions & ~causes
    yield term.over(term.outcomes, term.context & ~actions, actions)
    # An idle variable costs nothing as a condition, if its indicator can be one too.
    idle = structure.relevant(term.nodes) & ~(structure.latent | term.nodes | goal.reach.nodes)
    recordable = idle | term.given & term.zeros
    free = [
        node
        for node in singles(idle & ~structure.gates)
        if not structure.indicators_of(node) & ~recordable
    ]
    for added in (union(free), *free):
        gated = goal.gated(added)
        yield gated._replace(given=gated.given | added)
