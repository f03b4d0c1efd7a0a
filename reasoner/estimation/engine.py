"""From requests to debiased estimates and their influence values, by tables or by models."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from reasoner.clusters.separation import Separations
from reasoner.data.arrays import Array
from reasoner.data.sample import Sample
from reasoner.errors import QueryError
from reasoner.estimation import efficiency
from reasoner.estimation.compiler import Compiler, DensityError
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.fitted import Fitted
from reasoner.estimation.learners.slot import Learners, Method
from reasoner.estimation.learners.smoother import too_fine
from reasoner.estimation.program import Key
from reasoner.estimation.rows import Rows
from reasoner.estimation.solution import Request, Solution
from reasoner.estimation.tables import Strata, Tables, compile_tables
from reasoner.limits import NEVER
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph
from reasoner.values.query import Query

MOST_DRAWN = 25_000_000


@dataclass(frozen=True)
class Estimates:
    """One number for each cell of a request."""

    estimate: Array
    plug_in: Array
    # A row for each of the engine's merged rows. It is None where the table is too large.
    influence: Array | None
    # A row for each bootstrap draw.
    draws: Array
    remarks: list[str]
    models: list[str]


class Engine:
    """Answers requests on one sample. They share its rows, its fits and its bootstrap draws."""

    def __init__(
        self, graph: Graph, sample: Sample, requests: Sequence[Request], method: Method
    ) -> None:
        self.graph, self.sample, self.method = graph, sample, method
        self.names = frozenset().union(*(r.names(graph) for r in requests))
        cells = {key: codes for r in requests for key, codes in r.cells.columns.items()}
        self.names |= sample.columns.keys() & {key.name for key in cells}
        self._cells = {key.name for key, codes in cells.items() if codes.dtype.kind != "f"}
        listed = {key.name for request in requests for key in request.listed}
        self._amounts = {name for name in self.names - listed if sample.columns[name].continuous}
        self._amounts |= {key.name for key in cells} - self._cells
        self.by_tables = False
        if self.method.model is None:
            with suppress(DensityError):
                for request in requests:
                    compile_tables(request, Compiler(graph, sample.columns, self._amounts))
                self.by_tables = True
        # The merged rows that have entered some model.
        self.used: Array = np.zeros(1, bool)
        self._seed = np.random.SeedSequence(self.method.seed).entropy

    @cached_property
    def _separations(self) -> Separations:
        return Separations(self.graph, Query(tuple(sorted(self.names))), NEVER)

    def _separated(self, one: Iterable[str], other: Iterable[str], given: Iterable[str]) -> bool:
        return bool(self._separations.holds(one, other, self.graph.selected.union(given)))

    @cached_property
    def _mechanism(self) -> efficiency.IndicatorCauses | None:
        few = self.sample.design.people < efficiency.LEAST_PEOPLE
        if few or self.names.isdisjoint(self.graph.missing):
            return None
        present = [name for name, column in self.sample.columns.items() if not too_fine(column)]
        found = efficiency.IndicatorCauses.of(self.graph, self.names, present, self._separated)
        return found if found.causes else None

    @cached_property
    def rows(self) -> Rows:
        columns, names = dict(self.sample.columns), self.names
        auxiliary = self._mechanism.variables - names if self._mechanism else frozenset()
        for name in auxiliary:
            columns[name] = replace(columns[name], codes=efficiency.filled(columns[name]))
        names |= auxiliary | {self.graph.missing.get(name, name) for name in names}
        cross_fit = not self.by_tables and self.method.model != "glm"
        if self._mechanism:  # Guesses from amounts are cross-fitted too.
            alone = len(self._mechanism.indicators) == 1
            shown = names - self.names.intersection(self.graph.missing) if alone else names
            cross_fit |= any(columns[name].continuous for name in shown)
        return Rows.of(replace(self.sample, columns=columns), names, self.method.seed, cross_fit)

    @cached_property
    def learners(self) -> Learners:
        return Learners(self.rows, self.method, self._cells)

    def _prepare(self, request: Request, mass: Array, debias: bool) -> Tables | Fitted:
        if self.by_tables:
            compiler = Compiler(self.graph, self.rows.columns, self._amounts)
            strata = Strata(compiler, self.rows, mass)
            return Tables(request, compile_tables(request, compiler), strata, debias)
        compiler = Compiler(self.graph, self.rows.columns, self._amounts, self._separated)
        return Fitted(request, compiler, self.learners, mass, debias)

    def estimate(self, request: Request, draws: int = 0) -> Estimates:
        if request.cells.size * draws > MOST_DRAWN:
            raise QueryError(
                f"{draws:,} draws of this table are more than {MOST_DRAWN:,} values;"
                " take fewer draws, or choose values in the query"
            )
        rows = self.rows
        solver = self._prepare(request, rows.mass, debias=True)
        found = solver.solve()
        self.used = self.used | found.used
        estimate, influence, added = found.plug_in, None, np.zeros((rows.size, 1))
        if found.parts:
            influence = np.asarray(sum(part.influence for part in found.parts))
            if not self.by_tables:
                correction = np.average(influence, 0, rows.mass)
                estimate = estimate + correction
                if np.any(correction**2 > 4 * rows.variance(influence) + 1e-12):
                    found.remarks.append(
                        "The estimate is over two standard errors from its plug-in, so some model"
                        " fits badly. Trust it only if the models of the chances are right."
                    )
            if influence.any() and (controls := self._controls(found, influence)) is not None:
                added, self.used = controls, self.used | controls.any(axis=1)
                estimate, influence = estimate + np.average(added, 0, rows.mass), influence + added
            influence -= np.average(influence, 0, rows.mass)
            influence *= np.sqrt(1 + found.hidden_variance)
        drawn = [
            solver.draw(mass) + mass @ added / mass.sum()
            for mass in self.rows.replicates(self._seed, draws)
        ]
        resampled = np.reshape(drawn, (draws, len(estimate)))
        return Estimates(estimate, found.plug_in, influence, resampled, found.remarks, found.models)

    def plug_in(self, request: Request) -> Array:
        """The formula's value on the fitted factors alone."""
        return self._prepare(request, self.rows.mass, debias=False).solve().plug_in

    def complete_cases(self, request: Request, needed: Iterable[str], draws: int = 0) -> Array:
        """The plug-in on the rows in which `needed` are recorded, and then on each draw."""
        values = np.full((1 + draws, request.cells.size), np.nan)
        indicators = self.graph.indicators
        kept = self.rows.where(
            Key(name, value="0" if name in indicators else None) for name in needed
        )
        with suppress(NoEstimateError):
            solver = self._prepare(request, self.rows.mass * kept, debias=False)
            values[0] = solver.solve().plug_in
            for at, mass in enumerate(self.rows.replicates(self._seed, draws), 1):
                values[at] = solver.draw(mass * kept)
        return values

    def _controls(self, found: Solution, influence: Array) -> Array | None:
        """What the incomplete rows and the auxiliary columns add to the influence values."""
        rows, mechanism = self.rows, self._mechanism
        # Weighted rows that all differ list a law, which has no sampling error to cut.
        law = self.sample.weighted and rows.folds is None and 2 * rows.size > rows.design.people
        if mechanism is None or law or len(found.plug_in) > efficiency.MOST_CELLS:
            return None
        learners = Learners(rows, Method("flexible"), self._cells)
        controls = efficiency.Controls(mechanism, learners, self.by_tables)
        added = controls.best(found.parts, influence)
        if not added.any():
            return None
        if np.any(np.average(added, 0, rows.mass) ** 2 > 20 * rows.variance(added)):
            found.remarks.append(
                "The incomplete rows disagree with what the graph says of them, so they were not"
                " used to cut the variance."
            )
            return None
        found.remarks.append(controls.remark(mechanism.variables - self.names))
        return added
