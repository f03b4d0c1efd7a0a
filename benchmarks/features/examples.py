"""Mohan and Pearl's four examples, through the API and through the command."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from statistics import median
from timeit import repeat

from benchmarks.solvers.ours import run_ours
from benchmarks.targets import Row, row
from reasoner.search.prove.strategy import METHODS

EXAMPLES = Path(__file__).parents[2] / "examples"
QUERIES = {1: "P(X, Y)", 2: "P(X | Y)", 3: "P(X)", 4: "P(X | D)"}


def measure(quick: bool) -> list[Row]:
    claims = [
        {"graph": (EXAMPLES / f"mohan-{number}.graph").read_text(encoding="utf-8"), "query": query}
        for number, query in QUERIES.items()
    ]
    call = max(outcome.seconds for method in METHODS for outcome in run_ours(claims, method))
    command = max(command_seconds(claim, 1 if quick else 5) for claim in claims)
    return [
        row("Slowest of Mohan and Pearl's examples, by `recover`", 1000 * call, "ms", "under 50"),
        row("The same by `reasoner recover`, from start to end", command, "s", "under 0.5"),
    ]


def command_seconds(claim: dict[str, str], repeats: int) -> float:
    words = [sys.executable, "-m", "reasoner", "recover", claim["graph"], claim["query"]]
    return median(repeat(lambda: subprocess.check_output(words), number=1, repeat=repeats))
