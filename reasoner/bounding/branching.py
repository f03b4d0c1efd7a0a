"""Outer bounds from a program with products, by shrinking boxes and splitting them."""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any

import numpy as np

from reasoner.bounding.envelope import BoxProgram, Envelopes
from reasoner.bounding.shrinking import NARROWEST, WORTHWHILE, Blame, PlaneChoice
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# A box is split once this many rounds of shrinking it have not paid.
_PATIENCE = 2
# A divisor is small under the first, and zero under the second.
_SMALL, _ZERO = 1e-6, 1e-12


class Tree:
    """Proves that no solution is higher than a floor. It can be stopped and run again."""

    def __init__(self, envelopes: Envelopes) -> None:
        self._envelopes, self._problem = envelopes, envelopes.problem
        problem, box = self._problem, self._problem.box
        # Solutions outside this box do not count. It may be narrowed between runs.
        self.limits = box
        self._last_hull: Array | None = None
        self._floor, self._reached = 0.0, -inf
        self._factors = np.isin(np.arange(box.shape[1]), [problem.left, problem.right])
        # The open boxes, highest first, each with a basis and with the blame on its ends.
        self._open: list[tuple[float, int, Array, Any, Blame]] = []
        self._planes = PlaneChoice(len(problem.left))
        self._numbers, self.visits = count(), 0
        self._push(box, None, Blame(np.zeros(box.shape)))
        # The best point of the last box, in the original variables. It may only be near a solution.
        self.point: Array | None = None

    @property
    def bound(self) -> float:
        """Infinity if it is no lower than the greatest height that was allowed."""
        height = max(self._floor, -self._open[0][0] if self._open else 0)
        capped = height >= self._problem.box[1, self._problem.height] * (1 - 1e-6)
        return inf if capped else float(self._problem.base + height)

    @property
    def open(self) -> bool:
        return bool(self._open) and -self._open[0][0] > self._floor

    @property
    def reached(self) -> float:
        return float(self._problem.base + self._reached)

    def hull(self, *others: Array) -> Array:
        """A box around every solution above the floors that it was given."""
        if self._last_hull is not None:
            return self._last_hull
        boxes = np.array([*others, *(box for _, _, box, _, _ in self._open)] or [self.limits])
        return np.array([boxes[:, 0].min(0), boxes[:, 1].max(0)])

    def is_empty(self, deadline: Deadline) -> bool:
        """Whether the first linear program already leaves no solution."""
        box = self._envelopes.narrowed(self._problem.box)
        program = None if box is None else BoxProgram(self._envelopes, box, None, deadline)
        return not program or program.extreme(self._problem.height, 1).bound < 0

    def run(self, floor: float, deadline: Deadline) -> None:
        """It stops early at the first solution above the floor."""
        self._floor, height = max(floor - self._problem.base, self._floor), self._problem.height
        beaten = self.reached > floor
        while self.open and deadline.remaining():
            _, _, box, basis, blame = heappop(self._open)
            box = np.array([np.maximum(box, self.limits)[0], np.minimum(box, self.limits)[1]])
            box[0, height] = max(box[0, height], self._floor)
            self._visit(box, basis, blame, deadline)
            if self.reached > floor and not beaten:
                return

    def _push(self, box: Array, basis: Any, blame: Blame) -> None:
        heappush(
            self._open, (-box[1, self._problem.height], next(self._numbers), box, basis, blame)
        )

    def _visit(self, box: Array, basis: Any, blame: Blame, deadline: Deadline) -> None:
        """Shrink the box for as long as that pays, and then split it."""
        height, shrinking, patience = self._problem.height, True, _PATIENCE
        while True:
            narrowed = self._envelopes.narrowed(box)
            if narrowed is None or self._undefined(narrowed, basis, deadline):
                return
            box, program = narrowed, BoxProgram(self._envelopes, narrowed, basis, deadline)
            found, (floor, before) = program.extreme(height, 1), box[:, height]
            if found.bound == inf:
                program = BoxProgram(self._envelopes, box, None, deadline)
                program.loosen()
                found = program.extreme(height, 1)
            box[1, height] = min(before, found.bound)
            if found.bound <= floor:
                return
            if not deadline.remaining():
                self._push(box, basis, blame)
                return
            if not found.best:
                point, basis = box.mean(0), None
                break
            basis = program.basis()
            point, own = found.best
            for divisor in self._problem.positive:
                # At 0 / 0 any height seems to fit, so ask what lets the divisor rise from there.
                if point[divisor] < _SMALL:
                    point, own = program.extreme(divisor, 1).best or (point, own)
            if not self.visits and not blame.ends.any():
                self._dive(box, point, basis, deadline)
                if self._reached > floor:
                    self._push(box, basis, Blame(own))
                    return
            blame.add(own)
            patience -= not shrinking and before - box[1, height] <= WORTHWHILE * (before - floor)
            if not patience:
                break
            self._planes.add(program, 0.2)
            program = BoxProgram(self._envelopes, box, basis, deadline, self._planes.chosen())
            shrinking = blame.shrink(program, box, point, deadline)
            self._planes.add(program, 1)
        self.visits += 1
        self.point = self._original(point)
        if self.visits in (1, 2, 4) or self.visits % 8 == 0:
            self._dive(box, point, basis, deadline)
        self._split(box, point, basis, blame)

    def _undefined(self, box: Array, basis: Any, deadline: Deadline) -> bool:
        """Whether a divisor is held at 0. Room around the box tells that from its being tiny."""
        problem = self._problem
        (low, high), (least, most) = box, problem.box
        roomy = np.array([np.minimum(low, most - _SMALL), np.maximum(high, least + _SMALL)])
        roomy = roomy.clip(least, most)
        roomy[:, problem.height] = box[:, problem.height]
        return any(
            BoxProgram(self._envelopes, roomy, basis, deadline).extreme(divisor, 1).bare < _ZERO
            for divisor in problem.positive
            if box[0, divisor] < _ZERO and box[1, divisor] < 1e-2
        )

    def _split(self, box: Array, point: Array, basis: Any, blame: Blame) -> None:
        height, widths = self._problem.height, np.ptp(box, axis=0)
        merits = (blame.ends.sum(0) + 1e-12 * widths) * (self._factors & (widths > NARROWEST))
        merits[height] = 0
        if not merits.any() or box[1, height] < self._reached + NARROWEST:
            # From here on, boxes are cut at a floor that may lie above some solutions.
            self._last_hull, self._floor = self.hull(box), max(self._floor, box[1, height])
            return
        variable = merits.argmax()
        ends = box[:, variable]
        for side in (0, 1):
            half = box.copy()
            half[side, variable] = (ends.mean() + np.clip(point[variable], *ends)) / 2
            self._push(half, basis, Blame(blame.ends))

    def _dive(self, box: Array, point: Array, basis: Any, deadline: Deadline) -> None:
        """Look for a solution in ever smaller boxes, each around the best point of the last."""
        problem, reach = self._problem, np.where(self._factors, np.ptp(box, axis=0), inf)
        for _ in range(7):
            reach = reach / 4
            near = np.clip([point - reach, point + reach], *problem.box)
            near[0, problem.height] = box[0, problem.height]
            program = BoxProgram(self._envelopes, near, basis, deadline)
            if not (best := program.extreme(problem.height, 1).best):
                return
            point, basis = best[0], program.basis()
        if point[problem.height] > self._reached and np.all(point[problem.positive] > 10 * _SMALL):
            self._reached = point[problem.height]
            self.point = self._original(point)

    def _original(self, point: Array) -> Array:
        return np.asarray(self._problem.originals @ point[: self._problem.originals.shape[1]])
