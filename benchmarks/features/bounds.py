"""`bounds` and `sensitivity`: their speed."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from causaldata import nhefs
from scipy.special import expit

from benchmarks.targets import Row, row
from reasoner import bounds, read_graph, sensitivity
from tests.truth import population, random_model, sample

EXAMPLES = Path(__file__).parents[2] / "examples"
EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
# A graph, a query, and the variables that have more than two levels.
SMALL = {
    "outcome": ("Y -> R_Y", "P(Y=1)", {}),
    "trial": ("X -> Y; {X, Y} -> R_Y", EFFECT, {}),
    "shadow": ("X -> Y -> R_Y", "P(Y=1)", {"Y": 3}),
    "exposure": ("X -> Y; {X, Y} -> R_X", EFFECT, {}),
    "confounder": ("C -> {X, Y, R_C}; X -> {Y, R_C}", EFFECT, {}),
    "two": ("X -> Y -> R_Y; X -> R_X", "P(Y=1 | X=1)", {}),
    "instrument": ("Z -> X -> Y -> R_Y; U -> {X, Y, R_Y}; latent U", EFFECT, {}),
}


def measure(quick: bool) -> list[Row]:
    return [*small(), *large(2_000 if quick else 100_000), *(() if quick else amounts())]


def exact(graph: str, query: str, model: Any) -> Any:
    return bounds(graph, query, population(model), interval=False, weights="weight")


def seconds(call: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = perf_counter()
    call(*arguments, **options)
    return perf_counter() - start


def coin(random: np.random.Generator, log_odds: Any) -> Any:
    return 1 * (random.random(len(log_odds)) < expit(log_odds))


def small() -> Iterator[Row]:
    cases = [(g, query, random_model(g, 1, levels)) for g, query, levels in SMALL.values()]
    exact(*cases[3])  # the first call loads the libraries
    times = [seconds(exact, *case) for case in cases]
    yield row("`bounds` on a small exact law, median", 1000 * float(np.median(times)), "ms")
    yield row("The slowest of them", max(times), "s", "under 2")
    graph, query, model = cases[1]
    data = sample(model, 1000)
    yield row(
        "With an interval, on 1,000 rows", seconds(bounds, graph, query, data), "s", "about 1"
    )
    taken = seconds(lambda: sensitivity(graph, query, data, gamma=[1, 2, 4]).tipping_point)
    yield row("Three gammas and the tipping point", taken, "s")


def large(rows: int) -> Iterator[Row]:
    random, names = np.random.default_rng(0), [f"C{number}" for number in range(12)]
    data = pd.DataFrame(random.integers(0, 2, (rows, 12)), columns=names)
    risk = data.mean(axis="columns") * 4 - 2
    data["X"] = coin(random, risk)
    outcome = coin(random, risk + data["X"])
    data["Y"] = np.where(coin(random, outcome / 2 - 1.5), np.nan, outcome)
    graph = f"{{{' '.join(names)}}} -> {{X Y R_Y}}; X -> {{Y R_Y}}; Y -> R_Y"
    taken = seconds(bounds, graph, EFFECT, data, {"Y -> R_Y": 2})
    yield row(f"Twelve binary covariates, {rows:,} rows", taken, "s", "under 5")


def amounts() -> Iterator[Row]:
    graph, data = read_graph(EXAMPLES / "nhefs.graph"), nhefs.load_pandas().data
    effect = "E[wt82_71 | do(qsmk=1)] - E[wt82_71 | do(qsmk=0)]"
    yield row("NHEFS at gamma 2", seconds(sensitivity, graph, effect, data, gamma=2), "s")
    yield row(
        "NHEFS at three deltas", seconds(sensitivity, graph, effect, data, delta=[-5, 0, 5]), "s"
    )
    files = EXAMPLES / "smoking.graph", "P(Income <= 40)", EXAMPLES / "smoking.csv"
    command = [sys.executable, "-m", "reasoner", "bounds", *files]
    yield row(
        "`reasoner bounds`, from start to end", seconds(subprocess.check_output, command), "s"
    )
