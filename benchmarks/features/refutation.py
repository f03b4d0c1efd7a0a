"""The "no" side: each kind of witness and its counterexample, by API, command and batch."""

from __future__ import annotations

import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from time import perf_counter

from benchmarks.families import cohorts, selection
from benchmarks.families.sketch import Claim
from benchmarks.targets import Row, row
from reasoner import recover, verify

SEED = 1
# Claims that stay open are the families' concern, and would take most of the time here.
LIMIT = 2


def measure(quick: bool) -> list[Row]:
    claims = cohorts(SEED, {4: 5} if quick else {4: 60, 5: 60, 6: 30})
    claims += selection(SEED, 5 if quick else 100)
    refuted: list[Claim] = []
    seconds: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for claim in claims:
        start = perf_counter()
        result = recover(claim["graph"], claim["query"], LIMIT)
        decided = perf_counter()
        if result.obstruction:
            refuted.append(claim)
            result.counterexample()
            shown = perf_counter()
            kind = result.to_dict()["obstruction"]["witness"]["kind"]
            seconds[kind].append((decided - start, shown - decided))
    rows: list[Row] = []
    for kind, times in sorted(seconds.items()):
        deciding, showing = zip(*times, strict=True)
        rows += [
            row(f"Claims refuted by a {kind} witness", len(times), "claims"),
            row(f"{kind}: median `recover`", 1000 * median(deciding), "ms"),
            row(f"{kind}: slowest `counterexample()`", max(showing), "s", "under 2"),
        ]
    return [*rows, *long_paths(5 if quick else 30), *other_ways(refuted)]


def long_paths(waves: int) -> Iterator[Row]:
    """A difference must not fade on its way from the flaw to the query."""
    names = [f"Y{wave}" for wave in range(waves)]
    graph = f"{' -> '.join(names)}; Y1 -> R_Y1; monotone {', '.join(names)}"
    result = recover(graph, f"P({names[-1]})")
    start = perf_counter()
    result.counterexample()
    yield row(
        f"`counterexample()` on {waves} waves of dropout", perf_counter() - start, "s", "under 2"
    )


def other_ways(claims: list[Claim]) -> Iterator[Row]:
    start = perf_counter()
    verify(claims, jobs=1)
    yield row(
        "The refuted claims in a batch", 1000 * (perf_counter() - start) / len(claims), "ms each"
    )
    words = [sys.executable, "-m", "reasoner", "recover", "--counterexample"]
    start = perf_counter()
    subprocess.check_output([*words, "X -> {Y R_Z}; Z -> {Y R_X}; Y -> R_X -> R_Z", "P(Y | X, Z)"])
    yield row("A pair by `reasoner recover --counterexample`", perf_counter() - start, "s")
