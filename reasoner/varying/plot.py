"""Bounds or estimates against gamma or delta."""

from __future__ import annotations

import matplotlib.pyplot as pyplot
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from reasoner.bounding.plot import within_view
from reasoner.errors import QueryError
from reasoner.estimation.presentation import row_labels

MOST_CURVES = 10


def plot_curve(
    table: pd.DataFrame,
    query: str,
    edge: str,
    null: float,
    tipping_point: float | None,
    axes: Axes | None,
) -> Axes:
    name, values = table.index.names[0], table.index.get_level_values(0).unique().to_numpy()
    count = len(table) // len(values)
    if count > MOST_CURVES:
        raise QueryError(f"a plot takes at most {MOST_CURVES} cells; choose values in the query")
    if np.isinf(values).all():
        raise QueryError("a plot needs a finite gamma")
    if axes is None:
        axes = pyplot.subplots(figsize=(7, 4.5), layout="constrained")[1]
    order = np.argsort(values)[: np.isfinite(values).sum()]
    drawn, values = within_view(table.drop(columns=["gap", "se"], errors="ignore")), values[order]
    labels = (
        row_labels(table.droplevel(0).index)
        if count > 1
        else ["Bounds" if name == "gamma" else "Estimate"]
    )
    for cell in range(count):
        curve, colour = drawn.iloc[order * count + cell], f"C{cell}"
        ends = ["lower", "upper"] if name == "gamma" else ["estimate"]
        axes.plot(values, curve[ends], "o-", color=colour, markersize=4)[0].set_label(labels[cell])
        if name == "gamma":
            axes.fill_between(values, curve["lower"], curve["upper"], color=colour, alpha=0.3, lw=0)
        if "low" in curve:
            band = axes.fill_between(
                values, curve["low"], curve["high"], color=colour, alpha=0.15, lw=0
            )
            band.set_label("95% interval" * (cell == count - 1))
    (low, high), spread = axes.get_ylim(), np.ptp(axes.get_ylim())
    # A null that is far off would flatten the curve.
    if low - spread <= null <= high + spread:
        axes.axhline(null, color="black", lw=1)
    if tipping_point is not None and len(values) and values[0] <= tipping_point <= values[-1]:
        axes.axvline(
            tipping_point, color="#c0392b", ls="--", label=f"Tipping point, {tipping_point:.3g}"
        )
    if name == "gamma":
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 1.5, 2, 3, 5) if max(values, default=1) <= 30 else (1,))
        )
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlabel(f"{name} on {edge}", parse_math=False)
    axes.set_ylabel(query, parse_math=False, wrap=True)
    axes.grid(alpha=0.3)
    for text in axes.legend(
        loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False
    ).texts:
        text.set_parse_math(False)
    return axes
