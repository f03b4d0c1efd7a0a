"""ID and IDC (Tian and Pearl 2002; Shpitser and Pearl 2006), one step at a time."""

from __future__ import annotations

from collections.abc import Iterator

from reasoner.kernel.offers import Rewrite
from reasoner.logic.bits import Nodes, singles, union
from reasoner.logic.relations import Relations
from reasoner.search.prove.goal import Goal, Proposals


def c_factors(goal: Goal) -> Proposals:
    """Add the ancestors, so that the joint falls into the factors of its districts.

    An ancestor whose own factor is hard to recover may not be needed, so it is first left out.
    """
    structure, term = goal.structure, goal.term
    whole = structure.ancestors(term.outcomes | term.given, term.actions) & ~structure.latent
    absent = whole & ~term.nodes & ~structure.selected
    awkward = absent and absent & _awkward(goal, whole & ~term.actions)
    for added in _choices(structure, absent, awkward):
        if added:
            yield goal.apply("total probability", term, added)
        else:
            yield from _split(goal)
    is_factor = term.outcomes.bit_count() == 1 and not term.outcomes & goal.reach.tails
    if is_factor and goal.confounded and not absent:
        yield _from_larger_district(goal)


def _choices(structure: Relations, absent: Nodes, awkward: Nodes) -> Iterator[Nodes]:
    yield absent & ~awkward
    if awkward:
        pairs = (
            (name, structure.indicators_of(name)) for name in singles(awkward & structure.partial)
        )
        # No other variable can shield these from their own indicators.
        lost = union(name for name, its in pairs if structure.has_inducing_path(name, its))
        if lost not in (0, awkward):
            yield absent & ~lost
        yield absent


def _split(goal: Goal) -> Proposals:
    """Factorise in causal order. Outcomes that cause a condition stay with it, in groups."""
    structure, term = goal.structure, goal.term
    above = term.outcomes & structure.ancestors(term.given, term.actions) if term.given else 0
    parts = [*goal.parts(above), *structure.in_order(term.outcomes & ~above)]
    if len(parts) > 1:
        yield goal.apply("chain rule", term, *parts)
    elif above:
        if structure.selected:
            yield goal.from_joint(goal.forms()[-1], term.given, 0)
        yield goal.from_joint(term, term.given, 0)


def _awkward(goal: Goal, nodes: Nodes) -> Nodes:
    """The nodes whose indicators keep a factor of their joint from being simply in the data."""
    structure, term = goal.structure, goal.term
    awkward = before = 0
    for node in structure.in_order(nodes):
        factor = goal.other(term.over(node, before, term.actions))
        if trouble := factor.blocked | factor.unpinned:
            awkward |= structure.covered_by(trouble) | node & structure.indicators
        before |= node
    return awkward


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
    return goal.from_joint(term.over(term.outcomes, given, parents), given, world & ~ancestors)
