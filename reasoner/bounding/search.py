"""Close in on each end of each target: by programs from outside, and by models from inside."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from math import inf

import numpy as np

from reasoner.bounding.climbing import climb, climb_inside
from reasoner.bounding.descent import EXACT, Aim, Divergence, descend
from reasoner.bounding.drawing import Models
from reasoner.bounding.ends import HUGE, End
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.ladder import Ladder
from reasoner.bounding.law import RecordedLaw
from reasoner.bounding.linear import SolverReport
from reasoner.bounding.relaxation import Relaxation
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# Each round has local searches for each open end, and then branching. Later rounds are longer.
_ROUNDS = (1, 1, 2, 2, 3, 3, 4, 4)
# The rounds share this many seconds and then ever more, so a long limit slows no early success.
_FIRST_SPAN = 10


class ExtremeSearch:
    def __init__(self, models: Models, chances: Array, targets: Sequence[Target]) -> None:
        self._models, self._divergence = models, Divergence(chances)
        law = RecordedLaw(models.law.rows, chances)
        self._spans = {mean: law.span(mean, bool(models.diagram.selected)) for mean in models.means}
        self.ends: list[End] = []
        for target in targets:
            lows, highs = zip(target.limits, target.span(self._spans), strict=True)
            unit = 1 if target.divides else max(self._width(mean) for mean in target.means)
            self.ends += (
                End(Aim(target, -1, unit), [-low for low in lows]),
                End(Aim(target, 1, unit), [*highs]),
            )
            if len(self.ends) > 2 and _opposite(self.ends[-3].aim.target, target):
                self.ends[-4].mirror, self.ends[-3].mirror = self.ends[-1], self.ends[-2]

    def offer(self, model: FamilyMember) -> bool:
        """Whether the model fits. If so, it becomes the witness of each end that it improves."""
        if not (misfit := self._divergence.misfit(model)) <= EXACT:
            return False
        for pair in zip(self.ends[::2], self.ends[1::2], strict=True):
            value = model.value(pair[0].aim.target)
            if pair[0].aim.target.divides and abs(value) > HUGE:
                value *= inf
            defined = pair[0].defined or model.is_defined(pair[0].aim.target)
            for end in pair:
                end.defined, end.misfit = defined, min(end.misfit, misfit)
                if end.aim.sign * value > end.attained:
                    end.attained, end.witness = end.aim.sign * value, model
        return True

    def run(self, relaxation: Relaxation, deadline: Deadline) -> None:
        self.bound_linearly(relaxation, deadline)
        ladders = {end: Ladder(end, relaxation, self._spans) for end in self.ends}
        for doublings in count():
            seconds = _FIRST_SPAN * 2**doublings
            self._take_turns(ladders, span := Deadline(min(seconds, deadline.remaining())))
            # Time left over means that every end is closed, or that nothing is left to try.
            if span.seconds < seconds or span.remaining() > seconds / 2:
                return

    def _take_turns(self, ladders: dict[End, Ladder], deadline: Deadline) -> None:
        before, owed = [-inf] * len(self.ends), 0.0
        for place, length in enumerate(_ROUNDS):
            seconds = deadline.remaining() * length / sum(_ROUNDS[place:])
            # Local searches give way to branching once they stop finding better models.
            rising = any(
                e.open and e.attained >= its for e, its in zip(self.ends, before, strict=True)
            )
            before = [end.attained + max(end.tolerance, min(end.gap, 1) / 100) for end in self.ends]
            owed, left = owed + seconds / (3 if rising else 10), deadline.remaining()
            self._keep_climbing(4 * length, Deadline(max(owed, 0)), deadline)
            owed = min(owed - (left - deadline.remaining()), 0)
            branching, waiting = Deadline(min(0.9 * seconds, deadline.remaining())), self._open()
            for left, end in zip(range(len(waiting), 0, -1), waiting, strict=True):
                turn = Deadline(branching.remaining() / left)
                for start in ladders[end].advance(turn, deadline):
                    climbing = Deadline(min(turn.seconds / 3, deadline.remaining()))
                    self._climb_from(start, end, climbing, (1e-4,))
            self._keep_climbing(4 * length, branching, deadline)

    def _keep_climbing(self, times: int, turn: Deadline, deadline: Deadline) -> None:
        """A search that has begun may run past the turn, as half of one is worth nothing."""
        for _ in range(times):
            if turn.remaining():
                self.climb(Deadline(deadline.remaining() / 4))

    def bound_linearly(self, relaxation: Relaxation, deadline: Deadline) -> None:
        outcomes: dict[tuple[MeanScore, int], SolverReport] = {}
        for end in self.ends:
            target, sign = end.aim.target, end.aim.sign
            weights = _as_one_fraction(target, relaxation)
            if weights is not None:
                found = relaxation.extreme(weights, sign, deadline)
                end.proofs.append(found.bound)
                if isinstance(target.left, MeanScore):
                    outcomes[target.left, sign] = found
                if found.solution is not None and end.open:
                    end.starts.append(relaxation.model(found.solution))
                    self.offer(end.starts[-1])
        for end in self.ends:
            if not end.open:
                continue
            for mean in end.aim.target.means:
                for sign in (-1, 1):
                    if (mean, sign) not in outcomes:
                        outcomes[mean, sign] = relaxation.extreme(
                            relaxation.weights(mean), sign, deadline
                        )
                low, high = self._spans[mean]
                low, high = max(low, -outcomes[mean, -1].bound), min(high, outcomes[mean, 1].bound)
                self._spans[mean] = min(low, high), max(low, high)
            end.proofs.append(max(end.aim.sign * b for b in end.aim.target.span(self._spans)))

    def climb(self, deadline: Deadline) -> None:
        """One more local search for each open end."""
        waiting = self._open()
        for left, end in zip(range(len(waiting), 0, -1), waiting, strict=True):
            if end.open and deadline.remaining():
                turn = Deadline(deadline.remaining() / min(left, 4))
                end.climbs += 1
                if end.starts:
                    self._climb_from(end.starts.pop(), end, turn)
                elif end.lead and end.climbs % 3 == 1:
                    start, end.lead = self._models.imitating(end.lead, turn), None
                    start = self._models.blurred(start, 0.01)
                    self.offer(climb_inside(start, self._divergence, end.aim, turn, 1e-4))
                elif end.witness and end.climbs % 3 == 0:
                    pull = 1e-4 if end.climbs % 2 else 1e-3
                    start = self._models.blurred(self._models.grown(end.witness), 0.01)
                    self.offer(climb_inside(start, self._divergence, end.aim, turn, pull))
                else:
                    self.offer(
                        climb_inside(self._models.draw(), self._divergence, end.aim, turn, 1e-3)
                    )

    def _open(self) -> list[End]:
        mirrors = {end.mirror for end in self.ends}
        return [end for end in self.ends if end.open and end not in mirrors]

    def _climb_from(
        self,
        start: FamilyMember,
        end: End,
        deadline: Deadline,
        pulls: Sequence[float] = (1e-3, 1e-6),
    ) -> None:
        if self._divergence(start) < 1e-8:
            self.offer(descend(start, self._divergence, deadline))
        # A strong pull goes far, but may carry the model off to one that only nearly fits.
        for pull in pulls:
            if not end.open or self.offer(climb(start, self._divergence, end.aim, deadline, pull)):
                break
            start = self._models.blurred(start)

    @staticmethod
    def _width(mean: MeanScore) -> float:
        low, high = mean.span
        return high - low or 1


def _opposite(one: Target, other: Target) -> bool:
    """Whether two rows of a table are the chances of a binary outcome's values."""
    if one.right or len(one.means[0].scores) > 1:
        return False
    (first,), (second,) = one.means, other.means
    (outcome,) = first.scores
    return first.differences(second) == {outcome} and len(first.scores[outcome]) == 2


def _as_one_fraction(target: Target, relaxation: Relaxation) -> Array | None:
    """The weights of a numerator and a divisor, if the target has that form."""
    if isinstance(target.left, MeanScore):
        return relaxation.weights(target.left)
    if not isinstance(target.left.left, MeanScore) or not target.right:
        return None
    tops = []
    for mean in target.means:
        top, bottom = relaxation.weights(mean)
        constant = relaxation.constant(bottom)
        if not constant or (target.divides and mean.span[0] < 0):
            return None
        tops.append(top / constant)
    if target.divides:
        return np.array(tops)
    return np.array([tops[0] - tops[1], np.eye(1, len(tops[0]))[0]])
