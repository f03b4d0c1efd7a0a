"""From a graph, a query and data to bounds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reasoner.answer import recover
from reasoner.bounding.amounts import tilted_columns
from reasoner.bounding.completion import Completion, CompletionError
from reasoner.bounding.covering import permitted
from reasoner.bounding.discrete import DiscreteBounds, TooLargeError
from reasoner.bounding.gamma import read_gamma, without_edges
from reasoner.bounding.outcome import COLUMNS, Bounds, Witnesses
from reasoner.bounding.questions import Questions, is_undefined, sides_of, whole_tables
from reasoner.bounding.sampling import Sampling
from reasoner.bounding.targets import Target
from reasoner.clusters.permits import spelt_out
from reasoner.data.arrays import Array, group
from reasoner.data.files import Data
from reasoner.data.options import DataOptions
from reasoner.data.sample import read_sample
from reasoner.errors import DataError
from reasoner.estimation.errors import NoEstimateError
from reasoner.estimation.estimating import choose_method
from reasoner.estimation.plan import Plan
from reasoner.limits import Deadline, OutOfTime
from reasoner.models.threads import Blas
from reasoner.syntax.graphs import as_graph
from reasoner.syntax.queries import parse_query
from reasoner.values.cached import cached_property
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import edge_text
from reasoner.values.names import listed, quote
from reasoner.values.query import Contrast, Query

# A gap under this, relative to the bounds, gets no remark.
_NEGLIGIBLE = 1e-4
_THIN = (
    "Under a gamma, noise in strata this thin pulls the bounds inwards; the interval allows for it."
    ' Merge levels, or where the outcome hides itself use model="flexible" (--model flexible).'
)
_BLAS = Blas()

Gamma = Mapping[Edge, float]


class _Found(NamedTuple):
    # Of the rows that have a value. An interval that is left out is the whole range.
    columns: dict[str, Array]
    remarks: Sequence[str] = ()
    # The models of the graph, if they were fitted.
    discrete: DiscreteBounds | None = None


def bounds(
    graph: Graph | str,
    query: Query | Contrast | str,
    data: Data,
    gamma: Mapping[str, float] | None = None,
    interval: bool = True,
    time_limit: float = 10,
    *,
    model: str | None = None,
    **options: Any,
) -> Bounds:
    """The least and the greatest value that a query has in the models that fit the data.

    `gamma={"Y -> R_Y": 2}` lets the odds of being missing differ at most twofold between values of
    Y. `model` is that of `estimate`, for continuous data, and `options` are its options for data.

    >>> data = pd.DataFrame({"Y": [0, 1, 1, None]})
    >>> bounds("Y -> R_Y", "P(Y=1)", data, interval=False).table.round(6).to_numpy().tolist()
    [[0.5, 0.75, 0.0]]
    """
    graph = as_graph(graph)
    limits, deadline = read_gamma(gamma, graph), Deadline(time_limit)
    return Analysis(graph, query, data, model, options).bounds(limits, interval, deadline)


class Analysis:
    """A query and its data, ready to be bounded under any gamma."""

    def __init__(
        self,
        graph: Graph,
        query: Query | Contrast | str,
        data: Data,
        model: str | None,
        options: Mapping[str, Any],
    ) -> None:
        self.graph, self.query = graph, parse_query(str(query), graph)
        self.method = choose_method(graph, model, None, None, 0)
        asked = {node for side in sides_of(self.query) for node in spelt_out(graph, side.names)}
        measured = graph.nodes - graph.latent
        self.sample = read_sample(
            graph, asked, data, DataOptions(**options), optional=measured, keep_unused=True
        )
        self.questions = Questions.of(graph, self.query, self.sample.columns)
        self.remarks = [*graph.remarks, *self.sample.remarks]
        if absent := measured.difference(self.sample.columns, graph.indicators):
            self.remarks.append(
                f"The data have no column for {listed(absent)}: taken as unmeasured."
            )
        targets = self.questions.targets
        # The rows that have a value in some model.
        self._rows = [row for row, own in enumerate(targets) if not is_undefined(graph, own)]
        self._defined = replace(self.questions, targets=[targets[row] for row in self._rows])
        if len(self._rows) < len(targets):
            self.remarks.append(
                "NA where `monotone` or the levels of the data make the query 0 / 0 in every model."
            )
        self._continuous = [
            name for name, column in self.sample.columns.items() if column.continuous
        ]
        self._completion: Completion | None = None

    @cached_property
    def _sampling(self) -> Sampling:
        return Sampling.of(self.sample)

    def bounds(self, gamma: Gamma, interval: bool, deadline: Deadline) -> Bounds:
        for edge in (edge for edge in gamma if not self.sample.columns.keys() >= set(edge)):
            raise DataError(f"a gamma on {edge_text(edge)} needs both of its ends in the data")
        columns, said, discrete = self._find(gamma, interval, deadline)
        table, remarks = self._table(columns, interval), [*self.remarks, *said]
        sizes = np.nan_to_num(np.abs([table["lower"], table["upper"]]), posinf=0)
        if np.any(table["gap"].to_numpy() > _NEGLIGIBLE * sizes.max(0, initial=1)):
            remarks.append("The bounds hold, but sharp ones may lie up to gap inside.")

        def witnesses() -> list[Witnesses]:
            found = dict(zip(self._rows, discrete.witnesses() if discrete else [], strict=False))
            return [found.get(row, {"lower": None, "upper": None}) for row in range(len(table))]

        return Bounds(
            self.graph,
            self.query,
            gamma,
            table,
            len(self.sample.index),
            {n: c.labels.tolist() for n, c in self.sample.columns.items() if not self._continuous},
            bool(discrete and discrete.contradicted),
            tuple(dict.fromkeys(remarks)),
            witnesses,
        )

    def _table(self, columns: Mapping[str, Array], interval: bool) -> pd.DataFrame:
        """The rows that have no value are NA."""
        index, targets = self.questions.index, self.questions.targets
        cells = np.full((len(index), len(COLUMNS)), np.nan)
        ends = cells[:, -2:]
        ends[self._rows] = np.reshape([target.limits for target in self._defined.targets], (-1, 2))
        for name, values in columns.items():
            cells[self._rows, COLUMNS.index(name)] = values
        # A divisor that may be 0, and of either sign, lets a ratio pass through infinity.
        ends[np.isinf(ends).any(axis=1) & list(map(_has_pole, targets))] = -inf, inf
        shown = COLUMNS if interval else COLUMNS[:-2]
        return pd.DataFrame(cells[:, : len(shown)], index, list(shown))

    def _find(self, gamma: Gamma, interval: bool, deadline: Deadline) -> _Found:
        if not self._rows:
            return _Found({})
        if found := self._estimated(gamma, deadline):
            return found if self._continuous else self._witnessed(found, gamma, deadline)
        if self._continuous:
            return self._of_amounts(gamma, interval, deadline)
        if self._is_thin(gamma):
            return self._in_thin_strata(gamma, interval, deadline)
        return self._searched(gamma, interval, deadline)

    def _estimated(self, gamma: Gamma, deadline: Deadline) -> _Found | None:
        """Where a formula gives every cell."""
        graph = without_edges(self.graph, [edge for edge, limit in gamma.items() if limit == 1])
        seconds = deadline.remaining() / (1 if self._continuous else 10)
        tables = whole_tables(graph, self.query)
        if not all(recover(graph, table, seconds, shrink=False).estimand for table in tables):
            return None
        with suppress(NoEstimateError):
            plan = Plan(graph, self.query, deadline.remaining())
            if plan.needed <= self.sample.columns.keys():
                found = plan.estimate(self.sample, self.method)
                value, *ends = found.table[["estimate", "low", "high"]].to_numpy()[self._rows].T
                if self._continuous or not np.isnan(value).any():
                    columns = dict(zip(COLUMNS, [value, value, value - value, *ends], strict=True))
                    remark = "The query is recoverable, so the bounds are its estimate."
                    return _Found(columns, [remark, *found.remarks])
        return None

    def _witnessed(self, found: _Found, gamma: Gamma, deadline: Deadline) -> _Found:
        """A formula needs no model, but a model tests the graph and serves as a witness."""
        with suppress(OutOfTime, TooLargeError), _BLAS.one_thread():
            discrete = self._fitted(gamma, 0.2 * deadline.remaining())
            remarks = discrete.remarks if discrete.contradicted else []
            return _Found(found.columns, [*found.remarks, *remarks], discrete)
        return found

    def _searched(self, gamma: Gamma, interval: bool, deadline: Deadline) -> _Found:
        discrete, columns = None, None
        with suppress(OutOfTime), _BLAS.one_thread():
            discrete = self._fitted(gamma, 0.9 * deadline.remaining())
            columns = discrete.columns(interval, deadline)
        remarks = discrete.remarks if discrete else ()
        return _Found(columns or self._without_graph(), remarks, discrete)

    def _fitted(self, gamma: Gamma, seconds: float) -> DiscreteBounds:
        return DiscreteBounds(self.graph, self._defined, self._sampling, gamma, Deadline(seconds))

    def _without_graph(self) -> dict[str, Array]:
        """What holds in any graph, for when the time is up before one is fitted."""
        law, targets = self._sampling.law, self._defined.targets
        spans = {mean: law.span(mean, bool(self.graph.selected)) for mean in self.questions.queries}
        lower, upper = np.array([target.span(spans) for target in targets]).T
        return {"lower": lower, "upper": upper, "gap": np.where(upper > lower, upper - lower, 0)}

    def _is_thin(self, gamma: Gamma) -> bool:
        """Whether a gamma acts within many strata of few people.

        An end is concave in a stratum's shares, so their noise pulls it in, alike in each stratum.
        """
        sample, edges = self.sample, permitted(self.graph, directed=True)
        for edge in (edge for edge, limit in gamma.items() if 1 < limit < inf):
            names = {cause for cause, child in edges if child in edge} - set(edge)
            codes = [sample.columns[name].codes for name in names & sample.columns.keys()]
            recorded = float(sample.design.counts @ ~sample.columns[edge[0]].absent)
            if self._sampling.is_thin(len(group(codes, sample.size)[1]), recorded):
                return True
        return False

    def _in_thin_strata(self, gamma: Gamma, interval: bool, deadline: Deadline) -> _Found:
        """A model gives the bounds if the user chose one, and else widens the data's interval."""
        smoothed = None
        if interval or self.method.model:
            with suppress(CompletionError, DataError):
                smoothed = self._completed(gamma, interval, deadline)
        if smoothed and self.method.model:
            return smoothed
        columns, remarks, discrete = self._searched(gamma, bool(smoothed), deadline)
        if smoothed and "low" in columns:
            columns["low"] = np.minimum(columns["low"], smoothed.columns["low"])
            columns["high"] = np.maximum(columns["high"], smoothed.columns["high"])
        return _Found(columns, [*(smoothed.remarks if smoothed else ()), *remarks, _THIN], discrete)

    def _of_amounts(self, gamma: Gamma, interval: bool, deadline: Deadline) -> _Found:
        try:
            return self._completed(gamma, interval, deadline)
        except CompletionError as error:
            name = self._continuous[0]
            raise DataError(
                f"{listed(self._continuous)}: continuous columns work only where the outcome hides"
                f' itself, but {error}. Cut each such column, as with bins={{"{name}": 4}}'
                f" (--bins {quote(name)}=4), or leave it out of the data"
            ) from None

    def _completed(self, gamma: Gamma, interval: bool, deadline: Deadline) -> _Found:
        # With discrete columns alone, this is for strata that are too thin for tables.
        model = self.method.model or (None if self._continuous else "glm")
        method = replace(self.method, model=model)
        self._completion = completion = self._completion or Completion(
            self.graph, self.questions, self.sample, method, max(deadline.remaining(), 1)
        )
        edge = completion.outcome, completion.indicator
        if gamma.keys() - {edge}:
            raise CompletionError(f"a gamma is on another edge than {edge_text(edge)}")
        limit = gamma.get(edge, inf)
        means = any(side.mean for side in sides_of(self.query))
        if limit == inf and means and completion.outcome in self._continuous:
            raise DataError(
                f"{quote(completion.outcome)} is an amount without limits, so its mean has no"
                f' bounds without a gamma, as in gamma={{"{edge_text(edge)}": 2}}'
                f' (--gamma "{edge_text(edge)}=2")'
            )
        columns = tilted_columns(completion, self._defined.targets, limit, interval)
        return _Found(columns, completion.remarks)


def _has_pole(target: Target) -> bool:
    low, high = target.right.limits if target.right else (0, 0)
    return target.operator == "/" and low < 0 < high
