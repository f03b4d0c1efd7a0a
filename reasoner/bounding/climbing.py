"""Local search for a model that fits a law, and is as extreme as its neighbours.

A search along the faces of the box loses hidden levels early, and they never come back. So a
barrier first keeps the model inside, and fades together with the target's pull.
"""

from __future__ import annotations

from math import cos

import numpy as np

from reasoner.bounding.descent import EXACT, Aim, Divergence, Quadratic, descend
from reasoner.bounding.family import Family, FamilyMember
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# The barrier weighs a hidden level this many times an entry of a table, so that a level that is
# rare for now still turns to where it would help.
_HIDDEN_WEIGHT = 30
_LEAST_BARRIER, _FADING, _MOST_STEPS = 1e-7, 5, 50
# A search moves for this share of its time, and keeps the rest to make its model fit.
_MOVING = 0.75


def climb(
    model: FamilyMember, divergence: Divergence, aim: Aim, deadline: Deadline, pull: float
) -> FamilyMember:
    """Along the faces, where the extremes lie."""
    turn = Deadline(_MOVING * deadline.remaining())
    while pull > 1e-10:
        model = descend(model, divergence, turn, aim, pull, steps=12 if model.family.hidden else 30)
        pull /= 100
        if divergence.misfit(model) < 100 * EXACT:
            break
    return descend(model, divergence, deadline)


def climb_inside(
    model: FamilyMember,
    divergence: Divergence,
    aim: Aim,
    deadline: Deadline,
    pull: float,
    factors: Array | float,
) -> FamilyMember:
    """By a primal-dual interior path, and then along the faces."""
    weights, damping = _barrier_weights(model.family, factors), 1.0
    prices = pull * weights / _distances(model)

    def loss(model: FamilyMember) -> float:
        barrier = np.sum(weights * np.log(_distances(model)))
        return float(divergence(model) - pull * (aim.height(model) + pull * barrier))

    turn = Deadline(_MOVING * deadline.remaining())
    least = last = min(_LEAST_BARRIER, pull / 1000)
    while pull > least and turn.remaining():
        for _ in range(_MOST_STEPS):
            local, distances = Quadratic(model, divergence), _distances(model)
            forces = pull * weights / distances
            gradient = local.gradient - pull * (aim.gradient(model) + forces[0] - forces[1])
            # The information that rows would hold if the hidden causes were seen.
            metric = abs(local.slopes).sum(0) / distances.prod(0) + (forces / distances).sum(0)
            walls = pull * (prices / distances).sum(0)
            model, gain, damping = local.improved(
                loss, gradient, damping, pull * metric, deadline, walls
            )
            shrunk = _distances(model) / distances
            prices = np.clip(
                forces + prices * (1 - shrunk), forces / shrunk / 10, forces / shrunk * 10
            )
            if gain < 0.1 * pull**2 or not turn.remaining():
                break
        pull /= _FADING
        if aim.target.divides:
            # A large ratio hardly shows in the height.
            least = last * max(cos(aim.height(model)) ** 2, 0.03)
    return climb(model, divergence, aim, deadline, pull)


def _distances(model: FamilyMember) -> Array:
    """From the lower and from the upper faces."""
    return np.array([model.point, 1 - model.point])


def _barrier_weights(family: Family, factors: Array | float) -> Array:
    """Those of the distances, in a weighted sum of the logarithms of the tables' entries."""
    weights = np.ones((2, family.size)) * factors
    for node, sticks in family.sticks.items():
        weights[:, sticks - 1] *= _HIDDEN_WEIGHT if node in family.hidden else 1
        weights[1, sticks - 1] *= 1 + np.arange(sticks.shape[1])
    return np.asarray(10 * weights / max(weights.sum(), 1))
