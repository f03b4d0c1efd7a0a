"""Percentile intervals, by replaying the recorded arithmetic on resampled rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm.auto import tqdm

from reasoner.data.arrays import Array
from reasoner.errors import QueryError
from reasoner.estimation.patterns import Units
from reasoner.estimation.plan import Node, Program, Values

# With a greater share of failed draws, the rest no longer show the sampling error.
MOST_FAILED = 0.05
MOST_VALUES = 50_000_000
# Draws are taken in batches of about this many numbers an array.
_BATCH_VALUES = 2**20


@dataclass(frozen=True)
class Intervals:
    low: Array
    high: Array
    # For each cell and draw, whether the cell has an estimate but the draw gave none.
    failed: Array


def bootstrap(
    nodes: Sequence[Node],
    numbers: Callable[[Mapping[Node, Values]], Array],
    point: Array,
    units: Units,
    draws: int,
) -> Intervals:
    """`numbers` turns the nodes' values into the cells, which are `point` on the data."""
    if len(point) * draws > MOST_VALUES:
        raise QueryError(
            f"{draws:,} draws of this table are more than {MOST_VALUES:,} values;"
            " take fewer draws, or choose values in the query"
        )
    program = Program(nodes)
    largest = max(len(units.copies), len(point), *(node.size for node in program.nodes))
    step = min(max(_BATCH_VALUES // largest, 4), 64)
    results = np.empty((len(point), draws))
    with tqdm(
        total=draws, desc="Bootstrap", unit="draw", delay=0.5, leave=False, disable=None
    ) as bar:
        for first in range(0, draws, step):
            count = min(step, draws - first)
            results[:, first : first + count] = numbers(program.run(units.draw(count)))
            bar.update(count)
    failed = np.isnan(results) & ~np.isnan(point)[:, None]
    sound = ~np.isnan(point) & (failed.mean(axis=1) <= MOST_FAILED)
    ends = np.full((2, len(point)), np.nan)
    whole = ~failed.any(axis=1)
    # The second is much slower. Weibull's rule keeps the level right with few draws.
    for rows, quantile in ((sound & whole, np.quantile), (sound & ~whole, np.nanquantile)):
        if rows.any():
            ends[:, rows] = quantile(results[rows], [0.025, 0.975], axis=1, method="weibull")
    return Intervals(ends[0], ends[1], failed)
