"""`implications` and `falsify`: their speed, and what their tests add to `estimate`."""

from __future__ import annotations

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from timeit import repeat
from unittest.mock import patch

import numpy as np

from benchmarks.features.simulated_falsification import STUDIES
from benchmarks.features.syntax import random_graph
from benchmarks.targets import Row, row
from reasoner import estimate, falsify, implications
from reasoner.command import main
from reasoner.falsification import remarks


def seconds(job: Callable[[], object]) -> float:
    return min(repeat(job, timer=process_time, number=1, repeat=3))


def cost_in_estimate(job: Callable[[], object]) -> float:
    """The time with the tests, none of them remembered, over the time without."""
    with patch("reasoner.estimation.plan.doubts", return_value=[]):
        alone = seconds(job)
    return seconds(lambda: (remarks._bearing.cache_clear(), job())) / alone


def measure(quick: bool) -> list[Row]:
    size = 10 if quick else 100
    listing = seconds(partial(implications, random_graph(size, 2 * size)))
    rows = [row(f"`implications`, {size} variables", listing, "s")]
    large = 5_000 if quick else 1_000_000
    for name, count in ("discrete", 1000), ("discrete", large), ("interacting", 1000):
        study = STUDIES[name]
        data = study.data(np.random.default_rng(1), count, 0.8)
        taken = seconds(partial(falsify, study.graph, data))
        rows.append(row(f"`falsify`, {count:,} rows, {name}", taken, "s"))
        ratio = cost_in_estimate(partial(estimate, study.graph + "; Z -> Y", "E[Y]", data))
        rows.append(row("`estimate` on them, with its tests over without", ratio, "×", "under 2"))
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        data.to_csv(path := Path(folder, "data.csv"))
        taken = seconds(partial(main, ["falsify", study.graph, str(path)]))
    return [*rows, row("`reasoner falsify` on those rows, once loaded", taken, "s")]
