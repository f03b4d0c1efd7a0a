"""Models in floats as points of a vector space, for searches that follow gradients."""

from __future__ import annotations

from collections.abc import Collection
from math import prod

import numpy as np

from reasoner.limits import NEVER, Deadline
from reasoner.models.contraction import Array, Axes, Contraction, Table
from reasoner.models.network import Model, Network


class Logits:
    """A point holds the log odds of each entry against the first of its row.

    Rows that `monotone` fixes have no place in it. `entries` lists all tables end to end.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self._shapes = {node: network.shape(node) for node in network.parents}
        sizes = [prod(shape) for shape in self._shapes.values()]
        self._ends = np.cumsum(sizes).tolist()
        lengths = np.concatenate(
            [[shape[-1]] * prod(shape[:-1]) for shape in self._shapes.values()]
        )
        dropped = np.concatenate([network.dropped(node).ravel() for node in self._shapes])
        # Where each row starts among the entries, and the row of each entry.
        self.starts = np.cumsum(lengths) - lengths
        self.rows = np.repeat(np.arange(len(lengths)), lengths)
        # The entries that have a logit, and those that are 0.
        self.free = np.setdiff1d(np.flatnonzero(~dropped[self.rows]), self.starts)
        self.zeros = self.starts[dropped]

    def entries(self, point: Array) -> Array:
        odds = np.ones(len(self.rows))
        odds[self.free], odds[self.zeros] = np.exp(point), 0
        return self.normalised(odds)

    def normalised(self, entries: Array) -> Array:
        return np.asarray(entries / np.add.reduceat(entries, self.starts)[self.rows])

    def point(self, entries: Array) -> Array:
        return np.asarray(np.log(entries[self.free] / entries[self.starts[self.rows[self.free]]]))

    def model(self, entries: Array) -> Model:
        return {
            node: entries[end - prod(shape) : end].reshape(shape)
            for (node, shape), end in zip(self._shapes.items(), self._ends, strict=True)
        }


class Sums:
    """The full law under some actions, times fixed weights, summed down to the kept axes.

    With `network.recording()` and its columns, that is the recorded law. Results are flat.
    """

    def __init__(
        self,
        logits: Logits,
        weights: list[Table],
        kept: Axes,
        actions: Collection[str] = (),
        deadline: Deadline = NEVER,
    ) -> None:
        self._logits, self._actions, self._deadline = logits, actions, deadline
        self._weights = [Table(axes, cells.astype(float)) for axes, cells in weights]
        self.contraction = Contraction(self._tables(np.ones(len(logits.rows))), kept)

    def values(self, entries: Array) -> Array:
        return self.contraction.total(self._tables(entries), 0, self._deadline).ravel()

    def shares(self, entries: Array) -> tuple[Array, Array]:
        """The values, and a row for each entry with the part of each value that it is a factor of.

        Divided by the values and weighted by counts, these are the expected counts of EM.
        """
        nodes = self._logits.network.parents
        total, gradients = self.contraction.gradients(
            self._tables(entries), len(nodes), 0, self._deadline
        )
        shares = np.concatenate(
            [
                (0 * gradient if node in self._actions else gradient).reshape(-1, total.size)
                for node, gradient in zip(nodes, gradients, strict=True)
            ]
        )
        shares *= entries[:, None]
        return total.ravel(), shares

    def slopes(self, entries: Array) -> tuple[Array, Array]:
        """The values, and their derivatives with a row for each logit."""
        logits = self._logits
        values, shares = self.shares(entries)
        whole = np.add.reduceat(shares, logits.starts)[logits.rows[logits.free]]
        return values, shares[logits.free] - entries[logits.free, None] * whole

    def _tables(self, entries: Array) -> list[Table]:
        return (
            self._logits.network.tables(self._logits.model(entries), self._actions) + self._weights
        )
