"""A table of numbers with the facts to judge it by, as text, in a notebook and as JSON."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from html import escape
from math import isinf, isnan
from typing import Any

import pandas as pd

from reasoner.values.graph import Graph
from reasoner.values.names import listed
from reasoner.values.query import Contrast, Query

_SHOWN_ROWS = 200


class Presented(ABC):
    query: Query | Contrast | str
    table: pd.DataFrame

    @abstractmethod
    def _facts(self) -> list[str]:
        """The lines under the table."""

    def text(self, most_rows: int | None = None) -> str:
        table = self._flat().to_string(
            index=False, na_rep="NA", float_format=number_text, max_rows=most_rows
        )
        title = [] if self.table.index.names == ["query"] else [str(self.query), ""]
        return "\n".join([*title, table, "", *self._facts()])

    def __repr__(self) -> str:
        return self.text(_SHOWN_ROWS)

    def _repr_html_(self) -> str:
        table = self._flat().to_html(
            index=False, na_rep="NA", float_format=number_text, max_rows=_SHOWN_ROWS
        )
        facts = "".join(f"<li>{escape(fact)}</li>" for fact in self._facts())
        title = f"<p><strong>{escape(str(self.query))}</strong></p>"
        # The classes keep notebooks from reading dollar signs in names as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{table}<ul>{facts}</ul></div>'

    def _flat(self) -> pd.DataFrame:
        return self.table.reset_index(allow_duplicates=True)

    def _json_rows(self) -> list[dict[str, Any]]:
        index = self.table[[]].reset_index(allow_duplicates=True)
        cells = json.loads(index.to_json(orient="records", date_format="iso", double_precision=15))
        return [
            {"cell": cell} | {str(name): json_number(value) for name, value in row.items()}
            for cell, row in zip(cells, self.table.to_dict("records"), strict=True)
        ]


def table_index(labels: pd.DataFrame, query: Query | Contrast | str) -> pd.Index:
    """The values of the query's variables, or else the query itself."""
    if len(labels.columns) > 1:
        return pd.MultiIndex.from_frame(labels)
    if len(labels.columns):
        return labels.set_index(labels.columns[0]).index
    return pd.Index([str(query)], name="query")


def row_labels(index: pd.Index) -> list[str]:
    return [
        ", ".join(f"{name}={value}" for name, value in cell.items() if name != "query")
        for cell in index.to_frame().astype(object).to_dict("records")
    ]


def coding_fact(graph: Graph) -> str:
    partial = listed(graph.missing)
    return f"Partially observed: {f'{partial} (R=0 means observed)' if partial else 'none'}"


def number_text(value: float) -> str:
    return f"{value:.4f}" if abs(value) < 1e-12 or 1e-3 <= abs(value) < 1e9 else f"{value:.3e}"


def json_number(value: float) -> float | str | None:
    """JSON has neither NaN nor infinity."""
    return None if isnan(value) else json.dumps(value) if isinf(value) else value
