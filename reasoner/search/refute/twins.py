"""Where the rank rises, walk both ways along the models that give the same data."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from reasoner.errors import ReasonerError
from reasoner.models.network import Network
from reasoner.models.tensors import Array
from reasoner.results.counterexample import Model, Table

_ATTEMPTS = 12
# Bounds the attempts on a large network, by the square of its free entries.
_WORK = 150_000
_STRIDES = 25
_CORRECTIONS = 20
_FAIR_GAP, _WIDE_GAP = 3e-4, 0.2
_FEW_ENTRIES = 40
_LEAST_ENTRY = 1e-3
_AGREEMENT = 1e-13
_MOST_CELLS = 3000
_QUERY_CELLS = 64


def twin_models(network: Network, rank: int) -> tuple[Model, Model]:
    """Two models with one recorded law, whose rank is known, and answers as far apart as found."""
    best_gap, best = 0.0, None
    for seed in range(min(_ATTEMPTS, 2 + _WORK // network.freedom**2)):
        # A large network is slow to walk, and each failure suggests that there is less to be had.
        enough = max(_FAIR_GAP, _WIDE_GAP * min(1, _FEW_ENTRIES / network.freedom) ** 3 / 4**seed)
        surface = _Surface(network, rank, seed)
        fall, first = surface.walk(-1, enough / 2)
        rise, second = surface.walk(1, enough - fall)
        if fall + rise > best_gap:
            best_gap, best = fall + rise, (surface.model(first), surface.model(second))
        if best_gap >= max(_FAIR_GAP / min(1 + seed, 2.5), enough / 10):
            break
    if best is None:
        raise ReasonerError("the rank test shows that two such models exist, but none were found")
    return best


class _Linear(NamedTuple):
    # The directions that change the recorded law, and how far along each an error calls for.
    across: Array
    inverse: Array


class _Surface:
    """The models that share the recorded law of a random one. A point is a vector of logits."""

    def __init__(self, network: Network, rank: int, seed: int) -> None:
        self._network, self._rank = network, rank
        random = np.random.default_rng(seed)
        self._shapes = {name: network.table_shape(name) for name in network.levels}
        sizes = [int(np.prod(shape)) for shape in self._shapes.values()]
        self._cuts = np.cumsum(sizes)[:-1]
        self._start = random.normal(0, 1.5 - seed % 3 / 4, sum(sizes)).clip(-3, 3)
        self._floor = min(_LEAST_ENTRY, _least(self._tables(self._start)) / 10)
        if network.cells <= _MOST_CELLS:
            cells = list(_cells(network))
            self._data = network.data_weights(
                lambda name, size: np.eye(size)[:, [c.get(name, 0) for c in cells]]
            )
        else:
            count = 4 * network.freedom
            self._data = network.data_weights(lambda _, size: random.random((size, count)) ** 4)
        self._law, _ = network.evaluate(self._tables(self._start), self._data)
        self._scale = np.where(self._law > 0, self._law, 1)

        def levels(_: str, size: int) -> Array:
            return np.eye(size)[:, random.integers(size, size=_QUERY_CELLS)]

        def events(name: str, size: int) -> Array:
            return np.maximum(
                levels(name, size), random.random((size, _QUERY_CELLS)) < 0.5 - 1 / size
            )

        self._asked = network.query_weights(events, levels)
        _, slopes = self._answers(self._start)
        self._across = self._linearised(self._start).across
        self._cell = int(np.argmax(np.linalg.norm(_along(self._across, slopes), axis=0)))

    def walk(self, sign: int, enough: float) -> tuple[float, Array]:
        """Move the answer one way while the data can be held. Return how far, and the point."""
        point, across, stride, moved = self._start, self._across, 0.5, 0.0
        start, slopes = self._answers(point)
        for _ in range(_STRIDES):
            if moved >= enough:
                break
            direction = sign * _along(across, slopes[:, self._cell])
            there = self._restored(point + stride * direction / (abs(direction).max() or 1))
            stride /= 2
            if there is not None:
                answers, new_slopes = self._answers(there[0])
                if (distance := sign * float((answers - start)[self._cell])) > moved:
                    (point, across), slopes, moved, stride = (
                        there,
                        new_slopes,
                        distance,
                        2.5 * stride,
                    )
        return moved, point

    def model(self, point: Array) -> Model:
        network, model = self._network, {}
        for name, table in self._tables(point).items():
            names = [*network.parents[name], name]
            table = np.moveaxis(table, [network.axis[n] for n in names], range(len(names)))
            entries = table.reshape([network.levels[n] for n in names]).tolist()
            model[name] = Table(tuple(network.parents[name]), entries)
        return model

    def _tables(self, point: Array) -> dict[str, Array]:
        tables = {}
        for (name, shape), logits in zip(
            self._shapes.items(), np.split(point, self._cuts), strict=True
        ):
            odds = np.exp(logits).reshape(shape)
            table = odds / odds.sum(self._network.axis[name], keepdims=True)
            tables[name] = self._network.with_dropout(name, table)
        return tables

    def _totals(self, point: Array, weights: list[Array], acted: bool) -> tuple[Array, Array]:
        """The totals, and their slopes with a row for each logit."""
        tables = self._tables(point)
        totals, gradients = self._network.evaluate(tables, weights, acted=acted)
        blocks = []
        for name, table in tables.items():
            mean = (gradients[name] * table).sum(self._network.axis[name], keepdims=True)
            blocks.append((table * (gradients[name] - mean)).reshape(-1, len(totals)))
        return totals, np.concatenate(blocks)

    def _answers(self, point: Array) -> tuple[Array, Array]:
        totals, slopes = self._totals(point, self._asked, acted=True)
        (above, below), (rising, falling) = np.split(totals, 2), np.split(slopes, 2, axis=1)
        below = np.where(below > 0, below, 1)  # Conditions that dropout rules out.
        return above / below, (rising - falling * above / below) / below

    def _linearised(self, point: Array) -> _Linear:
        _, slopes = self._totals(point, self._data, acted=False)
        left, sizes, right = np.linalg.svd(slopes / self._scale, full_matrices=False)
        return _Linear(left[:, : self._rank], right[: self._rank] / sizes[: self._rank, None])

    def _restored(self, point: Array) -> tuple[Array, Array] | None:
        """A nearby point on the surface, by Gauss-Newton, with the ways off the surface there."""
        linear, last = self._linearised(point), np.inf
        for _ in range(_CORRECTIONS):
            tables = self._tables(point)
            errors = (self._network.evaluate(tables, self._data)[0] - self._law) / self._scale
            worst = abs(errors).max()
            if worst < _AGREEMENT:
                return (point, linear.across) if _least(tables) >= self._floor else None
            if worst > last / 10:  # The slopes are stale.
                linear = self._linearised(point)
            step, last = linear.across @ (linear.inverse @ errors), worst
            if not abs(step).max() < 2:
                return None
            point = point - step
        return None


def _least(tables: dict[str, Array]) -> float:
    return float(min(table[table > 0].min() for table in tables.values()))


def _along(across: Array, slopes: Array) -> Array:
    return np.asarray(slopes - across @ (across.T @ slopes))


def _cells(network: Network) -> Iterator[dict[str, int]]:
    """Each cell of the recorded law, as the levels of the nodes that it shows."""
    recorders = network.recorders
    for pattern in product(*(range(network.levels[name]) for name in recorders)):
        cell = dict(zip(recorders, pattern, strict=True))
        shown = [name for name, indicator in network.hides.items() if cell[indicator] == 0]
        for values in product(*(range(network.levels[name]) for name in shown)):
            yield cell | dict(zip(shown, values, strict=True))
