"""Outer bounds from a program with products, by shrinking boxes and splitting them."""

from __future__ import annotations

from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import product
from math import inf
from typing import Any

import numpy as np

from reasoner.bounding.envelope import BoxProgram, Envelopes, Solution
from reasoner.bounding.shrinking import NARROWEST, WORTHWHILE, Blame, PlaneChoice
from reasoner.bounding.solving import high_solution
from reasoner.bounding.sums import thin_sums
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# A box has stalled once this many rounds of shrinking it have not paid.
_PATIENCE = 2
# Sums that have paid for this many rounds were chosen for a far larger box.
_OUTGROWN = 4
# A divisor is small under the first, and zero under the second.
_SMALL, _ZERO = 1e-6, 1e-12


@dataclass
class Branch:
    # Past the tree's own variables, the box has those of the sums that these envelopes add.
    envelopes: Envelopes
    box: Array
    basis: Any
    blame: Blame
    # Whether those sums were chosen for this box, and not for a larger one.
    suited: bool = False
    # How its shrinking has gone so far.
    patience: int = _PATIENCE
    paid: bool = True
    gains: int = 0
    solutions: list[Solution] = field(default_factory=list)

    def program(self, box: Array, deadline: Deadline, planes: Array | None = None) -> BoxProgram:
        return BoxProgram(self.envelopes, box, self.basis, deadline, planes)


class Tree:
    """Proves that no solution is higher than a floor. It can be stopped and run again."""

    def __init__(self, envelopes: Envelopes, basis: Any = None) -> None:
        self._envelopes, self._problem = envelopes, envelopes.problem
        problem, box = self._problem, self._problem.box
        # Solutions outside this box do not count. It may be narrowed between runs.
        self.limits, self._own = box, np.s_[:, : box.shape[1]]
        self._last_hull: Array | None = None
        self._floor, self._reached = 0.0, -inf
        self._factors = np.setdiff1d([problem.left, problem.right], problem.height)
        self._uses = np.bincount(np.r_[problem.left, problem.right])
        # Highest first.
        self._open: list[tuple[float, int, Branch]] = []
        self._planes = PlaneChoice(len(problem.left))
        self._pushed = self.visits = 0
        self._first_basis, self._begun = basis, False
        self._push(Branch(envelopes, box.copy(), basis, Blame(np.zeros(box.shape))))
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

    def hull(self, *others: Branch) -> Array:
        """A box around every solution above the floors that it was given."""
        if self._last_hull is not None:
            return self._last_hull
        branches = [*others, *(branch for _, _, branch in self._open)]
        boxes = np.array([branch.box[self._own] for branch in branches] or [self.limits])
        return np.array([boxes[:, 0].min(0), boxes[:, 1].max(0)])

    def is_empty(self, deadline: Deadline) -> bool:
        """Whether the first linear program already leaves no solution."""
        if (box := self._envelopes.narrowed(self._problem.box)) is None:
            return True
        ((_, _, root),) = self._open
        program = root.program(box, deadline)
        bound = program.extreme(self._problem.height, 1).bound
        root.basis = self._first_basis = program.basis()
        return bound < 0

    def anew(self) -> Tree:
        """Another for the same program, whose first solve need not start cold."""
        return Tree(self._envelopes, self._first_basis)

    def run(self, floor: float, turn: Deadline, deadline: Deadline) -> None:
        """It stops at the first solution above the floor. A round may run past the turn."""
        self._floor, height = max(floor - self._problem.base, self._floor), self._problem.height
        beaten = self.reached > floor
        while self.open and turn.remaining():
            branch = heappop(self._open)[2]
            box = branch.box[self._own]
            box[:] = np.maximum(box, self.limits)[0], np.minimum(box, self.limits)[1]
            box[0, height] = max(box[0, height], self._floor)
            for left in self._advanced(branch, deadline):
                self._push(left)
            if self.reached > floor and not beaten:
                return

    def _push(self, branch: Branch) -> None:
        self._pushed += 1
        heappush(self._open, (-branch.box[1, self._problem.height], self._pushed, branch))

    def _advanced(self, branch: Branch, deadline: Deadline) -> list[Branch]:
        """What is left of a box after one more round."""
        height, box = self._problem.height, branch.envelopes.narrowed(branch.box)
        if box is None or self._undefined(branch, box, deadline):
            return []
        branch.box, program = box, branch.program(box, deadline)
        found, (floor, before) = program.extreme(height, 1), box[:, height]
        if found.bound == inf and deadline.remaining():
            program = BoxProgram(branch.envelopes, box, None, deadline)
            program.loosen()
            found = program.extreme(height, 1)
        box[1, height] = min(before, found.bound)
        if found.bound <= floor:
            return []
        # A solve that was cut short goes on from its basis.
        branch.basis = program.basis()
        if not deadline.remaining():
            return [branch]
        if not found.best:
            branch.basis = None
            return self._stalled(branch, box.mean(0), deadline)
        point, own = found.best
        for divisor in self._problem.positive:
            # At 0 / 0 any height seems to fit, so ask what lets the divisor rise from there.
            if point[divisor] < _SMALL:
                point, own = program.extreme(divisor, 1).best or (point, own)
        branch.blame.add(own)
        if not self._begun:
            self._begun = True
            self._dive(branch, point, deadline)
            if self._reached > floor:
                return [branch]
        branch.solutions += program.solutions
        fell = before - box[1, height] > WORTHWHILE * (before - floor)
        branch.gains += branch.paid or fell
        branch.patience -= not (branch.paid or fell)
        if not branch.patience:
            return self._stalled(branch, point, deadline)
        self._planes.add(program, 0.2)
        planes = self._planes.chosen(len(branch.envelopes.problem.left))
        program = branch.program(box, deadline, planes)
        branch.paid = branch.blame.shrink(program, box, point, deadline)
        self._planes.add(program, 1)
        branch.solutions += program.solutions
        return [branch]

    def _stalled(self, branch: Branch, point: Array, deadline: Deadline) -> list[Branch]:
        """A box shrinks once more with the sums that suit it, and then it is split."""
        if not branch.suited:
            self.visits += 1
            self.point = self._original(point)
            if self.visits in (1, 2, 4) or self.visits % 8 == 0:
                self._dive(branch, point, deadline)
        stale = branch.solutions and (not branch.suited or branch.gains >= _OUTGROWN)
        if stale and len(weights := thin_sums(self._problem, branch.solutions)):
            return [self._with_sums(branch, weights, deadline)]
        return self._split(branch, point)

    def _with_sums(self, branch: Branch, weights: Array, deadline: Deadline) -> Branch:
        """These take the place of its earlier sums, and get their ranges."""
        envelopes = self._envelopes.with_sums(weights)
        box, blame = envelopes.problem.box.copy(), np.zeros(envelopes.problem.box.shape)
        box[self._own], blame[self._own] = branch.box[self._own], branch.blame.ends[self._own]
        narrowed = envelopes.narrowed(box)
        box = box if narrowed is None else narrowed
        program = BoxProgram(envelopes, box, None, deadline)
        program.extreme(self._problem.height, 1)
        basis = program.basis()
        for side, variable in product((0, 1), envelopes.problem.right[-len(weights) :].tolist()):
            if deadline.remaining():
                program.move_in(box, side, variable)
        return Branch(envelopes, box, basis, Blame(blame), suited=True)

    def _undefined(self, branch: Branch, box: Array, deadline: Deadline) -> bool:
        """Whether a divisor is held at 0. Room around the box tells that from its being tiny."""
        problem, roomy = self._problem, branch.envelopes.problem.box.copy()
        (low, high), (least, most) = box[self._own], problem.box
        wider = np.minimum(low, most - _SMALL), np.maximum(high, least + _SMALL)
        roomy[self._own] = np.clip(wider, least, most)
        roomy[:, problem.height] = box[:, problem.height]
        return any(
            branch.program(roomy, deadline).extreme(divisor, 1).bare < _ZERO
            for divisor in problem.positive
            if box[0, divisor] < _ZERO and box[1, divisor] < 1e-2
        )

    def _split(self, branch: Branch, point: Array) -> list[Branch]:
        box, top = branch.box, branch.box[1, self._problem.height]
        widths = np.ptp(box, axis=0)
        wide = self._factors[widths[self._factors] > NARROWEST]
        if not len(wide) or top < self._reached + NARROWEST:
            # From here on, boxes are cut at a floor that may lie above some solutions.
            self._last_hull, self._floor = self.hull(branch), max(self._floor, top)
            return []
        # Prices understate a wide factor of many products, whose planes hardly bind.
        blame = branch.blame.ends.sum(0)[wide] + 1e-12
        variable = wide[(blame * widths[wide] * self._uses[wide]).argmax()]
        ends, upper, lower = box[:, variable], box.copy(), box.copy()
        upper[0, variable] = lower[1, variable] = (
            ends.mean() + np.clip(point[variable], *ends)
        ) / 2
        return [
            Branch(branch.envelopes, half, branch.basis, Blame(branch.blame.ends))
            for half in (upper, lower)
        ]

    def _dive(self, branch: Branch, point: Array, deadline: Deadline) -> None:
        """Look for a solution near the best point of a box that beats all so far."""
        height, point = self._problem.height, point[self._own[1]]
        low, high = max(self._floor, self._reached), branch.box[1, height]
        if low < high:
            found = high_solution(self._envelopes, point, low, high, deadline)
            if found is not None:
                self._reached, self.point = found[height], self._original(found)

    def _original(self, point: Array) -> Array:
        return np.asarray(self._problem.originals @ point[: self._problem.originals.shape[1]])
