"""A large sample in which an outcome that is only averaged has two values in each stratum.

The two keep the stratum's mean and variance, which is all that tables need. Within a stratum, a
row's influence is linear in its outcome, so it follows from the influence of the two. An outcome
that is only compared with thresholds keeps one value on each side of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from reasoner.data.arrays import Array, code_type, group
from reasoner.data.columns import Column, Kind
from reasoner.data.design import Design
from reasoner.data.sample import Sample
from reasoner.estimation.question import SIGNS

# With fewer distinct rows than this, or than this share of all, tables are quick as it is.
_MANY_ROWS, _MANY_SHARE = 10_000, 0.15
# With fewer, the guesses that cut the variance would come from regressions on single rows.
_ROWS_FOR_A_STRATUM = 20


@dataclass(frozen=True)
class CondensedDesign(Design):
    """A design that gives each row back its own outcome."""

    # Each row's stratum of the discrete columns, and its outcome less that stratum's mean.
    cells: Array
    deviations: Array
    # For each stratum, a row with each of its two values, and the deviations of those.
    pairs: Array
    steps: Array

    def by_row(self, values: Array, of_row: Array) -> Array:
        (low, high), gaps = values[of_row[self.pairs.T]], np.diff(self.steps)
        slopes = (high - low) / np.where(gaps, gaps, np.inf)
        found = slopes.T.take(self.cells, axis=1)
        found *= self.deviations
        found += (low - slopes * self.steps[:, :1]).T.take(self.cells, axis=1)
        return np.asarray(found.T)

    def variance(self, values: Array, of_row: Array | None = None) -> Array:
        assert of_row is not None
        return super().variance(self.by_row(values, of_row))


def condensed(sample: Sample, name: str, limits: Sequence[tuple[str, str, str]]) -> Sample | None:
    """The column is averaged, or else compared with `limits`. None where nothing is gained."""
    column, weights = sample.columns[name], sample.weights
    if sample.size < _MANY_ROWS or not column.continuous:
        return None
    if limits:
        sides = (SIGNS[sign](column.numbers, float(number)) for _, sign, number in limits)
        kinds, examples = group(sides, column.size)
        numbers, levels = np.unique(column.numbers[examples], return_inverse=True)
        codes = np.r_[levels.take(kinds), -1].astype(np.int8).take(column.codes)
        return _replaced(sample, name, codes, numbers)
    discrete = [other for other in sample.columns.values() if not other.continuous]
    fewest = max(_MANY_ROWS, _MANY_SHARE * sample.size) / column.size
    if prod(other.size for other in discrete) < fewest:
        return None
    strata, examples = group((other.codes for other in discrete), sample.size)
    if not fewest <= len(examples) <= np.count_nonzero(~column.absent) / _ROWS_FOR_A_STRATUM:
        return None
    # A missing value reads as the last level. Its indicator keeps it in a stratum apart.
    strata, values = strata.astype(np.intp), column.numbers.take(column.codes)
    sizes = np.bincount(strata, weights)
    means = np.bincount(strata, weights * values) / sizes
    values -= means.take(strata)
    spread = np.sqrt(np.bincount(strata, weights * values * values) / sizes)
    halves = 2 * strata + (values > 0)
    masses = np.bincount(halves, weights, 2 * len(sizes)).reshape(-1, 2)
    steps = np.sqrt(masses[:, ::-1] / np.where(masses, masses, np.inf)) * [-1, 1] * spread[:, None]
    numbers, levels = np.unique(means[:, None] + steps, return_inverse=True)
    levels = np.where(column.absent[examples, None], -1, levels.reshape(-1, 2))
    codes = levels.astype(code_type(len(numbers))).take(halves)
    pairs = examples.repeat(2)
    pairs[halves] = np.arange(sample.size, dtype=np.int32)
    own = sample.design
    sampling = weights, own.counts, own.strata, own.psus, own.drawn
    design = CondensedDesign(*sampling, strata, values, pairs.reshape(-1, 2), steps)
    return replace(_replaced(sample, name, codes, numbers), design=design)


def _replaced(sample: Sample, name: str, codes: Array, numbers: Array) -> Sample:
    short = Column(name, codes, numbers, numbers, Kind.CONTINUOUS)
    return replace(sample, columns={**sample.columns, name: short})
