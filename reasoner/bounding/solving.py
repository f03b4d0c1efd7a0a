"""Solutions of a program with products, by Newton's method from a point that nearly is one.

They prove nothing. They show that a stage cannot close an end, or suggest a better model.
"""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from scipy.sparse import diags_array, vstack

from reasoner.bounding.cancelling import tangents
from reasoner.bounding.envelope import Envelopes
from reasoner.bounding.factorise import MOST_DENSE, factorise
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

_SOLVED, _MOST_STEPS = 1e-11, 40
# A search is given up once this many steps have not halved its error.
_PATIENCE = 10
_HALVINGS = 5
# A divisor stays above the first, and a search starts this share of each range from its ends.
_LEAST_DIVISOR, _INSIDE = 2e-5, 1e-3


def high_solution(
    envelopes: Envelopes, point: Array, low: float, high: float, deadline: Deadline
) -> Array | None:
    """One with a height between these two, if there is one near the point and the lower of them."""
    if len(envelopes.equations) + len(envelopes.problem.left) > MOST_DENSE:
        # One step could take seconds, and cannot be cut short.
        return None
    best, height = None, low + (high - low) / 2**_HALVINGS
    for _ in range(1 + _HALVINGS):
        if (found := _solution(envelopes, point, height, deadline)) is not None:
            best, point, low = found, found, height
        elif best is None:
            break
        else:
            high = height
        height = (low + high) / 2
    return best


def _solution(
    envelopes: Envelopes, point: Array, height: float, deadline: Deadline
) -> Array | None:
    problem, errors = envelopes.problem, list[float]()
    low, high = box = problem.box.copy()
    box[:, problem.height] = height
    low[problem.positive] = np.clip(_LEAST_DIVISOR, *box[:, problem.positive])
    point = point.clip(low + _INSIDE * (high - low), high - _INSIDE * (high - low))
    zero = problem.zero[envelopes.equations]
    with suppress(np.linalg.LinAlgError):
        while len(errors) < _MOST_STEPS and deadline.remaining():
            products = tangents(point, problem.result, problem.left, problem.right, problem.scale)
            slopes = vstack([zero, problem.at_most[problem.at_most @ point > 0], products], "csr")
            misses = slopes @ point
            errors.append(error := np.abs(misses).max(initial=0))
            if error < _SOLVED:
                return point
            if len(errors) > _PATIENCE and error > errors[-1 - _PATIENCE] / 2:
                break
            # A variable moves in proportion to its room, so that it stays inside the box.
            moves = diags_array((point - low) * (high - point) / (high - low + 1e-100)) @ slopes.T
            solve = factorise(slopes @ moves, np.full(len(misses), error**2 / 100 + 1e-14))
            point = point - (moves @ solve(misses)).clip(0.9 * (point - high), 0.9 * (point - low))
    return None
