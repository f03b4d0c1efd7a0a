"""Ask in a world where some indicators are set to 0, and reach it by weighting.

After Bhattacharya, Nabi, Shpitser and Robins (2019). Only the weights remain to be recovered.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from reasoner.bits import Nodes, singles, subsets, union
from reasoner.proof.goal import Goal, Proposals
from reasoner.proof.rules import Rewrite
from reasoner.proof.terms import Term

_MOST_PART = 3


class _World(NamedTuple):
    # Equal to the goal, with more indicators set to 0 or given as 0.
    term: Term
    # The other nodes on which the propensities of its actions depend.
    causes: Nodes


def fix_indicators(goal: Goal) -> Proposals:
    structure = goal.structure
    for term, causes in _worlds(goal):
        # The joint must be in the data once its actions are gone.
        if structure.indicators_of(term.nodes | causes) & ~(term.zeros & term.context):
            continue
        if term.given or causes:
            move = goal.from_joint(term, term.given, causes)
            joints = dict.fromkeys(move.equation.premises if move else ())
            chains = [_unfixed(goal, joint) for joint in joints]
        else:
            move, chains = None, [_unfixed(goal, term)]
        if all(chains) or not term.actions:
            yield (*([move] if move else []), *(step for chain in chains for step in chain))


def _unfixed(goal: Goal, term: Term) -> list[Rewrite]:
    """The steps from a joint under actions to one without, or none if an action will not go."""
    steps = []
    waiting = goal.structure.in_order(term.actions)
    while waiting:
        moves = ((action, goal.released(term, action)) for action in waiting)
        action, move = next(((action, move) for action, move in moves if move), (0, None))
        if move is None:
            return []
        steps.append(move)
        waiting.remove(action)
        term = move.equation.premises[-1]
    return steps


def odds_ratios(goal: Goal) -> Proposals:
    term = goal.dressed()
    own = goal.loose & term.outcomes & goal.structure.indicators_of(term.outcomes)
    yield goal.apply("odds ratio", term, own)


def fewer_odds_ratios(goal: Goal) -> Proposals:
    term = goal.dressed()
    own = goal.loose & term.outcomes
    for indicators in subsets(own, min(_MOST_PART, own.bit_count() - 1)):
        yield goal.apply("odds ratio", term, indicators)


def full_law(goal: Goal) -> Proposals:
    """Go to a joint with the indicators, in which odds ratios may apply."""
    plain = goal.observed
    for term, causes in _worlds(goal):
        fixed = term.actions & ~goal.term.actions
        yield goal.from_joint(
            term.over(term.outcomes, term.given, term.actions & ~fixed), term.given, causes | fixed
        )
    whole = goal.structure.relevant(plain.nodes, plain.actions) & ~goal.structure.latent
    yield goal.from_joint(plain, plain.given, whole & ~plain.nodes)


def _worlds(goal: Goal) -> Iterator[_World]:
    seen = set()
    for choices in product(goal.forms(), (True, False), (True, False)):
        world = _world(goal, *choices)
        if world not in seen:
            seen.add(world)
            yield world


def _world(goal: Goal, term: Term, sparingly: bool, parents_too: bool) -> _World:
    """Set each needed indicator that is in the way, until none is.

    `sparingly` sets the earliest first, which may clear the later ones. `parents_too` also sets
    those that are not needed but on which a propensity depends.
    """
    structure = goal.structure
    unseen = goal.unseen
    fixed, causes = 0, union(map(goal.causes, singles(term.actions))) & ~unseen
    while True:
        reach = structure.reach(term.outcomes, term.given, term.actions | fixed)
        needed = structure.indicators_of(term.nodes | causes)
        absent = (needed | causes & structure.indicators) & ~term.nodes & ~fixed
        blocking = absent & reach.heads & ~goal.reach.tails & (absent if parents_too else needed)
        if not blocking:
            break
        for indicator in structure.in_order(blocking)[: 1 if sparingly else None]:
            fixed |= indicator
            causes |= goal.causes(indicator, fixed) & ~unseen
    idle = absent & ~reach.nodes
    world = term.over(term.outcomes, term.given | idle, term.actions | fixed, idle | fixed)
    return _World(world, causes & ~world.nodes)
