"""What a box says of a program with products: by interval arithmetic, and by a linear program."""

from __future__ import annotations

from itertools import compress, pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array, vstack

from reasoner.bounding.cancelling import independent
from reasoner.bounding.products import Products
from reasoner.bounding.program import ONE
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# Presolving leaves each weight in a row off by up to this, which every bound allows for.
_SLACK = 3e-11
_PASSES = 6
# SCIP's status for a row that does not hold the solution in place.
_BASIC = 1
# The end of each factor's range that each plane goes through. The first two lie below the product.
_CORNERS = np.array([[0, 1, 0, 1], [0, 1, 1, 0]])
_SIDES = np.array([[-1], [-1], [1], [1]])
# The box is scaled already, and each solve starts from the last. Pricing 6 is devex, and the basis
# stays one of columns, which is quicker here although the rows are more.
_SWITCHES = {"PRESOLVING": 0, "SCALING": 0, "PRICING": 6}
_NUMBERS = {"FEASTOL": 1e-8, "DUALFEASTOL": 1e-8, "ROWREPSWITCH": 100.0}


class Extreme(NamedTuple):
    # Nothing in the box lies above this; minus infinity if the box is proved empty.
    bound: float
    # The same with no allowance for rounding.
    bare: float = inf
    # The solver's best point, and how much of the bound is owed to each end in the box.
    best: tuple[Array, Array] | None = None


class Solution(NamedTuple):
    point: Array
    # How much of the bound is owed to the products of each left factor.
    owed: Array


class Envelopes:
    """Each product lies between four planes through the corners of its box (McCormick 1976).

    A box is a row of lower ends and a row of upper ends.
    """

    def __init__(self, problem: Products, equations: Array | None = None) -> None:
        """`equations` are the places of those that imply the rest, if they are known."""
        self.problem = problem
        self.equations = independent(problem.zero) if equations is None else equations
        self._linear = vstack([problem.zero[self.equations], problem.at_most], "coo")
        self._one_sided = vstack([problem.at_most, problem.zero, -problem.zero], "coo")
        self._one_sided.eliminate_zeros()

    def with_sums(self, weights: Array) -> Envelopes:
        wider = self.problem.with_sums(weights)
        added = np.arange(self.problem.zero.shape[0], wider.zero.shape[0])
        return Envelopes(wider, np.r_[self.equations, added])

    def narrowed(self, box: Array) -> Array | None:
        """By interval arithmetic. None if the box is empty."""
        problem, rows, box = self.problem, self._one_sided, box.copy()
        (low, high), rising, slack = box, rows.data > 0, problem.slack
        plain = (np.minimum(low[problem.left], low[problem.right]) >= 0) & (problem.scale > 0)
        left, right = problem.left[plain], problem.right[plain]
        result, scale = problem.result[plain], problem.scale[plain]
        for _ in range(_PASSES):
            widths = high - low
            corner = np.where(rising, low[rows.col], high[rows.col])
            eased = rows.data * corner - _SLACK * np.abs(corner)
            ends = (slack + eased - np.bincount(rows.row, eased)[rows.row]) / rows.data
            np.minimum.at(high, rows.col[rising], ends[rising])
            np.maximum.at(low, rows.col[~rising], ends[~rising])
            if np.any(low > high):
                return None
            np.maximum.at(low, result, (low[left] * low[right] - slack) / scale)
            np.minimum.at(high, result, (high[left] * high[right] + slack) / scale)
            for one, other in ((left, right), (right, left)):
                np.maximum.at(low, one, (scale * low[result] - slack) / (high[other] + 1e-100))
                np.minimum.at(high, one, (scale * high[result] + slack) / (low[other] + 1e-100))
            if np.any(low > high):
                return None
            if np.all(high - low >= 0.95 * widths - 1e-7):
                break
        return box

    def rows(self, box: Array) -> csr_array:
        """The equations, and then rows that are at most zero, of which the planes come last."""
        problem, linear = self.problem, self._linear
        left, right = box[_CORNERS[0]][:, problem.left], box[_CORNERS[1]][:, problem.right]
        # A known product is a hyperbola, which tangents hold more closely inside than at its ends.
        known = (problem.result == ONE) & (problem.scale > 0)
        ends = np.maximum(left[2:, known], problem.scale[known])
        left[2:, known] = np.cbrt(ends**2 * ends[::-1])
        right[2:, known] = problem.scale[known] / left[2:, known]
        planes = linear.shape[0] + np.arange(left.size)
        weights = [_SIDES * its for its in (problem.scale, -right, -left, left * right)]
        factors = problem.result, problem.left, problem.right, 0 * problem.left
        rows = np.concatenate([linear.row, *[planes] * 4])
        columns = np.concatenate([linear.col, *(np.tile(its, 4) for its in factors)])
        entries = np.concatenate([linear.data, *(its.ravel() for its in weights)])
        shape = linear.shape[0] + left.size, box.shape[1]
        return coo_array((entries, (rows, columns)), shape).tocsr()


class BoxProgram:
    """The envelopes over one box, scaled to a unit cube and solved by SCIP's simplex.

    The solver's word is not taken: each bound, and each "infeasible", is proved from its prices.
    """

    def __init__(
        self,
        envelopes: Envelopes,
        box: Array,
        basis: Any,
        deadline: Deadline,
        planes: Array | None = None,
    ) -> None:
        """With `planes`, it has only those and the ones that the basis rests on."""
        import pyscipopt  # Linear problems need not wait for it.

        self._problem, self._equations = envelopes.problem, len(envelopes.equations)
        # A copy, as the ends of the box move in while this is used.
        self._low, self._widths, matrix = box[0].copy(), box[1] - box[0], envelopes.rows(box)
        self._kept = np.ones(matrix.shape[0], bool)
        if planes is not None:
            self._kept[len(self._kept) - planes.size :] = planes.ravel()
            self._kept |= np.array(basis[1]) != _BASIC
            matrix, basis = matrix[self._kept], (basis[0], list(compress(basis[1], self._kept)))
        # How much the bounds that it has given lean on each plane.
        self.work = np.zeros((4, len(self._problem.left)))
        count, limits = matrix.shape[0], -(matrix @ self._low)
        matrix.data *= self._widths[matrix.indices]
        rows = np.repeat(np.arange(count), np.diff(matrix.indptr))
        spread = np.bincount(rows, np.abs(box).max(0)[matrix.indices], count)
        self._slack = self._problem.slack + _SLACK * spread
        self._sizes = np.bincount(rows, np.abs(matrix.data), count) + 1e-5
        matrix.data /= self._sizes[rows]
        self._limits, self._columns = limits / self._sizes, matrix.T

        solver, names = pyscipopt.LP(), pyscipopt.scip.PY_SCIP_LPPARAM
        for name, switch in (_SWITCHES | {"LPITLIM": 20 * count}).items():
            solver.setIntParam(getattr(names, name), switch)
        seconds = min(deadline.remaining(), 1e9) + 1e-3
        for name, number in (_NUMBERS | {"LPTILIM": seconds}).items():
            solver.setRealParam(getattr(names, name), number)
        solver.addCols([[]] * box.shape[1], ubs=[1.0] * box.shape[1])
        felt = np.abs(matrix.data) > 1e-10
        entries = list(zip(matrix.indices[felt].tolist(), matrix.data[felt].tolist(), strict=True))
        starts = np.r_[0, np.cumsum(felt)][matrix.indptr].tolist()
        self._floors = np.where(
            np.arange(count) < self._equations, self._limits, -solver.infinity()
        )
        solver.addRows(
            [entries[a:b] for a, b in pairwise(starts)],
            self._floors.tolist(),
            self._limits.tolist(),
        )
        if basis:
            solver.setBase(*basis)
        self._solver, self._asked, self.solutions = solver, 0, list[Solution]()

    def basis(self) -> Any:
        return self._solver.getBase()

    def loosen(self) -> None:
        """With more room than the proofs allow for, the solver finds prices that they accept."""
        room = 2 * self._slack / self._sizes
        for row, sides in enumerate(zip(self._floors - room, self._limits + room, strict=True)):
            self._solver.chgSide(row, *sides)

    def extreme(self, variable: int, sign: int) -> Extreme:
        """The most that the variable times the sign can be."""
        solver, problem = self._solver, self._problem
        solver.chgObj(self._asked, 0)
        solver.chgObj(variable, -sign)
        self._asked, costs = variable, np.zeros(len(self._low))
        try:
            solver.solve()
        except Exception:  # pyscipopt reports numerical trouble as a plain Exception.
            return Extreme(inf)
        if not solver.isOptimal():
            ray = solver.getDualRay()
            return Extreme(-inf if ray and self._least(costs, np.array(ray))[0] > 0 else inf)
        costs[variable], prices = -sign, np.array(solver.getDual())
        bound, bare = sign * self._low[variable] - self._widths[variable] * self._least(
            costs, prices
        )
        point = self._low + self._widths * np.array(solver.getPrimal())
        errors = problem.scale * point[problem.result] - point[problem.left] * point[problem.right]
        paid = np.zeros(len(self._kept))
        paid[self._kept] = -prices / self._sizes
        pressure = paid[len(paid) - self.work.size :].reshape(4, -1)
        self.work += pressure * self._widths[problem.left] * self._widths[problem.right]
        owed = np.abs(errors) * (pressure + 1e-4 * (_SIDES * errors > 0))
        self.solutions.append(Solution(point, np.bincount(problem.left, owed.sum(0))))
        blame = np.zeros((2, len(point)))
        for ends, factors in zip(_CORNERS, (problem.left, problem.right), strict=True):
            np.add.at(blame, (ends[:, None], factors), owed)
        return Extreme(bound, bare, (point, blame))

    def move_in(self, box: Array, side: int, variable: int) -> Extreme:
        """Move one end of a box to where the variable can reach."""
        found = self.extreme(variable, sign := 2 * side - 1)
        box[side, variable] = np.clip(sign * found.bound, *box[:, variable])
        return found

    def _least(self, costs: Array, prices: Array) -> Array:
        """A floor under the cost, with and without the slack.

        Any prices give one, since every variable is bounded (Neumaier and Shcherbina 2004).
        """
        prices[self._equations :] = np.minimum(prices[self._equations :], 0)
        least = prices @ self._limits + np.minimum(costs - self._columns @ prices, 0).sum()
        return np.array([least - np.abs(prices) @ (self._slack / self._sizes), least])
