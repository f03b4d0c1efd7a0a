"""An estimate, with all that a reader needs to judge it."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from reasoner.errors import QueryError
from reasoner.values.cached import cached_property
from reasoner.values.names import listed
from reasoner.values.query import Contrast, Query

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from reasoner.results.result import Result

_SHOWN_ROWS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    query: Query | Contrast | str
    # The columns are `estimate`, `se`, `low`, `high`, `plug_in` and `complete_cases`. A bootstrap
    # adds `complete_low` and `complete_high`.
    table: pd.DataFrame
    # The answer of `recover` for the query, or for each side of a contrast.
    results: tuple[Result, ...]
    rows: int
    # The rows that enter some factor of the formula.
    rows_used: int
    # The rows in which all the formula's columns are recorded.
    complete_rows: int
    # The models that were fitted.
    models: tuple[str, ...]
    draws: int
    # The draws in which some estimated cell rested on an empty stratum.
    failed_draws: int
    degrees_of_freedom: int
    remarks: tuple[str, ...]
    # Lays the influence values out by the rows of the data, which for many rows takes a while.
    _by_data_row: Callable[[], pd.DataFrame]

    @cached_property
    def influence(self) -> pd.DataFrame:
        """Each person's influence on each cell. The estimate errs by about their weighted mean."""
        return self._by_data_row().set_axis(self.table.index, axis="columns")

    @property
    def result(self) -> Result:
        return self.results[0]

    @property
    def value(self) -> float:
        """The estimate, where the table has one cell."""
        if len(self.table) != 1:
            raise QueryError(f"{self.query} has {len(self.table)} cells; read them from .table")
        return float(self.table["estimate"].iloc[0])

    def __float__(self) -> float:
        return self.value

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, with null for a cell that has no estimate."""
        index = self.table.index.to_frame()
        cells = json.loads(index.to_json(orient="records", date_format="iso", double_precision=15))
        numbers = self.table.astype(object).where(self.table.notna(), None).to_dict("records")
        return {
            "format": 1,
            "graph": str(self.result.graph),
            "query": str(self.query),
            "estimands": [str(result.estimand) for result in self.results],
            "partially_observed": sorted(self.result.graph.missing),
            "observed_when": "R=0",
            "table": [{"cell": cell, **row} for cell, row in zip(cells, numbers, strict=True)],
            "rows": self.rows,
            "rows_used": self.rows_used,
            "complete_rows": self.complete_rows,
            "models": list(self.models),
            "draws": self.draws,
            "failed_draws": self.failed_draws,
            "degrees_of_freedom": self.degrees_of_freedom,
            "remarks": list(self.remarks),
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each estimate beside its complete-case value, with their intervals."""
        from reasoner.estimation.plot import plot_table

        return plot_table(self.table, str(self.query), ax)

    def _facts(self) -> list[str]:
        formulas = dict.fromkeys(str(result.estimand) for result in self.results)
        partial = listed(self.result.graph.missing)
        facts = [f"Formula: {formula}" for formula in formulas]
        facts.append(
            f"Partially observed: {f'{partial} (R=0 means observed)' if partial else 'none'}"
        )
        facts += [f"Fitted: {model}" for model in self.models]
        facts.append(
            f"Rows: {self.rows_used:,} of {self.rows:,} used;"
            f" complete_cases keeps {self.complete_rows:,}"
        )
        if self.draws:
            facts.append(
                f"Intervals: 95%, from {self.draws:,} draws, of which {self.failed_draws:,} failed"
            )
        else:
            facts.append(f"Intervals: 95%, with {self.degrees_of_freedom:,} degrees of freedom")
        return facts + [f"Note: {remark}" for remark in self.remarks]

    def _flat(self) -> pd.DataFrame:
        return self.table.reset_index(allow_duplicates=True)

    def text(self, most_rows: int | None = None) -> str:
        table = self._flat().to_string(
            index=False, na_rep="NA", float_format=_number, max_rows=most_rows
        )
        title = [] if self.table.index.names == ["query"] else [str(self.query), ""]
        return "\n".join([*title, table, "", *self._facts()])

    def __repr__(self) -> str:
        return self.text(_SHOWN_ROWS)

    def _repr_html_(self) -> str:
        table = self._flat().to_html(
            index=False, na_rep="NA", float_format=_number, max_rows=_SHOWN_ROWS
        )
        facts = "".join(f"<li>{escape(fact)}</li>" for fact in self._facts())
        title = f"<p><strong>{escape(str(self.query))}</strong></p>"
        # The classes keep notebooks from reading dollar signs in names as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{table}<ul>{facts}</ul></div>'


def _number(value: float) -> str:
    return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e9 else f"{value:.3e}"
