"""Tactics that turn a conditional round, or divide by the chance of being observed."""

from __future__ import annotations

from reasoner.logic.bits import Nodes, singles, union
from reasoner.search.prove.goal import Goal, Proposals


def reverse(goal: Goal) -> Proposals:
    """Bayes' rule on the conditions whose indicators are in the way; under confounding, on all."""
    trouble = goal.blocked | goal.unpinned | goal.needed & goal.term.outcomes
    if not trouble and not goal.observed.given:
        return
    for form in reversed(goal.forms()):
        term = goal.gated(form=form)
        moved = goal.structure.covered_by(trouble) & term.given if trouble else term.given
        moved &= ~goal.structure.selected
        yield goal.from_joint(term, moved, 0)
        if term.outcomes & term.pinned:
            yield goal.apply("conditioning", term, moved)


def widen(goal: Goal) -> Proposals:
    """Add the variables on which the propensities depend."""
    structure = goal.structure
    added = _causes(goal) & ~(goal.term.nodes | structure.indicators | goal.unseen)
    yield goal.apply("total probability", goal.gated(added), added)


def weigh(goal: Goal) -> Proposals:
    """Divide the complete cases by their propensity, first with other indicators set to 0."""
    term, indicators = goal.gated(), goal.structure.indicators
    cut = _causes(goal) & indicators & ~(term.nodes | goal.blocked | goal.reach.tails)
    for form in (term.over(term.outcomes, term.given, term.actions | cut, cut), term):
        yield goal.apply("weighting", form, goal.blocked, goal.blocked)


def weigh_at_once(goal: Goal) -> Proposals:
    """The same for a joint of any width, provided that each propensity is simply in the data."""
    if goal.term.context & ~goal.structure.selected or goal.unpinned:
        return
    absent = goal.needed & ~goal.observed.nodes
    move = goal.apply("weighting", goal.observed, absent, absent)
    if move is None:
        return
    weight = move.equation.premises[0]
    split = goal.apply("chain rule", weight, *goal.structure.in_order(weight.outcomes))
    if split and all(goal.other(factor).from_data() for factor in split.equation.premises):
        yield move, split


def _causes(goal: Goal) -> Nodes:
    return union(map(goal.causes, singles(goal.blocked)))


def release(goal: Goal) -> Proposals:
    """Observe an action instead, and divide by its propensity."""
    for action in reversed(goal.structure.in_order(goal.confounded)):
        yield goal.released(goal.observed, action)
