"""A sensitivity analysis, with all that a reader needs to judge it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from reasoner.estimation.presentation import Presented, coding_fact, json_number
from reasoner.values.cached import cached_property
from reasoner.values.graph import Graph
from reasoner.values.graph_text import edge_text
from reasoner.values.query import Contrast, Query
from reasoner.varying.by_delta import ByDelta
from reasoner.varying.by_gamma import ByGamma

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Presented):
    graph: Graph
    query: Query | Contrast
    # Indexed by `gamma` or `delta`, and then by the query's cells if it has several.
    table: pd.DataFrame
    null: float
    rows: int
    remarks: tuple[str, ...]
    _curve: ByDelta | ByGamma

    @property
    def edge(self) -> str:
        return edge_text(self._curve.edge)

    @cached_property
    def tipping_point(self) -> float | None:
        """The smallest gamma, or the delta nearest 0, at which some cell reaches the null."""
        return self._curve.tipping_point(self.null)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values. `gamma` or `delta` gets a `_` beside a variable of that name."""
        name, *others = self.table.index.names
        table = self.table.rename(json_number, level=0)
        table = table.rename_axis([f"{name}_" if name in others else name, *others])
        return {
            "format": 1,
            "graph": str(self.graph),
            "query": str(self.query),
            "edge": self.edge,
            "by": self._curve.name,
            "partially_observed": sorted(self.graph.missing),
            "observed_when": "R=0",
            "table": replace(self, table=table)._json_rows(),
            "null": self.null,
            "tipping_point": self.tipping_point,
            "rows": self.rows,
            "remarks": list(self.remarks),
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the bounds or the estimate against gamma or delta, with the tipping point."""
        from reasoner.varying.plot import plot_curve

        return plot_curve(self.table, str(self.query), self.edge, self.null, self.tipping_point, ax)

    def _facts(self) -> list[str]:
        name, point = self._curve.name, self.tipping_point
        reached = f"none; no {name} reaches" if point is None else f"{name} = {point:.4g} reaches"
        if point is None and self.table.iloc[:, 0].isna().any():
            reached = "unknown, as some cells are NA; no other reaches"
        return [
            f"{name.capitalize()}: {self._curve.meaning}",
            f"Tipping point: {reached} {self.null:g}",
            coding_fact(self.graph),
            f"Rows: {self.rows:,}",
            *(f"Note: {remark}" for remark in self.remarks),
        ]
