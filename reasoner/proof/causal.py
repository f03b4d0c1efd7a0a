"""ID and IDC (Tian and Pearl 2002; Shpitser and Pearl 2006), one step at a time."""

from __future__ import annotations

from reasoner.bits import Nodes
from reasoner.proof.factoring import Proposals
from reasoner.proof.goal import Goal
from reasoner.proof.rules import Rewrite
from reasoner.proof.terms import Term


def from_joint(goal: Goal, term: Term, moved: Nodes, added: Nodes) -> Rewrite | None:
    """Read the term off a joint that also has the conditions `moved` and the new nodes `added`."""
    if moved:
        return goal.apply("normalising", term, moved, added)
    return goal.apply("total probability", term, added)


def c_factors(goal: Goal) -> Proposals:
    """Go to the joint of all ancestors, and from there to the factors of its districts."""
    structure, term = goal.structure, goal.term
    random = term.outcomes | term.given
    added = structure.ancestors(random, term.actions) & ~term.nodes & ~structure.latent
    is_factor = term.outcomes.bit_count() == 1 and not term.outcomes & goal.reach.tails
    if added or (term.given and not is_factor):
        yield from_joint(goal, term, term.given, added)
    elif not is_factor:
        yield goal.apply("chain rule", term, *structure.in_order(term.outcomes))
    elif goal.confounded:
        yield _from_larger_district(goal)


def _from_larger_district(goal: Goal) -> Rewrite | None:
    """Find the district in whose margin the factor's own district stands alone."""
    structure, term = goal.structure, goal.term
    own = term.outcomes | term.given
    world = measured = structure.everything & ~structure.latent
    while True:
        ancestors = structure.ancestors(own, measured & ~world) & world
        district = structure.district(own, ancestors)
        if district == world:
            return None  # A hedge.
        if district == own:
            break
        world = district
    parents = structure.pillow(world, world).tails & measured & ~world
    given = ancestors & ~term.outcomes
    return from_joint(goal, term.over(term.outcomes, given, parents), given, world & ~ancestors)
