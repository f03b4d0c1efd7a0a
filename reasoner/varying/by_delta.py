"""Estimates as the missing outcomes are shifted."""

from __future__ import annotations

from math import isclose

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from reasoner.bounding.amounts import interval_of
from reasoner.bounding.analysis import Analysis
from reasoner.bounding.completion import Completion, CompletionError, Value, combine
from reasoner.bounding.questions import sides_of
from reasoner.bounding.targets import MeanScore, Target
from reasoner.errors import QueryError, ReasonerError
from reasoner.syntax.queries import as_query
from reasoner.values.graph import Edge
from reasoner.values.graph_text import edge_text
from reasoner.values.names import listed, quote

# The shifts between which a tipping point is sought: in log odds, and in standard deviations.
_LOG_ODDS, _DEVIATIONS = (0.5, 1, 2, 4, 8, 20), 2.0 ** np.arange(-6, 20, 0.25)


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
        self.remarks = [*analysis.remarks, *completion.remarks]
        self._changes: dict[tuple[object, float | None], Value] = {}
        self._at_zero = completion.base
        if not completion.plain:
            self._at_zero = {mean: completion.without_edge(mean) for mean in completion.base}
            if not all(
                isclose(its.estimate, completion.base[mean].estimate, rel_tol=1e-6)
                for mean, its in self._at_zero.items()
            ):
                self.remarks.append(
                    "Delta 0 uses an independence that any shift breaks, so the curve has a step"
                    " there. A step well beyond se speaks against delta 0."
                )

    def tables(self, values: list[float], interval: bool) -> dict[float, pd.DataFrame]:
        return {delta: self._table(delta, interval) for delta in values}

    def _table(self, delta: float, interval: bool) -> pd.DataFrame:
        rows, design = [], self._completion.sample.design
        for target in self._questions.targets:
            value = combine(target, {mean: self._mean(mean, delta) for mean in target.means})
            error = float(np.sqrt(design.variance(value.influence))) + 0 * value.estimate
            # That of an odds ratio, or of a ratio of two, is of its logarithm.
            if self._odds and target.operator == "/":
                error /= value.estimate
            low, high = interval_of(target, value, self._completion)
            if self._binary:
                low, high = np.clip([low, high], *target.limits)
            rows.append([value.estimate, error, low, high])
        table = pd.DataFrame(rows, self._questions.index, ["estimate", "se", "low", "high"])
        return table if interval else table[["estimate", "se"]]

    def tipping_point(self, null: float) -> float | None:
        found = [self._tipping_point(target, null) for target in self._questions.targets]
        return min((delta for delta in found if delta is not None), key=abs, default=None)

    def _tipping_point(self, target: Target, null: float) -> float | None:
        def excess(delta: float) -> float:
            """Without the division, which may have a pole."""
            top, bottom = target.fraction({m: self._mean(m, delta).estimate for m in target.means})
            return float(top - null * bottom)

        if not (start := excess(0)):
            return 0.0
        inner, spread = 0.0, 1 if self._binary else np.std(self._column.numbers) or 1
        for outer in _LOG_ODDS if self._binary else _DEVIATIONS * spread:
            signs = [sign for sign in (-1, 1) if excess(sign * outer) * start <= 0]
            if signs:
                roots = (brentq(excess, sign * inner, sign * outer, rtol=1e-6) for sign in signs)
                return float(min(roots, key=abs))
            inner = outer
        return None

    def _mean(self, mean: MeanScore, delta: float) -> Value:
        completion = self._completion
        if not delta:
            return self._at_zero[mean]
        # A mean moves in step with its shift, so one change serves for every delta.
        log_odds = float(np.clip(delta, -100, 100)) if self._binary else None
        if (mean, log_odds) not in self._changes:
            self._changes[mean, log_odds] = completion.change(
                mean, completion.shift(self._where, log_odds)
            )
        times = float(np.diff(mean.scores[completion.outcome])[0]) if self._binary else delta
        return completion.base[mean].plus(self._changes[mean, log_odds], times)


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
    return {name: columns[name].code(text) for name, text in values.items()}
