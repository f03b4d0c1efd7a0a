"""Rows of values for a formula's variables, and a sum of products part way through."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from reasoner.data.arrays import Array, align, group
from reasoner.estimation.algebra import Key
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.plan import Fixed, Multiply, Node, Take, Total, Values
from reasoner.syntax import listed

# The most combinations of values that are held at once, unless the data have more rows.
MOST_ROWS = 2**21


@dataclass(frozen=True)
class Frame:
    """A column of integers holds codes of levels. One of floats holds amounts, seen or not."""

    size: int
    columns: Mapping[Key, Array]

    def take(self, rows: Array) -> Frame:
        return Frame(len(rows), {key: column[rows] for key, column in self.columns.items()})

    def only(self, keys: Iterable[Key]) -> Frame:
        return Frame(
            self.size, {key: self.columns[key] for key in sorted(keys) if key in self.columns}
        )

    def distinct(self) -> tuple[Frame, Array]:
        """The distinct rows, and where each row stands among them."""
        numbers, examples = group(self.columns.values(), self.size)
        return self.take(examples), numbers

    def find(self, other: Frame) -> Array:
        """Which of these distinct rows each row of the other agrees with, or -1."""
        theirs = [other.columns[key] for key in self.columns]
        own, wanted, count = align(list(self.columns.values()), self.size, theirs, other.size)
        rows = np.full(count, -1, np.int32)
        rows[own] = np.arange(self.size)
        return np.asarray(rows[wanted])

    def cross(self, other: Frame) -> Frame:
        """Each row with each row of the other, which varies fastest."""
        left = {key: np.repeat(column, other.size) for key, column in self.columns.items()}
        right = {key: np.tile(column, self.size) for key, column in other.columns.items()}
        return Frame(self.size * other.size, left | right)


UNIT = Frame(1, {})


def check_size(size: int, data_rows: int, keys: Iterable[Key]) -> None:
    limit = max(MOST_ROWS, 8 * data_rows)
    if size > limit:
        raise NoEstimateError(
            f"the formula needs more than {limit:,} combinations of"
            f" {listed({key.name for key in keys})} at once."
            " Ask about fewer variables, choose values for some, or use fewer levels"
        )


@dataclass(frozen=True)
class Spread:
    """Weighted rows that extend the rows of a starting frame with more variables."""

    frame: Frame
    # The starting row that each row extends.
    origin: Array
    # The product so far, if any; `rows` picks from it only when it is next needed.
    product: Node | None = None
    rows: Array | None = None

    @staticmethod
    def start(frame: Frame) -> Spread:
        return Spread(frame, np.arange(frame.size, dtype=np.int32))

    def weights(self) -> Node:
        if self.product is None:
            return Fixed(Values(np.ones((self.frame.size, 1))))
        return self.product if self.rows is None else Take(self.product, self.rows)

    def point(self) -> Values:
        return self.weights().point

    def take(self, rows: Array, added: Mapping[Key, Array] | None = None) -> Spread:
        frame = Frame(len(rows), {**self.frame.take(rows).columns, **(added or {})})
        picked = rows if self.rows is None else self.rows[rows]
        return Spread(frame, self.origin[rows], self.product, picked)

    def cross(self, other: Frame) -> Spread:
        rows = np.repeat(np.arange(self.frame.size, dtype=np.int32), other.size)
        return self.take(rows, Frame(self.frame.size, {}).cross(other).columns)

    def times(self, node: Node, power: int = 1) -> Spread:
        first = self.product is None and power > 0
        return replace(
            self, product=node if first else Multiply(self.weights(), node, power), rows=None
        )

    def sum_out(self, keys: Iterable[Key]) -> Spread:
        frame = self.frame.only(self.frame.columns.keys() - set(keys))
        numbers, examples = group([self.origin, *frame.columns.values()], frame.size)
        if len(examples) == frame.size:
            return replace(self, frame=frame)
        total = Total([(self.weights(), numbers)], len(examples))
        return Spread(frame.take(examples), self.origin[examples], total)
