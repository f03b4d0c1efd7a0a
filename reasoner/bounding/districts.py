"""The laws of districts from the entries of their tables, with the hidden causes summed out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from reasoner.bounding.polynomials import Pattern
from reasoner.data.arrays import Array


class Mixture:
    """A product of entries, summed over one hidden cause at a time.

    Each factor holds places of entries. It has an axis for each cause, of length 1 where it does
    not depend on it, and a last one for the cells.

    >>> mixture = Mixture([np.array([[0], [1]]), np.array([[2], [3]])])
    >>> tables = mixture.tables(np.array([0.25, 0.75, 0.5, 1]))
    >>> tables[-1].item(), mixture.slopes(tables).tolist()
    (0.875, [0.5, 1.0, 0.25, 0.75])
    """

    def __init__(self, factors: Sequence[Array]) -> None:
        self.factors, shapes = factors, [factor.shape for factor in factors]
        # The tables that each step multiplies, and the axis that it sums over.
        self._steps: list[tuple[list[int], int]] = []
        # The most causes that a step holds at once.
        self.widest = 0
        waiting, axes = [*range(len(factors))], [*range(factors[0].ndim - 1)]
        while axes:
            using = {axis: [its for its in waiting if shapes[its][axis] > 1] for axis in axes}
            joint = {a: np.max([shapes[its] for its in using[a] or waiting], 0) for a in axes}
            axes.remove(axis := min(axes, key=lambda axis: joint[axis].prod()))
            used = using[axis] if axes and using[axis] else waiting
            self._steps.append((sorted(used, key=lambda its: np.prod(shapes[its])), axis))
            shape = np.max([shapes[its] for its in used], 0)
            self.widest = max(self.widest, int(np.sum(shape[:-1] > 1)))
            waiting = [*(its for its in waiting if its not in used), len(shapes)]
            shapes.append((*shape[:axis], 1, *shape[axis + 1 :]))

    def tables(self, entries: Array) -> list[Array]:
        """The factors, and then the sum of each step. The last is the whole."""
        tables = [entries[factor] for factor in self.factors]
        for used, axis in self._steps:
            tables.append(_product(tables, used).sum(axis, keepdims=True))
        return tables

    def slopes(self, tables: Sequence[Array]) -> Array:
        """Those of each cell in each of its factors, laid end to end."""
        slopes: dict[int, Any] = {len(tables) - 1: 1}
        for place, (used, _) in reversed([*enumerate(self._steps, len(self.factors))]):
            joint = _product(tables, used) * slopes[place]
            for its in used:
                axes = tuple(axis for axis, n in enumerate(tables[its].shape) if n == 1)
                slopes[its] = joint.sum(axes, keepdims=True) / (tables[its] + 1e-300)
        return np.concatenate([slopes[its].ravel() for its in range(len(self.factors))])


def _product(tables: Sequence[Array], used: Sequence[int]) -> Array:
    return reduce(np.multiply, [tables[its] for its in used])


class Kernels:
    """Each is an entry itself, or a cell of a mixture. Both are given by their first place."""

    def __init__(
        self, passed: Mapping[int, Array], mixtures: Mapping[int, Mixture], shape: tuple[int, int]
    ) -> None:
        self._mixtures, self._sources = mixtures, np.zeros(shape[0], np.intp)
        places = np.concatenate([start + np.arange(its.size) for start, its in passed.items()])
        self._sources[places] = np.concatenate([its.ravel() for its in passed.values()])
        self._ones, rows, columns = np.ones(len(places)), [places], [self._sources[places]]
        for start, mixture in mixtures.items():
            for factor in mixture.factors:
                rows.append(start + np.arange(factor.size) % factor.shape[-1])
                columns.append(factor.ravel())
        self._pattern = Pattern(np.concatenate(rows), np.concatenate(columns), shape)

    def tables(self, entries: Array) -> list[list[Array]]:
        return [mixture.tables(entries) for mixture in self._mixtures.values()]

    def values(self, entries: Array, tables: Sequence[Sequence[Array]]) -> Array:
        values = entries[self._sources]
        for start, (*_, whole) in zip(self._mixtures, tables, strict=True):
            values[start : start + whole.size] = whole.ravel()
        return values

    def slopes(self, tables: Sequence[Sequence[Array]]) -> Any:
        """The Jacobian, dense or sparse."""
        slopes = map(Mixture.slopes, self._mixtures.values(), tables)
        return self._pattern.matrix(np.concatenate([self._ones, *slopes]))
