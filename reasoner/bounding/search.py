"""Close in on each end of each target: by programs from outside, and by models from inside."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from reasoner.bounding.climbing import climb, climb_inside
from reasoner.bounding.descent import EXACT, Aim, Divergence, descend
from reasoner.bounding.drawing import Models
from reasoner.bounding.ends import HUGE, End
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.law import RecordedLaw
from reasoner.bounding.linear import SolverReport
from reasoner.bounding.relaxation import Relaxation
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array
from reasoner.limits import Deadline


class ExtremeSearch:
    def __init__(self, models: Models, chances: Array, targets: Sequence[Target]) -> None:
        self._models, self._divergence = models, Divergence(chances)
        law = RecordedLaw(models.law.rows, chances)
        self.spans = {mean: law.span(mean, bool(models.diagram.selected)) for mean in models.means}
        self.ends: list[End] = []
        for target in targets:
            lows, highs = zip(target.limits, target.span(self.spans), strict=True)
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
                if end.aim.sign * value > end.attained + end.step:
                    end.raised_at = end.climbs
                if end.aim.sign * value > end.attained:
                    end.attained, end.witness = end.aim.sign * value, model
        return True

    def learn_from(self, ends: Sequence[End]) -> None:
        """Take in what a copy of this search has found."""
        for model in dict.fromkeys(end.witness for end in ends):
            if model is not None:
                self.offer(self._models.adopted(model))
        for own, its in zip(self.ends, ends, strict=True):
            own.proofs += its.proofs

    def bound_linearly(self, relaxation: Relaxation, deadline: Deadline) -> None:
        outcomes: dict[tuple[MeanScore, int], SolverReport] = {}
        for end in self.ends:
            target, sign = end.aim.target, end.aim.sign
            weights = relaxation.as_one_fraction(target)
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
                low, high = self.spans[mean]
                low, high = max(low, -outcomes[mean, -1].bound), min(high, outcomes[mean, 1].bound)
                self.spans[mean] = min(low, high), max(low, high)
            end.proofs.append(max(end.aim.sign * b for b in end.aim.target.span(self.spans)))

    def climb(self, waiting: Sequence[End], deadline: Deadline) -> None:
        """One more local search for each of these ends."""
        for left, end in zip(range(len(waiting), 0, -1), waiting, strict=True):
            if end.open and deadline.remaining():
                turn = Deadline(deadline.remaining() / min(left, 4))
                end.climbs += 1
                if end.starts:
                    self.climb_from(end.starts.pop(), end, turn)
                else:
                    start, pull, unevenness = self._start(end, turn)
                    self.offer(
                        climb_inside(start, self._divergence, end.aim, turn, pull, unevenness)
                    )

    def polish(self, end: End, deadline: Deadline) -> None:
        """Go on from a new witness while that pays, as the search for it may have stopped short."""
        while end.open and end.witness and deadline.remaining():
            if end.attained < end.polished + end.step:
                break
            end.polished, start = end.attained, self._models.sharpened(end.witness)
            self.offer(climb(start, self._divergence, end.aim, deadline, 1e-3))

    def _start(self, end: End, turn: Deadline) -> tuple[FamilyMember, float, Array | float]:
        """A model, the first pull on it, and factors for the weights of its barrier."""
        models = self._models
        # Most gains come from more hidden levels on a witness that has just gained.
        new = bool(models.diagram.causes) and 2 < end.climbs == end.raised_at + 1
        if end.lead and end.climbs % 3 == 1 and not new:
            start, end.lead = models.imitating(end.lead, turn), None
            return models.blurred(start, 0.01), 1e-4, 1
        if end.witness and (new or end.climbs % 3 == 0):
            start = models.blurred(models.grown(end.witness), 0.01)
            return start, 1e-4 if end.climbs % 2 else 1e-3, 1
        if end.witness and end.gap < 100 * end.tolerance and end.climbs % 6 == 2:
            # The rest of the way may lead to ever smaller chances, which a fainter barrier allows.
            return models.blurred(end.witness, 1e-5), 1e-6, 1
        # An even barrier would lead most starts onto the same path.
        start = models.draw()
        return start, 1e-3, models.factors(start) if end.climbs > 2 else 1

    def open_ends(self) -> list[End]:
        mirrors = {end.mirror for end in self.ends}
        return [end for end in self.ends if end.open and end not in mirrors]

    def climb_from(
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
