"""Constraints on variables between 0 and 1, all linear but for shares and limits on odds.

Variable 0 is the constant 1, so that every linear constraint compares with zero.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from reasoner.data.arrays import Array

ONE = 0
# A value or a move under this is zero.
NOISE = 1e-13
# Forms that agree to this many digits at several points are the same.
_DIGITS = 9


class Summands(NamedTuple):
    """Weighted variables, each of which is added to one row."""

    rows: Array
    variables: Array
    weights: Array | float = 1.0

    @staticmethod
    def of(weights: Array) -> Summands:
        """One row, from a weight for each variable."""
        variables = np.flatnonzero(weights)
        return Summands(0 * variables, variables, weights[variables])


@dataclass(frozen=True)
class LinearProgram:
    # The original variables as multiples of those that are left.
    originals: csr_array
    # Rows that are zero, and rows that are at most zero.
    zero: csr_array
    at_most: csr_array
    # Each row of `part` is that row of `whole` times an original variable, its share.
    part: csr_array
    whole: csr_array
    share: Array
    # The shares that the other constraints do not imply.
    needed: Array
    # Rows of original variables a, b, c, d, with a / b at most gamma times c / d.
    odds: Array
    gamma: Array
    # As columns: a solution of the equations, and directions along which they still hold.
    points: Array


class SparseRows:
    """A sparse matrix that grows downwards."""

    def __init__(self) -> None:
        self.count = 0
        self._terms = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]

    def add(self, count: int, *terms: Summands) -> None:
        for rows, variables, weights in terms:
            self._terms.append((rows + self.count, variables, weights * np.ones(len(rows))))
        self.count += count

    def extend(self, rows: csr_array, *terms: Summands) -> None:
        cells = rows.tocoo()
        self.add(rows.shape[0], Summands(cells.row, cells.col, cells.data), *terms)

    def matrix(self, width: int) -> csr_array:
        rows, variables, weights = map(np.concatenate, zip(*self._terms, strict=True))
        return csr_array((weights, (rows, variables)), (self.count, width))


class Builder:
    def __init__(self) -> None:
        self.width = 1
        self.zero, self.at_most, self._part, self._whole = (
            SparseRows(),
            SparseRows(),
            SparseRows(),
            SparseRows(),
        )
        self._shares, self._needed = [np.zeros(0, int)], [np.zeros(0, bool)]
        self._tied: list[Array] = []
        self._odds, self._gamma = [np.zeros((0, 4), int)], [np.zeros(0)]

    def variables(self, count: int) -> Array:
        self.width += count
        return np.arange(self.width - count, self.width)

    def total(self, terms: Summands, totals: Array) -> None:
        rows = np.arange(len(totals))
        self.zero.add(len(rows), terms, Summands(rows, np.full(len(rows), ONE), -totals))

    def table(self, rows: int, levels: int) -> Array:
        """Variables that can serve as shares, in rows that sum to 1."""
        table = self.variables(rows * levels)
        self.total(Summands(np.arange(table.size) // levels, table), np.ones(rows))
        self._as_shares(table)
        return table.reshape(rows, levels)

    def allow_as_shares(self, variables: Array) -> None:
        self.tie(variables)
        self._as_shares(variables)

    def tie(self, variables: Array) -> None:
        """Linear constraints speak of these shares, so that each of their products is needed."""
        self._tied.append(variables)

    def _as_shares(self, variables: Array) -> None:
        """Each is its own share of 1, which lets what is learnt of the share reach the variable."""
        each = np.arange(len(variables))
        self.shares(
            variables, Summands(each, variables), Summands(each, 0 * each + ONE), needed=False
        )

    def shares(self, shares: Array, part: Summands, *whole: Summands, needed: bool = True) -> None:
        """No whole may exceed 1."""
        self._part.add(len(shares), part)
        self._whole.add(len(shares), *whole)
        self._shares.append(shares)
        self._needed.append(np.full(len(shares), needed))

    def times(self, shares: Array, wholes: Array) -> Array:
        """New variables for the products."""
        parts, each = self.variables(len(shares)), np.arange(len(shares))
        self.tie(shares)
        self.shares(shares, Summands(each, parts), Summands(each, wholes))
        return parts

    def sums(self, terms: Summands, count: int) -> Array:
        """New variables for this many sums, none of which may exceed 1."""
        sums = self.variables(count)
        self.zero.add(count, terms, Summands(np.arange(count), sums, -1))
        return sums

    def limit_odds(self, table: Array, one: Array, other: Array, gamma: Array) -> None:
        """Limit the odds in some rows of a binary table by those in others with the same sum."""
        (b, a), (d, c), rows = table[one].T, table[other].T, np.arange(len(one))
        self._odds.append(np.column_stack([a, b, c, d]))
        self._gamma.append(gamma)
        # The limit on `a` is concave in `c`, so its tangents are linear constraints that hold.
        for chance in (0.0, 1 / (1 + np.sqrt(gamma)), 1.0):
            slope = gamma / (1 + (gamma - 1) * chance) ** 2
            height = slope * (gamma - 1) * chance**2
            tangent = Summands(rows, c, -slope - height), Summands(rows, d, -height)
            self.at_most.add(len(rows), Summands(rows, a), *tangent)

    def program(self) -> LinearProgram:
        each = np.arange(self.width)
        shares, needed = np.concatenate(self._shares), np.concatenate(self._needed)
        odds = np.concatenate(self._odds)
        # An entry of a table that nothing else speaks of can always be chosen to fit.
        uses = np.bincount(
            np.concatenate([shares[needed], *odds.T, *self._tied]), minlength=self.width
        )
        return LinearProgram(
            csr_array((np.ones(self.width), (each, each))),
            self.zero.matrix(self.width),
            self.at_most.matrix(self.width),
            self._part.matrix(self.width),
            self._whole.matrix(self.width),
            shares,
            needed & (uses[shares] > 1),
            odds,
            np.concatenate(self._gamma),
            any_points(self.width),
        )


def any_points(width: int, directions: int = 3) -> Array:
    """The `points` of a program with no equations."""
    points = np.c_[np.zeros(width), np.random.default_rng(0).normal(size=(width, directions))]
    points[ONE] = np.arange(1 + directions) == 0
    return np.asarray(points)


def alike(rows: Array) -> tuple[Array, Array]:
    """For each row, the first that is a multiple of it; and its own largest entry, or else 0."""
    size = rows[np.arange(len(rows)), np.abs(rows).argmax(1)]
    size[np.abs(size) < NOISE] = 0
    shapes = (rows / np.where(size, size, np.inf)[:, None]).round(_DIGITS) + 0.0
    _, first, numbers = np.unique(shapes, axis=0, return_index=True, return_inverse=True)
    return first[numbers], size
