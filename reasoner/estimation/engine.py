"""From requests to debiased estimates and their influence values, by tables or by models."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from reasoner.clusters.separation import Separations
from reasoner.data.arrays import Array, group
from reasoner.data.columns import cut_column
from reasoner.data.sample import Sample
from reasoner.errors import QueryError
from reasoner.estimation import efficiency
from reasoner.estimation.compiler import Compiler, DensityError
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.fitted import Fitted
from reasoner.estimation.learners.slot import Learners, Method
from reasoner.estimation.learners.smoother import too_fine
from reasoner.estimation.program import Key
from reasoner.estimation.reach import has_reach, reach_in_tables
from reasoner.estimation.rows import Rows
from reasoner.estimation.solution import Estimates, Influence, Notes, Request
from reasoner.estimation.tables import MOST_REPLAYED, Tables, compile_tables
from reasoner.limits import NEVER
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph
from reasoner.values.query import Query

MOST_DRAWN = 25_000_000
# In a large sample, this many people show whether the variance can be cut.
_PILOT = 20_000
_PEOPLE_FOR_A_BIN, _FEWEST_BINS, _MOST_BINS = 100, 48, 64


class Engine:
    """Answers requests on one sample. They share its rows, its fits and its bootstrap draws."""

    def __init__(
        self, graph: Graph, sample: Sample, requests: Sequence[Request], method: Method, draws: int
    ) -> None:
        self.graph, self.sample, self.method, self.draws = graph, sample, method, draws
        self.names = frozenset().union(*(r.names(graph) for r in requests))
        cells = {key: codes for r in requests for key, codes in r.cells.columns.items()}
        self.names |= sample.columns.keys() & {key.name for key in cells}
        self._cells = {key.name for key, codes in cells.items() if codes.dtype.kind != "f"}
        self._exact = {(k.name, a) for r in requests for k in r.exact for a in r.cells.columns[k]}
        listed = {key.name for request in requests for key in request.listed}
        self._amounts = {name for name in self.names - listed if sample.columns[name].continuous}
        self._amounts |= {key.name for key in cells} - self._cells
        self.by_tables = False
        if self.method.model is None:
            with suppress(DensityError):
                for request in requests:
                    compile_tables(request, Compiler(graph, sample.columns, self._amounts))
                self.by_tables = True
        self._seed = np.random.SeedSequence(self.method.seed).entropy
        # What the bootstrap is yet to compute from masses, which have a column for each draw.
        self._waiting: list[Callable[[Array], Array]] = []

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

    def coarsened(self, asked: Iterable[str]) -> Sample:
        """The sample without idle columns, and with bins for amounts that serve only as guesses.

        Where every stratum has people enough, fine bins guess as well as a curve, and need no
        folds. In a thin bin a person's guess would be their own outcome, and hide its variance.
        """
        mechanism = self._mechanism
        names = self.names.union(
            self.sample.columns.keys() & asked, mechanism.variables if mechanism else ()
        )
        names |= {self.graph.missing.get(name, name) for name in names}
        columns = {name: self.sample.columns[name] for name in sorted(names)}
        spare = names.difference(self.names, *mechanism.causes.values() if mechanism else ())
        if self.by_tables and (amounts := [name for name in spare if columns[name].continuous]):
            shown = (columns[name] for name in names - self.graph.indicators)
            strata = group((c.codes for c in shown if not c.continuous), self.sample.size)[0]
            sizes = np.bincount(strata, self.sample.complete)
            people = sizes.min(where=sizes > 0, initial=self.sample.size)
            bins = int((people // _PEOPLE_FOR_A_BIN) ** (1 / len(amounts)))
            for name in amounts if bins >= _FEWEST_BINS else ():
                columns[name] = cut_column(columns[name], min(bins, _MOST_BINS))
        return replace(self.sample, columns=columns)

    @cached_property
    def rows(self) -> Rows:
        columns, names = dict(self.sample.columns), self.names
        auxiliary = self._mechanism.variables - names if self._mechanism else frozenset()
        for name in auxiliary:
            columns[name] = replace(columns[name], codes=efficiency.filled(columns[name]))
        names |= auxiliary | {self.graph.missing.get(name, name) for name in names}
        cross_fit = not self.by_tables and self.method.model != "glm"
        cross_fit |= self.guesses_from_amounts()
        return Rows.of(replace(self.sample, columns=columns), names, self.method.seed, cross_fit)

    def guesses_from_amounts(self) -> bool:
        if not (mechanism := self._mechanism):
            return False
        hidden = self.names & self.graph.missing.keys() if len(mechanism.indicators) == 1 else set()
        return any(self.sample.columns[name].continuous for name in mechanism.variables - hidden)

    @cached_property
    def learners(self) -> Learners:
        return Learners(self.rows, self.method, self._cells, self._exact)

    def compiler(self) -> Compiler:
        separated = None if self.by_tables else self._separated
        return Compiler(self.graph, self.rows.columns, self._amounts, separated)

    def _prepare(self, request: Request, mass: Array, debias: bool) -> Tables | Fitted:
        if self.by_tables:
            return Tables(request, self.compiler(), self.rows, mass, debias)
        return Fitted(request, self.compiler(), self.learners, mass, debias)

    def estimate(self, request: Request) -> Estimates:
        if request.cells.size * self.draws > MOST_DRAWN:
            raise QueryError(
                f"{self.draws:,} draws of this table are more than {MOST_DRAWN:,} values;"
                " take fewer draws, or choose values in the query"
            )
        rows = self.rows
        solver = self._prepare(request, rows.mass, debias=True)
        plug_in, parts, notes, hidden_variance, reach = solver.solve()
        refit = solver.draw if self.draws else None
        del solver  # which may hold most of the memory
        estimate, influence, added = plug_in, np.zeros((0, len(plug_in))), np.zeros((rows.size, 1))
        if parts:
            influence = np.asarray(sum(part.influence for part in parts))
            reaches = has_reach(rows.design, influence.size) and not self.draws
            if reaches and notes.thin:
                reach = reach_in_tables(request, self.compiler(), rows, influence)
            if not self.by_tables:
                correction = np.average(influence, 0, rows.mass)
                estimate = estimate + correction
                if np.any(correction**2 > 4 * rows.variance(influence) + 1e-12):
                    notes.remarks.append(
                        "The estimate is over two standard errors from its plug-in, so some model"
                        " fits badly. Trust it only if the models of the chances are right."
                    )
            if (controls := self._controls(parts, influence, notes)) is not None:
                added = controls
                estimate, influence = estimate + np.average(added, 0, rows.mass), influence + added
            influence -= np.average(influence, 0, rows.mass)
            influence *= np.sqrt(1 + hidden_variance)
            if reaches:
                influence = np.vstack([influence, np.broadcast_to(reach, influence.shape)])
        if refit:
            self._waiting.append(lambda mass: refit(mass) + added.T @ mass / mass.sum(0))
        return Estimates(np.array([estimate, plug_in]), influence, notes)

    def plug_in(self, request: Request) -> Array:
        """The formula's value on the fitted factors alone."""
        return self._prepare(request, self.rows.mass, debias=False).solve().plug_in

    def complete_cases(self, request: Request, needed: Iterable[str]) -> Array:
        """The plug-in on the rows in which `needed` are recorded."""
        indicators = self.graph.indicators
        kept = self.rows.where(Key(n, value="0" if n in indicators else None) for n in needed)
        try:
            solver = self._prepare(request, self.rows.mass * kept, debias=False)
            values = solver.solve().plug_in
            if self.draws:
                self._waiting.append(lambda mass: solver.draw(mass * kept[:, None]))
        except NoEstimateError:
            values = np.full(request.cells.size, np.nan)
            self._waiting.append(lambda mass: np.tile(values[:, None], mass.shape[1]))
        return values

    def resample(self) -> list[Array]:
        """The draws of the estimates and complete cases since the last call, which share fits."""
        waiting, self._waiting, drawn = self._waiting, [], []
        masses = self.rows.replicates(self._seed, self.draws)
        plain = self.by_tables or self.method.model == "glm"
        together = 1 + MOST_REPLAYED // self.rows.size if plain else 1
        while some := list(islice(masses, together)):
            self.learners.forget()
            mass = np.column_stack(some)
            drawn.append([draw(mass).T for draw in waiting])
        return [np.vstack(own) for own in zip(*drawn, strict=True)]

    def _controls(self, parts: list[Influence], influence: Array, notes: Notes) -> Array | None:
        """What the incomplete rows and the auxiliary columns add to the influence values."""
        rows, mechanism = self.rows, self._mechanism
        # Weighted rows that all differ list a law, which has no sampling error to cut.
        law = self.sample.weighted and rows.folds is None and 2 * rows.size > rows.design.people
        if not mechanism or law or len(influence.T) > efficiency.MOST_CELLS or not influence.any():
            return None
        flexible = partial(Learners, method=Method("flexible"), cells=self._cells)
        if rows.size > 3 * _PILOT:
            few, places = rows.pilot(_PILOT)
            pilot = efficiency.Controls(mechanism, flexible(few), by_strata=False)
            some = [part.changed(lambda own: own[places]) for part in parts]
            if not pilot.best(some, influence[places]).any():
                return None
        controls = efficiency.Controls(mechanism, flexible(rows), self.by_tables)
        added = controls.best(parts, influence)
        if not added.any():
            return None
        if np.any(np.average(added, 0, rows.mass) ** 2 > 20 * rows.variance(added)):
            notes.remarks.append(
                "The incomplete rows disagree with what the graph says of them, so they were not"
                " used to cut the variance."
            )
            return None
        remark = controls.remark(mechanism.variables - self.names)
        notes.add(Notes(np.count_nonzero(added, axis=1) > 0, remarks=[remark]))
        return added
