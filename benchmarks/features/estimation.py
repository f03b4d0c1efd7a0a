"""`estimate`: its speed and memory."""

from __future__ import annotations

import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from causaldata import nhefs

from benchmarks.families.samples import coin, record as hide
from benchmarks.targets import Row, row
from reasoner import estimate

EXAMPLES = Path(__file__).parents[2] / "examples"


def measure(quick: bool) -> list[Row]:
    return list(costs(20_000, draws=20) if quick else costs(1_000_000, draws=1_000))


def seconds(*arguments: Any, **options: Any) -> float:
    start = process_time()
    estimate(*arguments, **options)
    return process_time() - start


def cohort(rows: int, columns: int) -> tuple[str, str, pd.DataFrame]:
    """An effect that is adjusted for all other columns, which are binary."""
    random = np.random.default_rng(columns)
    names = [f"Z{at}" for at in range(columns - 2)]
    data = pd.DataFrame(random.integers(0, 2, (rows, len(names))), columns=names)
    data["X"] = coin(random, data["Z0"] - 0.5)
    data["Y"] = hide(random, coin(random, data["X"] - data["Z1"]), data["Z1"] - 1.5)
    return f"{{{' '.join(names)}}} -> {{X Y R_Y}}; X -> Y", "P(Y | do(X))", data


def costs(rows: int, draws: int) -> Iterator[Row]:
    for model in (None, "glm"):  # the first call loads the libraries
        estimate(*cohort(100, 4), model=model)
    graph, query, data = cohort(rows, 12)
    alone = seconds(graph, query, data)
    yield row(f"`estimate` by tables, {rows:,} rows of 12 columns", alone, "s", "under 1")
    more = seconds(graph, query, data, bootstrap=draws) - alone
    yield row(f"{draws:,} bootstrap draws more", more, "s", "under 5")
    yield row("The same rows by regression", seconds(graph, query, data, model="glm"), "s")
    with TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "data.csv"), index=False)
        yield row("The same rows by tables from a CSV file", seconds(graph, query, path), "s")

    wide = cohort(rows, 30)
    yield row(f"By tables, {rows:,} rows of 30 columns", seconds(*wide), "s")
    tracemalloc.start()
    estimate(*wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield row("Its peak memory beyond the DataFrame", peak / 1e6, "MB", "under 1000")

    squares = [f"I({name}**2)" for name in ("age", "smokeintensity", "smokeyrs", "wt71")]
    for name in ("nhefs", "nhefs-income"):
        taken = seconds(
            (EXAMPLES / f"{name}.graph").read_text(encoding="utf-8"),
            "E[wt82_71 | do(qsmk=1)] - E[wt82_71 | do(qsmk=0)]",
            nhefs.load_pandas().data,
            model="glm",
            terms=" + ".join([*squares, "qsmk:smokeintensity"]),
            bootstrap=draws,
        )
        yield row(f"NHEFS with {draws:,} draws, `{name}.graph`", taken, "s", "under 10")
