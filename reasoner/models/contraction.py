"""Sum a product of tables over some of their axes, with the gradient.

Cells may be floats, exact numbers (`dtype=object`), or residues modulo a `prime` below 2**31.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Axes = tuple[Hashable, ...]
Shape = tuple[int, ...]
# Called before each product, so that it can stop the work by raising.
Watch = Callable[[], None] | None


class Table(NamedTuple):
    axes: Axes
    cells: Array

    def over(self, axes: Axes) -> Array:
        """The cells laid out along these axes, with length 1 where the table lacks one."""
        order = [self.axes.index(axis) for axis in axes if axis in self.axes]
        spread = (slice(None) if axis in self.axes else None for axis in axes)
        return self.cells.transpose(order)[(*spread, ...)]


UNIT = Table((), np.ones((), np.int64))


class Contraction:
    """A plan to sum out all axes but `kept`, the cheapest first, for tables of these shapes."""

    def __init__(self, tables: Sequence[Table], kept: Axes) -> None:
        self._kept = kept
        sizes = {a: n for axes, cells in tables for a, n in zip(axes, cells.shape, strict=True)}
        # Values are the tables, then one for each step, which multiplies two earlier ones (or one
        # with the unit, at -1) and keeps some of their axes. The values in `_left` are never used.
        self.steps: list[tuple[int, int, frozenset[Hashable]]] = []
        self._left = left = {place: frozenset(table.axes) for place, table in enumerate(tables)}
        # The multiplications of each step.
        self.costs: list[int] = []
        users = {a: {p for p in left if a in left[p]} for a in sizes if a not in kept}

        def size(*places: int) -> int:
            return prod(map(sizes.__getitem__, frozenset().union(*map(left.__getitem__, places))))

        costs = {axis: size(*its) for axis, its in users.items()}
        while costs:
            pair = sorted(sorted(users[min(costs, key=costs.__getitem__)]), key=size)[:2]
            self.costs.append(size(*pair))
            axes, place = frozenset().union(*map(left.pop, pair)), len(tables) + len(self.steps)
            left[place] = axes - {a for a in users.keys() & axes if users[a].issubset(pair)}
            self.steps.append((pair[0], (*pair, -1)[1], left[place]))
            for axis in users.keys() & axes:
                if axis in left[place]:
                    users[axis] = users[axis].difference(pair) | {place}
                    costs[axis] = size(*users[axis])
                else:
                    del users[axis], costs[axis]

    def gradients(
        self, tables: Sequence[Table], count: int, prime: int = 0, watch: Watch = None
    ) -> tuple[Array, list[Array]]:
        """The sum over the kept axes, and its gradient for each of the first `count` tables.

        A gradient has the table's other axes, then the kept ones.
        """
        kept, steps, last = frozenset(self._kept), list(self.steps), -1
        for place in self._left:
            steps.append((last, place, kept))
            last = len(tables) + len(steps) - 1
        values, wanted = dict(enumerate((UNIT, *tables), -1)), set(range(count))
        for place, (one, other, axes) in enumerate(steps, len(tables)):
            values[place] = product(values[one], values[other], axes, prime, watch)
            if one in wanted or other in wanted:
                wanted.add(place)
        found = {last: UNIT}
        for place, (one, other, _) in reversed(list(enumerate(steps, len(tables)))):
            for this, that in ((one, other), (other, one)):
                if this in wanted:
                    axes = kept.union(values[this].axes)
                    found[this] = product(found[place], values[that], axes, prime, watch)
        total, gradients = values[last].over(self._kept), []
        for place, (its, cells) in enumerate(tables[:count]):
            own = {a: n for a, n in zip(its, cells.shape, strict=True) if a not in kept}
            gradient = found[place].over((*own, *self._kept))
            gradients.append(np.broadcast_to(gradient, (*own.values(), *total.shape)))
        return total, gradients


def product(one: Table, other: Table, kept: frozenset[Hashable], prime: int, watch: Watch) -> Table:
    """The product of two tables, summed down to the kept axes, as a stack of matrix products."""
    if watch:
        watch()
    if one is UNIT and kept.issuperset(other.axes):
        return other
    sides, axes, shape = _layout(one.axes, one.cells.shape, other.axes, other.cells.shape, kept)
    matrices = []
    for cells, (order, lengths, own) in zip((one.cells, other.cells), sides, strict=True):
        cells = cells.transpose(order)
        if own > 1:
            cells = cells.reshape(-1, own).sum(1)
        matrices.append((cells % prime if prime and own > 1 else cells).reshape(lengths))
    left, right = matrices
    if (terms := left.shape[2]) * prime**2 < 1 << 63:
        cells = left * right if terms == 1 else left @ right
    else:  # The sums fit in 64 bits only if one side comes a few bits at a time.
        cells, bits = UNIT.cells * 0, 32 - terms.bit_length()
        for shift in reversed(range(0, 31, bits)):
            cells = (cells % prime << bits) + (left >> shift & (1 << bits) - 1) @ right
    if prime:  # numpy divides by a constant several times faster than it takes a remainder.
        cells -= cells // prime * prime
    return Table(axes, cells.reshape(shape))


@lru_cache(maxsize=4096)
def _layout(
    one: Axes, shape: Shape, other: Axes, its_shape: Shape, kept: frozenset[Hashable]
) -> tuple[list[tuple[list[int], list[int], int]], Axes, list[int]]:
    """Each side as (stack, rows, columns), and then the summed axes that it alone has."""
    sizes = dict(zip(one + other, shape + its_shape, strict=True))
    stack, inner, rows, first, columns, second = groups = [list[Hashable]() for _ in range(6)]
    for axis in sizes:
        stays, goes = (stack, inner) if axis in other else (rows, first)
        stays, goes = (stays, goes) if axis in one else (columns, second)
        (stays if axis in kept else goes).append(axis)
    high, deep, tall, own, wide, its = [prod(map(sizes.__getitem__, group)) for group in groups]
    left = list(map(one.index, stack + rows + inner + first)), [high, tall, deep], own
    right = list(map(other.index, stack + inner + columns + second)), [high, deep, wide], its
    axes = (*stack, *rows, *columns)
    return [left, right], axes, list(map(sizes.__getitem__, axes))
