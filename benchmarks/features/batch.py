"""`reasoner verify` on the two-variable family: its speed, its use of cores, and its memory."""

from __future__ import annotations

import csv
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import NamedTuple

import psutil

from benchmarks.families import Claim, bivariate
from benchmarks.families.two_variables import RECOVERABLE
from benchmarks.targets import Row, row

_POLL_SECONDS = 0.05


class Run(NamedTuple):
    seconds: float
    # Of the command and its workers together, at their peak.
    megabytes: float
    recoverable: Counter[str]


def measure(quick: bool) -> list[Row]:
    claims = bivariate()[:200] if quick else bivariate()
    one, two, tenfold = run(claims, jobs=1), run(claims, jobs=2), run(claims * 10, jobs=2)
    if one.recoverable != two.recoverable or not (quick or two.recoverable == RECOVERABLE):
        raise AssertionError(f"wrong counts of recoverable queries: {two.recoverable}")
    count = len(claims)
    return [
        row(f"`reasoner verify`, {count:,} claims on two cores", two.seconds, "s", "under 30"),
        row("Its throughput", count / two.seconds, "claims/s"),
        row("Two cores against one", one.seconds / two.seconds, "times", "at least 1.7"),
        row(f"Peak memory with workers, {count:,} claims", two.megabytes, "MB"),
        row(f"Peak memory with workers, {10 * count:,} claims", tenfold.megabytes, "MB", "flat"),
    ]


def run(claims: list[Claim], jobs: int) -> Run:
    with TemporaryDirectory() as folder:
        source, results = Path(folder, "claims.csv"), Path(folder, "results.csv")
        with source.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(claims[0]))
            writer.writeheader()
            writer.writerows(claims)
        words = ["reasoner", "verify", str(source), "-o", str(results), "--jobs", str(jobs)]
        start, peak = perf_counter(), 0
        with subprocess.Popen([sys.executable, "-m", *words], stdout=subprocess.DEVNULL) as command:
            parent = psutil.Process(command.pid)
            while command.poll() is None:
                with suppress(psutil.Error):
                    family = (parent, *parent.children())
                    peak = max(peak, sum(process.memory_info().rss for process in family))
                sleep(_POLL_SECONDS)
        seconds = perf_counter() - start
        if command.returncode:
            raise subprocess.CalledProcessError(command.returncode, words)
        with results.open(newline="", encoding="utf-8") as file:
            found = (r["query"] for r in csv.DictReader(file) if r["verdict"] == "recoverable")
            return Run(seconds, peak / 1e6, Counter(found))
