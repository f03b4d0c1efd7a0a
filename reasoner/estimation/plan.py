"""Arithmetic on vectors, recorded once on the data and replayed on bootstrap draws.

An event that no row shows is taken to have a tiny probability e, so each value is c * e**order.
Its order says whether it vanishes, and c is NaN where it depends on rows that the data lack.
Thus 0/0 is unknown, while an unknown conditional in a stratum of no weight adds nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from scipy import sparse

from reasoner.data.arrays import Array

# How often each resampling unit was drawn, one column a draw. None stands for the data as given.
Draws = Array | None


@dataclass(frozen=True)
class Values:
    """One row an entry, one column a draw; a single column serves every draw."""

    value: Array
    # None when every order is 0.
    order: Array | None = None

    @staticmethod
    def of(numbers: Array) -> Values:
        zero = numbers == 0
        if not zero.any():
            return Values(numbers)
        return Values(np.where(zero, np.nan, numbers), zero.astype(np.int16))

    @property
    def orders(self) -> Array:
        return np.zeros((len(self.value), 1), np.int16) if self.order is None else self.order

    def numbers(self) -> Array:
        """The limit as e goes to 0, with NaN where there is none."""
        if self.order is None:
            return self.value
        return np.where(self.order > 0, 0.0, np.where(self.order < 0, np.nan, self.value))


class Node:
    """One operation. It is carried out on the data as soon as it is built."""

    def __init__(self, *inputs: Node) -> None:
        self.inputs = inputs
        with np.errstate(all="ignore"):
            self.point: Values = self.compute(None, *(node.point for node in inputs))
        self.size = len(self.point.value)

    def compute(self, draws: Draws, *inputs: Values) -> Values:
        raise NotImplementedError

    def blame(self, row: int) -> tuple[Node, int] | str:
        """Why an entry is zero or unknown: an entry of an input, or the cause in words."""
        raise NotImplementedError


class Fixed(Node):
    def __init__(self, values: Values, cause: str = "the formula divides by zero") -> None:
        self.values, self.cause = values, cause
        super().__init__()

    def compute(self, draws: Draws, *inputs: Values) -> Values:
        return self.values

    def blame(self, row: int) -> str:
        return self.cause


class Mass(Node):
    """Totals of the rows' weights."""

    def __init__(self, tally: Callable[[Draws], Array]) -> None:
        self.tally = tally
        super().__init__()

    def compute(self, draws: Draws, *inputs: Values) -> Values:
        return Values.of(self.tally(draws))

    def blame(self, row: int) -> str:
        return "no row is left"


class Take(Node):
    def __init__(self, source: Node, rows: Array) -> None:
        self.rows = rows
        super().__init__(source)

    def compute(self, draws: Draws, *inputs: Values) -> Values:
        (source,) = inputs
        order = None if source.order is None else source.order.take(self.rows, axis=0)
        kept = order if order is not None and order.any() else None
        return Values(source.value.take(self.rows, axis=0), kept)

    def blame(self, row: int) -> tuple[Node, int] | str:
        return self.inputs[0], int(self.rows[row])


class Multiply(Node):
    """The left input times the right one to a power of 1 or -1."""

    def __init__(self, left: Node, right: Node, power: int = 1) -> None:
        self.power = power
        super().__init__(left, right)

    def compute(self, draws: Draws, *inputs: Values) -> Values:
        left, right = inputs
        value = left.value * right.value if self.power > 0 else left.value / right.value
        if right.order is None:
            return Values(value, left.order)
        return Values(value, left.orders + self.power * right.order)

    def blame(self, row: int) -> tuple[Node, int]:
        left, right = self.inputs
        orders = left.point.orders[row, 0], self.power * right.point.orders[row, 0]
        unknown = np.isnan(left.point.value[row, 0]), np.isnan(right.point.value[row, 0])
        # A zero is explained by its zero factor, and anything else by a zero divisor if any.
        right_first = orders[1] > orders[0] if sum(orders) > 0 else orders[1] < orders[0]
        return (right if unknown[1] and (right_first or not unknown[0]) else left), row


class Total(Node):
    """Add up the entries of all inputs by group. No group may be empty."""

    def __init__(
        self, parts: Sequence[tuple[Node, Array]], size: int, signed: bool = False
    ) -> None:
        self.groups = [groups for _, groups in parts]
        self.count, self.signed = size, signed
        super().__init__(*(node for node, _ in parts))

    @cached_property
    def _matrices(self) -> list[Any]:
        return [summing_matrix(groups, self.count) for groups in self.groups]

    def _add(self, arrays: Sequence[Array]) -> Array:
        totals = [
            np.bincount(groups, array[:, 0], self.count)[:, None]
            if array.shape[1] == 1
            else self._matrices[at] @ array
            for at, (groups, array) in enumerate(zip(self.groups, arrays, strict=True))
        ]
        return np.asarray(sum(totals[1:], totals[0]))

    def compute(self, draws: Draws, *inputs: Values) -> Values:
        least = None
        leading = [part.value for part in inputs]
        if any(part.order is not None for part in inputs):
            least = self._least([part.orders for part in inputs])
            uniform = not least.any()
            leading = [
                np.where(part.orders == (0 if uniform else least[groups]), part.value, 0.0)
                for part, groups in zip(inputs, self.groups, strict=True)
            ]
            least = None if uniform else least
        total = self._add(leading)
        if self.signed:
            cancelled = np.abs(total) <= 1e-12 * self._add([np.abs(part) for part in leading])
            total = np.where(cancelled, np.nan, total)
            least = cancelled.astype(np.int16) + (0 if least is None else least)
        return Values(total, least)

    def _least(self, orders: list[Array]) -> Array:
        low = min(int(order.min()) for order in orders if order.size)
        high = max(int(order.max()) for order in orders if order.size)
        least = np.full((self.count, max(order.shape[1] for order in orders)), low, np.int16)
        for level in range(low, high):
            above = self._add([(order <= level).astype(np.float32) for order in orders]) == 0
            if not above.any():
                break
            least += above
        return least

    def blame(self, row: int) -> tuple[Node, int] | str:
        least = self.point.orders[row, 0]
        for node, groups in zip(self.inputs, self.groups, strict=True):
            leading = (groups == row) & (node.point.orders[:, 0] == least)
            unknown = np.flatnonzero(leading & np.isnan(node.point.value[:, 0]))
            if len(unknown):
                return node, int(unknown[0])
        return "a difference by which the formula divides is zero"


def summing_matrix(groups: Array, count: int) -> Any:
    """The sparse matrix that adds rows up by group."""
    ones = np.ones(len(groups), np.float32)
    return sparse.csr_array((ones, (groups, np.arange(len(groups)))), (count, len(groups)))


def explain(node: Node, row: int) -> str:
    """What the data lack, for an entry that is unknown."""
    cause = node.blame(row)
    while not isinstance(cause, str):
        cause = cause[0].blame(cause[1])
    return cause


class Program:
    """The nodes behind some results, in an order in which they can be replayed."""

    def __init__(self, results: Sequence[Node]) -> None:
        inputs: dict[Node, tuple[Node, ...]] = {}
        pending = list(results)
        while pending:
            node = pending.pop()
            if node not in inputs:
                inputs[node] = node.inputs
                pending += node.inputs
        self.nodes = list(TopologicalSorter(inputs).static_order())
        self.results = results

    def run(self, draws: Array) -> dict[Node, Values]:
        uses = Counter([*self.results, *(source for node in self.nodes for source in node.inputs)])
        values: dict[Node, Values] = {}
        with np.errstate(all="ignore"):
            for node in self.nodes:
                values[node] = node.compute(draws, *(values[source] for source in node.inputs))
                for source in node.inputs:
                    uses[source] -= 1
                    if not uses[source]:
                        del values[source]
        return values
