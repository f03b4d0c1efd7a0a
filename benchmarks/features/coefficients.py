"""How fast regressions are fitted, by what they rest on."""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

from benchmarks.families.regressions import STUDIES
from benchmarks.targets import Row, row
from reasoner import estimate


def measure(quick: bool) -> list[Row]:
    rows = []
    for name in ("crossed slope", "case-control, product"):
        for size in (2000,) if quick else (2000, 20_000, 200_000):
            graph, query, family, data, _ = STUDIES[name](7, size)
            job = partial(estimate, graph, query, data, family=family)
            if size == 2000:
                job()  # The first call loads the libraries.
            rows.append(row(f"{name}, {len(data):,} rows, API", timeit(job, number=1), "s"))
        with TemporaryDirectory() as folder:
            STUDIES[name](7, 2000).data.to_csv(path := Path(folder) / "data.csv", index=False)
            words = [sys.executable, "-m", "reasoner", "estimate", graph, query, path]
            job = partial(subprocess.check_output, [*words, "--family", family])
            rows.append(row(f"{name}, 2,000 rows, command", timeit(job, number=1), "s"))
    return rows
