"""The programs of a diagram with a law, which bound its models from outside."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import numpy as np

from reasoner.bounding.constraints import Constraints, Detail
from reasoner.bounding.drawing import Models
from reasoner.bounding.family import FamilyMember
from reasoner.bounding.linear import Linear, SolverReport
from reasoner.bounding.presolve import presolve
from reasoner.bounding.program import ONE
from reasoner.bounding.rescaling import RescaledConstraints
from reasoner.bounding.targets import MeanScore, Target
from reasoner.data.arrays import Array
from reasoner.limits import Deadline
from reasoner.values.cached import cached_property

# The linear constraints are taken in full. Branching starts from far fewer, and adds to them.
_FULL = Detail(2**13, True)
_STAGES = Detail(0, False), Detail(2**7, False), Detail(2**8, True), Detail(2**10, True)
# Preparing to branch takes about a second at this many variables, and grows as their cube.
_VARIABLES_IN_A_SECOND = 1800
_MOST_BRANCHED = 3000
# The share of the time left that this may take. Its longest part, a first solve, can be cut short.
_PREPARING = 2 / 3


class Relaxation:
    """Constraints that every model with a given law meets."""

    def __init__(
        self,
        models: Models,
        chances: Array,
        deadline: Deadline,
        strict: bool,
        detail: Detail | None = None,
    ) -> None:
        """If `strict`, it raises Contradiction where it sees that no model has this law.

        With a `detail`, it is a stage of branching, and keeps only the hidden causes that matter.
        """
        self._models, self._chances, diagram = models, chances, models.diagram
        if detail is not None:
            diagram = diagram.with_fewer_causes(models.means)
        self._own, self.selects = diagram is models.diagram, bool(diagram.selected)
        kind = RescaledConstraints if diagram.selected else Constraints
        self._constraints = kind(diagram, models.law, chances, models.targets, detail or _FULL)
        self.weights, self.rescaled = self._constraints.weights, self._constraints.rescaled
        self.full_law = self._constraints.full_law
        self.program = presolve(self._constraints.program, deadline, strict)
        self._stages: dict[Detail, Relaxation] = {}

    @cached_property
    def _linear(self) -> Linear:
        """A stage of branching never needs it."""
        return Linear(self.program)

    @property
    def seconds(self) -> float:
        """About how long it takes to prepare to branch on it."""
        size = self.program.originals.shape[1]
        return (size / _VARIABLES_IN_A_SECOND) ** 3 if size <= _MOST_BRANCHED else inf

    def stages(self, deadline: Deadline) -> Iterator[Relaxation]:
        """Programs to branch on, each of which says more than the last, as far as time allows."""
        if not self._models.diagram.causes:
            yield from [self] * (self.seconds < _PREPARING * deadline.remaining())
            return
        last = None
        for detail in _STAGES:
            if detail not in self._stages:
                if not deadline.remaining():
                    return
                self._stages[detail] = Relaxation(
                    self._models, self._chances, deadline, False, detail
                )
            shape = self._stages[detail].program.originals.shape
            if self._stages[detail].seconds >= _PREPARING * deadline.remaining():
                return
            if shape != last:
                yield self._stages[detail]
            last = shape

    def any_solution(self, deadline: Deadline) -> SolverReport:
        """The one for the first lower end if that will serve, as it is needed anyway."""
        for weights in map(self.as_one_fraction, self._models.targets[:1]):
            if weights is not None and self.constant(weights[1]):
                return self._linear.maximise(weights * [[-1], [1]], deadline)
        return self._linear.maximise(
            np.eye(1, self.program.originals.shape[0]).repeat(2, 0), deadline
        )

    def as_one_fraction(self, target: Target) -> Array | None:
        """The weights of a numerator and a divisor, if the target has that form."""
        if isinstance(target.left, MeanScore):
            return self.weights(target.left)
        if not isinstance(target.left.left, MeanScore) or not target.right:
            return None
        tops = []
        for mean in target.means:
            top, bottom = self.weights(mean)
            constant = self.constant(bottom)
            if not constant or (target.divides and mean.span[0] < 0):
                return None
            tops.append(top / constant)
        if target.divides:
            return np.array(tops)
        return np.array([tops[0] - tops[1], np.eye(1, len(tops[0]))[0]])

    def extreme(self, weights: Array, sign: int, deadline: Deadline) -> SolverReport:
        """By the linear constraints alone. It never says infeasible."""
        top, bottom = map(self.constant, weights)
        if top and bottom:
            return SolverReport(sign * top / bottom)
        if not deadline.remaining():
            return SolverReport(inf)
        found = self._linear.maximise(weights * [[sign], [1]], deadline)
        return found if found.bound > -inf else SolverReport(inf)

    def constant(self, weights: Array) -> float:
        """The value of a weighted sum that the equations fix, or else 0."""
        value, *moves = weights @ self.program.originals @ self.program.points
        return float(value) if max(map(abs, moves)) < 1e-9 < value else 0

    def around(self, model: FamilyMember, box: Array) -> Array:
        """The part of a box in which the full law is near the model's."""
        variables, values = self._constraints.placed(*model.full_law)
        return self._confined(box, variables, np.outer([0.97, 1.03], values), 1e-4)

    def within(self, other: Relaxation, its_box: Array, box: Array) -> Array:
        """The part of a box that agrees with a box of another stage."""
        own, its = self._constraints.named, other._constraints.named
        originals = other.program.originals
        variables, theirs = np.hstack([[own[key], its[key]] for key in own if key in its])
        ends = its_box[:, : originals.shape[1]] @ originals[theirs].T
        return self._confined(box, variables, ends, 1e-7)

    def _confined(self, box: Array, variables: Array, ends: Array, room: float) -> Array:
        """From ranges of the original variables."""
        kept, box = self.program.originals[variables].tocoo(), box.copy()
        free = (kept.col != ONE) & (kept.data > 0)
        low, high = ends[:, kept.row[free]]
        np.maximum.at(box[0], kept.col[free], (low - room) / kept.data[free])
        np.minimum.at(box[1], kept.col[free], (high + room) / kept.data[free])
        return box

    def model(self, solution: Array) -> FamilyMember:
        """The model that a solution suggests, which need not fit."""
        return self._models.having(self._tables(solution))

    def whole_model(self, solution: Array) -> FamilyMember | None:
        """The same, unless the solution lacks the tables of some hidden cause."""
        tables = self._tables(solution)
        whole = tables.keys() >= self._models.diagram.causes.keys()
        return self._models.having(tables) if whole else None

    def _tables(self, solution: Array) -> dict[str, Array]:
        tables, causes = self._constraints.tables(solution), self._models.diagram.causes
        for name in () if self._own else set(causes).union(*causes.values()):
            tables.pop(name, None)
        return tables
