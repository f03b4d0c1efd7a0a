"""Estimating from a large CSV file, against the time that pandas takes to read it."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.features.falsification import seconds
from benchmarks.targets import Row, row
from reasoner import estimate
from reasoner.command import main

QUERY = "E[Y | do(X)]"


def tables(rows: int) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """A title, a graph and twelve columns."""
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.integers(0, 2, (rows, 12)), columns=list("ABCDEFGHIJXY"))
    data["Y"] = data["Y"].where(random.random(rows) < 0.8)
    yield "binary, all used", "{A B C D E F G H I J} -> {X Y R_Y}; X -> Y", data
    mixed = data.assign(
        A=np.arange(rows),
        B=random.normal(size=rows),
        C=random.choice(["north", "south"], rows),
        D=random.normal(size=rows).round(2),
        Y=data["Y"] + random.normal(size=rows),
    )
    graph = "{C G} -> {X Y R_Y}; X -> Y"
    yield "mixed, with an outcome of two decimals", graph, mixed.round({"Y": 2})
    yield "mixed, with an outcome of 16 digits", graph, mixed


def measure(quick: bool) -> list[Row]:
    count, rows = 5_000 if quick else 1_000_000, []
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        path = Path(folder, "data.csv")
        for title, graph, data in tables(count):
            data.to_csv(path, index=False)
            theirs = seconds(partial(pd.read_csv, path))
            for way, job in {
                "`estimate`": partial(estimate, graph, QUERY, path),
                "The command, once loaded,": partial(main, ["estimate", graph, QUERY, str(path)]),
            }.items():
                name = f"{way} over `pandas.read_csv`, {count:,} rows: {title}"
                rows.append(row(name, seconds(job) / theirs, "×", "at most 1.5"))
    return rows
