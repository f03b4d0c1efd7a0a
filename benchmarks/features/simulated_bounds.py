"""`bounds` and `sensitivity` by simulation: how often they are sharp, and how often they cover."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, count, islice
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.families import random_small
from benchmarks.features.bounds import EFFECT, SMALL, coin, exact
from benchmarks.targets import Row, row
from reasoner import QueryError, bounds, parse_graph, recover, sensitivity
from reasoner.bounding.questions import sides_of
from tests.bounding.support import checked_bounds, one_number
from tests.truth import random_claim, random_model, sample

_FIRST_SEEDS = (55000, 65000)


def drawn(**options: bool) -> Callable[[int], tuple[str, str]]:
    return lambda seed: random_claim(seed, 3 + seed % 4, **options)


def from_small(seed: int) -> tuple[str, str]:
    (claim,) = random_small(seed, 1, [3 + seed % 4])
    return claim["graph"], claim["query"]


KINDS = {
    "plain claims": drawn(),
    "claims of the family `small`": from_small,
    "claims with latents, dropout and shared indicators": drawn(unusual=True),
    "claims with selection": drawn(selected=True),
}
COVERED = ("outcome", "trial", "shadow", "exposure", "instrument")


def measure(quick: bool) -> list[Row]:
    claims, runs = (1, 1) if quick else (400, 400)
    return [*sharpness(claims, 1 if quick else 10), *coverage(runs), *shifts(runs)]


def unrecoverable(
    draw: Callable[[int], tuple[str, str]], first: int
) -> Iterator[tuple[int, str, Any]]:
    """Each with a query for one number, unless dropout rules its conditions out."""
    for seed in count(first):
        graph, table = draw(seed)
        if recover(graph, table, shrink=False).obstruction:
            query = one_number(parse_graph(graph), table, seed)
            with suppress(QueryError):
                for side in sides_of(query):
                    recover(graph, side, 0.01)
                yield seed, graph, query


def sharpness(claims: int, time_limit: float) -> Iterator[Row]:
    """A bound that misses the truth, or a witness that is no model, stops the run."""
    shares = []
    for kind, draw in KINDS.items():
        sharp, runs = 0, (unrecoverable(draw, first) for first in _FIRST_SEEDS)
        for seed, graph, query in islice(chain.from_iterable(zip(*runs, strict=True)), claims):
            model = random_model(graph, seed, 2)
            sharp += checked_bounds(graph, query, model, None, time_limit).table["gap"].max() < 1e-4
        shares.append(100 * sharp / claims)
        yield row(f"Sharp bounds, {kind}", shares[-1], "%", "at least 95")
    yield row("Sharp bounds, all four kinds", float(np.mean(shares)), "%", "at least 95")


def coverage(runs: int) -> Iterator[Row]:
    for name in COVERED:
        graph, query, levels = SMALL[name]
        covered, start = np.zeros(2), process_time()
        for seed in range(runs):
            model = random_model(graph, seed // 10, levels)
            true = exact(graph, query, model).table.iloc[0]
            found = bounds(graph, query, sample(model, 1000, seed)).table.iloc[0]
            covered += found["low"] <= true["lower"], found["high"] >= true["upper"]
        yield row(
            f"Coverage of the worse end, {name}", 100 * covered.min() / runs, "%", "at least 94"
        )
        yield row(f"Time at 1,000 rows, {name}", (process_time() - start) / runs, "s", "about 1")


def shifted(seed: int, rows: int, delta: float) -> tuple[str, pd.DataFrame, float]:
    """A curved outcome whose missing values are higher by delta; also the true effect of X."""
    random = np.random.default_rng(seed)

    def outcome(z: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        missing = coin(random, x + np.sin(2 * z) - 1.5)
        return x + np.cos(z) + x * z**2 / 2 + delta * missing + random.normal(size=len(z)), missing

    z = random.normal(size=rows)
    x = coin(random, z / 2)
    y, missing = outcome(z, x)
    data = pd.DataFrame({"Z": z, "X": x, "Y": np.where(missing, np.nan, y)})
    z = random.normal(size=10**6)
    effect = np.mean(outcome(z, np.ones(len(z)))[0] - outcome(z, np.zeros(len(z)))[0])
    return "Z -> {X Y R_Y}; X -> {Y R_Y}; Y -> R_Y", data, float(effect)


def shifts(runs: int) -> Iterator[Row]:
    errors, covered = [], 0
    for seed in range(runs):
        graph, data, effect = shifted(seed, 2000, 2)
        found = sensitivity(graph, EFFECT, data, delta=[2]).table.iloc[0]
        errors.append(found["estimate"] - effect)
        covered += found["low"] <= effect <= found["high"]
    yield row("Bias of delta adjustment at the true shift", float(np.mean(errors)), "")
    yield row("Its coverage", 100 * covered / runs, "%", "93 to 97")
