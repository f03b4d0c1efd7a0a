"""Branching for one end, on programs that say more and more."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from reasoner.bounding.branching import Tree
from reasoner.bounding.ends import HUGE, End
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.products import Objective, Products
from reasoner.bounding.relaxation import Relaxation
from reasoner.bounding.rung import GLANCE, Rung
from reasoner.bounding.targets import MeanScore, Range
from reasoner.limits import Deadline

# A turn is shared out in this many slices.
_SLICES = 4
# From this turn on, a second stage that could close the end runs beside the first.
_SECOND_STAGE = 3
# A stage gets this many times the time of a larger one, once it has closed the small box.
_LARGER = 4
# Beside a stage that could close the end, a new one may take this share of the time to prepare.
_BESIDE = 1 / 60
# Before that turn the ends share one process, so a stage that takes more seconds than this waits.
_EARLY = 0.1
# The first stage waits only while this share of the time is left, which slow searches soon use up.
_PLENTY = 0.85


class Ladder:
    """Each stage bounds the end. The smallest that can close it is mostly by far the quickest."""

    def __init__(self, end: End, relaxation: Relaxation, spans: Mapping[MeanScore, Range]) -> None:
        self._end, self._relaxation = end, relaxation
        self._spans = {mean: spans[mean] for mean in end.aim.target.means}
        self._rungs: dict[Relaxation, Rung | None] = {}
        self._turns, self._linear_bound, self._defined = 0, end.bound, end.defined
        self._tried_all = False

    def advance(self, turn: Deadline, deadline: Deadline) -> Iterator[FamilyMember]:
        """Adds to the end's proofs, and gives models near the best points, to search on from."""
        end, self._turns = self._end, self._turns + 1
        signless = any(low < 0 < high or low == high == 0 for low, high in self._spans.values())
        if not turn.remaining() or (end.aim.target.divides and signless):
            return
        if end.defined and not self._defined:
            # Models with 0 / 0 no longer count, and programs that let them in would never close.
            self._defined, self._rungs, self._tried_all = True, {}, False
        wanted, brief = 1 + (self._turns >= _SECOND_STAGE) / 2, turn.seconds / _SLICES
        for stage in self._relaxation.stages(deadline):
            if stage not in self._rungs:
                if self.promise and stage.seconds > _BESIDE * deadline.remaining():
                    break
                can_wait = self._rungs or deadline.remaining() > _PLENTY * deadline.seconds
                if can_wait and self._turns < _SECOND_STAGE and stage.seconds > _EARLY:
                    break
                self._rungs[stage] = rung = self._plant(stage, deadline)
                if rung:
                    yield from self._grow(rung, GLANCE, deadline)
            if (rung := self._rungs[stage]) and end.open and rung.promise:
                # With no stage to turn to, another look would change nothing.
                if not self._tried_all or stage is not list(self._rungs)[-1]:
                    rung.look_near(self._floor(), deadline)
                if not rung.promise:
                    yield from self._starts(rung, rung.near)
                wanted -= rung.promise
            if wanted <= 0 or not end.open or not turn.remaining():
                break
        else:
            self._tried_all = True
        while end.open and turn.remaining():
            able = [its for its in self._rungs.values() if its and its.tree.open]
            able = [its for its in able if its.reached < end.bound - end.tolerance]
            if not able:
                break
            yield from self._grow(_most_due(able), min(brief, turn.remaining()), deadline)
        for rung in filter(None, self._rungs.values()):
            yield from self._starts(rung, rung.tree, solved=False)

    @property
    def promise(self) -> float:
        """That of its best rung, so 1 if some stage has closed the small box."""
        return max((rung.promise for rung in self._rungs.values() if rung), default=0)

    @property
    def has_failed(self) -> bool:
        return self._tried_all and not self.promise

    def _floor(self) -> float:
        """An outer bound this low would close the end."""
        end = self._end
        least = min(end.aim.sign * its for its in end.aim.target.span(self._spans))
        return max(end.attained, least, -HUGE) + 0.9 * end.tolerance

    def _plant(self, stage: Relaxation, deadline: Deadline) -> Rung | None:
        """None if it has lost the witness to rounding, as it could then lose any model."""
        end, floor = self._end, self._floor() - 2 * self._end.tolerance
        # A ceiling at the end's bound would hide which products hold the stage's bound up.
        room = min(2 * (self._linear_bound - floor), 100 * max(abs(floor), end.aim.unit))
        weights, spans = {mean: stage.weights(mean) for mean in self._spans}, self._spans
        if rescaled := stage.rescaled(end.aim.target):
            weights, spans = rescaled, {mean: mean.span for mean in spans}
        goal = Objective(end.aim, weights, spans, end.defined)
        heights, turn = (floor, floor + room), Deadline(deadline.remaining() / 8)
        rung = Rung(end, stage, Products(stage.program, goal, heights, end.misfit, turn))
        return None if end.witness and rung.tree.is_empty(deadline) else rung

    def _grow(self, rung: Rung, seconds: float, deadline: Deadline) -> Iterator[FamilyMember]:
        end, tree, floor, reached = self._end, rung.tree, self._floor(), rung.reached
        rung.grow(floor, filter(None, self._rungs.values()), seconds, deadline)
        # With no model yet, an empty program may only mean that the data do not fit.
        if end.witness or tree.bound > floor + end.tolerance:
            end.proofs.append(tree.bound)
            if end.mirror:
                end.mirror.proofs.append(tree.bound - end.aim.sign)
        if rung.reached > max(reached, floor):
            yield from self._starts(rung, tree)

    def _starts(self, rung: Rung, tree: Tree, solved: bool = True) -> Iterator[FamilyMember]:
        """A point that is not `solved` only nears a solution, and so displaces no lead."""
        point, tree.point = tree.point, None
        if point is None or not self._end.open:
            return
        if model := rung.stage.whole_model(point):
            yield model
        elif solved or not self._end.lead:
            self._end.lead = rung.stage.full_law(point)
            if rung.stage.selects:
                # That law is of the selected rows, which leaves the population open.
                yield rung.stage.model(point)


def _most_due(rungs: list[Rung]) -> Rung:
    """Of these, which run from small to large."""
    costs, handicap = {}, 1
    for rung in rungs:
        costs[rung] = rung.cost() * handicap
        if rung.promise == 1:
            handicap = _LARGER
    return min(rungs, key=costs.__getitem__)
