"""Turn shares into linear constraints, wherever the linear ones fix one of their sides.

That puts in each table that the data determine, also through a shadow variable, and writes an
indicator by its odds against the complete rows. Each new equation may fix more.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack
from scipy.sparse.csgraph import connected_components

from reasoner.bounding.factorise import MOST_DENSE, factorise
from reasoner.bounding.program import NOISE, ONE, LinearProgram, alike, any_points
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# Equations may be off by this much, and a form that moves less than this is fixed.
_TOLERANCE = 1e-8
# What cancelling leaves of a coefficient is rounding below the first, and real above the second.
_ROUNDING, _REAL = 1e-10, 1e-5
# Chances under this are too small to divide by.
_SMALL = 1e-7
# Steps towards a solution go on while each is under this share of the last.
_SLOWEST = 0.8
# Past this many equations, the linear algebra leaves out those that would fill it: the ones with
# more terms than the second, and those of large connected sets.
_MOST_JOINED, _LONGEST = 8000, 256


class Contradiction(Exception):
    """The linear constraints have no solution."""


def presolve(program: LinearProgram, deadline: Deadline, strict: bool = True) -> LinearProgram:
    """An equivalent program with fewer variables and products.

    If the constraints clash, it raises Contradiction; unless `strict`, it stops short of that.
    """
    equations, originals, needed = program.zero, program.originals, program.needed.copy()
    kinds = vstack([program.part, program.whole - program.part, program.whole], "csr")
    reduced, fewest = program, np.full(3, np.inf)
    while True:
        try:
            originals, zero = _merge(equations, originals)
            points = solutions(zero)
            pins = _pins(originals, points)
        except Contradiction:
            if strict:
                raise
            return reduced
        forms = kinds @ originals
        values = (forms @ points).reshape(3, -1, points.shape[1])
        moving = np.r_[0, np.ones(len(points) - 1)]
        reach = (abs(forms) @ moving).reshape(3, -1)
        fixed = _is_fixed(values, _TOLERANCE * reach)
        known = np.where(fixed, np.where(np.abs(values[..., 0]) > NOISE, values[..., 0], 0), np.nan)
        reduced = replace(
            program,
            originals=originals,
            zero=zero,
            points=points,
            at_most=vstack([program.at_most, _odds_limits(program, kinds, known)], "csr")
            @ originals,
            needed=needed.copy(),
        )
        mixing = _linear_shares(program.share, known, needed, np.diff(program.whole.indptr))
        broken = np.abs(mixing @ values.reshape(-1, points.shape[1])).max(1) > _ROUNDING
        if not broken.any() and not pins.shape[0]:
            return replace(reduced, needed=needed)
        # In a large problem, the linear algebra may be blind to what was added.
        unknown = np.array([len(points), np.isnan(known).sum(), broken.sum()])
        if np.all(unknown >= fewest):
            return replace(reduced, needed=needed)
        fewest = np.minimum(fewest, unknown)
        if not deadline.remaining():
            return reduced
        equations = vstack([equations, mixing[broken] @ kinds, pins], "csr")


def _merge(equations: csr_array, originals: csr_array) -> tuple[csr_array, csr_array]:
    """Drop the variables that are zero or multiples of another; also the equations that remain."""
    # Complex weights give each coefficient and the size of what cancelled in it in one product.
    paired = csr_array(
        (equations.data + 1j * abs(equations.data), equations.indices, equations.indptr),
        equations.shape,
    )
    while True:
        product = paired @ originals
        count, width = product.shape
        rows = np.repeat(np.arange(count), np.diff(product.indptr))
        columns, weights, sizes = product.indices, product.data.real, product.data.imag
        scale = np.bincount(rows, sizes, count)
        # An equation between tiny chances would magnify their rounding.
        kept = (np.abs(weights) > _ROUNDING * sizes) & (scale[rows] > _TOLERANCE)
        rows, columns, weights, sizes = rows[kept], columns[kept], weights[kept], sizes[kept]

        def each_row(flags: Array, rows: Array = rows, count: int = count) -> Array:
            return np.bincount(rows, flags, count)[rows]

        length, constant = each_row(np.ones(len(rows))), columns == ONE
        clear = each_row(np.abs(weights) < _REAL * sizes) == 0
        positive = each_row(weights > 0)
        one_sided = (positive == 0) | (positive == length)
        if np.any(one_sided & constant & (np.abs(weights) > _TOLERANCE * (1 + 10 * sizes))):
            raise Contradiction
        vanishing = columns[clear & one_sided & (each_row(constant) == 0)]
        pairs = clear & ~one_sided & (length == 2)
        if not len(vanishing) and not pairs.any():
            kept = each_row(~constant) > 0
            rows, columns, weights = rows[kept], columns[kept], weights[kept] / scale[rows[kept]]
            left, rows = np.unique(rows, return_inverse=True)
            return originals, _distinct(csr_array((weights, (rows, columns)), (len(left), width)))
        ends, factors = columns[pairs].reshape(-1, 2), weights[pairs].reshape(-1, 2)
        originals = originals @ _substitution(width, vanishing, ends, factors)


def _distinct(zero: csr_array) -> csr_array:
    """Of equations that are multiples of one another, the one in which least has cancelled."""
    count, width = zero.shape
    if count <= width:
        return zero
    values = zero @ any_points(width)
    order = np.argsort(-np.abs(values).max(1))
    return zero[np.sort(order[np.unique(alike(values[order])[0])])]


def _substitution(width: int, vanishing: Array, ends: Array, factors: Array) -> csr_array:
    """Old variables by new, given some that are zero and equations of two terms."""
    order = np.argsort(ends, axis=1)
    ends, factors = (np.take_along_axis(pair, order, 1) for pair in (ends, factors))
    last = np.argsort(-ends[:, 0])
    root, times = np.arange(width), np.ones(width)
    root[ends[last, 1]], times[ends[last, 1]] = ends[last, 0], -factors[last, 0] / factors[last, 1]
    root[vanishing], times[vanishing] = ONE, 0
    while np.any(root != root[root]):
        root, times = root[root], times * times[root]
    left, columns = np.unique(root, return_inverse=True)
    return csr_array((times, columns, np.arange(width + 1)), (width, len(left)))


def solutions(zero: csr_array, directions: int = 3) -> Array:
    """As columns: a solution of the equations, and random directions along which they hold."""
    width = zero.shape[1]
    points = any_points(width, directions)
    if zero.shape[0] > _MOST_JOINED and width > MOST_DENSE:
        zero = zero[np.diff(zero.indptr) <= _LONGEST]
        joined = abs(zero[:, 1:])
        pieces = connected_components(joined.T @ joined, directed=False)[1]
        zero = zero[joined @ (np.bincount(pieces)[pieces] > MOST_DENSE) == 0]
    if not (count := zero.shape[0]):
        return points
    # Products of equations give the same step as those of variables, and long ones fill them less.
    free = zero[:, 1:].T
    wide = count < width or (width > MOST_DENSE and count <= _MOST_JOINED)
    normal = free.T @ free if wide else free @ free.T
    # The ridge leaves a direction free if the equations barely hold it, which is the safe side.
    solve = factorise(normal, 1e-13 * (1 + normal.diagonal()))
    last = np.inf
    while True:
        step = free @ solve(zero @ points) if wide else solve(free @ (zero @ points))
        points[1:] -= step
        # Stopping while the steps still shrink would leave errors in values that look fixed.
        if not NOISE < (size := np.abs(step).max()) < _SLOWEST * last:
            break
        last = size
    if np.abs(zero @ points[:, 0]).max() > 100 * _TOLERANCE:
        raise Contradiction
    return points


def _is_fixed(values: Array, tolerance: Array | float) -> Array:
    """Whether forms stay put along the directions, also beside their own size.

    What is left of a move is the error in a value, and small values get divided by one another.
    """
    relative = np.maximum(_TOLERANCE * np.abs(values[..., 0]), NOISE)
    return np.asarray(np.abs(values[..., 1:]).max(-1) <= np.minimum(tolerance, relative))


def _pins(originals: csr_array, points: Array) -> csr_array:
    """An equation for each variable that has only one value."""
    fixed = _is_fixed(points, _ROUNDING)
    fixed[ONE] = False
    # One original variable stands for each.
    cells = originals.tocoo()
    chosen = np.flatnonzero(fixed[cells.col] & (cells.data > 0))
    chosen = chosen[np.unique(cells.col[chosen], return_index=True)[1]]
    values = cells.data[chosen] * points[cells.col[chosen], 0]
    if np.any(values < -_TOLERANCE):
        raise Contradiction
    rows = np.tile(np.arange(len(chosen)), 2)
    columns = np.r_[cells.row[chosen], np.full(len(chosen), ONE)]
    weights = np.r_[np.ones(len(chosen)), -np.where(values > NOISE, values, 0)]
    return csr_array((weights, (rows, columns)), (len(chosen), originals.shape[0]))


def _linear_shares(share: Array, known: Array, needed: Array, lengths: Array) -> csr_array:
    """New equations, over the parts, the rests and the wholes. It updates `needed`."""
    count = len(share)
    part, rest = np.arange(count), np.arange(count) + count

    def largest(values: Array) -> Array:
        """For each row, the row of its share with the largest value."""
        order = np.argsort(np.nan_to_num(values, nan=-1))
        best = np.zeros(share.max(initial=0) + 1, int)
        best[share[order]] = order
        return np.asarray(best[share])

    best = largest(known[2] + 0 * known[0])
    settled = (known[2] + 0 * known[0])[best] > _SMALL
    rows = np.flatnonzero(settled)
    value = (known[0, best[rows]] / known[2, best[rows]]).clip(0, 1)
    value = np.where(np.abs(value - 0.5) > 0.5 - _ROUNDING, value.round(), value)
    ones, others, weights = [part[rows]], [rest[rows]], [np.c_[1 - value, -value]]
    needed[rows] = False
    # Rows in which the same side is known are multiples of one another.
    for side, other in zip(known, (rest, part, part), strict=True):
        # A long sum would fill each equation, so it stands in only if no term of it can.
        best = largest(np.where(side > _SMALL, side / lengths**4.0, 0))
        rows = np.flatnonzero(~settled & (side[best] > _SMALL) & ~np.isnan(side))
        rows = rows[rows != best[rows]]
        standing_in = best[rows[needed[rows]]]
        needed[rows], needed[standing_in] = False, True
        ones.append(other[rows])
        others.append(other[best[rows]])
        weights.append(np.c_[np.ones(len(rows)), -side[rows] / side[best[rows]]])
    columns = np.c_[np.concatenate(ones), np.concatenate(others)]
    starts = np.arange(len(columns) + 1) * 2
    return csr_array(
        (np.concatenate(weights).ravel(), columns.ravel(), starts), (len(columns), 3 * count)
    )


def _odds_limits(program: LinearProgram, kinds: csr_array, known: Array) -> csr_array:
    """The limits on odds that are linear, since one side of both odds is known."""
    count, width = len(program.share), kinds.shape[1]
    limits = [csr_array((0, width))]
    for side in (0, 1) if len(program.odds) else ():
        rows = np.flatnonzero(~np.isnan(known[side]))
        summing = csr_array((np.ones(len(rows)), (program.share[rows], rows)), (width, count))
        fixed = summing @ np.nan_to_num(known[side])
        free = summing @ kinds[(1 - side) * count : (2 - side) * count]
        one, other = program.odds[:, 2 - 2 * side], program.odds[:, 2 * side]
        scale = np.maximum(fixed[one], fixed[other])
        scale[scale < _SMALL] = np.inf
        limits.append(
            diags_array(fixed[other] / scale) @ free[one]
            - diags_array(program.gamma * fixed[one] / scale) @ free[other]
        )
    return vstack(limits, "csr")
