"""Arithmetic on products of tables, multiplied out only where a sum or a division needs it."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod

import numpy as np

from reasoner.limits import Deadline
from reasoner.models.contraction import UNIT, Array, Axes, Contraction, Table, product

# Below this size, Python inverts cell by cell faster than numpy raises all to a power.
_FEW_CELLS = 100


class TooLarge(Exception):
    """The equation is past what can be evaluated, mostly as a table would have too many cells."""

    def __init__(self, cause: str = "its tables would be too large") -> None:
        super().__init__(cause)


def taken(cells: Array, slots: Sequence[object]) -> Table:
    """Give each axis a level or a name. Axes that get one name become their diagonal."""
    named = [slot for slot in slots if not isinstance(slot, int)]
    axes = tuple(dict.fromkeys(named))
    cells = cells[(*(slot if isinstance(slot, int) else slice(None) for slot in slots), ...)]
    if len(axes) < len(named):
        cells = np.einsum(cells, list(map(axes.index, named)), list(range(len(axes))))
    return Table(axes, cells)


@dataclass
class Products:
    """Cells are residues modulo `prime`, or floats if that is 0.

    A division by zero gives an arbitrary value from `junk`. So zero times it is zero, and
    whatever else rests on it changes with the junk.
    """

    prime: int
    most_cells: int
    deadline: Deadline
    junk: np.random.Generator
    divided_by_zero: bool = False

    def reduced(self, cells: Array) -> Array:
        return np.asarray(cells % self.prime if self.prime else cells)

    def number(self, value: Fraction | int) -> Table:
        if self.prime:
            residue = value.numerator * pow(value.denominator, -1, self.prime) % self.prime
            return Table((), np.array(residue))
        largest = int(sys.float_info.max)
        return Table((), np.array(float(max(-largest, min(largest, value)))))

    def axes(self, tables: Iterable[Table]) -> Axes:
        """Those of the tables' product, if it is small enough to compute."""
        self.deadline.check()
        sizes = {a: n for axes, cells in tables for a, n in zip(axes, cells.shape, strict=True)}
        if prod(sizes.values()) > self.most_cells:
            raise TooLarge
        return tuple(sizes)

    def product(self, tables: Collection[Table]) -> Table:
        axes, cells = self.axes(tables), self.number(1).cells
        for table in sorted(tables, key=lambda table: table.cells.size):
            self.deadline.check()
            cells = self.reduced(cells * table.over(axes))
        return Table(axes, cells)

    def compact(self, tables: Iterable[Table]) -> list[Table]:
        """The same product, with one table for each set of axes."""
        alike: dict[object, list[Table]] = {}
        for table in tables:
            alike.setdefault(frozenset(table.axes), []).append(table)
        return [same[0] if len(same) == 1 else self.product(same) for same in alike.values()]

    def sum_out(self, tables: list[Table], summed: Collection[object]) -> list[Table]:
        if not summed:
            return tables
        plan = Contraction(tables, tuple({a for t in tables for a in t.axes if a not in summed}))
        if max(plan.costs, default=0) > self.most_cells:
            raise TooLarge
        # What is left is not multiplied out, so many axes may stay.
        left = dict(enumerate(tables))
        for place, (one, other, axes) in enumerate(plan.steps, len(tables)):
            pair = left.pop(one), left.pop(other, UNIT)
            left[place] = product(*pair, axes, self.prime, self.deadline.check)
        return list(left.values())

    def add(self, left: list[Table], right: list[Table]) -> Table:
        axes = self.axes(left + right)
        first, second = (self.product(side).over(axes) for side in (left, right))
        return Table(axes, self.reduced(first + second))

    def divide(self, above: list[Table], below: list[Table]) -> list[Table]:
        quotient = [Table(axes, self._inverse(cells)) for axes, cells in below if cells.all()]
        if len(quotient) == len(below):
            return above + quotient
        # A zero above must not hide a zero below, so the tables with zeros are divided as wholes.
        self.divided_by_zero = True
        top, bottom = (
            self.product([table for table in side if not table.cells.all()])
            for side in (above, below)
        )
        axes = self.axes((top, bottom))
        zero = bottom.over(axes) == 0
        cells = self.reduced(top.over(axes) * self._inverse(np.where(zero, 1, bottom.over(axes))))
        junk = self.junk.integers(1, self.prime or 2**30, cells.shape)
        regular = [table for table in above if table.cells.all()]
        return [*regular, *quotient, Table(axes, np.where(zero, junk, cells))]

    def _inverse(self, cells: Array) -> Array:
        self.deadline.check()
        if not self.prime:
            return np.asarray(1 / cells)
        if cells.size < _FEW_CELLS:
            inverses = [pow(cell, -1, self.prime) for cell in cells.ravel().tolist()]
            return np.array(inverses).reshape(cells.shape)
        # By Fermat's little theorem, the inverse is the power prime - 2.
        power = np.ones_like(cells)
        for bit in bin(self.prime - 2)[2:]:
            power = power * power % self.prime
            if bit == "1":
                power = power * cells % self.prime
        return power
