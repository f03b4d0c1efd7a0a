"""Tactics that divide by the chance of being observed, or that work through the full law."""

from __future__ import annotations

from collections.abc import Iterator

from reasoner.bits import Nodes, singles, subsets, union
from reasoner.proof.causal import from_joint
from reasoner.proof.dropout import earlier
from reasoner.proof.factoring import Proposals
from reasoner.proof.goal import Goal
from reasoner.proof.terms import Term


def reverse(goal: Goal) -> Proposals:
    """Bayes' rule, on the conditions whose indicators are in the way."""
    structure, term = goal.structure, goal.dressed()
    trouble = goal.tied | goal.loose | goal.needed & term.outcomes
    moved = structure.covered_by(trouble) & term.given
    yield goal.apply("normalising", term, moved, 0)
    if term.outcomes & term.pinned:
        yield goal.apply("conditioning", term, moved)


def weigh(goal: Goal) -> Proposals:
    """Divide the complete cases by their propensity."""
    if goal.tied:
        yield goal.apply("weighting", goal.dressed(), goal.tied, goal.tied)


def release(goal: Goal) -> Proposals:
    """Observe an action instead, and divide by its propensity."""
    structure, term = goal.structure, goal.observed
    for action in reversed(structure.in_order(goal.confounded)):
        before = term.outcomes & ~structure.descendants(action, term.actions)
        yield goal.apply("fixing", term, action, before)


def fix_indicators(goal: Goal) -> Proposals:
    """Ask in a world where indicators are set to 0 (Bhattacharya, Nabi, Shpitser, Robins 2019)."""
    for term, added in _worlds(goal):
        yield from_joint(goal, term, term.given, added)


def full_law(goal: Goal) -> Proposals:
    """Use odds ratios, or go to a joint with the indicators in which they may apply."""
    structure, term = goal.structure, goal.dressed()
    own = goal.loose & term.outcomes & structure.indicators_of(term.outcomes)
    if own:
        yield goal.apply("odds ratio", term, own)
    for world, added in _worlds(goal):
        fixed = world.actions & ~term.actions
        plain = world.over(world.outcomes, world.given, term.actions)
        yield from_joint(goal, plain, plain.given, added | fixed)
        break
    whole, grown = 0, term.nodes
    while grown != whole:
        whole = structure.ancestors(grown, term.actions) & ~structure.latent
        grown = whole | structure.indicators_of(whole)
    yield from_joint(goal, goal.observed, goal.observed.given, whole & ~goal.term.nodes)


def _worlds(goal: Goal) -> Iterator[tuple[Term, Nodes]]:
    """Equal terms that set the indicators in the way, with what their propensities depend on."""
    for one_by_one in (True, False):
        for set_parents in (False, True):
            yield _world(goal, one_by_one, set_parents)


def _world(goal: Goal, one_by_one: bool, set_parents: bool) -> tuple[Term, Nodes]:
    structure, term = goal.structure, goal.observed
    fixed = 0
    causes = union(_causes(goal, action, 0) for action in singles(term.actions))
    while True:
        reach = structure.reach(term.outcomes, term.given, term.actions | fixed)
        needed = structure.indicators_of(term.nodes | causes)
        others = causes & structure.indicators
        absent = (needed | others) & ~term.nodes & ~fixed
        blocking = absent & reach.heads & ~goal.reach.tails & (absent if set_parents else needed)
        if not blocking:
            break
        for indicator in structure.in_order(blocking)[: 1 if one_by_one else None]:
            fixed |= indicator
            causes |= _causes(goal, indicator, fixed)
    idle = absent & ~reach.nodes
    world = term.over(term.outcomes, term.given | idle, term.actions | fixed, idle | fixed)
    return world, causes & ~world.nodes


def _causes(goal: Goal, node: Nodes, fixed: Nodes) -> Nodes:
    """The node's Markov pillow: given it, the node is separated from its other non-descendants."""
    structure = goal.structure
    above = structure.ancestors(goal.term.nodes | node | fixed) & ~structure.descendants(node) | node
    return structure.pillow(node, above).nodes & above & ~structure.latent & ~node


def fewer_odds(goal: Goal) -> Proposals:
    term = goal.dressed()
    own = goal.loose & term.outcomes
    for indicators in subsets(own, min(3, own.bit_count() - 1)):
        if indicators.bit_count() > 1:
            yield goal.apply("odds ratio", term, indicators)


def use_dropout(goal: Goal) -> Proposals:
    structure, term = goal.structure, goal.observed
    if not structure.dropout:
        return
    open_ = ~(term.pinned | term.actions | term.outcomes)
    for part, allowed in ((term.given, open_), (term.outcomes, ~term.nodes)):
        implied = earlier(structure, part & term.zeros, term.actions) & allowed
        yield goal.apply("still observed", term, implied)
    before = earlier(structure, term.outcomes, term.actions) & term.context
    for indicator in singles(before & term.ones):
        yield goal.apply("dropped out", term, indicator)
    if term.outcomes.bit_count() == 1:
        for indicator in structure.in_order(before & ~term.pinned)[-1:]:
            yield goal.apply("cases", term, indicator)


def subtract(goal: Goal) -> Proposals:
    """An indicator has two values, so what is not observed is missing."""
    term = goal.observed
    for indicator in singles(term.outcomes & term.ones):
        yield goal.apply("complement", term, indicator)


def split_cases(goal: Goal) -> Proposals:
    term = goal.observed
    for indicator in singles(term.outcomes & goal.structure.indicators & ~term.pinned):
        yield goal.apply("cases", term, indicator)
