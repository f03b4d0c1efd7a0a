"""The recorded law: the kinds of row that the data hold, and the chance of each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import Diagram, NameSet
from reasoner.bounding.targets import MeanScore, Range
from reasoner.data.arrays import Array


@dataclass(frozen=True)
class RecordedLaw:
    # A missing value has the code -1.
    rows: JointCells
    # One for each row, and a last one for all the kinds of row that the data lack.
    chances: Array

    def places(self, diagram: Diagram, cells: JointCells) -> Array:
        """Where among the chances each cell of the full law counts."""
        codes = dict(cells.codes)
        for name, indicator in diagram.missing.items():
            codes[name] = np.where(codes[indicator] == 1, -1, codes[name])
        own, theirs, count = self.rows.match(
            JointCells(cells.levels, codes, cells.size), diagram.levels
        )
        places = np.full(count, self.rows.size)
        places[own] = np.arange(self.rows.size)
        return np.asarray(places[theirs])

    def span(self, mean: MeanScore, selected: bool) -> Range:
        """The mean if each row that does not show its part in it were the worst, or the best."""
        shown, chances = self._shown, self.chances[:-1]
        scores, acted = shown(mean.scores, np.nan), shown(mean.actions, 0)
        known = chances * acted * shown(mean.given, 0) * ~np.isnan(scores)
        possible = 1 - chances @ (acted * (1 - shown(mean.given, 1)))
        if selected or possible < 1e-9:
            return mean.span
        total, rest = known @ np.nan_to_num(scores), possible - known.sum()
        low, high = (float(total + rest * end) / possible for end in mean.span)
        return low, high

    def shows(self, conditions: Mapping[str, Array]) -> bool:
        """Whether some rows are seen to meet them all."""
        return bool(self.chances[:-1] @ self._shown(conditions, 0))

    def _shown(self, numbers: Mapping[str, Array], unknown: float) -> Array:
        """For each row, the product of its values' numbers."""
        factors = (np.r_[its, unknown][self.rows.codes[name]] for name, its in numbers.items())
        return np.asarray(prod(factors, start=np.ones(self.rows.size)))

    def strata(self, diagram: Diagram) -> Array:
        """The chance of each combination of the pooled nodes."""
        return np.bincount(self.rows.groups(diagram.strata.levels)[0], self.chances[:-1])


def selected_rows(cells: JointCells, selected: NameSet) -> Array:
    """The positions of the cells in which these selection nodes are 1."""
    return np.flatnonzero(cells.index(selected) == 2 ** len(selected) - 1)
