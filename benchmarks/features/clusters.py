"""Counting, listing and deciding on ten clusters of ten members, and streaming small graphs."""

from __future__ import annotations

import subprocess
import sys
import tracemalloc
from collections import deque
from collections.abc import Callable
from itertools import islice
from time import process_time
from timeit import repeat

from benchmarks.features.examples import command_seconds
from benchmarks.targets import Row, row
from reasoner import Verdict, compatible_graphs, count_compatible, recover

SMALL = "cluster A = {a1, a2, a3}; cluster B = {b1, b2, b3}; A -> B -> A; A -> R_B; B <-> R_A"
EFFECT = "P(C9 | do(C5))"


def ten_by_ten(edges: str) -> str:
    """A chain of clusters whose first two form a cycle."""
    lines = [f"cluster C{k} = {{{', '.join(f'c{k}_{n}' for n in range(10))}}}" for k in range(10)]
    return "; ".join([*lines, " -> ".join(f"C{k}" for k in range(10)), "C1 -> C0", edges])


def measure(quick: bool) -> list[Row]:
    def seconds(job: Callable[[], object]) -> float:
        return min(repeat(job, timer=process_time, number=1, repeat=1 if quick else 3))

    graph, lost = ten_by_ten("C2 -> R_C5; C0 -> R_C9"), ten_by_ten("C2 -> R_C5; C9 -> R_C9")
    jobs: dict[str, Callable[[], object]] = {
        "Count the graphs of ten clusters of ten, with a two-cycle": lambda: count_compatible(
            graph
        ),
        "The first of those graphs": lambda: next(compatible_graphs(graph)),
        "Prove a macro effect on them": lambda: _decide(graph, Verdict.RECOVERABLE),
        "Refute a macro effect on them": lambda: _decide(lost, Verdict.NOT_RECOVERABLE),
    }
    command = command_seconds({"graph": graph, "query": EFFECT}, 1 if quick else 5)
    count = 20_000 if quick else 200_000
    words = [sys.executable, "-m", "reasoner", "compatible", SMALL, "--limit", str(count)]
    printing = min(repeat(lambda: subprocess.check_output(words), number=1, repeat=1))
    streaming = seconds(lambda: _stream(count))
    growth = _peak_bytes(count) / _peak_bytes(count // 10)
    return [
        *(row(name, seconds(job), "s", "under 1") for name, job in jobs.items()),
        row("The proof by `reasoner recover`, from start to end", command, "s", "under 1"),
        row("Stream small compatible graphs", count / streaming, "per s", "at least 10,000"),
        row("Print them with `reasoner compatible`", count / printing, "per s", "at least 10,000"),
        row("Peak Python memory for ten times as many", growth, "times", "about 1"),
    ]


def _decide(graph: str, expected: Verdict) -> None:
    verdict = recover(graph, EFFECT).verdict
    if verdict != expected:
        raise AssertionError(f"{EFFECT} is {verdict}, not {expected}")


def _stream(count: int) -> None:
    deque(islice(compatible_graphs(SMALL), count), maxlen=0)


def _peak_bytes(count: int) -> int:
    tracemalloc.start()
    try:
        _stream(count)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
