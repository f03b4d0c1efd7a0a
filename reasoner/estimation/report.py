"""From numbers to an `Estimate`, with intervals from influence values or from bootstrap draws."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from reasoner.data.arrays import Array, group, within_strata
from reasoner.data.sample import Sample
from reasoner.errors import QueryError
from reasoner.estimation.contrasts import COMPLETE, ESTIMATE, PLUG_IN, Numbers
from reasoner.estimation.outcome import Estimate
from reasoner.estimation.presentation import table_index
from reasoner.estimation.reach import margin
from reasoner.estimation.rows import Rows
from reasoner.estimation.solution import Notes
from reasoner.results.result import Result
from reasoner.values.query import Contrast, Query

# With a greater share of failed draws, the rest no longer show the sampling error.
MOST_FAILED = 0.05
# The skewness of a count of 16 rare events.
_MOST_SKEW = 0.25


def report(
    query: Query | Contrast | str,
    results: Iterable[Result],
    table: Numbers,
    notes: Notes,
    rows: Rows,
    sample: Sample,
    se_factor: float = 1,
) -> Estimate:
    estimate, plug_in, complete = table.values[[ESTIMATE, PLUG_IN, COMPLETE]]
    drawn, drawn_complete = np.split(table.values[3:], 2)
    failed = np.isnan(drawn) & ~np.isnan(estimate)
    influence = table.influence / estimate if table.odds else table.influence + estimate * 0
    influence, reach = np.split(influence, [rows.size])
    se = low = high = estimate * np.nan
    if len(drawn):
        se, low, high = _percentiles(estimate, drawn, table.odds)
    elif not len(influence):
        notes.remarks += ["The table is too large for standard errors. Choose values in the query."]
    elif rows.design.people > 1:
        se = se_factor * np.sqrt(rows.variance(influence))
        variance = se**2 + _unseen(influence, rows, notes.thin)
        low, high = _ends(table, se, margin(variance, influence, reach, rows)).clip(*table.limits)
    if (flat := (table.slack != 0) & ~np.isnan(low)).any():
        wider = np.hypot([estimate - low, high - estimate], table.slack) * [[-1], [1]]
        wider = np.where(np.isfinite(wider), estimate + wider, np.nan).clip(*table.limits)
        low, high = np.where(flat, wider, [low, high])
        notes.remarks += [
            "Where a cell's rows do not vary, as with no events or one PSU, se understates the"
            " error. The interval allows for that, or is NA."
        ]
    columns = {"estimate": estimate, "se": se, "low": low, "high": high}
    columns |= {"plug_in": plug_in, "complete_cases": complete}
    if len(drawn):
        _, low, high = _percentiles(complete, drawn_complete, table.odds)
        low, high = np.where(flat, np.nan, [low, high])
        columns |= {"complete_low": low, "complete_high": high}
    certain = (se <= 1e-13 * abs(estimate)) & ~flat
    return Estimate(
        query,
        pd.DataFrame(columns, table_index(table.labels, query)),
        tuple(results),
        rows=len(sample.index),
        rows_used=int(np.sum(rows.copies * notes.used)),
        complete_rows=int(sample.complete.sum()),
        models=tuple(dict.fromkeys(notes.models)),
        draws=len(drawn),
        failed_draws=int(failed.any(axis=1).sum()),
        degrees_of_freedom=sample.design.degrees_of_freedom,
        remarks=tuple(dict.fromkeys([*notes.remarks, *_remarks(certain, failed, sample)])),
        _by_data_row=partial(_by_data_row, influence, rows.of_row, sample),
    )


def _remarks(certain: Array, failed: Array, sample: Sample) -> Iterator[str]:
    if certain.any():
        yield "Where se is 0, the rows do not vary or the graph fixes the value. Doubt remains."
    if len(failed) and (withheld := int(np.sum(failed.mean(axis=0) > MOST_FAILED))):
        yield (
            f"No interval for {withheld:,} cell(s): more than {MOST_FAILED:.0%} of the draws"
            " failed, since they left a stratum empty."
        )
    if 0 < len(failed) < 100:
        yield "So few draws give rough intervals; take 1,000."
    if sample.weighted and sample.design.people == sample.size and sample.design.psus is None:
        yield (
            "The intervals take each row for one respondent with a sampling weight."
            " If the weights count people, pass them as counts."
        )


def _by_data_row(influence: Array, of_row: Array, sample: Sample) -> pd.DataFrame:
    if not len(influence):
        raise QueryError("the table is too large for influence values; choose values in the query")
    return sample.by_data_row(sample.design.by_row(influence, of_row))


def _unseen(influence: Array, rows: Rows, thin: list[Array]) -> Array | float:
    """The variance that thin strata hide. One of n people shows only (n - 1) / n of its own."""
    if not thin or rows.design.psus is not None:
        return 0
    inside = np.any([own >= 0 for own in thin], axis=0)
    strata = group((own[inside] for own in thin), int(inside.sum()))[0]
    values = within_strata(influence[inside], strata, rows.mass[inside])
    others = (np.bincount(strata, rows.people[inside]) - 1).clip(1)[strata]
    return np.asarray(rows.squares[inside] / others @ values**2 / rows.mass.sum() ** 2)


def _ends(table: Numbers, se: Array, margin: Array) -> Array:
    """Errors are skewed in a positive ratio, which takes logarithms, and in a rare chance."""
    estimate, signs = table.values[ESTIMATE], np.array([[-1], [1]])
    ends = estimate + signs * margin
    if table.limits == (0, np.inf):
        relative = margin if table.odds else margin / estimate
        ends = np.where(estimate > 0, estimate * np.exp(signs * relative), ends)
    if table.limits == (0, 1):
        spread = estimate * (1 - estimate)
        pull = margin**2 / spread / 2
        rare = (spread > 0) & (abs(1 - 2 * estimate) * se > _MOST_SKEW * spread)
        ends = np.where(rare, wilson(estimate, margin, pull, signs), ends)
    return np.asarray(ends)


def wilson(chance: Array, margin: Array, pull: Array, sign: Array | int = 1) -> Array:
    """An end of Wilson's interval. `pull` is the squared critical value over twice the people."""
    return np.asarray((chance + pull + sign * np.hypot(margin, pull)) / (1 + 2 * pull))


def _percentiles(point: Array, drawn: Array, log: bool) -> Array:
    """The standard deviation and the two ends, for each cell with few enough failed draws."""
    found, failed = np.full((3, len(point)), np.nan), np.isnan(drawn).mean(axis=0)
    sound = ~np.isnan(point) & (failed <= MOST_FAILED)
    # The second is much slower. Weibull's rule keeps the level right with few draws.
    for cells, quantile in (
        (sound & (failed == 0), np.quantile),
        (sound & (failed > 0), np.nanquantile),
    ):
        if cells.any():
            own = drawn[:, cells]
            found[0, cells] = np.nanstd(np.log(own) if log else own, axis=0)
            found[1:, cells] = quantile(own, [0.025, 0.975], axis=0, method="weibull")
    return found
