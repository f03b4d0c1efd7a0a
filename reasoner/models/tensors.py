"""Sum a product of tables over all their axes, with the gradient, in floats or modulo a prime.

Every array has one axis for each node, of length 1 where it does not depend on that node, and a
last axis over a batch of such sums.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reasoner.limits import Deadline

Array = NDArray[Any]


def elimination_order(
    scopes: Iterable[Iterable[int]], levels: Sequence[int]
) -> tuple[list[int], int]:
    """An order in which to sum the axes out, smallest table first, and its cost in entries."""
    neighbours: dict[int, set[int]] = {axis: {axis} for axis in range(len(levels))}
    for scope in map(set, scopes):
        for axis in scope:
            neighbours[axis] |= scope
    order, entries = [], 0
    while neighbours:
        size, axis = min((prod(levels[n] for n in near), axis) for axis, near in neighbours.items())
        joined = neighbours.pop(axis) - {axis}
        for other in joined:
            neighbours[other] = (neighbours[other] | joined) - {axis}
        order.append(axis)
        entries += size
    return order, entries


def total_and_gradients(
    factors: Sequence[Array], order: Sequence[int], prime: int | None, deadline: Deadline
) -> tuple[Array, list[Array]]:
    """The sums, and their gradient with respect to each factor, which broadcasts to its shape."""

    def reduced(array: Array) -> Array:
        return array % prime if prime else array

    def summed(array: Array, axes: tuple[int, ...]) -> Array:
        return reduced(array.sum(axes, keepdims=True)) if axes else array

    values = list(factors)
    # Each later value is a product of two earlier ones, or a sum of one.
    origins: list[tuple[int, ...]] = [()] * len(values)

    def record(value: Array, *origin: int) -> int:
        values.append(value)
        origins.append(origin)
        return len(values) - 1

    def multiplied(places: list[int]) -> int:
        whole, *rest = sorted(places, key=lambda place: values[place].size)
        for place in rest:
            whole = record(reduced(values[whole] * values[place]), whole, place)
        return whole

    live = list(range(len(values)))
    for axis in order:
        deadline.check()
        if bucket := [place for place in live if values[place].shape[axis] > 1]:
            whole = multiplied(bucket)
            live = [place for place in live if place not in bucket]
            live.append(record(summed(values[whole], (axis,)), whole))
    last = multiplied(live)

    gradients = {last: np.ones_like(values[last])}
    for place in range(last, len(factors) - 1, -1):
        deadline.check()
        gradient, origin = gradients.pop(place), origins[place]
        if len(origin) == 1:
            gradients[origin[0]] = gradient
            continue
        for one, other in (origin, origin[::-1]):
            whole_gradient = reduced(gradient * values[other])
            lengths = zip(values[one].shape[:-1], whole_gradient.shape, strict=False)
            gradients[one] = summed(
                whole_gradient, tuple(axis for axis, (own, its) in enumerate(lengths) if own < its)
            )
    return values[last].ravel(), [gradients[place] for place in range(len(factors))]
