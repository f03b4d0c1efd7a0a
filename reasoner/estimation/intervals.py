"""Standard errors and 95% intervals, from the influence values or from bootstrap draws."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from reasoner.data.arrays import Array
from reasoner.data.sample import Sample
from reasoner.estimation.contrasts import COMPLETE, ESTIMATE, PLUG_IN, Numbers
from reasoner.estimation.rows import Rows

# With a greater share of failed draws, the rest no longer show the sampling error.
MOST_FAILED = 0.05


class Intervals:
    def __init__(self, table: Numbers, rows: Rows, draws: int, ratio: bool, odds: bool) -> None:
        """A positive `ratio` gets its interval on the log scale. For `odds`, so is the error."""
        estimate, plug_in, complete = table.values[[ESTIMATE, PLUG_IN, COMPLETE]]
        drawn, drawn_complete = np.split(table.values[3:], 2)
        self.failed = np.isnan(drawn) & ~np.isnan(estimate)
        self.influence = table.influence / estimate if odds else table.influence + estimate * 0
        if draws:
            se, low, high = _percentiles(estimate, drawn, odds)
        else:
            known = len(self.influence) and rows.design.people > 1
            se = np.sqrt(rows.variance(self.influence)) if known else estimate * np.nan
            margin = rows.design.critical_value() * se * [[-1], [1]]
            low, high = estimate + margin
            if ratio and table.limits[0] == 0:
                relative = margin if odds else np.where(margin == 0, 0, margin / estimate)
                low, high = np.where(estimate > 0, estimate * np.exp(relative), (low, high))
            low, high = low.clip(*table.limits), high.clip(*table.limits)
        self.columns = {"estimate": estimate, "se": se, "low": low, "high": high}
        self.columns |= {"plug_in": plug_in, "complete_cases": complete}
        if draws:
            _, low, high = _percentiles(complete, drawn_complete, odds)
            self.columns |= {"complete_low": low, "complete_high": high}

    def remarks(self, sample: Sample) -> Iterator[str]:
        draws = len(self.failed)
        if not draws and not len(self.influence):
            yield "The table is too large for standard errors. Choose values in the query."
        if np.any(self.columns["se"] <= 1e-13 * abs(self.columns["estimate"])):
            yield "Where se is 0, the rows do not vary or the graph fixes the value. Doubt remains."
        if draws and (withheld := int(np.sum(self.failed.mean(axis=0) > MOST_FAILED))):
            yield (
                f"No interval for {withheld:,} cell(s): more than {MOST_FAILED:.0%} of the draws"
                " failed, since they left a stratum empty."
            )
        if 0 < draws < 100:
            yield "So few draws give rough intervals; take 1,000."
        if sample.weighted and sample.design.people == sample.size and sample.design.psus is None:
            yield (
                "The intervals take each row for one respondent with a sampling weight."
                " If the weights count people, pass them as counts."
            )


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
