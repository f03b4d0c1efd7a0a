"""Bounds as the limit on one edge grows."""

from __future__ import annotations

from math import exp, inf, log

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from reasoner.answer import recover
from reasoner.bounding.analysis import Analysis
from reasoner.bounding.gamma import without_edges
from reasoner.bounding.questions import is_reference, sides_of, whole_tables
from reasoner.clusters.permits import spelt_out
from reasoner.errors import QueryError
from reasoner.limits import Deadline
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import edge_text
from reasoner.values.query import Contrast, Query

# No tipping point is sought beyond this.
_LARGEST = 1e4
_ENDS = ["lower", "upper"]


class ByGamma:
    name = "gamma"

    def __init__(self, analysis: Analysis, edge: Edge, time_limit: float) -> None:
        self.edge, self._analysis, self._time_limit = edge, analysis, time_limit
        self.remarks: list[str] = []
        self.meaning = f"the most that the odds differ along {edge_text(edge)}"
        target = analysis.questions.targets[0]
        self._unit = 1 if target.divides else float(np.ptp(target.limits)) or 1
        # By the logarithm of gamma.
        self._tables: dict[float, pd.DataFrame] = {}

    def tables(self, values: list[float], interval: bool) -> dict[float, pd.DataFrame]:
        """A sample's likeliest law moves with gamma, so each row takes in the smaller gammas'."""
        tables: dict[float, pd.DataFrame] = {}
        allowed = False
        for gamma in sorted({1.0, *values}):
            found = self._analysis.bounds({self.edge: gamma}, interval, Deadline(self._time_limit))
            self._tables[log(gamma)] = table = found.table
            # The first gamma that the data allow starts afresh; it allows all the larger ones.
            if tables and (allowed or found.contradicted):
                table = _around(table, tables[max(tables)])
            tables[gamma], allowed = table, allowed or not found.contradicted
            # A tipping point may lie among gammas that the data contradict, so they are told of.
            if gamma in values or found.contradicted:
                self.remarks += (
                    remark if remark in self._analysis.remarks else f"At gamma {gamma:g}: {remark}"
                    for remark in found.remarks
                    if not any(said.endswith(remark) for said in self.remarks)
                )
                if not np.allclose(
                    table[_ENDS], found.table[_ENDS], atol=1e-6 * self._unit, equal_nan=True
                ):
                    self.remarks.append("Bounds are widened to hold those of smaller gammas.")
        return {gamma: tables[gamma] for gamma in values}

    def tipping_point(self, null: float) -> float | None:
        def table_at(logarithm: float) -> pd.DataFrame:
            if logarithm not in self._tables:
                gamma, deadline = {self.edge: exp(logarithm)}, Deadline(self._time_limit / 4)
                self._tables[logarithm] = self._analysis.bounds(gamma, False, deadline).table
            return self._tables[logarithm]

        def distance(logarithm: float) -> float:
            """How far the nearest bounds are from the null. In a sample they may pass it whole."""
            table, above = table_at(logarithm), table_at(0)["lower"] > null
            distances = (table["lower"] - null).where(above, null - table["upper"])
            return float(
                (distances[compared] if any(compared) else distances).min() / self._unit - 1e-12
            )

        compared = [not is_reference(target) for target in self._analysis.questions.targets]
        below = None
        for above in sorted({0, log(_LARGEST), *self._tables} - {inf}):
            if distance(above) <= 0:
                return 1.0 if below is None else exp(brentq(distance, below, above, xtol=1e-5))
            below = above
        return None


def _around(table: pd.DataFrame, inner: pd.DataFrame) -> pd.DataFrame:
    """The table, widened to hold another. A row that moves gets the larger gap."""
    wider = table.copy()
    for name in table.columns.drop("gap"):
        beyond = (
            inner[name] < table[name] if name in ("lower", "low") else inner[name] > table[name]
        )
        wider[name] = table[name].mask(beyond, inner[name])
    moved = (wider[_ENDS] != table[_ENDS]).any(axis="columns")
    wider["gap"] = table["gap"].mask(moved & (inner["gap"] > table["gap"]), inner["gap"])
    return wider


def edge_to_blame(graph: Graph, query: Query | Contrast, time_limit: float) -> Edge:
    """An edge of the obstruction, at best one without which there is a formula."""
    side = sides_of(query)[0]
    own = [(n, graph.missing[n]) for n in spelt_out(graph, side.outcomes) if n in graph.missing]
    for table in whole_tables(graph, query):
        if obstruction := recover(graph, table, time_limit).obstruction:
            edges = [
                (cause, child)
                for cause, child in sorted(obstruction.directed - graph.dropout_edges)
                if child in graph.indicators | graph.selected
                and cause in graph.nodes - graph.latent
            ]
            edges.sort(
                key=lambda edge: (edge not in graph.missing.items(), edge[0] in graph.indicators)
            )
            mending = (
                e
                for e in edges
                if recover(without_edges(graph, [e]), table, time_limit / 10, shrink=False).estimand
            )
            own = [next(mending, edges[0])] if edges else []
            break
    if not own:
        raise QueryError(
            'no edge into an indicator is to blame; name one, as in edge="Y -> R_Y" (--edge),'
            " or use bounds"
        )
    return own[0]
