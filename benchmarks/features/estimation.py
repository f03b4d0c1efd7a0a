"""`estimate`: its speed and memory, interval included."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from timeit import timeit
from typing import Any

import numpy as np
import pandas as pd
from causaldata import nhefs

from benchmarks.families.samples import STUDIES, coin, record
from benchmarks.targets import Row, row
from reasoner import estimate

EXAMPLES = Path(__file__).parents[2] / "examples"
_MICE = """suppressMessages(library(mice))
data <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)
impute <- function() complete(mice(data, 20, printFlag = FALSE), "all")
cat(system.time(pool(lapply(impute(), lm, formula = Y ~ .)))[["user.self"]])"""


def measure(quick: bool) -> list[Row]:
    for model in (None, "glm"):  # the first call loads the libraries
        estimate(*binary(300, 4), model=model)
    sizes = (1000, 2000) if quick else (1000, 10_000, 100_000)
    return [*learners(sizes), *tables(*((20_000, 20) if quick else (1_000_000, 1000)))]


def seconds(*arguments: Any, **options: Any) -> float:
    start = process_time()
    estimate(*arguments, **options)
    return process_time() - start


def megabytes(*arguments: Any) -> float:
    tracemalloc.start()
    estimate(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def learners(sizes: tuple[int, ...]) -> Iterator[Row]:
    study = STUDIES["cohort"]
    asked = {rows: (study.graph, study.query, study.data(7, rows)) for rows in sizes}
    taken = {rows: seconds(*arguments) for rows, arguments in asked.items()}
    for rows in sizes:
        yield row(f"`cohort`, {rows:,} rows", taken[rows], "s", "under 10")
    growth = taken[sizes[-1]] / taken[sizes[-2]]
    yield row("The last over the one before", growth, "×", "at most 12")
    yield row("Peak memory of the last", megabytes(*asked[sizes[-1]]), "MB", "under 1000")
    with TemporaryDirectory() as folder:
        asked[1000][2].to_csv(path := Path(folder, "data.csv"), index=False)
        words = [sys.executable, "-m", "reasoner", "estimate", study.graph, study.query, path]
        whole = timeit(lambda: subprocess.check_output(words), number=1)
        yield row("`cohort`, 1,000 rows, by the command", whole, "s")
        if shutil.which("Rscript"):
            mice = subprocess.run(["Rscript", "-e", _MICE, path], capture_output=True, check=False)
            if not mice.returncode:
                ratio = float(mice.stdout) / taken[1000]
                yield row("mice with 20 imputations over `estimate`", ratio, "×", "at least 4")


def binary(rows: int, columns: int) -> tuple[str, str, pd.DataFrame]:
    """An effect that is adjusted for all other columns."""
    random = np.random.default_rng(columns)
    names = [f"Z{at}" for at in range(columns - 2)]
    data = pd.DataFrame(random.integers(0, 2, (rows, len(names))), columns=names)
    data["X"] = coin(random, data["Z0"] - 0.5).astype(int)
    data["Y"] = record(random, coin(random, data["X"] - data["Z1"]), 1.5 - data["Z1"])
    return f"{{{' '.join(names)}}} -> {{X Y R_Y}}; X -> Y", "P(Y | do(X))", data


def tables(rows: int, draws: int) -> Iterator[Row]:
    asked = binary(rows, 12)
    alone = seconds(*asked)
    yield row(f"By tables, {rows:,} rows of 12 binary columns", alone, "s", "under 1")
    more = seconds(*asked, bootstrap=draws) - alone
    yield row(f"{draws:,} bootstrap draws more", more, "s", "under 5")
    yield row("The same rows by regression", seconds(*asked, model="glm"), "s")
    wide = binary(rows, 30)
    yield row(f"By tables, {rows:,} rows of 30 columns", seconds(*wide), "s")
    yield row("Its peak memory beyond the DataFrame", megabytes(*wide), "MB", "under 1000")

    squares = [f"I({name}**2)" for name in ("age", "smokeintensity", "smokeyrs", "wt71")]
    taken = seconds(
        (EXAMPLES / "nhefs.graph").read_text(encoding="utf-8"),
        "E[wt82_71 | do(qsmk=1)] - E[wt82_71 | do(qsmk=0)]",
        nhefs.load_pandas().data,
        model="glm",
        terms=" + ".join([*squares, "qsmk:smokeintensity"]),
        bootstrap=draws,
    )
    yield row(f"NHEFS by regression, with {draws:,} draws", taken, "s")
