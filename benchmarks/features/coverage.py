"""`estimate`: its errors and intervals, on simulated data with a known answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from benchmarks.targets import Row, row
from reasoner import estimate

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
SIZES = (1_000, 4_000, 16_000)
# A covariate of mean 0: a sign for tables, and a normal amount for regressions.
Covariate = Callable[[], Any]


def coin(random: Generator, logit: Any) -> Any:
    return (random.random(len(logit)) < expit(logit)).astype(np.int8)


def hide(random: Generator, values: Any, logit: Any) -> Any:
    return np.where(coin(random, logit), np.nan, values)


def at_random(random: Generator, covariate: Covariate) -> dict[str, Any]:
    z = covariate()
    return {"Z": z, "Y": hide(random, 1 + z + random.normal(size=len(z)), z - 1)}


def not_at_random(random: Generator, covariate: Covariate) -> dict[str, Any]:
    x = covariate()
    y = coin(random, x)
    return {"X": hide(random, x, y - 1.5), "Y": hide(random, y, x - 1)}


def causal(random: Generator, covariate: Covariate) -> dict[str, Any]:
    z = covariate()
    x = coin(random, z / 2)
    y = x * (1 + z) + z + random.normal(size=len(z))
    return {"Z": z, "X": x, "Y": hide(random, y, z + x / 2 - 1.5)}


def clustered(random: Generator, covariate: Covariate) -> dict[str, Any]:
    a, b = covariate(), covariate()
    u = coin(random, a)
    y = 0.5 + u + b + random.normal(size=len(a))
    return {"a": a, "b": b, "u": hide(random, u, b / 2 - 1), "Y": hide(random, y, b - 1)}


class Study(NamedTuple):
    name: str
    graph: str
    query: str
    truth: float
    simulate: Callable[[Generator, Covariate], dict[str, Any]]
    terms: str | None = None


STUDIES = (
    Study("MAR", "Z -> {Y R_Y}", "E[Y]", 1, at_random),
    Study("MNAR", "X -> Y -> R_X; X -> R_Y", "P(Y=1)", 0.5, not_at_random),
    Study("causal", "Z -> {X Y R_Y}; X -> {Y R_Y}", EFFECT, 1, causal, "X:Z"),
    Study("cluster", "cluster Z = {a, b}; cluster C = {u, Y}; Z -> {C R_C}", "E[Y]", 1, clustered),
)


def measure(quick: bool) -> list[Row]:
    rows: list[Row] = []
    for study in STUDIES:
        for model in (None, "glm"):
            rows += accuracy(study, model, repeats=2 if quick else 400)
    return rows


def replicate(study: Study, model: str | None, rows: int, repeats: int, draws: int) -> pd.DataFrame:
    """One row of estimates for each simulated data set."""
    random = np.random.default_rng([rows, draws])

    def covariate() -> Any:
        return random.normal(size=rows) if model else random.choice([-1, 1], rows)

    options = {"model": model, "terms": study.terms if model else None, "bootstrap": draws}
    samples = (pd.DataFrame(study.simulate(random, covariate)) for _ in range(repeats))
    return pd.concat(
        estimate(study.graph, study.query, data, seed=seed, **options).table
        for seed, data in enumerate(samples)
    )


def accuracy(study: Study, model: str | None, repeats: int) -> Iterator[Row]:
    name = f"{study.name}, by {'regression' if model else 'tables'}"
    errors = [replicate(study, model, n, min(repeats, 200), 0) - study.truth for n in SIZES]
    spread = [np.sqrt(np.mean(error["estimate"].to_numpy() ** 2)) for error in errors]
    slope = np.polyfit(np.log(SIZES), np.log(spread), 1)[0]
    yield row(f"{name}: power of n in the error", slope, "", "about -0.5")
    bias = abs(errors[-1]["complete_cases"].mean()) / spread[-1]
    yield row(f"{name}: complete cases' bias over our error, n = {SIZES[-1]:,}", bias, "times")
    ends = replicate(study, model, SIZES[0], repeats, draws=99 if model else 999)
    covered = (ends["low"] <= study.truth) & (study.truth <= ends["high"])
    yield row(f"{name}: coverage of 95% intervals", 100 * covered.mean(), "%", "92 to 98")
