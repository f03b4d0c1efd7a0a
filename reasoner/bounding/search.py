"""Close in on each end of each target: by programs from outside, and by models from inside."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf, isfinite

import numpy as np

from reasoner.bounding.descent import EXACT, Aim, Divergence, climb, descend
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.law import RecordedLaw
from reasoner.bounding.problem import Models, Relaxation
from reasoner.bounding.solvers import HUGE, Objective, SolverReport, maximise
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# The search stops at this gap, in units of the target.
SHARP = 2e-5
# Each round has five local searches for each open end, and then SCIP's turn.
_MOST_ROUNDS = 8


@dataclass(eq=False)
class End:
    """Values are signed here, so that each end is a maximum."""

    aim: Aim
    # Outer bounds, the first of which holds by arithmetic alone.
    proofs: list[float]
    attained: float = -inf
    witness: FamilyMember | None = None
    # Set when the program can say no more.
    exhausted: bool = False
    climbs: int = 0
    # The other end of the opposite event, which needs no search of its own.
    mirror: End | None = None
    starts: list[FamilyMember] = field(default_factory=list)

    @property
    def bound(self) -> float:
        """A solver's claim counts only as long as no model beats it."""
        holding = (b for b in self.proofs if b >= self.attained - 5 * self.tolerance)
        return max(min(holding, default=inf), self.attained)

    @property
    def gap(self) -> float:
        return self.bound - self.attained if self.bound > self.attained else 0

    @property
    def tolerance(self) -> float:
        grows = self.aim.target.divides and isfinite(self.attained)
        return SHARP * max(self.aim.unit, abs(self.attained) / 10 * grows)

    @property
    def open(self) -> bool:
        return self.gap > self.tolerance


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
        if not self._divergence.misfit(model) <= EXACT:
            return False
        for pair in zip(self.ends[::2], self.ends[1::2], strict=True):
            value = model.value(pair[0].aim.target)
            if pair[0].aim.target.divides and abs(value) > HUGE:
                value *= inf
            for end in pair:
                if end.aim.sign * value > end.attained:
                    end.attained, end.witness = end.aim.sign * value, model
        return True

    def run(self, relaxation: Relaxation, deadline: Deadline) -> None:
        self.bound_linearly(relaxation)
        for _ in range(_MOST_ROUNDS):
            for _ in range(5):
                self.climb(Deadline(deadline.remaining() / 10))
            waiting = [end for end in self._unmirrored() if end.open and not end.exhausted]
            for left, end in zip(range(len(waiting), 0, -1), waiting, strict=True):
                if end.open and deadline.remaining():
                    self._branch(end, relaxation, Deadline(0.9 * deadline.remaining() / left))

    def bound_linearly(self, relaxation: Relaxation) -> None:
        outcomes: dict[tuple[MeanScore, int], SolverReport] = {}
        for end in self.ends:
            target, sign = end.aim.target, end.aim.sign
            weights = _as_one_fraction(target, relaxation)
            if weights is not None:
                found = relaxation.extreme(weights, sign)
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
                        outcomes[mean, sign] = relaxation.extreme(relaxation.weights(mean), sign)
                low, high = self._spans[mean]
                low, high = max(low, -outcomes[mean, -1].bound), min(high, outcomes[mean, 1].bound)
                self._spans[mean] = min(low, high), max(low, high)
            end.proofs.append(max(end.aim.sign * b for b in end.aim.target.span(self._spans)))

    def climb(self, deadline: Deadline) -> None:
        """One more local search for each open end."""
        waiting = [end for end in self._unmirrored() if end.open]
        for left, end in zip(range(len(waiting), 0, -1), waiting, strict=True):
            if end.open and deadline.remaining():
                turn = Deadline(deadline.remaining() / min(left, 4))
                end.climbs += 1
                if end.starts:
                    self._climb_from(end.starts.pop(), end, turn)
                elif end.witness and end.climbs % 3 == 2:
                    self._climb_from(end.witness, end, turn)
                else:
                    self._climb_from(self._models.draw(), end, turn)

    def _unmirrored(self) -> list[End]:
        mirrors = {end.mirror for end in self.ends}
        return [end for end in self.ends if end not in mirrors]

    def _climb_from(self, start: FamilyMember, end: End, deadline: Deadline) -> None:
        if self._divergence(start) < 1e-8:
            self.offer(descend(start, self._divergence, deadline))
        # A strong pull goes far, but may carry the model off to one that only nearly fits.
        for pull in (1e-3, 1e-6):
            if not end.open or self.offer(climb(start, self._divergence, end.aim, deadline, pull)):
                break
            start = self._models.blurred(start) if start is not end.witness else start

    def _branch(self, end: End, relaxation: Relaxation, turn: Deadline) -> None:
        target = end.aim.target
        spans = {mean: self._spans[mean] for mean in target.means}
        if target.divides and any(
            low < 0 < high or low == high == 0 for low, high in spans.values()
        ):
            end.exhausted = True
            return
        weights = {mean: relaxation.weights(mean) for mean in spans}
        # The witness stays well inside, so that "infeasible" can only be the solver's error.
        known = end.attained - 50 * end.tolerance, end.bound + end.tolerance
        goal = Objective(end.aim, weights, spans, known, end.attained + end.tolerance / 2)
        bound, solution = maximise(relaxation.program, goal, turn)
        end.exhausted = turn.remaining() > turn.seconds / 10
        if bound > -inf:
            end.proofs.append(bound)
            if end.mirror:
                end.mirror.proofs.append(bound - end.aim.sign)
        if solution is not None and end.open:
            self._climb_from(
                relaxation.model(solution), end, Deadline(turn.remaining() / 2 + turn.seconds / 10)
            )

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
