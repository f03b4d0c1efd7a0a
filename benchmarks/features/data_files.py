"""Estimating from a large CSV file, against the time that pandas takes to read it."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.targets import Row, row
from reasoner.command import main

ALL_USED = "{A B C D E F G H I J} -> {X Y R_Y}; X -> Y"


class DataFile(NamedTuple):
    data: pd.DataFrame
    graph: str = "{C G} -> {X Y R_Y}; X -> Y"
    query: str = "E[Y | do(X)]"
    options: str = ""
    # The arguments of `to_csv`.
    form: dict[str, Any] | None = None


def files(rows: int) -> Iterator[tuple[str, DataFile]]:
    """Each has twelve columns."""
    random = np.random.default_rng(0)

    def table(values: Any) -> pd.DataFrame:
        data = pd.DataFrame(values, columns=list("ABCDEFGHIJXY"))
        return data.assign(Y=data["Y"].where(random.random(rows) < 0.8))

    binary = table(random.integers(0, 2, (rows, 12)))
    yield "binary, all used", DataFile(binary, ALL_USED)
    small = table(random.integers(1, 6, (rows, 12))).astype("Int64")
    small[list("ABDE")] = small[list("ABDE")].where(random.random((rows, 4)) < 0.9)
    yield "small integers with empty cells", DataFile(small)
    words = table(random.choice(["never", "sometimes"], (rows, 12)))
    yield "text, all used", DataFile(words, ALL_USED, "P(Y | do(X))")
    long = binary.assign(
        A=np.arange(rows),
        B=random.uniform(1, 3, rows),
        C=random.choice(["north", "south"], rows),
        D=random.normal(size=rows).round(2),
        E=random.integers(0, 50, rows),
        Y=binary["Y"] + random.normal(size=rows),
    )
    yield "mixed, with an outcome of 16 digits", DataFile(long)
    floats = table(random.normal(size=(rows, 12))).assign(**binary[list("CGX")])
    yield "floats of 16 digits", DataFile(floats)
    yield "semicolons and decimal commas", DataFile(long, form={"sep": ";", "decimal": ","})
    mixed = long.round({"B": 4, "Y": 2})
    yield "mixed, with an outcome of two decimals", DataFile(mixed)
    windows = {"quoting": csv.QUOTE_ALL, "lineterminator": "\r\n"}
    yield "quoted, with CRLF", DataFile(mixed, form=windows)
    yield "weights, strata and PSUs", DataFile(mixed, options="--weights B --strata E --psu F")
    answers = table(random.choice(["never", "sometimes", "often", "always"], (rows, 12)))
    yield "text of four levels", DataFile(answers, query="P(Y | do(X))")
    dates = (np.datetime64("2000-01-01") + random.integers(0, 9000, rows)).astype(str)
    yield "names and dates", DataFile(mixed.assign(A="P" + mixed["A"].astype(str), H=dates))
    yield "a threshold", DataFile(long, query="P(Y > 1 | do(X))")
    told = mixed.assign(Y=(mixed["Y"] + mixed["D"]).round(2))
    yield "an auxiliary amount", DataFile(told, "{C G} -> {X Y R_Y}; {X D} -> Y")


def ratios(ours: Callable[[], object], theirs: Callable[[], object]) -> list[float]:
    """By the clock and in CPU time, as both use threads. Each takes its best of five turns."""

    def timed(job: Callable[[], object]) -> tuple[float, float]:
        start = perf_counter(), process_time()
        job()
        return perf_counter() - start[0], process_time() - start[1]

    best = np.min([[timed(ours), timed(theirs)] for _ in range(5)], axis=0)
    return list(best[0] / best[1])


def measure(quick: bool) -> list[Row]:
    count, rows = 5_000 if quick else 1_000_000, []
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        path = Path(folder, "data.csv")
        for title, file in files(count):
            form = file.form or {}
            file.data.to_csv(path, index=False, **form)
            marks = {key: form[key] for key in ("sep", "decimal") if key in form}
            command = ["estimate", file.graph, file.query, str(path), *file.options.split()]
            found = ratios(partial(main, command), partial(pd.read_csv, path, **marks))
            for way, ratio in zip(("by the clock", "in CPU time"), found, strict=True):
                name = f"Estimating over `pandas.read_csv` {way}, {count:,} rows: {title}"
                rows.append(row(name, ratio, "×", "at most 1.5"))
    return rows
