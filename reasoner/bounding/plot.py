"""Bounds as bars, within their intervals."""

from __future__ import annotations

import matplotlib.pyplot as pyplot
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reasoner.errors import QueryError
from reasoner.estimation.plot import MOST_CELLS
from reasoner.estimation.presentation import row_labels

_COLOUR = "#0b5cad"


def plot_bounds(table: pd.DataFrame, title: str, axes: Axes | None) -> Axes:
    if len(table) > MOST_CELLS:
        raise QueryError(f"a plot takes at most {MOST_CELLS} cells; choose values in the query")
    if axes is None:
        axes = pyplot.subplots(figsize=(7, 1.4 + 0.4 * len(table)), layout="constrained")[1]
    rows, drawn = np.arange(len(table)), within_view(table.drop(columns="gap"))
    # The edge keeps bounds that meet in a point visible.
    width = drawn["upper"] - drawn["lower"]
    axes.barh(
        rows, width, 0.35, drawn["lower"], color=_COLOUR, edgecolor=_COLOUR, lw=2, label="Bounds"
    )
    if "low" in table:
        axes.hlines(rows, drawn["low"], drawn["high"], color=_COLOUR, label="95% interval")
    unbounded = np.isinf(table.to_numpy()).any(axis=1).tolist()
    labels = zip(row_labels(table.index), unbounded, strict=True)
    axes.set_yticks(
        rows, [label + " (unbounded)" * more for label, more in labels], parse_math=False
    )
    axes.use_sticky_edges = False
    axes.set_ylim(len(table) - 0.5, -0.5)
    axes.set_xlabel(title, parse_math=False)
    axes.grid(axis="x", alpha=0.3)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return axes


def within_view(table: pd.DataFrame) -> pd.DataFrame:
    """With each infinity drawn some way beyond the finite numbers."""
    finite = table.to_numpy()[np.isfinite(table.to_numpy())]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    return table.clip(low - (high - low or 1) / 2, high + (high - low or 1) / 2)
