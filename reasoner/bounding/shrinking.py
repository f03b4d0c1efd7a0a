"""Shrink a box by linear programs, at the ends that are most to blame for a loose bound."""

from __future__ import annotations

from math import inf

import numpy as np

from reasoner.bounding.envelope import BoxProgram
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# A round tests this many ends, and has paid if it took this share off their ranges.
_TESTED, WORTHWHILE = 32, 0.07
# An end is not tested once some point has come within this share of its range.
_NEAR = 0.05
NARROWEST = 1e-7
# The first rounds have all planes. Then those that bore this share of the work are left out, but
# for a few that are tried at random.
_FULL_ROUNDS, _SPARED, _TRIED = 2, 0.01, 0.05


class Blame:
    def __init__(self, ends: Array) -> None:
        # How much each end holds up the bound, by itself or by holding up other ends.
        self.ends = ends
        # An end that hardly moved makes way for others, for a few rounds.
        self._hope = np.ones(ends.shape)

    def add(self, ends: Array) -> None:
        self.ends = _unit(self.ends) + _unit(ends)

    def shrink(self, program: BoxProgram, box: Array, point: Array, deadline: Deadline) -> bool:
        """One round, from a point of the program. Says if it paid."""
        widths = np.ptp(box, axis=0)
        chosen = np.flatnonzero((self.ends > 0) & (widths > NARROWEST))
        chosen = chosen[np.argsort(-(self.ends**0.7 * self._hope).flat[chosen])[:_TESTED]]
        start, (sides, variables) = box.flat[chosen], np.divmod(chosen, len(widths))
        waiting, passed = np.ones(len(chosen), bool), np.zeros(box.shape)
        while deadline.remaining():
            away = np.abs(start - point[variables]) / widths[variables]
            waiting &= away > _NEAR
            if not waiting.any():
                break
            # The simplex gets soonest to the end that is nearest.
            place = np.where(waiting, away, inf).argmin()
            waiting[place], side, variable = False, int(sides[place]), int(variables[place])
            found = program.move_in(box, side, variable)
            if found.best:
                point = found.best[0]
                passed += found.best[1] * (self.ends[side, variable] + 0.1)
        moved = np.abs(box.flat[chosen] - start) / widths[variables]
        self.ends = _unit(passed) + _unit(self.ends) / 4
        self._hope = np.minimum(1.6 * self._hope, 1)
        self._hope.flat[chosen] = (10 * moved).clip(0.02, 1)
        return bool(2 * moved.sum() > WORTHWHILE * len(chosen))


class PlaneChoice:
    """A third of the planes do nearly all the work, and the rest only slow the simplex."""

    def __init__(self, products: int) -> None:
        self._work, self._rounds = np.zeros((4, products)), 0
        self._random = np.random.default_rng(0)

    def add(self, program: BoxProgram, weight: float) -> None:
        work = program.work[:, : self._work.shape[1]]
        self._work += weight * work / (work.sum() + 1e-300)

    def chosen(self, products: int) -> Array:
        """For the next round. Products past those that it has watched keep all their planes."""
        self._work, self._rounds = 0.85 * self._work, self._rounds + 1
        order = np.sort(np.r_[0, self._work.ravel()])
        least = order[np.searchsorted(order.cumsum(), _SPARED * order.sum())]
        tried = _TRIED if self._rounds > _FULL_ROUNDS else 1
        own = (self._work > least) | (self._random.random(self._work.shape) < tried)
        return np.hstack([own, np.ones((4, products - own.shape[1]), bool)])


def _unit(values: Array) -> Array:
    return np.asarray(values / (values.max() + 1e-300))
