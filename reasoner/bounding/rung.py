"""The branching on one stage for one end: everywhere, and in a small box around the witness.

A stage that cannot close the small box cannot close the end, which is far quicker to learn.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

import numpy as np

from reasoner.bounding.branching import Tree
from reasoner.bounding.ends import End
from reasoner.bounding.envelope import Envelopes
from reasoner.bounding.products import Products
from reasoner.bounding.relaxation import Relaxation
from reasoner.limits import Deadline

# The seconds of a first look, and the share of a tree's time that the small box may add to them.
GLANCE, _NEAR_SHARE = 0.1, 0.25
# A round that is cut short is mostly lost, so it may take this many seconds past its turn.
_OVERRUN = 0.25
# A stage that cannot close the gap still counts while it may cut it to this share.
_WORTH_IT = 0.03
# A stage gets up to the first times another's time for its pace, and the second for its promise.
_FOR_PACE, _FOR_PROMISE = 6, 12


class Rung:
    def __init__(self, end: End, stage: Relaxation, problem: Products) -> None:
        self._end, self.stage = end, stage
        self.tree = self.near = Tree(Envelopes(problem))
        self._centre, self._near_seconds = -inf, 0.0
        # The seconds that the tree has had, and its bound by then.
        self._seconds, self._bounds = [0.0], [problem.base + problem.box[1, problem.height]]

    @property
    def reached(self) -> float:
        return max(self.tree.reached, self.near.reached)

    @property
    def promise(self) -> float:
        """1 if it has closed the small box, and 0 if a solution leaves it little to gain."""
        if self._beaten:
            return 0.5 * (self.reached - self._end.attained < _WORTH_IT * self._end.gap)
        return 0.5 if self.near.open else 1

    @property
    def _beaten(self) -> bool:
        """Whether it has a solution that no model matches."""
        return self.reached > self._end.attained + 4 * self._end.tolerance

    def cost(self) -> float:
        """The seconds in all that it would take at its recent pace, weighed by its promise."""
        spent, bound = self._seconds[-1], self._bounds[-1]
        fall = np.interp(spent / 2, self._seconds, self._bounds) - bound
        left = bound - max(self._end.attained, self.reached)
        slowness = min(_FOR_PACE, 1 + left / (2 * fall + 1e-100))
        return float(spent * slowness / _FOR_PROMISE**self.promise)

    def grow(self, floor: float, rungs: Iterable[Rung], seconds: float, deadline: Deadline) -> None:
        """What the other rungs have ruled out needs no second proof."""
        tree = self.tree
        for other in rungs:
            if other is not self:
                tree.limits = self.stage.within(other.stage, other.tree.hull(), tree.limits)
        self._seconds.append(self._seconds[-1] + _run(tree, floor, seconds, deadline))
        self._bounds.append(min(self._bounds[-1], tree.bound))

    def look_near(self, floor: float, deadline: Deadline) -> None:
        end = self._end
        if end.witness and end.attained > self._centre + 5 * end.tolerance:
            self._centre, self.near = end.attained, self.tree.anew()
            self.near.limits = self.stage.around(end.witness, self.near.limits)
        due = 2 * GLANCE + _NEAR_SHARE * self._seconds[-1] - self._near_seconds
        if self.near is not self.tree and not self._beaten and due > GLANCE / 2:
            self._near_seconds += _run(self.near, floor + 3 * end.tolerance, due, deadline)


def _run(tree: Tree, floor: float, seconds: float, deadline: Deadline) -> float:
    """The seconds that it took."""
    latest = Deadline(min(seconds + _OVERRUN, deadline.remaining()))
    tree.run(floor, Deadline(min(seconds, latest.seconds)), latest)
    return latest.seconds - latest.remaining()
