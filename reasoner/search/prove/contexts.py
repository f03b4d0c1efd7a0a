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
