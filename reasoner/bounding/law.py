"""The recorded law: the kinds of row that the data hold, and the chance of each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reasoner.bounding.cells import Cells
from reasoner.bounding.diagram import Diagram
from reasoner.data.arrays import Array


@dataclass(frozen=True)
class Law:
    # A missing value has the code -1.
    rows: Cells
    # One for each row, and a last one for all the kinds of row that the data lack.
    chances: Array

    def places(self, diagram: Diagram, cells: Cells) -> Array:
        """Where among the chances each cell of the full law counts."""
        codes = dict(cells.codes)
        for name, indicator in diagram.missing.items():
            codes[name] = np.where(codes[indicator] == 1, -1, codes[name])
        own, theirs, count = self.rows.match(Cells(cells.levels, codes, cells.size), diagram.levels)
        places = np.full(count, self.rows.size)
        places[own] = np.arange(self.rows.size)
        return np.asarray(places[theirs])

    def strata(self, diagram: Diagram) -> Array:
        """The chance of each combination of the pooled nodes."""
        return np.bincount(self.rows.groups(diagram.strata.levels)[0], self.chances[:-1])


def selected_rows(diagram: Diagram, cells: Cells) -> Array:
    """The positions of the cells in which every selection node is 1."""
    kept = np.ones(cells.size, bool)
    for node in diagram.selected.intersection(cells.codes):
        kept &= cells.codes[node] == 1
    return np.flatnonzero(kept)
