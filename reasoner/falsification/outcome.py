"""What the data say of a graph."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

from reasoner.falsification.implied import silence
from reasoner.values.graph import Graph

LEVEL = 0.05
_SHOWN_ROWS = 60


class TableRows(list[pd.Series]):
    """A list of a table's rows, which also gives that table's columns and methods.

    >>> rows = TableRows(pd.DataFrame({"edge": ["X -> R_Y"]}))
    >>> bool(rows), [row.edge for row in rows], rows["edge"].tolist()
    (True, ['X -> R_Y'], ['X -> R_Y'])
    """

    def __init__(self, table: pd.DataFrame) -> None:
        super().__init__(row for _, row in table.iterrows())
        self._table = table

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(key) if isinstance(key, int | slice) else self._table[key]

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_table"), name)

    def __repr__(self) -> str:
        return str(self._table.to_string(float_format=_number)) if self else "[]"


@dataclass(frozen=True, eq=False, repr=False)
class Falsification:
    graph: Graph
    # A row for each test, the smallest p first: independence, edge, rows, p and adjusted_p.
    table: pd.DataFrame
    # The absent edges on which these data are silent.
    untestable: list[str]
    remarks: tuple[str, ...]

    @property
    def rejected(self) -> TableRows:
        return TableRows(self.table[self.table["adjusted_p"] < LEVEL])

    def to_dict(self) -> dict[str, Any]:
        return {
            "graph": str(self.graph),
            "observed_when": "R=0",
            "table": self.table.to_dict("records"),
            "rejected": self.rejected.to_dict("records"),
            "untestable": self.untestable,
            "remarks": list(self.remarks),
        }

    def text(self, most_rows: int | None = None) -> str:
        table = self.table.to_string(index=False, float_format=_number, max_rows=most_rows)
        shown = ["", table, ""] if len(self.table) else []
        return "\n".join([self._verdict(), *shown, *self._facts()])

    def __repr__(self) -> str:
        return self.text(_SHOWN_ROWS)

    def _repr_html_(self) -> str:
        table = self.table.to_html(index=False, float_format=_number, max_rows=_SHOWN_ROWS)
        facts = "".join(f"<li>{escape(fact)}</li>" for fact in self._facts())
        title = f"<p><strong>{escape(self._verdict())}</strong></p>"
        # The classes keep notebooks from reading dollar signs in names as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{table}<ul>{facts}</ul></div>'

    def _verdict(self) -> str:
        tests, rejected = len(self.table), self.rejected
        if not tests:
            return "These data can test none of the graph's absent edges."
        if not rejected:
            return f"No independence is rejected, of {tests:,}. That does not prove the graph."
        return (
            f"The data reject {len(rejected):,} of {tests:,} independences. The strongest evidence"
            f" is for the absent edge {rejected[0].edge}."
        )

    def _facts(self) -> list[str]:
        return [*silence(self.untestable), *(f"Note: {remark}" for remark in self.remarks)]


def _number(p: float) -> str:
    return f"{p:.4f}" if p >= 1e-4 else f"{p:.0e}"
