"""The cells of a query's table, from the weights that an evaluator puts on its outcomes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import numpy as np
from scipy import sparse

from reasoner.data.arrays import Array
from reasoner.estimation.algebra import Contraction, Key
from reasoner.estimation.evaluator import Evaluator, total_by_origin
from reasoner.estimation.frames import UNIT, Frame, check_size
from reasoner.estimation.frequencies import Cells
from reasoner.estimation.patterns import Tally
from reasoner.estimation.plan import Mass, Node, Values, explain
from reasoner.estimation.question import Question

# A larger table lists only the combinations that occur.
MOST_CELLS = 2**20


class Answer:
    """A formula's value in each cell: normalised, and averaged over its free variables."""

    def __init__(
        self,
        question: Question,
        body: Contraction,
        evaluator: Evaluator,
        chosen: Mapping[Key, Array],
        most_free: int | None,
        like: Answer | None = None,
    ) -> None:
        """`like` is an answer whose cells this one must have."""
        self.question, self.evaluator, self.chosen = question, evaluator, chosen
        self.remarks: list[str] = []
        known = [key for key in question.conditions if key.name in evaluator.patterns.columns]
        self.conditions: Frame = like.conditions if like else self._grid(known, MOST_CELLS)
        self.free = sorted(body.free - set(question.keys))
        law, values = self._free_law(most_free)
        check_size(self.conditions.size * values.size, 0, [*known, *self.free])
        frame = self.conditions.cross(values)
        fixed = [key for key in question.outcomes if key in chosen]
        kept = [key for key in question.outcomes if key not in chosen]
        spread, rest = evaluator.spread(body, frame.cross(self._grid(fixed, 1)), kept)
        if fixed and question.whole:
            total = evaluator.value(
                Contraction((*body.summed, *question.outcomes), body.factors), frame
            )
        else:
            total = total_by_origin(spread, rest, frame.size)

        amounts = np.ones(spread.frame.size)
        if question.averaged is not None:
            column = evaluator.patterns.columns[question.averaged.name]
            amounts = column.amounts_at(spread.frame.columns[question.averaged])
            self.outcomes: Frame = UNIT
        elif like is not None:
            self.outcomes = like.outcomes
        else:
            self.outcomes = self._outcomes(spread.frame, fixed, frame.size)
        check_size(frame.size * self.outcomes.size, 0, [*frame.columns, *kept])
        listed = self.outcomes.only(kept).find(spread.frame)
        rows = np.flatnonzero(listed >= 0)
        places = spread.origin[rows].astype(np.int64) * self.outcomes.size + listed[rows]
        size = (frame.size * self.outcomes.size, spread.frame.size)
        self._gather = sparse.csr_array((amounts[rows], (places, rows)), size)
        self._shape = (self.conditions.size, values.size, self.outcomes.size, -1)
        self.nodes = [spread.weights(), total, law] + ([] if rest is None else [rest])
        self.point = self.numbers({node: node.point for node in self.nodes})[:, 0]

    @property
    def frame(self) -> Frame:
        """The values of the query's variables in each cell."""
        return self.conditions.cross(self.outcomes)

    def _count(self, keys: Iterable[Key]) -> float:
        return self.evaluator.patterns.combinations(key for key in keys if key not in self.chosen)

    def _grid(self, keys: Sequence[Key], most: int) -> Frame:
        fixed = Frame(1, {key: self.chosen[key] for key in keys if key in self.chosen})
        keys = [key for key in keys if key not in self.chosen]
        if self._count(keys) <= most:
            return reduce(Frame.cross, map(self.evaluator.levels, keys), fixed)
        self.remarks.append("The table is large, so it lists only conditions that occur.")
        patterns = self.evaluator.patterns
        return fixed.cross(Cells(patterns, keys, patterns.where(keys, frozenset())).frame())

    def _outcomes(self, found: Frame, fixed: Sequence[Key], origins: int) -> Frame:
        if origins * self._count(found.columns) <= MOST_CELLS:
            return self._grid(self.question.outcomes, MOST_CELLS)
        self.remarks.append("The table is large, so it leaves out outcomes with no weight.")
        return self._grid(fixed, 1).cross(found.distinct()[0])

    def _free_law(self, most: int | None) -> tuple[Node, Frame]:
        """The values at which free variables are tried, with their weights."""
        patterns = self.evaluator.patterns
        recorded = patterns.where(self.free, frozenset())
        cells = Cells(patterns, self.free, recorded)
        if not cells.size:
            nowhere = Frame(1, {key: np.zeros(1, np.int8) for key in self.free})
            return Mass(Tally(patterns, cells.tally.rows, cells.tally.groups, 1)), nowhere
        if most is None or cells.size <= most:
            return Mass(cells.tally), cells.frame()
        # Any value serves, so each stretch of the law is represented by its middle.
        mass = cells.tally(None)[:, 0]
        stretch = np.floor((np.cumsum(mass) - mass / 2) / mass.sum() * most)
        _, first, stretch, sizes = np.unique(stretch, True, True, True)
        tally = Tally(patterns, cells.tally.rows, stretch[cells.tally.groups], len(first))
        return Mass(tally), cells.frame().take(first + sizes // 2)

    def _sound(self, total: Array) -> Array:
        return total > 0 if self.question.whole else ~np.isnan(total)

    def numbers(self, values: Mapping[Node, Values]) -> Array:
        """One row a cell, one column a draw."""
        weights, total, law, *rest = (values[node].numbers() for node in self.nodes)
        per_origin = (*self._shape[:2], 1, -1)
        cells = (self._gather @ weights).reshape(self._shape)
        if rest:
            cells = cells + rest[0].reshape(per_origin)
        total = total.reshape(per_origin)
        sound = self._sound(total)
        with np.errstate(all="ignore"):
            if self.question.whole:
                # Where other cells are unknown, the known ones stand as the formula gives them.
                as_given = np.isnan(total) & (self.question.averaged is None)
                cells = cells / np.where(sound, total, np.where(as_given, 1.0, np.nan))
            if self.free:
                law = law[None, :, None, :]
                law = np.where((law * sound).any(axis=1, keepdims=True), law * sound, law)
                cells = np.where(law > 0, law * cells, 0.0).sum(axis=1) / law.sum(axis=1)
        return np.asarray(cells.reshape(self.conditions.size * self.outcomes.size, -1))

    def skips_free_values(self) -> bool:
        """Whether the formula has a value at only some values of its free variables."""
        sound = self._sound(self.nodes[1].point.numbers()).reshape(self._shape[:2])
        return bool(np.any(sound.any(axis=1) & ~sound.all(axis=1)))

    def cause(self, cell: int) -> str:
        """What the data lack, for a cell that is unknown."""
        weights, total = self.nodes[:2]
        condition, outcome = divmod(cell, self.outcomes.size)
        origins = condition * self._shape[1] + np.arange(self._shape[1])
        rows = self._gather[origins * self.outcomes.size + outcome].indices
        unknown = rows[np.isnan(weights.point.numbers()[rows, 0])]
        if len(unknown):
            return explain(weights, int(unknown[0]))
        unknown = origins[np.isnan(total.point.value[origins, 0])]
        if len(unknown):
            return explain(total, int(unknown[0]))
        return "the formula's values do not add up to a positive total"
