"""Ask in a world where some indicators are set to 0, and reach it by weighting.

After Bhattacharya, Nabi, Shpitser and Robins (2019). Only the weights remain to be recovered.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from reasoner.kernel.offers import Rewrite
from reasoner.kernel.terms import Term
from reasoner.logic.bits import Nodes, singles, union
from reasoner.search.prove.goal import Goal, Proposals


class _World(NamedTuple):
    # Equal to the goal, with more indicators set to 0 or given as 0.
    term: Term
    # The actions that weights will undo, and the other nodes on which these weights depend.
    fixed: Nodes
    causes: Nodes


def fix_indicators(goal: Goal) -> Proposals:
    structure = goal.structure
    for term, fixed, causes in _worlds(goal):
        absent = structure.needed(term.nodes | causes) & ~term.nodes
        if idle := term.given & ~goal.term.nodes & ~structure.selected:
            idle &= ~structure.reach(term.nodes & ~idle | causes).nodes
            term = term.over(term.outcomes, term.given & ~idle, term.actions)
        move = goal.from_joint(term, term.given, causes)
        joints = dict.fromkeys(move.equation.premises if move else [term])
        # Each joint must be in the data once its actions are gone.
        if absent or any(structure.indicators_of(j.nodes) & j.nodes & ~j.zeros for j in joints):
            continue
        chains = [_unfixed(goal, joint, fixed) for joint in joints]
        if all(chains) or not fixed:
            yield (*([move] if move else []), *(step for chain in chains for step in chain))


def _unfixed(goal: Goal, term: Term, fixed: Nodes) -> list[Rewrite]:
    """The steps from a joint under these actions to one without, or none if one will not go."""
    steps = []
    waiting = goal.structure.in_order(fixed)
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
    term = goal.gated()
    own = goal.unpinned & term.outcomes & goal.structure.indicators_of(term.outcomes)
    yield goal.apply("odds ratio", term, own)


def full_law(goal: Goal) -> Proposals:
    """Go to a joint with the indicators, in which odds ratios may apply."""
    plain = goal.observed
    for term, _, causes in _worlds(goal):
        fixed = term.actions & ~goal.term.actions
        yield goal.from_joint(
            term.over(term.outcomes, term.given, term.actions & ~fixed), term.given, causes | fixed
        )
    whole = goal.structure.relevant(plain.nodes, plain.actions) & ~goal.structure.latent
    yield goal.from_joint(plain, plain.given, whole & ~plain.nodes & ~goal.structure.selected)


def _worlds(goal: Goal) -> Iterator[_World]:
    """First those that undo the goal's own actions too, then those that leave them for later."""
    forms = goal.forms()
    starts = [(form, form.actions) for form in forms]
    starts += [(form, 0) for form in forms if form.actions & goal.structure.indicators]
    for form, fixed in starts:
        yield from reversed([*_cleared(goal, form, fixed)])


def _cleared(goal: Goal, term: Term, fixed: Nodes) -> Iterator[_World]:
    """Beside the actions `fixed`, set indicators that are in the way, one after another.

    The needed ones go first, earliest first, since setting one may clear the later ones. That
    gives one world. Setting those on which the propensities depend gives more.
    """
    structure, unseen = goal.structure, goal.unseen
    causes = union(map(goal.causes, singles(fixed))) & ~unseen
    while True:
        reach = structure.reach(term.outcomes, term.given, term.actions | fixed)
        needed = structure.needed(term.nodes | causes)
        absent = (needed | causes & structure.indicators) & ~term.nodes & ~fixed
        in_the_way = absent & structure.indicators & reach.heads & ~goal.reach.tails
        if not in_the_way & needed:
            idle = absent & ~reach.nodes
            zeros = (idle | fixed) & ~term.nodes
            world = term.over(term.outcomes, term.given | idle, term.actions | fixed, zeros)
            yield _World(world, fixed, causes & ~world.nodes)
        if not in_the_way:
            return
        earliest = structure.in_order(in_the_way & needed or in_the_way)[0]
        fixed |= earliest
        causes |= goal.causes(earliest, fixed) & ~unseen
