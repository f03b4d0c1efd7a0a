"""`reasoner verify` on the two-variable family: its speed, its use of cores, and its memory."""

from __future__ import annotations

import csv
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import psutil

from benchmarks.families import Claim, bivariate
from benchmarks.families.two_variables import RECOVERABLE
from benchmarks.targets import Row, row

# Each look at the memory takes CPU time from the run.
_POLL_SECONDS = 0.25


class Run(NamedTuple):
    seconds: float
    # Of the command and its workers together, at their peak.
    megabytes: float
    rows: list[dict[str, str]]


def measure(quick: bool) -> list[Row]:
    claims = bivariate()[:200] if quick else bivariate()
    two, one, lone = run(claims, cores=2), run(claims, cores=1), run(claims[:1], cores=1)
    recovered = [found for found in two.rows if found["verdict"] == "recoverable"]
    counts = Counter(found["query"] for found in recovered)
    if not (quick or counts == RECOVERABLE):
        raise AssertionError(f"wrong counts of recoverable queries: {counts}")
    claimed = [
        {"graph": found["graph"], "query": found["query"], "formula": found["estimand"]}
        for found in recovered
    ]
    formulas, formulas_on_one = run(claimed, cores=2), run(claimed, cores=1)
    confirmed = sum(found["status"] == "confirmed" for found in formulas.rows)
    count = len(claims)
    few, many = (run(easy_claims(size), cores=2) for size in (count, 10 * count))
    return [
        row(f"`reasoner verify`, {count:,} claims on two cores", two.seconds, "s", "under 30"),
        row("Its throughput", count / two.seconds, "claims/s"),
        row("Two cores against one", one.seconds / two.seconds, "times", "at least 1.7"),
        row("A file of one claim, from start to end", lone.seconds, "s"),
        row("Our formulas, confirmed as claims", 100 * confirmed / len(recovered), "%", "100"),
        row("Their throughput", len(recovered) / formulas.seconds, "claims/s"),
        row("Two cores against one, on them", formulas_on_one.seconds / formulas.seconds, "times"),
        row(f"Peak memory with workers, {count:,} claims", two.megabytes, "MB"),
        row(f"The same, {count:,} easy claims", few.megabytes, "MB"),
        row(f"The same, {10 * count:,} easy claims", many.megabytes, "MB", "flat"),
    ]


def easy_claims(count: int) -> list[Claim]:
    """Distinct claims that take little reasoning, so that very many fit in the benchmark."""
    return [{"graph": f"Y -> R_Y # {number}", "query": "P(Y)"} for number in range(count)]


def run(claims: list[Claim], cores: int) -> Run:
    with TemporaryDirectory() as folder:
        source, results = Path(folder, "claims.csv"), Path(folder, "results.csv")
        with source.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(claims[0]))
            writer.writeheader()
            writer.writerows(claims)
        words = ["reasoner", "verify", str(source), "-o", str(results), "--jobs", str(cores)]
        start, peak = perf_counter(), 0
        with subprocess.Popen([sys.executable, "-m", *words], stdout=subprocess.DEVNULL) as command:
            parent = psutil.Process(command.pid)
            # Otherwise the command itself would use a core beside its workers'. macOS has no way.
            if hasattr(parent, "cpu_affinity"):
                parent.cpu_affinity(parent.cpu_affinity()[:cores])
            while command.poll() is None:
                with suppress(psutil.Error):
                    family = (parent, *parent.children())
                    peak = max(peak, sum(process.memory_info().rss for process in family))
                with suppress(subprocess.TimeoutExpired):
                    command.wait(_POLL_SECONDS)
        seconds = perf_counter() - start
        # 1 says that a claim was refuted, which the rows show.
        if command.returncode not in (0, 1):
            raise subprocess.CalledProcessError(command.returncode, words)
        with results.open(newline="", encoding="utf-8") as file:
            return Run(seconds, peak / 1e6, list(csv.DictReader(file)))
