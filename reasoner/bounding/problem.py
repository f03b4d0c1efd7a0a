"""A diagram with a law: its models for the search from inside, and its program from outside."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from math import inf

import numpy as np

from reasoner.bounding.constraints import Constraints
from reasoner.bounding.diagram import Diagram
from reasoner.bounding.family import STRATA, Family, FamilyMember
from reasoner.bounding.law import RecordedLaw
from reasoner.bounding.presolve import presolve
from reasoner.bounding.solvers import Linear, SolverReport
from reasoner.bounding.targets import MeanScore
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# Hidden causes get no more levels than keep a district within this many cells.
_MOST_CELLS = 2**15
_HIDDEN_LEVELS = (3, 4, 6, 2, 8, 4, 12)


class Models:
    """Makes models of a diagram, with as many hidden levels as each needs."""

    def __init__(self, diagram: Diagram, law: RecordedLaw, means: Sequence[MeanScore]) -> None:
        self.diagram, self.law, self.means = diagram, law, means
        self._families: dict[tuple[int, ...], Family] = {}
        self._random, self._draws = np.random.default_rng(0), count()

    def draw(self) -> FamilyMember:
        """Each call tries another number of hidden levels, and sharper or flatter tables."""
        turn = next(self._draws)
        levels = _HIDDEN_LEVELS[turn % len(_HIDDEN_LEVELS)]
        return self._family({}, levels).model({}, self._random, (0.3, 1, 2)[turn % 3])

    def having(self, tables: Mapping[str, Array]) -> FamilyMember:
        """With these tables, and others drawn at random."""
        return self._family(tables, 4).model(tables, self._random)

    def blurred(self, model: FamilyMember, blur: float = 0.1) -> FamilyMember:
        """Nearby and off the faces of the box, where a local search can get stuck."""
        tables = {
            node: table + blur * self._random.random(table.shape) * (node != STRATA)
            for node, table in model.tables.items()
        }
        return model.family.model(tables, self._random)

    def _family(self, tables: Mapping[str, Array], levels: int) -> Family:
        diagram, hidden = self.diagram, {}
        for cause, children in diagram.causes.items():
            district = diagram.district(min(children), diagram.nodes)
            causes = sum(its <= district for its in diagram.causes.values())
            room = (_MOST_CELLS / diagram.size(diagram.scope(district))) ** (1 / causes)
            hidden[cause] = (
                len(tables[cause]) if cause in tables else max(2, min(levels, int(room)))
            )
        if (key := tuple(hidden.values())) not in self._families:
            self._families[key] = Family(diagram, self.law, hidden, self.means)
        return self._families[key]


class Relaxation:
    """Constraints that every model with a given law meets."""

    def __init__(self, models: Models, chances: Array, deadline: Deadline, strict: bool) -> None:
        """If `strict`, it raises Contradiction where it sees that no model has this law."""
        self._models, self._deadline = models, deadline
        self._constraints = Constraints(models.diagram, models.law, chances, models.means)
        self.weights = self._constraints.weights
        self.program = presolve(self._constraints.program, deadline, strict)
        self._linear = Linear(self.program)

    def any_solution(self) -> SolverReport:
        return self._linear.maximise(
            np.eye(1, self.program.originals.shape[0]).repeat(2, 0), self._deadline
        )

    def extreme(self, weights: Array, sign: int) -> SolverReport:
        """By the linear constraints alone. It never says infeasible."""
        top, bottom = map(self.constant, weights)
        if top and bottom:
            return SolverReport(sign * top / bottom)
        if not self._deadline.remaining():
            return SolverReport(inf)
        found = self._linear.maximise(weights * [[sign], [1]], self._deadline)
        return found if found.bound > -inf else SolverReport(inf)

    def constant(self, weights: Array) -> float:
        """The value of a weighted sum that the equations fix, or else 0."""
        value, *moves = weights @ self.program.originals @ self.program.points
        return float(value) if max(map(abs, moves)) < 1e-9 < value else 0

    def model(self, solution: Array) -> FamilyMember:
        """The model that a solution suggests, which need not fit."""
        return self._models.having(self._constraints.tables(solution))
