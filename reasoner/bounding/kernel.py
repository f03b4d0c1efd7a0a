"""The law of some nodes when their other parents are set, as variables of a program."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from reasoner.bounding.cells import JointCells
from reasoner.bounding.diagram import NameSet
from reasoner.bounding.program import Summands
from reasoner.data.arrays import Array


class Kernel(NamedTuple):
    nodes: NameSet
    cells: JointCells
    variables: Array
    # It is the law given these nodes: selection at 1, and others at each value with equal weight.
    selected: NameSet = frozenset()

    @property
    def settings(self) -> NameSet:
        """The other parents of its nodes."""
        return frozenset(self.cells.levels) - self.nodes

    def take(self, rows: Array) -> Kernel:
        return self._replace(cells=self.cells.take(rows), variables=self.variables[rows])

    def at(self, cells: JointCells) -> Array:
        """The variable for each of these cells, which may have more nodes."""
        own, theirs, count = self.cells.match(cells, self.cells.levels)
        variables = np.zeros(count, int)
        variables[own] = self.variables
        return np.asarray(variables[theirs])

    def each(self, cells: JointCells) -> Summands:
        """The same, as a row for each cell."""
        return Summands(np.arange(cells.size), self.at(cells))
