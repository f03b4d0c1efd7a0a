"""The people on whom a test is run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reasoner.data.arrays import Array
from reasoner.data.columns import Column
from reasoner.data.design import Design


class People(NamedTuple):
    columns: Mapping[str, Column]
    design: Design

    @property
    def size(self) -> int:
        return len(self.design.weights)

    def observed(self, indicators: Iterable[str]) -> Array:
        """Which rows have all these indicators at 0."""
        rows = np.ones(self.size, bool)
        for name in indicators:
            rows &= self.columns[name].codes == 0
        return rows

    def part(self, rows: Array, names: Iterable[str]) -> People:
        columns = (self.columns[name] for name in names)
        taken = {column.name: replace(column, codes=column.codes[rows]) for column in columns}
        return People(taken, self.design.subset(rows))

    def thinned(self, most: int) -> People:
        """A random share of the people, always the same: that of `most` among the rows."""
        if self.size <= most:
            return self
        rng, design = np.random.default_rng(0), self.design
        if design.people == self.size:
            return self.part(np.sort(rng.choice(self.size, most, replace=False)), self.columns)
        # To drop whole rows of a table of counts would itself make its columns dependent.
        counts = rng.binomial(design.counts.astype(int), most / self.size)
        design = replace(design, weights=design.weights * counts / design.counts, counts=counts)
        return People(self.columns, design).part(np.flatnonzero(counts), self.columns)
