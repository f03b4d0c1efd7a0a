"""`falsify` by simulation: how often it rejects right graphs, and finds a missing edge."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from benchmarks.targets import Row, row
from reasoner import falsify


class Study(NamedTuple):
    """Z has no edge into R_Y in `graph`. In `data`, `leak` is its effect on those log odds."""

    graph: str
    data: Callable[[Generator, int, float], pd.DataFrame]
    options: dict[str, Any] = {}  # noqa: RUF012


def coin(random: Generator, log_odds: Any) -> Any:
    return 1 * (random.random(len(log_odds)) < expit(log_odds))


def hide(random: Generator, values: Any, log_odds: Any) -> Any:
    return np.where(coin(random, log_odds), np.nan, values)


def discrete(random: Generator, rows: int, leak: float) -> pd.DataFrame:
    z = random.integers(0, 2, rows)
    x = coin(random, z - 0.5) + coin(random, z - 1.0)
    y = hide(random, coin(random, x - 1.0), (x == 1) - 1.5 + leak * z)
    return pd.DataFrame({"Z": z, "X": x, "Y": y, "W": random.integers(0, 4, rows)})


def rare(random: Generator, rows: int, leak: float) -> pd.DataFrame:
    z = random.choice(7, rows, p=[0.5, 0.3, 0.14, 0.03, 0.015, 0.01, 0.005])
    x = coin(random, z - 2.0)
    y = hide(random, coin(random, 2.0 * x - 3), 1.5 * x - 3.5 + 2 * leak * (z == 1))
    return pd.DataFrame({"Z": z, "X": x, "Y": y, "W": random.random(rows) < 0.02})


def curved(random: Generator, rows: int, leak: float) -> pd.DataFrame:
    x, noise = random.normal(size=rows), random.normal(size=(2, rows))
    z = x**2 + np.sin(3 * x) + 0.5 * noise[0]
    y = np.cos(2 * x) + np.exp(x / 2) * (1 + 0.3 * noise[1])
    return pd.DataFrame({"Z": z, "X": x, "Y": hide(random, y, np.sin(3 * x) - 1 + leak * noise[0])})


def bent_leak(random: Generator, rows: int, leak: float) -> pd.DataFrame:
    z = random.normal(size=rows)
    x = np.exp(z / 2 + random.normal(size=rows))
    y = np.log(x) + 0.2 * random.standard_t(3, rows)
    return pd.DataFrame({"Z": z, "X": x, "Y": hide(random, y, np.tanh(x) - 2 + leak * z**2 / 2)})


def interacting(random: Generator, rows: int, leak: float) -> pd.DataFrame:
    a, b, c = random.normal(size=rows), random.uniform(-2, 2, rows), random.integers(0, 3, rows)
    shared, noise = a * b + np.sin(2 * a) * (c - 1), random.normal(size=(2, rows))
    y = hide(random, shared + abs(b) + noise[1], shared - 1 + leak * noise[0])
    return pd.DataFrame({"A": a, "B": b, "C": c, "Z": shared + noise[0], "Y": y})


def many(random: Generator, rows: int, leak: float) -> pd.DataFrame:
    causes, noise = random.normal(size=(rows, 8)), random.normal(size=(2, rows))
    shared = 2 * np.tanh(causes.sum(axis=1) / 2) + causes[:, 0] * causes[:, 1] / 2
    y = hide(random, shared + noise[1], shared / 2 - 1 + leak * noise[0])
    return pd.DataFrame(causes, columns=list("ABCDEFGH")).assign(Z=shared + noise[0], Y=y)


def survey(random: Generator, rows: int, leak: float) -> pd.DataFrame:
    """Thirty PSUs that differ in each variable, sampled with chances that depend on Z and Y."""
    psu = np.arange(2 * rows) % 30
    places = 0.4 * random.normal(size=(4, 30))[:, psu]
    z, x = coin(random, places[0]), places[1] + random.normal(size=2 * rows)
    y = x**2 + places[2] + random.normal(size=2 * rows)
    chance = np.where(z == (y > 1), 0.75, 0.25)
    y = hide(random, y, x / 2 - 1 + places[3] + 1.5 * leak * z)
    data = pd.DataFrame({"Z": z, "X": x, "Y": y, "w": 1 / chance, "s": psu // 2, "psu": psu % 2})
    return data[random.random(2 * rows) < chance]


def copies(random: Generator, rows: int, leak: float) -> pd.DataFrame:
    return pd.concat([interacting(random, rows // 2, leak).reset_index()] * 3)


CHAIN, CAUSES = "Z -> X -> {Y R_Y}", "{A B C} -> {Z Y R_Y}"
STUDIES = {
    "discrete": Study(f"{CHAIN}; W", discrete),
    "rare levels": Study(f"{CHAIN}; W", rare),
    "curved": Study("X -> {Z Y R_Y}", curved),
    "a U-shaped edge": Study(CHAIN, bent_leak),
    "interacting": Study(CAUSES, interacting),
    "eight causes": Study("cluster K = {A B C D E F G H}; K -> {Z Y R_Y}", many),
    "survey": Study("X -> {Y R_Y}; Z", survey, {"weights": "w", "strata": "s", "psu": "psu"}),
    "three rows a person": Study(CAUSES, copies, {"psu": "index"}),
}


def rejections(study: Study, leak: float, runs: int, rows: int = 1000) -> list[list[str]]:
    """The rejected edges of each run."""
    samples = (study.data(np.random.default_rng(seed), rows, leak) for seed in range(runs))
    return [falsify(study.graph, data, **study.options).rejected.edge.tolist() for data in samples]


def measure(quick: bool) -> list[Row]:
    runs, rows = 2 if quick else 1000, []
    for name, study in STUDIES.items():
        false = np.mean([bool(edges) for edges in rejections(study, 0, runs)])
        rows.append(row(f"A right graph is rejected: {name}", 100 * false, "%", "at most 7"))
        found = np.mean(["Z -> R_Y" in edges for edges in rejections(study, 0.8, runs // 2)])
        rows.append(row(f"A missing edge is named: {name}", 100 * found, "%", "at least 90"))
    return rows
