"""Models in floats as points of a vector space, for searches that follow gradients."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from math import prod

import numpy as np

from reasoner.limits import NEVER, Deadline
from reasoner.logic.searches import closure
from reasoner.models.contraction import Array, Axes, Contraction, Shape, Table
from reasoner.models.network import Model, Network

_MODELS = ("models",)


class Logits:
    """A point holds the log odds of each entry against the first of its row.

    Rows that `monotone` fixes have no place in it. `entries` lists all tables end to end.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        # Where each table lies among the entries, and its shape.
        self.places: dict[str, tuple[slice, Shape]] = {}
        lengths: list[int] = []
        for node in network.parents:
            shape, start = network.shape(node), sum(lengths)
            self.places[node] = slice(start, start + prod(shape)), shape
            lengths += [shape[-1]] * prod(shape[:-1])
        dropped = np.concatenate([network.dropped(node).ravel() for node in network.parents])
        # Where each row starts among the entries, and the row of each entry.
        self.starts = np.cumsum(lengths) - lengths
        self.rows = np.repeat(np.arange(len(lengths)), lengths)
        # The entries that have a logit, and those that are 0.
        self.free = np.flatnonzero(~dropped[self.rows] & (np.diff(self.rows, prepend=-1) == 0))
        self.zeros = self.starts[dropped]

    def entries(self, points: Array) -> Array:
        """A row of entries for each row of logits."""
        odds = np.ones((len(points), len(self.rows)))
        odds[:, self.free], odds[:, self.zeros] = np.exp(points), 0
        return np.asarray(odds / np.add.reduceat(odds, self.starts, 1)[:, self.rows])

    def model(self, entries: Array) -> Model:
        """The tables. Where there are rows of entries, these make a first axis of each."""
        return {
            node: entries[..., place].reshape(entries.shape[:-1] + shape)
            for node, (place, shape) in self.places.items()
        }


class Sums:
    """The laws of two models under some actions, times weights, summed down to the kept axes.

    With `network.recording()` and its columns, those are the recorded laws. Each comes as a row.
    """

    def __init__(
        self,
        logits: Logits,
        weights: Mapping[str, Table],
        kept: Axes,
        actions: Collection[str] = (),
        deadline: Deadline = NEVER,
    ) -> None:
        self._logits, self._watch = logits, deadline.check
        self._weights = [Table(axes, cells.astype(float)) for axes, cells in weights.values()]
        # A table sums to one, so only those of the weighted nodes and their ancestors count.
        parents = logits.network.parents
        weighted = (node for node in parents if any(node in table.axes for table in self._weights))
        nodes = closure(weighted, lambda node: () if node in actions else parents[node])
        self._axes = {n: (_MODELS, *logits.network.family(n)) for n in nodes if n not in actions}
        self._plan = Contraction(self._tables(np.ones((2, len(logits.rows)))), (_MODELS, *kept))

    def values(self, entries: Array) -> Array:
        return self._plan.gradients(self._tables(entries), 0, 0, self._watch)[0].reshape(2, -1)

    def slopes(self, entries: Array) -> tuple[Array, Array]:
        """The values, and their derivatives for each model and logit."""
        logits, tables = self._logits, self._tables(entries)
        total, gradients = self._plan.gradients(tables, len(self._axes), 0, self._watch)
        # The part of each value of which an entry is a factor.
        shares = np.zeros((len(logits.rows), 2, total[0].size))
        for node, gradient in zip(self._axes, gradients, strict=True):
            shares[logits.places[node][0]].reshape(gradient.shape)[...] = gradient
        shares *= entries.T[..., None]
        whole = np.add.reduceat(shares, logits.starts)[logits.rows[logits.free]]
        slopes = shares[logits.free] - entries.T[logits.free, :, None] * whole
        return total.reshape(2, -1), slopes.swapaxes(0, 1)

    def _tables(self, entries: Array) -> list[Table]:
        model = self._logits.model(entries)
        return [Table(axes, model[node]) for node, axes in self._axes.items()] + self._weights
