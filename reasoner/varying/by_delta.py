"""Estimates as the missing outcomes are shifted."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from math import inf, isfinite, isnan

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize_scalar

from reasoner.bounding.amounts import interval_of
from reasoner.bounding.analysis import Analysis
from reasoner.bounding.completion import Completion, CompletionError, Value, combine
from reasoner.bounding.questions import is_reference, sides_of
from reasoner.bounding.targets import MeanScore, Range, Target
from reasoner.data.arrays import Array
from reasoner.errors import QueryError, ReasonerError
from reasoner.syntax.queries import as_query
from reasoner.values.graph import Edge
from reasoner.values.graph_text import edge_text
from reasoner.values.names import listed, quote

# The shifts between which a tipping point is sought: in log odds, and in standard deviations.
_LOG_ODDS, _DEVIATIONS = (0.5, 1, 2, 4, 8, 20), 2.0 ** np.arange(-6, 20, 0.25)

# A chance under this is 0 but for rounding.
_EMPTY = 1e-14


class ByDelta:
    name = "delta"

    def __init__(
        self, analysis: Analysis, edge: Edge | None, where: object, time_limit: float
    ) -> None:
        self._questions, columns = analysis.questions, analysis.sample.columns
        self._where = _group(where, analysis)
        self._odds = all(side.exposures for side in sides_of(analysis.query))
        try:
            self._completion = completion = Completion(
                analysis.graph,
                self._questions,
                analysis.sample,
                analysis.method,
                time_limit,
                self._where,
            )
        except CompletionError as error:
            raise QueryError(
                f"delta shifts an outcome that hides itself, but {error}."
                " On discrete data, gamma works"
            ) from None
        self.edge, self._column = (
            (completion.outcome, completion.indicator),
            columns[completion.outcome],
        )
        if edge not in (None, self.edge):
            raise QueryError(
                f"delta belongs to the edge {edge_text(self.edge)}; for another, use gamma"
            )
        name, self._binary = quote(completion.outcome), self._column.size == 2
        if not self._binary and not all(side.mean for side in sides_of(analysis.query)):
            raise QueryError(
                f"delta shifts the mean of {name}, so ask for E[{name} | ...], or use gamma"
            )
        shifted = (
            f"log odds of {name}={self._column.labels[1]}" if self._binary else f"mean of {name}"
        )
        self.meaning = f"added to the {shifted} where it is missing"
        self.meaning += f" and {where}" * bool(self._where)
        self.meaning += f", given {listed(completion.given)}" * bool(completion.given)
        self._remarks = list(analysis.remarks)
        self._changes: dict[tuple[object, float | None], Value] = {}
        shifted_by_nothing = [self._value(target, 0).estimate for target in self._questions.targets]
        start = [row["estimate"] for row in completion.start.values()]
        if not np.allclose(start, shifted_by_nothing, rtol=1e-6, atol=1e-12, equal_nan=True):
            self._remarks.append(
                "Delta 0 uses an independence that any shift breaks, so the curve has a step"
                " there. A step well beyond se speaks against delta 0."
            )

    @property
    def remarks(self) -> list[str]:
        return [*self._remarks, *self._completion.remarks]

    def tables(self, values: list[float], interval: bool) -> dict[float, pd.DataFrame]:
        index, names = self._questions.index, ["estimate", "se"] + ["low", "high"] * interval
        return {
            delta: pd.DataFrame([self._row(t, delta) for t in self._questions.targets], index)[
                names
            ]
            for delta in values
        }

    def _row(self, target: Target, delta: float) -> Mapping[Hashable, float]:
        completion = self._completion
        if not delta:
            return completion.start[target]
        value = self._value(target, delta)
        error = float(np.sqrt(completion.sample.design.variance(value.influence)))
        spans = {m: self._span(m, delta, is_reference(target)) for m in target.means}
        low, high = interval_of(target, value, completion, spans)
        if np.ptp(target.span(spans)) > 2 * error > 0:
            self._remarks.append(
                "Where strata have few events, a shift moves the estimate too little and se"
                " understates its error. The interval allows for that; the tipping point does not."
            )
        # That of an odds ratio, or of a ratio of two, is of its logarithm.
        if self._odds and target.operator == "/":
            error /= value.estimate
        if self._binary:
            low, high = np.clip([low, high], *target.limits)
        return {"estimate": value.estimate, "se": error, "low": low, "high": high}

    def _span(self, mean: MeanScore, delta: float, cancels: bool) -> Range:
        """The mean, give or take what few events hide from its se."""
        completion, estimate = self._completion, self._mean(mean, delta).estimate
        if cancels or not self._binary:
            return estimate, estimate
        rise = delta * np.sign(np.diff(mean.scores[completion.outcome])[0])
        below, above = (completion.unseen(mean, s, s * rise, self._where) for s in (-1, 1))
        return max(estimate - below, mean.span[0]), min(estimate + above, mean.span[1])

    def _value(self, target: Target, delta: float) -> Value:
        """As in `estimate`, NA where a divisor or a cell of an odds ratio is 0."""
        means = {mean: self._mean(mean, delta) for mean in target.means}
        value = combine(target, means)
        empty = len(means) > 2 and any(abs(its.estimate) < _EMPTY for its in means.values())
        # A model only comes near 0, and no shift of the odds gives a cell events.
        empty |= self._binary and isnan(self._completion.start[target]["estimate"])
        return value.plus(value, np.nan) if empty or not isfinite(value.estimate) else value

    def tipping_point(self, null: float) -> float | None:
        targets = [t for t in self._questions.targets if not is_reference(t)]
        found = [self._tipping_point(target, null) for target in targets or self._questions.targets]
        return min((delta for delta in found if delta is not None), key=abs, default=None)

    def _tipping_point(self, target: Target, null: float) -> float | None:
        def excess(delta: float) -> float:
            """Without the division, which may have a pole. It is positive at the start."""
            top, bottom = target.fraction({m: self._mean(m, delta).estimate for m in target.means})
            return side * float(top - null * bottom)

        start, near = self._completion.start[target]["estimate"], self._value(target, 0).estimate
        if start == null or (start - null) * (near - null) <= 0:
            return 0.0
        side = 1.0
        side = float(np.sign(excess(0)))
        if not abs(side) > 0 or (self._binary and isnan(near)):
            return None
        spread = float(np.std(self._column.numbers)) or 1
        shifts = np.r_[0, _LOG_ODDS if self._binary else _DEVIATIONS * spread]
        for place in range(1, len(shifts)):
            roots = [_root(excess, sign * shifts[: place + 1]) for sign in (-1, 1)]
            if found := [root for root in roots if root is not None]:
                return min(found, key=abs)
        return None

    def _mean(self, mean: MeanScore, delta: float) -> Value:
        completion = self._completion
        if not delta:
            return completion.base[mean]
        # A mean moves in step with its shift, so one change serves for every delta.
        log_odds = float(np.clip(delta, -100, 100)) if self._binary else None
        if (mean, log_odds) not in self._changes:
            self._changes[mean, log_odds] = completion.change(
                mean, completion.shift(self._where, log_odds)
            )
        times = float(np.diff(mean.scores[completion.outcome])[0]) if self._binary else delta
        value = completion.base[mean].plus(self._changes[mean, log_odds], times)
        low, high = mean.span if self._binary else (-inf, inf)
        return replace(value, estimate=float(np.clip(value.estimate, low, high)))


def _root(excess: Callable[[float], float], shifts: Array) -> float | None:
    """One in the last step, or in a dip of the last two, if the earlier shifts have none."""
    inner, outer = shifts[-2:]
    if len(shifts) > 2 and excess(inner) < min(excess(shifts[-3]), excess(outer)):
        inner = shifts[-3]
        outer = minimize_scalar(excess, bounds=sorted([inner, outer]), options={"xatol": 0.02}).x
    if not excess(outer) <= 0:
        return None
    return float(brentq(excess, inner, outer, xtol=1e-9 * abs(outer), rtol=1e-6))


def _group(where: object, analysis: Analysis) -> dict[str, int]:
    """The level of each variable that `where` names."""
    if where is None:
        return {}
    form = f'where must choose values of recorded variables, as in "X=1", not {where!r}'
    if not isinstance(where, str):
        raise QueryError(form)
    try:
        query = as_query(f"P({where})", analysis.graph)
    except ReasonerError as error:
        raise QueryError(f"{form}: {error}") from None
    columns, values = analysis.sample.columns, dict(query.values)
    outcomes = {name for side in sides_of(analysis.query) for name in side.outcomes}
    if (
        set(values) != set(query.names)
        or not values.keys() <= columns.keys() - outcomes - analysis.graph.indicators
    ):
        raise QueryError(form)
    for name in (name for name in values if columns[name].continuous):
        raise QueryError(
            f"where needs a group, but {quote(name)} is continuous;"
            f' cut it with bins={{"{name}": 4}} (--bins {quote(name)}=4)'
        )
    return {name: columns[name].code(text) for name, text in values.items()}
