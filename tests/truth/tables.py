"""Arrays whose axes have labels."""

import operator
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np


class Table(NamedTuple):
    axes: tuple
    cells: np.ndarray

    def over(self, axes):
        """The cells laid out along `axes`, with length one where this table lacks the axis."""
        order = [self.axes.index(axis) for axis in axes if axis in self.axes]
        spread = tuple(slice(None) if axis in self.axes else None for axis in axes)
        return np.asarray(self.cells.transpose(order)[spread])

    def at(self, values):
        """The slice at the given levels. Labels that are no axis here are ignored."""
        index = tuple(values.get(axis, slice(None)) for axis in self.axes)
        axes = tuple(axis for axis in self.axes if axis not in values)
        return Table(axes, np.asarray(self.cells[index]))

    def sum_out(self, labels):
        summed = tuple(place for place, axis in enumerate(self.axes) if axis in labels)
        axes = tuple(axis for axis in self.axes if axis not in labels)
        return Table(axes, np.asarray(self.cells.sum(axis=summed)))

    def relabel(self, labels):
        """New labels by position. Axes that get the same label shrink to their diagonal."""
        axes = tuple(dict.fromkeys(labels))
        places = [axes.index(label) for label in labels]
        return Table(axes, np.asarray(np.einsum(self.cells, places, list(range(len(axes))))))


def constant(value):
    return Table((), np.asarray(float(value)))


def combine(operation, left, right):
    """Apply an operation cell by cell. 0/0 gives NaN, which then spreads."""
    axes = tuple(dict.fromkeys(left.axes + right.axes))
    with np.errstate(divide="ignore", invalid="ignore"):
        return Table(axes, np.asarray(operation(left.over(axes), right.over(axes))))


def multiply(tables):
    return reduce(lambda left, right: combine(operator.mul, left, right), tables, constant(1))


def sum_product(tables, summed):
    """Sum the product of the tables over some labels, the cheapest label first."""
    tables = list(tables)
    sizes = {
        axis: size for axes, cells in tables for axis, size in zip(axes, cells.shape, strict=True)
    }
    left = [axis for axis in sizes if axis in summed]

    def cost(label):
        joined = {axis for table in tables if label in table.axes for axis in table.axes}
        return prod(sizes[axis] for axis in joined)

    while left:
        label = min(left, key=cost)
        left.remove(label)
        merged = multiply(table for table in tables if label in table.axes).sum_out({label})
        tables = [table for table in tables if label not in table.axes] + [merged]
    return multiply(tables)
