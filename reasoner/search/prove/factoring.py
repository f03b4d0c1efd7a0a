"""Tactics that split a joint into factors, and that add the variables which make this possible."""

from __future__ import annotations

from reasoner.logic.bits import Nodes
from reasoner.search.prove.goal import Goal, Proposals

# With more outcomes than this, their own parents are too many to be a good adjustment set.
_FEW_OUTCOMES = 4


def _exposed(goal: Goal, added: Nodes = 0) -> Nodes:
    """What the troublesome indicators and actions reach, given the term's nodes and `added`."""
    indicators = goal.blocked | goal.unpinned
    sources = indicators | goal.confounded
    return sources | goal.structure.reach(sources, (goal.term.nodes | added) & ~indicators).nodes


def peel(goal: Goal) -> Proposals:
    """Split off, as one factor, all the outcomes that the others shield from trouble."""
    outcomes = goal.term.outcomes
    if outcomes.bit_count() > 1:
        hard = outcomes & (_exposed(goal) | goal.needed)
        if hard not in (0, outcomes):
            yield goal.apply("chain rule", goal.observed, hard, outcomes & ~hard)


def peel_one(goal: Goal) -> Proposals:
    """Split off one outcome whose factor needs only some of the indicators, and can have them."""
    structure, term = goal.structure, goal.observed
    if term.outcomes.bit_count() > 1:
        for last in reversed(structure.in_order(term.outcomes)):
            rest = term.outcomes & ~last
            factor = goal.other(term.over(last, term.given | rest, term.actions))
            if not (factor.blocked or factor.unpinned or factor.needed & last):
                yield goal.apply("chain rule", term, rest, last)
                return


def independent_parts(goal: Goal) -> Proposals:
    yield goal.apply("chain rule", goal.observed, *goal.parts(goal.term.outcomes))


def factorise(goal: Goal) -> Proposals:
    """One factor for each outcome, causes first."""
    yield goal.apply("chain rule", goal.observed, *goal.structure.in_order(goal.term.outcomes))


def unconfound(goal: Goal) -> Proposals:
    """Under confounding, factorise over the mediators, as each may be adjusted in its own way."""
    structure, term = goal.structure, goal.observed
    if goal.confounded:
        between = structure.descendants(goal.confounded) & structure.ancestors(
            term.outcomes, term.actions
        )
        if mediators := between & ~(term.nodes | structure.latent):
            yield goal.apply("total probability", term, mediators)
        yield from factorise(goal)


def adjust(goal: Goal) -> Proposals:
    for added in _shields(goal):
        yield goal.apply("total probability", goal.gated(added), added)


def whole_joint(goal: Goal) -> Proposals:
    """Read the term off the joint of all the variables that bear on it."""
    structure, term = goal.structure, goal.observed
    whole = structure.relevant(term.nodes, term.actions) & ~(structure.latent | structure.gates)
    added = whole & ~(term.nodes | goal.unseen)
    yield goal.from_joint(term, term.given & ~structure.gates, added)


def full_conditionals(goal: Goal) -> Proposals:
    """Build a joint from the law of each outcome given the others, which involves few nodes.

    P(A, B) is P(B | A) times P(A), and P(A) is proportional to P(A | B) / P(B | A).
    """
    term, steps = goal.observed, []
    for last in goal.structure.in_order(term.outcomes)[:0:-1]:
        split = goal.apply("chain rule", term, term.outcomes & ~last, last)
        turned = split and goal.apply("reweighting", split.equation.premises[1], last, 0)
        if not split or not turned:
            return
        steps += [split, turned]
        term = turned.equation.premises[0]
    yield tuple(steps)


def shadow(goal: Goal) -> Proposals:
    """Condition on a shield instead of summing over it, and divide by its law given outcomes."""
    for added in _shields(goal):
        zeros = added & goal.structure.indicators
        yield goal.apply("reweighting", goal.gated(added), added, zeros)


def _shields(goal: Goal) -> list[Nodes]:
    """Minimal sets that separate some outcomes from the indicators and actions, best first."""
    structure, term = goal.structure, goal.observed
    trouble = goal.blocked | goal.unpinned | goal.confounded
    pool = structure.ancestors(term.nodes | trouble) & ~(term.nodes | trouble | structure.latent)
    pool &= ~structure.selected
    pool &= ~structure.covered_by(term.nodes & structure.indicators & ~term.zeros)
    if not trouble or not pool:
        return []

    def seen_from_outcomes(added: Nodes) -> Nodes:
        return structure.reach(term.outcomes, term.given | added, term.actions).nodes & added

    candidates = {seen_from_outcomes(_exposed(goal, pool) & pool)}
    if term.outcomes.bit_count() <= _FEW_OUTCOMES:
        for allowed in {pool, pool & ~structure.partial & ~structure.indicators} - {0}:
            near = seen_from_outcomes(allowed)
            candidates.add(_exposed(goal, near) & near)
            candidates.add(seen_from_outcomes(_exposed(goal, allowed) & allowed))

    def merit(added: Nodes) -> tuple[int, ...]:
        left = _exposed(goal, added) & term.outcomes
        awkward = added & (structure.partial | structure.indicators)
        return left.bit_count(), awkward.bit_count(), added.bit_count(), added

    # To sum over an indicator is to need its variable where it is missing.
    usable = {added & ~structure.indicators_of(added) for added in candidates}
    plain = {added & ~structure.indicators for added in candidates}
    return sorted(
        (added for added in usable | plain if added and term.outcomes & ~_exposed(goal, added)),
        key=merit,
    )
