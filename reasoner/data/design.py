"""How the rows were sampled, and the sampling error that follows.

Primary sampling units (PSUs) are taken as drawn with replacement within strata. Where no column
names them, each person is one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reasoner.data.arrays import Array, group, group_sums
from reasoner.values.cached import cached_property


@dataclass(frozen=True)
class Design:
    """
    >>> design = Design(np.ones(4), np.ones(4), np.zeros(4, int), None, np.array([4]))
    >>> round(float(design.variance(np.array([1.0, 2, 3, 6]))), 4), design.degrees_of_freedom
    (1.1667, 3)
    """

    # Each row's sampling weight times its count. Over the whole sample they add up to `people`.
    weights: Array
    # How many people each row stands for.
    counts: Array
    # Each row's stratum, numbered from 0.
    strata: Array
    # Each row's PSU, numbered from 0 across all strata, or None where each person is one.
    psus: Array | None
    # How many PSUs each stratum has. This counts those whose rows all have weight zero.
    drawn: Array

    @cached_property
    def people(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def degrees_of_freedom(self) -> int:
        """The PSUs that hold a row, less the strata."""
        units = self.people if self.psus is None else len(self._unit_strata)
        strata = np.count_nonzero(np.bincount(self._unit_strata)) if len(self.drawn) > 1 else 1
        return max(units - int(strata), 1)

    def subset(self, rows: Array) -> Design:
        """The design of a domain: the PSUs that it leaves empty still count as drawn."""
        psus = None if self.psus is None else group([self.psus[rows]], len(rows))[0]
        return Design(self.weights[rows], self.counts[rows], self.strata[rows], psus, self.drawn)

    def critical_value(self, probability: float = 0.975) -> float:
        """The quantile of Student's t that turns a standard error into half an interval."""
        from scipy.special import stdtrit

        return float(stdtrit(self.degrees_of_freedom, probability))

    def by_row(self, values: Array, of_row: Array) -> Array:
        """Each row's own values, from those that many rows share."""
        return np.asarray(values[of_row])

    def variance(self, values: Array, of_row: Array | None = None) -> Array:
        """The variance of the weighted mean of `values`, or of each of its columns.

        A value belongs to one person, before weighting, as an influence value does. Where many
        rows share their values, give each once, and in `of_row` the position of each row's.
        """
        total = sum(scale @ rows**2 for scale, rows in self._squares(values, of_row))
        return np.asarray(np.maximum(total, 0)).reshape(values.shape[1:])

    def covariance(self, values: Array) -> Array:
        """The covariance matrix of the weighted means of the columns. See `variance`."""
        return np.asarray(sum((rows.T * scale) @ rows for scale, rows in self._squares(values)))

    def replicates(self, rng: np.random.Generator, draws: int) -> Iterator[Array]:
        """Bootstrap weights, each to stand in place of `weights`.

        Of a stratum's n PSUs, n - 1 are drawn and scaled up, which keeps the variance right
        however small n is (the rescaling bootstrap of Rao and Wu).
        """
        units = np.arange(len(self.weights)) if self.psus is None else self.psus
        # Line the PSUs up by stratum. A row with a count takes as many places as it has people.
        strata = self._unit_strata
        order = np.argsort(strata, kind="stable")
        sizes = self.counts[order] if self.psus is None else np.ones(len(order))
        groups = np.split(sizes, np.bincount(strata, minlength=len(self.drawn)).cumsum()[:-1])
        # The last share is that of the PSUs without a row.
        urns = [
            (max(n - 1, 1), np.r_[own, n - own.sum()] / n)
            for n, own in zip(self.drawn, groups, strict=True)
        ]
        scale = self.weights * np.nan_to_num(self._inflation(), nan=1)[self.strata]
        places = order.argsort()[units]
        for _ in range(draws):
            times = np.concatenate([rng.multinomial(*urn)[:-1] for urn in urns])
            yield scale * (times / sizes)[places]

    def _inflation(self) -> Array:
        """n / (n - 1) for each stratum. One person alone shows no variance."""
        return np.asarray(self.drawn / np.where(self.drawn > 1, self.drawn - 1, np.nan))

    @cached_property
    def _unit_strata(self) -> Array:
        if self.psus is None:
            return self.strata
        strata = np.empty(int(self.psus.max()) + 1, int)
        strata[self.psus] = self.strata
        return strata

    def _squares(self, values: Array, of_row: Array | None = None) -> list[tuple[Array, Array]]:
        """Factors and rows, such that the rows' squares times the factors add up to the variance.

        That is n / (n - 1) times the sum of squares of the PSUs' totals about their stratum's mean.
        """
        total, inflation, strata = self.weights.sum(), self._inflation(), self._unit_strata

        def merged(weights: Array) -> Array:
            return weights if of_row is None else np.bincount(of_row, weights, len(values))

        # Long rows of numbers are much quicker than many short ones.
        values = np.asfortranarray(values.reshape(len(values), -1))
        values = values - merged(self.weights) @ values / total

        def totals(groups: Array, count: int) -> Array:
            from scipy.sparse import coo_array

            at = np.arange(len(values)) if of_row is None else of_row
            weights = coo_array((self.weights, (groups, at)), (count, len(values)))
            return np.asarray(weights @ values)

        count = len(self.drawn)
        if self.psus is None:
            squares = [(merged(inflation.take(strata) * self.weights**2 / self.counts), values)]
            # A single stratum's total is zero, as the values are centred.
            sums = totals(strata, count) if count > 1 else np.zeros((1, values.shape[1]))
        else:
            squares = [(inflation[strata], units := totals(self.psus, len(strata)))]
            sums = group_sums(units, strata, count=count)
        squares.append((-inflation / self.drawn, sums))
        return [(scale / total**2, rows) for scale, rows in squares]
