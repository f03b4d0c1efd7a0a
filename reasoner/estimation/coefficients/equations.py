"""Solve a regression's score equations under a recovered law, by Newton's method on the engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from reasoner.data.arrays import Array
from reasoner.estimation.coefficients.direct import CompleteCases
from reasoner.estimation.coefficients.specification import ColumnCodes
from reasoner.estimation.contrasts import PLUG_IN
from reasoner.estimation.engine import Engine
from reasoner.estimation.learners.regression import respond
from reasoner.estimation.learners.slot import Method
from reasoner.estimation.program import Key, Use, known
from reasoner.estimation.rows import Frame, pieces
from reasoner.estimation.solution import Estimates, Request
from reasoner.values.graph import Graph

_PLACE = Key("")
_STEPS, _STEPS_BY_TABLES = 6, 30
# A last step that would explain this share of the residuals' variance shows that there is no root.
_UNSETTLED = 0.1
# The engine holds a value for each row and function, so it gets this many functions at a time.
_BATCH = 16


def _means(law: Request, places: Array, *target: Use) -> Request:
    """A mean under the law for each place, at the values that its one cell fixes."""
    return replace(law, cells=Frame.grid({_PLACE: places}).cross(law.cells), target=target)


class Equations:
    """The mean score under `population`, and its slope, which needs only the regressors' law."""

    def __init__(
        self,
        cases: CompleteCases,
        columns: Callable[[ColumnCodes, int], Array],
        population: Request,
        margin: Request,
    ) -> None:
        self.cases, self.columns, self.population, self.margin = cases, columns, population, margin
        self.keys = [Key(name) for name in cases.specification.regressors]
        complete = columns(cases.codes, len(cases.target))
        self.basis = cases.orthonormal(complete)
        self.start = cases.solve(complete @ self.basis, cases.rows.mass)[0]
        self._designs: dict[object, Array] = {}

    def solve(self, graph: Graph, method: Method) -> Estimates:
        """Tables are exact, so they go first. Many covariates leave some of their strata empty."""
        requests = [self._scores(self.start), _means(self.margin, np.arange(1))]
        engine = Engine(graph, self.cases.sample, requests, method, self.cases.draws)
        found = self._newton(engine)
        if engine.by_tables and np.isnan(found.values[0] + found.influence[0]).any():
            return self.solve(graph, replace(method, model="flexible"))
        return found

    def _newton(self, engine: Engine) -> Estimates:
        """Find the root of the plug-in score, and take one more step on the debiased one."""
        at, linear = self.start, self.cases.specification.link == "linear"
        slope, people = self._slope(engine, at), engine.sample.design.people
        complete = (self.cases.codes[name] for name in self.cases.specification.names)
        noise = np.mean(self._residual(at, *complete) ** 2) / np.diag(slope).mean()
        # Learners choose their terms afresh at each step, so their steps never quite vanish.
        close, steps = (1e-14, _STEPS_BY_TABLES) if engine.by_tables else (1 / people, _STEPS)
        for _ in range(steps):
            step = (bread := _inverse(slope)) @ (plain := engine.plug_in(self._scores(at)))
            at = at + np.nan_to_num(step / (1 if linear else max(1, float(np.linalg.norm(step)))))
            if not step @ plain > close * noise:
                break
            slope = slope if linear else self._slope(engine, at)
        score, rows = engine.estimate(self._scores(at)), engine.rows
        left, notes = score.values[PLUG_IN], score.notes
        if left @ bread @ left > _UNSETTLED * noise:
            at = at * np.nan
            notes.remarks.append("NA, since the search for the coefficients does not settle.")
        values = (at + np.vstack([score.values, *engine.resample()]) @ bread) @ self.basis.T
        own = score.influence if len(score.influence) else np.full((rows.size, len(at)), np.nan)
        influence = rows.spread(own @ (bread @ self.basis.T))
        by_row = (np.broadcast_to(own, rows.size)[rows.of_row] for own in (notes.used, *notes.thin))
        notes.used, *notes.thin = by_row
        return Estimates(values, influence, notes)

    def _design(self, *codes: Array) -> Array:
        """The orthonormal columns, along a last axis, at codes that broadcast."""
        if (key := tuple((own.shape, own.tobytes()) for own in codes)) not in self._designs:
            shape = np.broadcast_shapes(*(own.shape for own in codes))
            flat = {
                key.name: np.broadcast_to(own, shape).ravel()
                for key, own in zip(self.keys, codes, strict=True)
            }
            found = self.columns(flat, int(np.prod(shape))) @ self.basis
            self._designs[key] = found.reshape(*shape, len(self.basis))
        return self._designs[key]

    def _column(self, place: Array, *codes: Array) -> Array:
        design = np.array(self._design(*codes), ndmin=place.ndim + 1, copy=None)
        return np.asarray(np.take_along_axis(design, place[..., None], -1)[..., 0])

    def _respond(self, at: Array, *codes: Array) -> tuple[Array, ...]:
        """The fitted mean, and its derivative by the linear predictor."""
        return respond(self.cases.specification.link, self._design(*codes) @ at)

    def _residual(self, at: Array, outcome: Array, *codes: Array) -> Array:
        return np.asarray(self.cases.response[outcome] - self._respond(at, *codes)[0])

    def _scores(self, at: Array) -> Request:
        """The regressor is a factor apart, so that one model of the residual serves all scores."""
        keys = map(Key, self.cases.specification.names)
        residual = known(partial(self._residual, at), *keys, carries=True)
        column = known(self._column, _PLACE, *self.keys, carries=True)
        return _means(self.population, np.arange(len(at)), column, residual)

    def _slope(self, engine: Engine, at: Array) -> Array:
        one, other = np.triu_indices(len(at))

        def product(place: Array, *codes: Array) -> Array:
            both = self._column(one[place], *codes) * self._column(other[place], *codes)
            return np.asarray(both * self._respond(at, *codes)[1])

        target = known(product, _PLACE, *self.keys, carries=True)
        slope = np.zeros((len(at), len(at)))
        for places in pieces(np.arange(len(one)), _BATCH):
            values = engine.plug_in(_means(self.margin, places, target))
            slope[one[places], other[places]] = slope[other[places], one[places]] = values
        return slope


def _inverse(slope: Array) -> Array:
    """Each entry has a model of its own, so a slope can fall where none truly does.

    Such a direction is turned round, which keeps a step going uphill.
    """
    if not np.isfinite(slope).all():
        return slope * np.nan
    sizes, directions = np.linalg.eigh(slope)
    return np.linalg.pinv((directions * abs(sizes)) @ directions.T, hermitian=True)
