"""Where the rank rises, walk both ways along the models that give the same data."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from reasoner.errors import ReasonerError
from reasoner.refutation.counterexample import Model, Table
from reasoner.refutation.network import Network
from reasoner.refutation.tensors import Array

_ATTEMPTS = 12
_STRIDES = 25
_CORRECTIONS = 12
_PERSUASIVE_GAP = 0.01
_LEAST_ENTRY = 1e-4
_AGREEMENT = 1e-13
_MOST_CELLS = 3000
_QUERY_CELLS = 64


def twin_models(network: Network, rank: int) -> tuple[Model, Model]:
    """Two models with one recorded law, whose rank is known, and answers as far apart as found."""
    best_gap, best = 0.0, None
    for seed in range(_ATTEMPTS):
        surface = _Surface(network, rank, seed)
        (low, first), (high, second) = surface.walk(-1), surface.walk(1)
        if high - low > best_gap:
            best_gap, best = high - low, (surface.model(first), surface.model(second))
        if best_gap >= _PERSUASIVE_GAP / (1 + seed):
            break
    if best is None:
        raise ReasonerError("the rank test shows that two such models exist, but none were found")
    return best


class _Surface:
    """The models that share the recorded law of a random one. A point is a vector of logits."""

    def __init__(self, network: Network, rank: int, seed: int) -> None:
        self._network, self._rank = network, rank
        random = np.random.default_rng(seed)
        self._shapes = {name: network.table_shape(name) for name in network.levels}
        sizes = [int(np.prod(shape)) for shape in self._shapes.values()]
        self._cuts = np.cumsum(sizes)[:-1]
        self._start = random.normal(0, 1 + seed % 3 / 3, sum(sizes))
        if network.cells <= _MOST_CELLS:
            cells = list(_cells(network))
            self._data = network.data_weights(
                lambda name, size: np.eye(size)[:, [c.get(name, 0) for c in cells]]
            )
        else:
            count = 4 * network.freedom
            self._data = network.data_weights(lambda _, size: random.random((size, count)) ** 4)
        self._law, _ = network.evaluate(self._tables(self._start), self._data)

        def levels(_: str, size: int) -> Array:
            return np.eye(size)[:, random.integers(size, size=_QUERY_CELLS)]

        self._asked = network.query_weights(levels, levels)
        _, slopes = self._answers(self._start)
        self._cell = int(np.argmax(np.linalg.norm(self._along(self._start, slopes), axis=0)))

    def walk(self, sign: int) -> tuple[float, Array]:
        """Move the answer one way for as long as the data can be held, and return both."""
        point, stride = self._start, 0.5
        answers, slopes = self._answers(point)
        for _ in range(_STRIDES):
            direction = sign * self._along(point, slopes[:, self._cell])
            moved = self._restored(point + stride * direction / (np.linalg.norm(direction) or 1))
            if (
                moved is not None
                and sign * ((there := self._answers(moved))[0] - answers)[self._cell] > 0
            ):
                point, (answers, slopes) = moved, there
            else:
                stride /= 2
        return float(answers[self._cell]), point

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

    def _linearised(self, point: Array) -> tuple[Array, Array, Array]:
        """Each cell's relative error, the step that removes it, and the ways off the surface."""
        totals, slopes = self._totals(point, self._data, acted=False)
        scale = np.where(self._law > 0, self._law, 1)
        errors = (totals - self._law) / scale
        left, sizes, right = np.linalg.svd(slopes / scale, full_matrices=False)
        left, sizes, right = left[:, : self._rank], sizes[: self._rank], right[: self._rank]
        return errors, -left @ (right @ errors / sizes), left

    def _along(self, point: Array, slopes: Array) -> Array:
        across = self._linearised(point)[2]
        return np.asarray(slopes - across @ (across.T @ slopes))

    def _restored(self, point: Array) -> Array | None:
        """A nearby point on the surface, by Gauss-Newton."""
        for _ in range(_CORRECTIONS):
            errors, step, _ = self._linearised(point)
            if abs(errors).max() < _AGREEMENT:
                least = min(table[table > 0].min() for table in self._tables(point).values())
                return point if least >= _LEAST_ENTRY else None
            if not np.linalg.norm(step) < 2:
                return None
            point = point + step
        return None


def _cells(network: Network) -> Iterator[dict[str, int]]:
    """Each cell of the recorded law, as the levels of the nodes that it shows."""
    recorders = network.recorders
    for pattern in product(*(range(network.levels[name]) for name in recorders)):
        cell = dict(zip(recorders, pattern, strict=True))
        shown = [name for name, indicator in network.hides.items() if cell[indicator] == 0]
        for values in product(*(range(network.levels[name]) for name in shown)):
            yield cell | dict(zip(shown, values, strict=True))
