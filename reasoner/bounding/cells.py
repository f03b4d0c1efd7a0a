"""Lists of combinations of levels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod

import numpy as np

from reasoner.data.arrays import Array, align, group


@dataclass(frozen=True)
class JointCells:
    """
    >>> cells = JointCells.grid({"X": 2, "Y": 3})
    >>> cells.index(["Y"]).tolist(), cells.index(["Y", "X"]).tolist()
    ([0, 1, 2, 0, 1, 2], [0, 2, 4, 1, 3, 5])
    """

    levels: Mapping[str, int]
    codes: Mapping[str, Array]
    size: int

    @staticmethod
    def grid(levels: Mapping[str, int]) -> JointCells:
        """Every combination, the last name varying fastest."""
        size = prod(levels.values())
        codes = np.indices(tuple(levels.values()), np.int32).reshape(len(levels), size)
        return JointCells(levels, dict(zip(levels, codes, strict=True)), size)

    def cross(self, other: JointCells) -> JointCells:
        left = {name: np.repeat(codes, other.size) for name, codes in self.codes.items()}
        right = {name: np.tile(codes, self.size) for name, codes in other.codes.items()}
        return JointCells({**self.levels, **other.levels}, left | right, self.size * other.size)

    def take(self, rows: Array) -> JointCells:
        """The cells at these positions."""
        return JointCells(
            self.levels, {name: its[rows] for name, its in self.codes.items()}, len(rows)
        )

    def index(self, names: Iterable[str]) -> Array:
        """Each cell's place in the grid of these names."""
        place = np.zeros(self.size, np.int64)
        for name in names:
            place = place * self.levels[name] + self.codes[name]
        return place

    def groups(self, names: Iterable[str]) -> tuple[Array, Array]:
        """A number for each cell, shared by those that agree on the names, and a cell for each."""
        return group([self.codes[name] for name in names], self.size)

    def match(self, other: JointCells, names: Iterable[str]) -> tuple[Array, Array, int]:
        """As `groups`, for two lists at once; the last is the count of numbers."""
        names = list(names)
        own, theirs = ([cells.codes[name] for name in names] for cells in (self, other))
        return align(own, self.size, theirs, other.size)
