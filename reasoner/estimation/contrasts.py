"""The numbers of a table, and what is made of them: differences, ratios and odds ratios."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array
from reasoner.errors import QueryError
from reasoner.estimation.program import Key
from reasoner.estimation.question import Cells
from reasoner.estimation.rows import Frame
from reasoner.values.names import listed

ESTIMATE, PLUG_IN, COMPLETE = range(3)


@dataclass(frozen=True)
class Numbers:
    labels: pd.DataFrame
    # A column for each cell. The rows are the estimate, the plug-in and the complete cases, and
    # then the draws of the estimate and those of the complete cases.
    values: Array
    # A row for each merged row. It has no rows where the table is too large.
    influence: Array
    # The least and the greatest value that a cell can have.
    limits: tuple[float, float]
    # Whether they are odds ratios, whose errors are given on the log scale.
    odds: bool = False
    # The margin of error that no residual shows, where a cell's rows do not vary.
    # If it is unknown, it is infinite for a cell at 0, and otherwise NaN.
    slack: Array | float = 0

    def take(self, cells: Array) -> Numbers:
        labels = self.labels.iloc[cells].reset_index(drop=True)
        values, influence = self.values[:, cells], self.influence[:, cells]
        slack = np.broadcast_to(self.slack, len(self.labels))[cells]
        return replace(self, labels=labels, values=values, influence=influence, slack=slack)

    def within_limits(self, width: int | None) -> Numbers:
        """The estimates kept in their range. Each run of `width` cells then adds up to one."""
        values, influence = self.values.copy(), self.influence
        estimates = np.arange(len(values)) != PLUG_IN
        values[estimates] = values[estimates].clip(*self.limits)
        if width:

            def totals(rows: Array) -> Array:
                runs = rows.reshape(len(rows), rows.shape[1] // width, width)
                return np.asarray(runs.sum(axis=2).repeat(width, axis=1))

            total = totals(values)
            whole = total > 0
            values /= np.where(whole, total, 1)
            influence = influence - np.where(whole, values, 0)[ESTIMATE] * totals(influence)
        return replace(self, values=values, influence=influence)


def contrast(left: Numbers, sign: str, right: Numbers) -> Numbers:
    """The difference or the ratio, for each value of the variables that the two leave open."""
    shared = [name for name in left.labels if name in right.labels]
    if len(shared) < min(left.labels.shape[1], right.labels.shape[1]):
        apart = listed(set(left.labels.columns) ^ set(right.labels.columns))
        raise QueryError(f"the two sides range over different variables; choose values for {apart}")
    # Numbers cannot clash with the names of variables.
    one, other = (n.labels.rename_axis(at).reset_index() for at, n in enumerate((left, right)))
    both = one.merge(other, on=shared) if shared else one.merge(other, how="cross")
    left, right = left.take(both[0].to_numpy()), right.take(both[1].to_numpy())
    both = both.drop(columns=[0, 1])
    kept = min(len(left.influence), len(right.influence))
    first, second = left.influence[:kept], right.influence[:kept]
    if sign == "-":
        limits = left.limits[0] - right.limits[1], left.limits[1] - right.limits[0]
        slack = np.hypot(left.slack, right.slack)
        return Numbers(both, left.values - right.values, first - second, limits, slack=slack)
    ratio = left.values / np.where(
        (right.values == 0) | np.isinf(right.slack), np.nan, right.values
    )
    slack = np.hypot(left.slack / left.values[ESTIMATE], right.slack / right.values[ESTIMATE])
    slack = np.where(left.slack + right.slack, abs(ratio[ESTIMATE]) * slack, 0)
    influence = (first - ratio[ESTIMATE] * second) / right.values[ESTIMATE]
    low = 0 if min(left.limits[0], right.limits[0]) >= 0 else -np.inf
    return Numbers(both, ratio, influence, (low, np.inf), left.odds and right.odds, slack)


def odds_ratios(table: Numbers, cells: Cells, variance: Callable[[Array], Array]) -> Numbers:
    """Against the first outcome and the first exposure, and pooled over any free variables."""
    frame, question = cells.frame, cells.question
    outcomes = [key for key in question.outcomes if key in frame.columns]
    sides = outcomes, list(question.exposures)
    others = (np.any([frame.columns[key] for key in side], axis=0) for side in sides)
    if not len(compared := np.flatnonzero(np.logical_and(*others))):
        raise QueryError(f"{cells.query} needs two values of each variable, but the data have one")
    own = frame.take(compared)

    def corner(first: list[Key]) -> Array:
        moved = {key: own.columns[key] * 0 for key in first}
        return frame.find(Frame(own.size, {**own.columns, **moved}))

    signs = [(compared, 1), *((corner(side), -1) for side in sides), (corner([*chain(*sides)]), 1)]
    values = np.where((table.values > 0) & ~np.isinf(table.slack), table.values, np.nan)
    logs = np.sum([sign * np.log(values[:, at]) for at, sign in signs], axis=0)
    # A table that lists only what occurs may lack a corner.
    logs[:, np.any([at < 0 for at, _ in signs], axis=0)] = np.nan
    relative = table.influence / values[ESTIMATE]
    influence = np.nan_to_num(np.sum([sign * relative[:, at] for at, sign in signs], axis=0))
    pools = own.only(key for key in own.columns if key not in question.free).distinct()[1]
    first = np.sort(np.unique(pools, return_index=True)[1])
    if len(first) < own.size:
        precision = 1 / (variance(influence) + 1e-12) if len(influence) else np.ones(own.size)
        members = (pools[:, None] == pools[first]) * precision[:, None]
        known = ~np.isnan(logs)
        influence = (influence * known[ESTIMATE]) @ members / (known[ESTIMATE] @ members)
        logs = np.nan_to_num(logs) @ members / (known @ members)
    labels = table.take(compared[first]).labels
    unknown = np.isnan(table.slack) & ~np.isnan(values[ESTIMATE])
    unknown = np.any([unknown[at] for at, _ in signs], axis=0)
    slack = np.where(np.bincount(pools, ~unknown)[pools[first]], 0, np.nan)
    ratios = np.exp(logs)
    return Numbers(labels, ratios, influence * ratios[ESTIMATE], (0, np.inf), True, slack)
