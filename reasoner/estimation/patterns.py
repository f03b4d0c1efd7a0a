"""The data as distinct rows with their weights, in the sample and in each bootstrap draw."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from reasoner.data.arrays import Array, group
from reasoner.data.columns import MISSING, Column
from reasoner.data.sample import Sample
from reasoner.estimation.algebra import Key, Pins
from reasoner.estimation.plan import Draws, summing_matrix
from reasoner.syntax import quote

# With more distinct rows than this, random groups of rows are resampled in place of single rows.
MOST_UNITS = 20_000
GROUPS = 4_000


class Units:
    """What the bootstrap resamples: classes of equal rows, or else random groups of rows."""

    def __init__(self, sample: Sample, generator: np.random.Generator) -> None:
        self.generator = generator
        columns = [column.codes for column in sample.columns.values()]
        self.of_row, examples = group(columns + [sample.weights] * sample.weighted, sample.size)
        self.copies = np.bincount(self.of_row)
        if len(examples) > MOST_UNITS:
            self.of_row = generator.permutation(sample.size) % GROUPS
            self.copies = np.ones(GROUPS, int)

    def draw(self, count: int) -> Array:
        """By what factor each unit's weight changes, in each of `count` draws."""
        total = int(self.copies.sum())
        drawn = self.generator.multinomial(total, self.copies / total, count)
        return np.ascontiguousarray((drawn / self.copies).T)


@dataclass(frozen=True)
class Patterns:
    # Each column, with one code a pattern.
    columns: Mapping[str, Column]
    mass: Array
    # The mass of each pattern in each resampling unit, if there is a bootstrap.
    by_unit: Any

    @property
    def size(self) -> int:
        return len(self.mass)

    def combinations(self, keys: Iterable[Key]) -> float:
        return prod(float(self.columns[key.name].size) for key in keys)

    def where(self, keys: Iterable[Key], pins: Pins) -> Array:
        """Which patterns have these variables recorded and these indicators' values."""
        chosen = self.mass > 0
        for key in keys:
            chosen &= ~self.columns[key.name].absent
        for name, value in pins:
            chosen &= self.columns[name].codes == value
        return np.asarray(chosen)

    def describe(self, values: Mapping[Key, Any], pins: Pins = frozenset()) -> str:
        """A stratum in words, from its variables' codes."""
        named = [
            (name, f"{code:.4g}" if isinstance(code, float) else self.columns[name].labels[code])
            for (name, _), code in values.items()
        ]
        return ", ".join(f"{quote(name)}={value}" for name, value in [*named, *sorted(pins)])

    def keep(self, chosen: Array) -> Patterns:
        """The same patterns, with no mass but on the chosen."""
        by_unit = self.by_unit
        if by_unit is not None:
            by_unit = sparse.diags_array(chosen.astype(float)) @ by_unit
        return replace(self, mass=self.mass * chosen, by_unit=by_unit)


class Tally:
    """The total mass in each group of some patterns."""

    def __init__(self, patterns: Patterns, rows: Array, groups: Array, count: int) -> None:
        self.patterns, self.rows, self.groups, self.count = patterns, rows, groups, count

    @cached_property
    def _by_unit(self) -> Any:
        matrix = summing_matrix(self.groups, self.count) @ self.patterns.by_unit[self.rows]
        crowded = matrix.nnz > matrix.shape[0] * matrix.shape[1] / 8
        return matrix.toarray() if crowded else matrix

    def __call__(self, draws: Draws) -> Array:
        if draws is None:
            totals = np.bincount(self.groups, self.patterns.mass[self.rows], self.count)
            return totals.astype(float)[:, None]
        return np.asarray(self._by_unit @ draws)


def compress(
    sample: Sample, names: Collection[str], units: Units | None, averaged: str | None = None
) -> Patterns:
    """Merge equal rows.

    Of a variable that is only `averaged`, just the mean matters. So each row's weight is shared
    between the lowest and the highest value, in the way that keeps its own value as the mean.
    """
    columns = {name: sample.columns[name] for name in sorted(names)}
    if averaged is not None:
        column = columns[averaged]
        ends = column.numbers[[0, -1]]
        recorded = np.where(column.absent, MISSING, 0).astype(np.int8)
        columns[averaged] = Column(averaged, recorded, column.labels[[0, -1]], ends, True)
    numbers, examples = group((column.codes for column in columns.values()), sample.size)
    codes = {name: column.codes[examples] for name, column in columns.items()}
    weights, count = sample.weights, len(examples)
    if averaged is not None:
        upper = np.r_[(column.numbers - ends[0]) / (ends[1] - ends[0]), 0][column.codes]
        weights = np.r_[weights * (1 - upper), weights * upper]
        numbers, count = np.r_[numbers, numbers + count], 2 * count
        codes = {name: np.tile(codes[name], 2) for name in codes}
        highs = codes[averaged][count // 2 :]
        highs[highs == 0] = 1
    by_unit = None
    if units is not None:
        entries = (weights, (numbers, np.resize(units.of_row, len(numbers))))
        by_unit = sparse.csr_array(entries, (count, len(units.copies)))
    columns = {name: replace(column, codes=codes[name]) for name, column in columns.items()}
    return Patterns(columns, np.bincount(numbers, weights, count), by_unit)
