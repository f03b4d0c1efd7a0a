"""Sum a product of tables over some of their axes, with the gradient.

Cells may be floats, exact numbers (`dtype=object`), or residues modulo a `prime` below 2**31.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.limits import NEVER, Deadline

Array = NDArray[Any]
Axes = tuple[Hashable, ...]


class Table(NamedTuple):
    axes: Axes
    cells: Array

    def over(self, axes: Axes) -> Array:
        """The cells laid out along these axes, with length 1 where the table lacks one."""
        order = [self.axes.index(axis) for axis in axes if axis in self.axes]
        spread = (slice(None) if axis in self.axes else None for axis in axes)
        return self.cells.transpose(order)[(*spread, ...)]


_ONE = Table((), np.ones((), np.int64))


class Contraction:
    """A plan to sum out all axes but `kept`, the cheapest first, for tables of these shapes."""

    def __init__(self, tables: Sequence[Table], kept: Axes) -> None:
        self.kept = kept
        self._sizes = sizes = {
            a: n for axes, cells in tables for a, n in zip(axes, cells.shape, strict=True)
        }
        # Each step multiplies two earlier values, and keeps the axes that are still needed.
        self._steps: list[tuple[int, int, frozenset[Hashable]]] = []
        self._left = left = {place: frozenset(table.axes) for place, table in enumerate(tables)}
        self._unit = len(tables)
        # The multiplications in all, and those of the largest step.
        self.work = self.largest = 0
        users: dict[Hashable, set[int]] = {axis: set() for axis in sizes if axis not in kept}
        for place, axes in left.items():
            for axis in users.keys() & axes:
                users[axis].add(place)

        def cost(axis: Hashable) -> int:
            return prod(map(sizes.__getitem__, frozenset().union(*map(left.get, users[axis]))))  # type: ignore[arg-type]

        costs = {axis: cost(axis) for axis in users}
        while costs:
            bucket = users[min(costs, key=costs.__getitem__)]
            pair = sorted(
                bucket, key=lambda place: (prod(map(sizes.__getitem__, left[place])), place)
            )[:2]
            axes = frozenset().union(*map(left.pop, pair))
            place = self._unit + 1 + len(self._steps)
            done = {axis for axis in axes if axis in users and users[axis] <= set(pair)}
            left[place] = axes - done
            self._steps.append((pair[0], (*pair, self._unit)[1], axes - done))
            size = prod(map(sizes.__getitem__, axes))
            self.work, self.largest = self.work + size, max(self.largest, size)
            for axis in done:
                del users[axis], costs[axis]
            for axis in users.keys() & axes:
                users[axis] = users[axis].difference(pair) | {place}
                costs[axis] = cost(axis)

    def factors(
        self, tables: Sequence[Table], prime: int = 0, deadline: Deadline = NEVER
    ) -> list[Table]:
        """Tables whose product is the sum. They are not multiplied out, so many axes may stay."""
        values = self._forward(tables, self._steps, prime, deadline)
        return [values[place] for place in self._left]

    def total(self, tables: Sequence[Table], prime: int = 0, deadline: Deadline = NEVER) -> Array:
        """The sum, over the kept axes."""
        return self.gradients(tables, 0, prime, deadline)[0]

    def gradients(
        self, tables: Sequence[Table], count: int, prime: int = 0, deadline: Deadline = NEVER
    ) -> tuple[Array, list[Array]]:
        """The sum, and its gradient for each of the first `count` tables, which lack kept axes.

        A gradient has the table's axes, then the kept ones.
        """
        kept, steps, last = frozenset(self.kept), list(self._steps), self._unit
        for place in self._left:
            steps.append((last, place, kept))
            last = self._unit + len(steps)
        values = self._forward(tables, steps, prime, deadline)
        wanted = [place < count for place in range(self._unit + 1)]
        for one, other, _ in steps:
            wanted.append(wanted[one] or wanted[other])
        found = {last: _ONE}
        for place, (one, other, _) in reversed(list(enumerate(steps, self._unit + 1))):
            for this, that in ((one, other), (other, one)):
                if wanted[this]:
                    deadline.check()
                    axes = kept.union(values[this].axes)
                    found[this] = _product(found[place], values[that], axes, prime)
            found.pop(place, None)
        total = values[last].over(self.kept)
        return total, [
            np.broadcast_to(found[place].over(axes + self.kept), cells.shape + total.shape)
            for place, (axes, cells) in enumerate(tables[:count])
        ]

    @staticmethod
    def _forward(
        tables: Sequence[Table],
        steps: list[tuple[int, int, frozenset[Hashable]]],
        prime: int,
        deadline: Deadline,
    ) -> list[Table]:
        values = [*tables, _ONE]
        for one, other, axes in steps:
            deadline.check()
            values.append(_product(values[one], values[other], axes, prime))
        return values


def _product(one: Table, other: Table, kept: frozenset[Hashable], prime: int) -> Table:
    """The product of two tables, summed down to the kept axes, as a stack of matrix products."""
    sides, axes, shape = _layout(one.axes, one.cells.shape, other.axes, other.cells.shape, kept)
    matrices = []
    for cells, (order, lengths) in zip((one.cells, other.cells), sides, strict=True):
        cells = cells.transpose(order).reshape(lengths)
        if lengths[-1] > 1:
            cells = cells.sum(-1, keepdims=True) % prime if prime else cells.sum(-1, keepdims=True)
        matrices.append(cells[..., 0])
    left, right = matrices
    if left.shape[-1] == 1:
        cells = left * right
    elif prime:  # One product fits in 64 bits, but a sum of them does not.
        cells = (left[..., None] * right[:, None] % prime).sum(2)
    else:
        cells = left @ right
    return Table(axes, (cells % prime if prime else cells).reshape(shape))


@lru_cache(maxsize=4096)
def _layout(
    one: Axes,
    shape: tuple[int, ...],
    other: Axes,
    its_shape: tuple[int, ...],
    kept: frozenset[Hashable],
) -> tuple[list[tuple[list[int], list[int]]], Axes, list[int]]:
    """For each side, the order and lengths of (stack, rows, columns, its own summed axes)."""
    sizes = dict(zip(one + other, shape + its_shape, strict=True))
    stack, inner = ([a for a in one if a in other and (a in kept) == keep] for keep in (1, 0))
    rows, columns = ([a for a in own if a in kept and a not in stack] for own in (one, other))
    sides = []
    for axes, groups in ((one, [stack, rows, inner]), (other, [stack, inner, columns])):
        groups.append([axis for axis in axes if axis not in kept and axis not in inner])
        order = [axes.index(axis) for group in groups for axis in group]
        sides.append((order, [prod(sizes[axis] for axis in group) for group in groups]))
    axes = (*stack, *rows, *columns)
    return sides, axes, [sizes[axis] for axis in axes]
