"""Bounds, with all that a reader needs to judge them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from reasoner.estimation.presentation import Presented, coding_fact, json_number
from reasoner.values.cached import cached_property
from reasoner.values.graph import Edge, Graph
from reasoner.values.graph_text import edge_text
from reasoner.values.query import Contrast, Query

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Those of the table. The last two are the interval.
COLUMNS = ["lower", "upper", "gap", "low", "high"]
# The models of one row, under "lower" and "upper".
Witnesses = dict[str, dict[str, Any] | None]


@dataclass(frozen=True, eq=False, repr=False)
class Bounds(Presented):
    graph: Graph
    query: Query | Contrast
    gamma: Mapping[Edge, float]
    table: pd.DataFrame
    rows: int
    # The values that the levels 0, 1, ... of the witnesses stand for.
    levels: Mapping[str, list[Any]]
    # Whether the data contradict the graph with its gamma.
    contradicted: bool
    remarks: tuple[str, ...]
    # Writes the witnesses out, which for large models takes a while.
    _witnesses: Callable[[], list[Witnesses]]

    @cached_property
    def witnesses(self) -> list[Witnesses]:
        """For each row, the most extreme models found, in the form of a counterexample's."""
        return self._witnesses()

    def to_dict(self, witnesses: bool = False) -> dict[str, Any]:
        """Plain JSON values."""
        models = {}
        if witnesses:
            levels = {name: list(map(str, labels)) for name, labels in self.levels.items()}
            models = {"levels": levels, "witnesses": self.witnesses}
        return {
            "format": 1,
            "graph": str(self.graph),
            "query": str(self.query),
            "gamma": {edge_text(edge): json_number(limit) for edge, limit in self.gamma.items()},
            "partially_observed": sorted(self.graph.missing),
            "observed_when": "R=0",
            "table": self._json_rows(),
            "rows": self.rows,
            "contradicted": self.contradicted,
            "remarks": list(self.remarks),
        } | models

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each row's bounds as a bar, within its interval."""
        from reasoner.bounding.plot import plot_bounds

        return plot_bounds(self.table, str(self.query), ax)

    def _facts(self) -> list[str]:
        facts = [f"Gamma: {limit:g} on {edge_text(edge)}" for edge, limit in self.gamma.items()]
        facts += coding_fact(self.graph), f"Rows: {self.rows:,}"
        if "low" in self.table:
            facts.append("Intervals: 95%; low covers the true lower bound, and high the upper")
        return facts + [f"Note: {remark}" for remark in self.remarks]
