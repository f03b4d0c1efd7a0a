"""Products of tables, multiplied out only where a sum or a division needs it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from reasoner.claims.arithmetic import Arithmetic, Cells
from reasoner.limits import Deadline

# A node and its number of primes.
Axis = tuple[str, int]
# What a mention of a node stands for: one level, or every level along an axis.
Slot = Axis | int

# numpy broadcasts no more.
_MOST_AXES = 32


class TooLarge(Exception):
    """The equation is past what can be evaluated, mostly as a table would have too many cells."""

    def __init__(self, cause: str = "its tables would be too large") -> None:
        super().__init__(cause)


class Table(NamedTuple):
    axes: tuple[Axis, ...]
    cells: Cells
    # Where a division by zero left no value. Those cells hold 1.
    undefined: Cells | None = None

    def at(self, slots: Sequence[Slot]) -> Table:
        """Give each axis a level or a new name. Axes that get one name become their diagonal."""
        named = [slot for slot in slots if not isinstance(slot, int)]
        axes = tuple(dict.fromkeys(named))
        index = (*(slot if isinstance(slot, int) else slice(None) for slot in slots), ...)

        def taken(cells: Cells) -> Cells:
            if len(axes) == len(named):
                return cells[index]
            positions = list(map(axes.index, named))
            return np.asarray(np.einsum(cells[index], positions, list(range(len(axes)))))

        undefined = None if self.undefined is None else taken(self.undefined)
        return Table(axes, taken(self.cells), undefined)

    @property
    def is_regular(self) -> bool:
        """Whether every cell has a value other than zero."""
        return self.undefined is None and bool(self.cells.all())


@dataclass(frozen=True)
class Algebra:
    """Operations on products of tables. Zero times an undefined value is zero."""

    arithmetic: Arithmetic
    levels: Mapping[str, int]
    most_cells: int
    deadline: Deadline

    def number(self, value: Fraction | int) -> Table:
        return Table((), self.arithmetic.number(Fraction(value)))

    def equality(self, node: str, first: Slot, second: Slot) -> Table:
        """1 where two mentions of a node agree, and 0 elsewhere."""
        same = np.eye(self.levels[node], dtype=np.int64) * self.number(1).cells
        return Table(((node, 0), (node, 1)), same).at((first, second))

    def spread(self, first: Table, second: Table) -> tuple[Table, Table]:
        """Both tables over the same axes, with length 1 along those that one lacks."""
        self.deadline.check()
        if first.axes == second.axes:
            return first, second
        axes = tuple(dict.fromkeys(first.axes + second.axes))
        if len(axes) > _MOST_AXES or self._size(axes) > self.most_cells:
            raise TooLarge
        return self._over(first, axes), self._over(second, axes)

    def product(self, tables: Iterable[Table]) -> Table:
        ordered = sorted(tables, key=lambda table: table.cells.size)
        return reduce(self._times, ordered) if ordered else self.number(1)

    def compact(self, tables: Iterable[Table]) -> list[Table]:
        """The same product, with one table for each set of axes."""
        alike = defaultdict(list)
        for table in tables:
            alike[frozenset(table.axes)].append(table)
        return list(map(self.product, alike.values()))

    def add(self, left: Iterable[Table], right: Iterable[Table]) -> Table:
        first, second = self.spread(self.product(left), self.product(right))
        cells = self.arithmetic.reduce(first.cells + second.cells)
        return _with_gaps(first.axes, cells, _either(first.undefined, second.undefined))

    def divide(self, above: list[Table], below: list[Table]) -> list[Table]:
        quotient = [self._inverse(table) for table in below if table.is_regular]
        risky = [table for table in below if not table.is_regular]
        if not risky:
            return above + quotient
        # A zero above must not hide a zero below, so these are divided as wholes.
        top, bottom = self.spread(
            self.product(table for table in above if not table.is_regular), self.product(risky)
        )
        zero = bottom.cells == 0
        inverse = self.arithmetic.invert(np.where(zero, 1, bottom.cells))
        undefined = _either(_either(top.undefined, bottom.undefined), zero)
        whole = _with_gaps(top.axes, self.arithmetic.reduce(top.cells * inverse), undefined)
        return [*(table for table in above if table.is_regular), *quotient, whole]

    def sum_out(self, tables: Iterable[Table], axes: Iterable[Axis]) -> list[Table]:
        """Variable elimination, always of the axis whose product is smallest."""
        remaining = dict(enumerate(tables))
        users: dict[Axis, set[int]] = {axis: set() for axis in axes}
        for place, table in remaining.items():
            for axis in users.keys() & table.axes:
                users[axis].add(place)

        def cost(axis: Axis) -> tuple[int, Axis]:
            near = {other for place in users[axis] for other in remaining[place].axes}
            return self._size(near), axis

        costs = {axis: cost(axis) for axis in users}
        place = len(remaining)
        while costs:
            size, axis = min(costs.values())
            if size > self.most_cells:
                raise TooLarge
            del costs[axis]
            used = users.pop(axis)
            place += 1
            remaining[place] = self._total([remaining.pop(old) for old in sorted(used)], axis)
            for other in users.keys() & remaining[place].axes:
                users[other] = users[other] - used | {place}
                costs[other] = cost(other)
        return list(remaining.values())

    def _total(self, tables: list[Table], axis: Axis) -> Table:
        if not tables:
            return self.number(self.levels[axis[0]])
        axes, cells, undefined = self.product(tables)
        at = axes.index(axis)
        return _with_gaps(
            axes[:at] + axes[at + 1 :],
            self.arithmetic.reduce(cells.sum(axis=at)),
            None if undefined is None else np.asarray(undefined.any(axis=at)),
        )

    def _times(self, first: Table, second: Table) -> Table:
        first, second = self.spread(first, second)
        cells = self.arithmetic.reduce(first.cells * second.cells)
        undefined = _either(first.undefined, second.undefined)
        if undefined is not None:
            undefined = undefined & (cells != 0)
        return _with_gaps(first.axes, cells, undefined)

    def _inverse(self, table: Table) -> Table:
        self.deadline.check()
        return Table(table.axes, self.arithmetic.invert(table.cells))

    def _size(self, axes: Iterable[Axis]) -> int:
        return prod(self.levels[node] for node, _ in axes)

    def _over(self, table: Table, axes: tuple[Axis, ...]) -> Table:
        order = [table.axes.index(axis) for axis in axes if axis in table.axes]
        shape = [self.levels[axis[0]] if axis in table.axes else 1 for axis in axes]

        def laid_out(cells: Cells) -> Cells:
            return cells.transpose(order).reshape(shape)

        undefined = None if table.undefined is None else laid_out(table.undefined)
        return Table(axes, laid_out(table.cells), undefined)


def _either(first: Cells | None, second: Cells | None) -> Cells | None:
    if first is None or second is None:
        return second if first is None else first
    return np.asarray(first | second)


def _with_gaps(axes: tuple[Axis, ...], cells: Cells, undefined: Cells | None) -> Table:
    if undefined is None or not undefined.any():
        return Table(axes, cells)
    return Table(axes, np.where(undefined, 1, cells), np.broadcast_to(undefined, cells.shape))
