"""A request answered with fitted models: the plug-in value, and its influence function."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from math import prod

import numpy as np
from tqdm.auto import tqdm

from reasoner.data.arrays import Array
from reasoner.estimation.backward import Residuals, backward
from reasoner.estimation.compiler import Compiler, DensityError, raised, times
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.learners.slot import Learners
from reasoner.estimation.overlap import Overlap
from reasoner.estimation.predictions import DRAW, KeyLevels, Predictions
from reasoner.estimation.program import (
    NOTHING,
    Mean,
    Uses,
    keys_of,
    pins_of,
    propensity,
    recorded,
)
from reasoner.estimation.reach import has_reach
from reasoner.estimation.rows import Frame, pieces
from reasoner.estimation.solution import Influence, Notes, Request, Solution, exact_amount, middle
from reasoner.formulas.normal import Joint

MOST_MEANS = 400
# Fitted weights are heaviest at extreme rows, where a bounded outcome is often less noisy than
# usual. With their whole reach, simulated intervals cover too often.
_REACH_SHARE = 0.8
_FEW_ROWS, _FEW_DRAWS, _MOST_AT_ONCE = 50, 8, 2**21


def _compile(request: Request, compiler: Compiler) -> Uses:
    free, outcomes = compiler.renaming(request.free), request.summed + request.listed
    ratio = request.total(compiler, outcomes, True, free)
    if not request.pinned:
        ratio = times(ratio, raised(request.total(compiler, outcomes, False, free), -1))
    known = recorded(compiler.graph, free.values())
    law = times({known: 1}, {pins_of(known): -1})
    return compiler.close(compiler.eliminate(free.values(), times(ratio, law)))


class Fitted:
    def __init__(
        self, request: Request, compiler: Compiler, learners: Learners, mass: Array, debias: bool
    ) -> None:
        self.request, self.learners, self.mass, self.remarks = request, learners, mass, list[str]()
        try:
            self.program = _compile(request, compiler)
        except DensityError:
            # A free amount that cannot be averaged over is fixed, as any value serves.
            amounts = (key for key in request.free if key.name in compiler.amounts)
            fixed = {key: middle(compiler.columns[key.name]) for key in amounts}
            there = Frame.grid({key: np.array([amount]) for key, amount in fixed.items()})
            free = tuple(key for key in request.free if key not in fixed)
            request = replace(request, cells=request.cells.cross(there), free=free)
            self.program = _compile(request, compiler)
            self.remarks = [exact_amount(key, amount) for key, amount in fixed.items()]
        parts = backward(compiler, self.program, {}, NOTHING)
        self.parts = list(islice(parts, MOST_MEANS + 1)) if debias else []
        if len(self.parts) > MOST_MEANS:
            raise NoEstimateError(
                f"the formula needs more than {MOST_MEANS} models. Cut the continuous columns into"
                " bins (--bins), so that tables can take it"
            )
        found = {k: np.unique(v, return_inverse=True) for k, v in request.cells.columns.items()}
        self.axes = {key: levels for key, (levels, _) in found.items()}
        # Where each cell stands in the grid of the axes.
        self.places = np.zeros(request.cells.size, int)
        for levels, places in found.values():
            self.places = self.places * len(levels) + places

    def _cells(self, grid: Array) -> Array:
        """The values by their first dimension, by cell, and by the levels of any later axes."""
        cells = prod(map(len, self.axes.values()))
        return np.asarray(grid.reshape(len(grid), cells, -1)[:, self.places])

    def _terms(
        self, found: Predictions, part: Residuals, cells: KeyLevels
    ) -> tuple[KeyLevels, Array, Array, Array]:
        """A part's axes, the rows that it holds for, its residuals and their factor."""
        axes = found.widened(cells, part.summed)
        inside = self._inside(found, part.given, axes)
        factor = part.scale * found.product(part.factor + part.weight, axes)
        return axes, inside, found.value(part.residual, axes), factor

    def _inside(self, found: Predictions, given: Joint, axes: KeyLevels) -> Array:
        inside = found.inside(given, axes)
        for key in set(keys_of(given)).intersection(self.axes):
            same = found.codes(key, axes, own=True) == found.codes(key, axes)
            inside = inside & np.asfortranarray(same)
        return inside

    def _reach(
        self, found: Predictions, part: Residuals, axes: KeyLevels, *terms: Array
    ) -> Array | float:
        """That of the outcome's own mean. A row that might have been recorded has some too."""
        step, (inside, residual, factor) = part.mean.step, terms
        assert isinstance(step, Mean)
        if not (step.carries and step.over and step.plain):
            return 0
        residual = np.where(inside, residual, np.nan)
        sign = np.sign(found.average(residual * found.codes(keys_of(step.over)[-1], axes, True)))
        share = inside
        if divisors := tuple(f for f in part.factor + part.weight if f[1] < 0 and propensity(f[0])):
            alike = self._inside(found, frozenset(keys_of(part.given)), axes)
            share = np.where(inside, 1, alike / np.sqrt(found.product(divisors, axes)))
        reach = np.nan_to_num(share * factor * sign * np.sqrt(found.average(residual**2)))
        return np.asarray(self._cells(np.broadcast_to(reach, found.shape(axes))).sum(axis=2))

    def draw(self, masses: Array) -> Array:
        """The cells, with a column for each of the masses'. Only plain regressions get many."""
        exact = any(levels.dtype.kind == "f" for levels in self.axes.values())
        if exact or masses.shape[1] < _FEW_DRAWS:
            return np.hstack([self._draw(mass) for mass in masses.T])
        runs = pieces(np.arange(masses.shape[1]), _MOST_AT_ONCE // self._largest)
        return np.hstack([self._draw(np.asfortranarray(masses[:, run])) for run in runs])

    def _draw(self, mass: Array) -> Array:
        found, draws = Predictions(self.learners, mass), mass.size // len(mass)
        cells = {DRAW: np.arange(draws), **self.axes} if mass.ndim > 1 else self.axes

        def by_cell(totals: Array, axes: KeyLevels) -> Array:
            grid = np.broadcast_to(totals, found.shape(axes)[1:]).reshape(draws, -1)
            return np.asarray(self._cells(grid).sum(axis=2).T)

        values = by_cell(found.average(found.product(self.program, cells)), cells)
        for part in self.parts:
            axes, inside, residual, factor = self._terms(found, part, cells)
            terms = np.where(inside, residual * factor, 0) * found.along_rows(mass, axes)
            values += by_cell(terms.sum(axis=0), axes) / mass.sum(axis=0)
        return values

    def solve(self) -> Solution:
        with tqdm(desc="Fitting", unit=" models", delay=0.5, leave=False, disable=None) as bar:
            found, parts = Predictions(self.learners, self.mass, bar.update), []
            overlap = Overlap(found, self.axes, self.request.given)
            grid = np.broadcast_to(found.product(self.program, self.axes), found.shape(self.axes))
            plug_in = found.average(self._cells(grid)[:, :, 0])
            reach = np.zeros((len(self.mass), len(plug_in)))
            for part in self.parts:
                axes, inside, *both = self._terms(found, part, self.axes)
                grids = (np.broadcast_to(np.where(inside, v, 0), found.shape(axes)) for v in both)
                parts.append(Influence(part.given, *map(self._cells, grids)))
                overlap.judge(part, axes, inside)
                if has_reach(found.rows.design, reach.size):
                    reach += self._reach(found, part, axes, inside, *both)
        self._largest = found.largest
        parts = parts or [Influence(NOTHING, np.zeros((len(self.mass), len(plug_in), 1)))]
        unknown = ~np.isfinite(plug_in + sum(part.influence.sum(axis=0) for part in parts))
        remarks = self.remarks + overlap.remarks()
        if found.models and found.fewest < _FEW_ROWS:
            remarks.append(f"A model rests on only {found.fewest} rows, so the interval is rough.")
        if unknown.any():
            causes = [f"no row has {stratum}" for stratum in found.empty if stratum][:5]
            causes = causes or ["no row is left for some model or condition"]
            remarks += (f"NA where a stratum is empty: {cause}." for cause in causes)
        unknown |= overlap.lost.ravel()[self.places]
        parts = [part.changed(lambda own: np.where(unknown[:, None], 0, own)) for part in parts]
        plug_in, noise = np.where(unknown, np.nan, plug_in), min(2 * sum(found.noise.values()), 0.3)
        notes = Notes(found.used, list(found.models), remarks)
        return Solution(plug_in, parts, notes, noise, _REACH_SHARE * reach)
