"""From a graph, a query and data to bounds."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
import pandas as pd

from reasoner.answer import recover
from reasoner.bounding.amounts import tilted_columns
from reasoner.bounding.completion import Completion, CompletionError
from reasoner.bounding.covering import permitted
from reasoner.bounding.discrete import DiscreteBounds, TooLargeError
from reasoner.bounding.gamma import read_gamma, without_edges
from reasoner.bounding.outcome import Bounds, Witnesses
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
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import edge_text
from reasoner.values.names import listed, quote
from reasoner.values.query import Contrast, Query

# A gap under this, relative to the bounds, gets no remark.
_NEGLIGIBLE = 1e-4
# Up to so many strata, or with so many people in each, the bias under a gamma is well within se.
_FEW_STRATA, _WELL_FILLED = 16, 20
_THIN = (
    "Under a gamma, noise in strata this thin pulls the bounds inwards; the interval allows for it."
    ' Merge levels, or where the outcome hides itself use model="flexible" (--model flexible).'
)
_BLAS = Blas()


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

    def bounds(self, gamma: Mapping[Edge, float], interval: bool, deadline: Deadline) -> Bounds:
        for edge in (edge for edge in gamma if not self.sample.columns.keys() >= set(edge)):
            raise DataError(f"a gamma on {edge_text(edge)} needs both of its ends in the data")
        graph = without_edges(self.graph, [edge for edge, limit in gamma.items() if limit == 1])
        remarks, discrete = list(self.remarks), None
        columns = self._estimated(graph, interval, remarks, deadline) if self._rows else {}
        thin, smoothed = not (columns or self._continuous) and self._is_thin(gamma), {}
        if thin and (interval or self.method.model):
            with suppress(CompletionError, DataError):
                smoothed = self._tilted(gamma, interval, remarks, deadline)
        if not self._rows:
            columns = dict.fromkeys(
                ["lower", "upper", "gap"] + ["low", "high"] * interval, np.zeros(0)
            )
        elif self._continuous or (smoothed and self.method.model):
            columns = columns or smoothed or self._tilted(gamma, interval, remarks, deadline)
        else:
            # A formula needs no model, but a model tests the graph and serves as a witness.
            with suppress(OutOfTime, *[TooLargeError] * bool(columns)), _BLAS.one_thread():
                fitting = Deadline(deadline.remaining() * (0.2 if columns else 0.9))
                discrete = DiscreteBounds(self.graph, self._defined, self.sample, gamma, fitting)
                remarks += discrete.remarks if discrete.contradicted or not columns else []
                columns = columns or discrete.columns(interval, deadline)
            columns = columns or self._without_graph(interval)
            remarks += [_THIN] * thin
            if thin and interval:
                wider = smoothed or self._without_graph(interval)
                columns["low"] = np.minimum(columns["low"], wider["low"])
                columns["high"] = np.maximum(columns["high"], wider["high"])
        table = self._table(columns, interval)
        size = table[["lower", "upper"]].abs().replace(inf, 0).max(axis="columns").clip(lower=1)
        if (table["gap"] > _NEGLIGIBLE * size).any():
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
        """From the columns of the rows that have a value. The others are NA."""
        index = self.questions.index
        table = pd.DataFrame(columns, self._rows)
        table = table.reindex(range(len(index))).set_axis(index)
        if interval:
            # A divisor that may be 0, and of either sign, lets a ratio pass through infinity.
            ends = table[["low", "high"]].to_numpy()
            poles = np.isinf(ends).any(axis=1) & list(map(_has_pole, self.questions.targets))
            table.loc[poles, ["low", "high"]] = -inf, inf
        return table

    def _is_thin(self, gamma: Mapping[Edge, float]) -> bool:
        """Whether a gamma acts within many strata of few people.

        An end is concave in a stratum's shares, so their noise pulls it in, alike in each stratum.
        """
        sample, edges = self.sample, permitted(self.graph, directed=True)
        for edge in (edge for edge, limit in gamma.items() if 1 < limit < inf):
            names = {cause for cause, child in edges if child in edge} - set(edge)
            codes = [sample.columns[name].codes for name in names & sample.columns.keys()]
            strata = len(group(codes, sample.size)[1])
            recorded = sample.design.counts @ ~sample.columns[edge[0]].absent
            if strata > max(_FEW_STRATA, recorded / _WELL_FILLED):
                return not Sampling.of(sample).is_law
        return False

    def _estimated(
        self, graph: Graph, interval: bool, remarks: list[str], deadline: Deadline
    ) -> dict[str, Array]:
        """The columns where a formula gives every cell, and else none."""
        seconds = deadline.remaining() / (1 if self._continuous else 10)
        tables = whole_tables(graph, self.query)
        if not all(recover(graph, table, seconds, shrink=False).estimand for table in tables):
            return {}
        with suppress(NoEstimateError):
            plan = Plan(graph, self.query, deadline.remaining())
            if plan.needed <= self.sample.columns.keys():
                found = plan.estimate(self.sample, self.method)
                table = {
                    name: found.table[name].to_numpy()[self._rows]
                    for name in ("estimate", "low", "high")
                }
                value = table.pop("estimate")
                if self._continuous or not np.isnan(value).any():
                    remarks += (
                        "The query is recoverable, so the bounds are its estimate.",
                        *found.remarks,
                    )
                    return {"lower": value, "upper": value, "gap": value - value} | (
                        table if interval else {}
                    )
        return {}

    def _tilted(
        self, gamma: Mapping[Edge, float], interval: bool, remarks: list[str], deadline: Deadline
    ) -> dict[str, Array]:
        # With discrete columns alone, this is for strata that are too thin for tables.
        model = self.method.model or (None if self._continuous else "glm")
        method = replace(self.method, model=model)
        try:
            self._completion = completion = self._completion or Completion(
                self.graph, self.questions, self.sample, method, max(deadline.remaining(), 1)
            )
            edge = completion.outcome, completion.indicator
            if gamma.keys() - {edge}:
                raise CompletionError(f"a gamma is on another edge than {edge_text(edge)}")
        except CompletionError as error:
            if not self._continuous:
                raise
            name = self._continuous[0]
            raise DataError(
                f"{listed(self._continuous)}: continuous columns work only where the outcome hides"
                f' itself, but {error}. Cut each such column, as with bins={{"{name}": 4}}'
                f" (--bins {quote(name)}=4), or leave it out of the data"
            ) from None
        limit = gamma.get(edge, inf)
        means = any(side.mean for side in sides_of(self.query))
        if limit == inf and means and completion.outcome in self._continuous:
            raise DataError(
                f"{quote(completion.outcome)} is an amount without limits, so its mean has no"
                f' bounds without a gamma, as in gamma={{"{edge_text(edge)}": 2}}'
                f' (--gamma "{edge_text(edge)}=2")'
            )
        columns = tilted_columns(completion, self._defined.targets, limit, interval)
        remarks += completion.remarks
        return columns

    def _without_graph(self, interval: bool) -> dict[str, Array]:
        """What holds in any graph, for when the time is up before one is fitted."""
        law, targets = Sampling.of(self.sample).law, self._defined.targets
        spans = {mean: law.span(mean, bool(self.graph.selected)) for mean in self.questions.queries}
        lower, upper = np.array([target.span(spans) for target in targets]).T
        low, high = np.array([target.limits for target in targets]).T
        columns = {"lower": lower, "upper": upper, "gap": np.where(upper > lower, upper - lower, 0)}
        return columns | ({"low": low, "high": high} if interval else {})


def _has_pole(target: Target) -> bool:
    low, high = target.right.limits if target.right else (0, 0)
    return target.operator == "/" and low < 0 < high
