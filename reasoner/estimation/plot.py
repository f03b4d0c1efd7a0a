"""Estimates beside their complete-case values, as a forest plot."""

from __future__ import annotations

import matplotlib.pyplot as pyplot
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reasoner.errors import QueryError
from reasoner.estimation.presentation import row_labels

MOST_CELLS = 200
_SERIES = (
    ("estimate", "low", "high", "Estimate", "o", "#0b5cad", -0.12),
    ("complete_cases", "complete_low", "complete_high", "Complete cases", "s", "#d9730d", 0.12),
)


def plot_table(table: pd.DataFrame, title: str, axes: Axes | None) -> Axes:
    if len(table) > MOST_CELLS:
        raise QueryError(f"a plot takes at most {MOST_CELLS} cells; choose values in the query")
    if axes is None:
        axes = pyplot.subplots(figsize=(7, 1.6 + 0.45 * len(table)), layout="constrained")[1]
    rows = np.arange(len(table))
    for centre, low, high, label, marker, colour, offset in _SERIES:
        axes.plot(table[centre], rows + offset, marker, color=colour, label=label)
        if low in table:
            axes.hlines(rows + offset, table[low], table[high], color=colour)
    cells = zip(row_labels(table.index), table["estimate"].isna(), strict=True)
    labels = [label + " (no estimate)" * unknown for label, unknown in cells]
    axes.set_yticks(rows, labels, parse_math=False)
    axes.set_ylim(len(table) - 0.5, -0.5)
    axes.set_xlabel(f"{title}, with 95% intervals", parse_math=False)
    axes.grid(axis="x", alpha=0.3)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return axes
