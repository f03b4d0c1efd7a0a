"""Outer bounds from a program: by HiGHS without its products, and by SCIP with them."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array, vstack

from reasoner.bounding.descent import Aim
from reasoner.bounding.program import ONE, LinearProgram
from reasoner.bounding.targets import MeanScore, Range
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# The solvers' tolerances are absolute, so they work on chances times this.
_SCALE = 100.0
# After "infeasible", each equation gets this much room, since rounding alone can cause it.
_SLACK = 1e-6
# A ratio past this counts as unbounded.
HUGE = 1e6
# With more products than this, SCIP takes seconds to read them and gains nothing.
_MOST_PRODUCTS = 5000
_SETTINGS = {
    # Tightening the variables' ranges at every node is what closes gaps.
    "propagating/obbt/freq": 1,
    # These cuts cost more than they gain here, and have cut off true solutions.
    "propagating/obbt/createbilinineqs": False,
    "propagating/obbt/creategenvbounds": False,
    "separating/rlt/freq": -1,
    "separating/minor/freq": -1,
    "nlhdlr/quadratic/enabled": False,
    # With finer tolerances the LP solver would complain on standard error.
    "constraints/nonlinear/tightenlpfeastol": False,
    "propagating/obbt/dualfeastol": 1e-7,
    "limits/memory": 2000,
}


class SolverReport(NamedTuple):
    # Nothing lies above this: infinity if the solver could not say, minus infinity if infeasible.
    bound: float
    # The original variables at the best point that it found.
    solution: Array | None = None


class Linear:
    def __init__(self, program: LinearProgram) -> None:
        self._program = program
        self._matrix = vstack([program.zero, program.at_most], "csr")
        self._floor = np.where(np.arange(self._matrix.shape[0]) < program.zero.shape[0], 0, -inf)

    def maximise(self, weights: Array, deadline: Deadline) -> SolverReport:
        """The ratio of two weighted sums of the original variables.

        Fixing the divisor in place of the constant makes it linear (Charnes and Cooper 1962).
        """
        top, bottom = weights @ self._program.originals
        matrix, size = (
            vstack([self._matrix, csr_array(bottom[None])], "csr"),
            np.abs(top).max() / 1e4 or 1,
        )
        for slack, presolve in ((0, True), (_SLACK, True), (_SLACK, False)):
            rows = LinearConstraint(
                matrix,
                np.r_[self._floor - slack, _SCALE],
                np.r_[np.full(len(self._floor), slack), _SCALE],
            )
            options = {"time_limit": deadline.remaining(), "presolve": presolve}
            found = milp(-top / size, constraints=rows, options=options)
            if found.status == 0:
                solution = self._program.originals @ found.x / max(found.x[ONE], 1e-300)
                return SolverReport(-found.fun * size / _SCALE, solution)
            if found.status == 1:
                break
        return SolverReport(-inf if found.status == 2 else inf)


class Objective(NamedTuple):
    aim: Aim
    weights: Mapping[MeanScore, Array]
    spans: Mapping[MeanScore, Range]
    # The range in which the end is known to lie, and a bound low enough to stop at; all signed.
    known: Range
    enough: float


def maximise(program: LinearProgram, goal: Objective | None, deadline: Deadline) -> SolverReport:
    """By spatial branch and bound. Without a goal, it looks for any solution."""
    if program.needed.sum() > _MOST_PRODUCTS:
        return SolverReport(inf)
    for slack in (0, _SCALE * _SLACK):
        solver = _Scip(program, slack)
        if goal:
            solver.aim(goal)
        outcome = solver.solve(deadline.remaining())
        if outcome.bound > -inf:
            break
    return outcome


class _Scip:
    def __init__(self, program: LinearProgram, slack: float) -> None:
        import pyscipopt  # Linear problems need not wait for it.

        self._program, self._sum, self._unit = program, pyscipopt.quicksum, 1.0
        self._model = model = pyscipopt.Model()
        model.hideOutput()
        # Its heuristics call a local solver that can abort the process, and we have our own.
        model.setHeuristics(pyscipopt.scip.PY_SCIP_PARAMSETTING.OFF)
        model.setParams(_SETTINGS)
        self._variables: list[Any] = [_SCALE]
        self._variables += (model.addVar(ub=_SCALE) for _ in range(program.originals.shape[1] - 1))
        self._named: dict[tuple[bytes, bytes], Any] = {}
        for row in self._rows(program.zero):
            model.addCons(pyscipopt.ExprCons(row, -slack, slack))
        at_most = program.at_most
        for row in self._rows(at_most[at_most.max(axis=1).toarray().ravel() > 0]):
            model.addCons(row <= slack)
        rows = np.flatnonzero(program.needed)
        shares = self._single(program.originals[program.share[rows]], 1 / _SCALE)
        parts = self._rows(program.part[rows] @ program.originals)
        wholes = self._single(program.whole[rows] @ program.originals)
        for share, part, whole in zip(shares, parts, wholes, strict=True):
            model.addCons(pyscipopt.ExprCons(part - share * whole, -slack, slack))
        odds = (self._single(program.originals[column]) for column in program.odds.T)
        for a, b, c, d, gamma in zip(*odds, program.gamma, strict=True):
            model.addCons((a * d - gamma * c * b) / _SCALE <= slack)

    def aim(self, goal: Objective) -> None:
        model, aim, means = self._model, goal.aim, {}
        for mean, weights in goal.weights.items():
            size = max(map(abs, mean.span)) or 1
            low, high = (end / size for end in goal.spans[mean])
            variable = model.addVar(lb=low - 1e-7, ub=high + 1e-7)
            forms = csr_array(weights @ self._program.originals)
            model.addCons(self._rows(forms[:1] / size)[0] == variable * self._single(forms[1:])[0])
            means[mean] = variable * size
        top, bottom = aim.target.fraction(means)
        # No mean of a ratio changes sign, so a typical divisor has the sign of them all.
        typical = aim.target.fraction({mean: sum(goal.spans[mean]) / 2 for mean in means})[1]
        self._unit, (low, high) = aim.unit, (end / aim.unit for end in goal.known)
        value = model.addVar(lb=max(low, -HUGE), ub=min(high, HUGE))
        model.addCons((value * bottom - top * (aim.sign / aim.unit)) * (_SCALE / typical) <= 0)
        model.setObjective(value, "maximize")
        model.setParams({"limits/dual": max(goal.enough / aim.unit, -HUGE), "limits/absgap": 1e-6})

    def solve(self, seconds: float) -> SolverReport:
        model = self._model
        model.setParam("limits/time", min(seconds, 1e9))
        try:
            model.optimize()
        except Exception:  # pyscipopt reports numerical trouble as a plain Exception.
            return SolverReport(inf)
        if model.getStatus() == "userinterrupt":
            raise KeyboardInterrupt
        bound = model.getDualbound()
        if model.getStatus() == "infeasible":
            return SolverReport(-inf)
        solution = None
        if model.getNSols():
            values = np.array([_SCALE, *map(model.getVal, self._variables[1:])])
            solution = self._program.originals @ values / _SCALE
        return SolverReport(bound * self._unit if abs(bound) < HUGE * 0.999 else inf, solution)

    def _rows(self, matrix: csr_array) -> list[Any]:
        columns, weights, starts = (
            matrix.indices.tolist(),
            matrix.data.tolist(),
            matrix.indptr.tolist(),
        )
        return [
            self._sum(weights[at] * self._variables[columns[at]] for at in range(start, end))
            for start, end in pairwise(starts)
        ]

    def _single(self, matrix: csr_array, scale: float = 1) -> list[Any]:
        """Rows that lie between 0 and 1, each as one variable, which products can branch on."""
        matrix = (matrix * scale).tocsr()
        matrix.eliminate_zeros()
        matrix.sort_indices()
        found = self._rows(matrix)
        for place, (start, end) in enumerate(pairwise(matrix.indptr)):
            if matrix.indices[start:end].any():
                key = matrix.indices[start:end].tobytes(), matrix.data[start:end].tobytes()
                if key not in self._named:
                    self._named[key] = self._model.addVar(ub=_SCALE * scale)
                    self._model.addCons(self._named[key] == found[place])
                found[place] = self._named[key]
        return found
