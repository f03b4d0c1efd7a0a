"""Outer bounds from the linear constraints of a program, by HiGHS."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import csr_array, vstack

from reasoner.bounding.program import ONE, LinearProgram
from reasoner.data.arrays import Array
from reasoner.limits import Deadline

# The solver's tolerances are absolute, so it works on chances times this.
_SCALE = 100.0
# After "infeasible", each equation gets this much room, since rounding alone can cause it.
_SLACK = 1e-6
_SOLVED, _OUT_OF_TIME, _INFEASIBLE, _UNBOUNDED = range(4)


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
        # The last problem that it solved, and the report.
        self._last: tuple[Array, SolverReport] | None = None

    def maximise(self, weights: Array, deadline: Deadline) -> SolverReport:
        """The ratio of two weighted sums of the original variables.

        Fixing the divisor in place of the constant makes it linear (Charnes and Cooper 1962).
        """
        if self._last and np.array_equal(self._last[0], weights):
            return self._last[1]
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
            if found.status == _SOLVED:
                solution = self._program.originals @ found.x / max(found.x[ONE], 1e-300)
                self._last = weights, SolverReport(-found.fun * size / _SCALE, solution)
                return self._last[1]
            if found.status in (_OUT_OF_TIME, _UNBOUNDED):
                break
        return SolverReport(-inf if found.status == _INFEASIBLE else inf)
