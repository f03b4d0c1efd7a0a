"""Linear equations that follow from products, since their squared terms cancel."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from scipy.linalg import qr, solve_triangular
from scipy.linalg.lapack import dpstrf
from scipy.sparse import csr_array, vstack

from reasoner.bounding.presolve import Contradiction, solutions
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

_MOST_PRODUCTS = 1000
_MOST_PASSES = 4
# Squared terms have cancelled when less than the first is left, and an equation that is off by
# more than the second is new.
_CANCELLED, _NEW = 1e-11, 1e-7


def with_implied(
    zero: csr_array, result: Array, left: Array, right: Array, scale: Array, deadline: Deadline
) -> csr_array:
    """The equations, and those that they imply with `scale * x[result] = x[left] * x[right]`."""
    count = len(result)
    with suppress(Contradiction):
        for _ in range(_MOST_PASSES if 0 < count <= _MOST_PRODUCTS else 0):
            start, moves = np.split(solutions(zero, count + 10), [1], axis=1)
            # What a product's tangent omits is its squared term.
            squares = moves[left] * moves[right]
            mixes = _dependences(squares)
            rows = csr_array(mixes[np.abs(mixes @ squares).max(1) < _CANCELLED])
            rows = rows @ tangents(start[:, 0], result, left, right, scale)
            new = rows[np.abs(rows @ moves).max(1) > _NEW]
            if not new.shape[0]:
                break
            zero = vstack([zero, new], "csr")
            if not deadline.remaining():
                break
    return zero


def tangents(point: Array, result: Array, left: Array, right: Array, scale: Array) -> csr_array:
    """By how much each product misses, to first order around a point."""
    a, b, each = point[left], point[right], np.tile(np.arange(len(result)), 4)
    places = each, np.r_[result, left, right, 0 * left]
    return csr_array((np.r_[scale, -b, -a, a * b], places), (len(result), len(point)))


def independent(rows: csr_array) -> Array:
    """The places of some rows, short ones first, that imply the rest. Those slow the simplex."""
    scaled = rows[:, 1:].toarray()
    scaled /= (np.abs(scaled).max(1) * np.diff(rows.indptr))[:, None] + 1e-100
    _, order, rank, _ = dpstrf(scaled @ scaled.T, tol=1e-14)
    return np.asarray(np.sort(order[:rank] - 1))


def _dependences(rows: Array) -> Array:
    """Sums of the rows that are zero, each with a largest weight of 1."""
    upper, order = qr(rows.T, mode="r", pivoting=True)
    rank = int(np.sum(np.abs(upper.diagonal()) > 1e-9))
    mixes = np.zeros((len(rows) - rank, len(rows)))
    shares = solve_triangular(upper[:rank, :rank], upper[:rank, rank:])
    mixes[:, order] = np.c_[-shares.T, np.eye(len(mixes))]
    mixes /= np.abs(mixes).max(1, keepdims=True)
    return np.where(np.abs(mixes) > 1e-13, mixes, 0)
