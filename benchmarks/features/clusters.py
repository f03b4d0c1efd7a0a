"""Counting, listing and deciding on cluster graphs, up to large clusters and long rings."""

from __future__ import annotations

import subprocess
import sys
import tracemalloc
from collections import deque
from collections.abc import Callable
from itertools import islice
from time import perf_counter, process_time
from timeit import repeat

from benchmarks.features.examples import command_seconds
from benchmarks.targets import Row, row
from reasoner import (
    Verdict,
    assumptions,
    check,
    compatible_graphs,
    count_compatible,
    recover,
    verify,
)

SMALL = "cluster A = {a1, a2, a3}; cluster B = {b1, b2, b3}; A -> B -> A; A -> R_B; B <-> R_A"
EFFECT = "P(C9 | do(C5))"


def ten_by_ten(edges: str) -> str:
    """A chain of clusters whose first two form a cycle."""
    lines = [f"cluster C{k} = {{{', '.join(f'c{k}_{n}' for n in range(10))}}}" for k in range(10)]
    return "; ".join([*lines, " -> ".join(f"C{k}" for k in range(10)), "C1 -> C0", edges])


def beside_a_cluster(size: int, edges: str = "I -> R_I") -> str:
    """By default, a confounder that hides itself."""
    cluster = f"cluster B = {{{', '.join(f'b{n}' for n in range(size))}}}"
    return f"{cluster}; B -> {{I, X, Y, R_Y, R_I}}; I -> {{X, Y}}; X -> {{Y, R_Y}}; {edges}"


def ring(size: int) -> str:
    lines = (f"cluster C{k} = {{a{k}, b{k}}}; C{k} -> C{(k + 1) % size}" for k in range(size))
    return "; ".join([*lines, "C5 -> R_C7"])


def seconds(job: Callable[[], object]) -> float:
    return min(repeat(job, timer=process_time, number=1, repeat=3))


def measure(quick: bool) -> list[Row]:
    return [*_listing_rows(quick), *_large_cluster_rows(15 if quick else 150), *_ring_rows(quick)]


def _large_cluster_rows(size: int) -> list[Row]:
    query = "P(Y | do(X))"
    claim = {"graph": beside_a_cluster(9), "query": query, "expect": "not_recoverable"}

    def costs(size: int) -> list[float]:
        no, yes = beside_a_cluster(size), beside_a_cluster(size, "")
        saved = [recover(graph, query).to_dict() for graph in (no, yes)]
        if not all(map(check, saved)):
            raise AssertionError(f"a claim beside {size} members was not decided")
        return [
            seconds(lambda: list(map(check, saved))),
            seconds(lambda: assumptions(yes, query, "I -> R_I; Y -> R_Y; I -> R_Y; B <-> X")),
        ]

    growth = [large / small for small, large in zip(costs(size), costs(10 * size), strict=True)]
    no = "A confounder that hides itself beside nine members"
    return [
        row(no, seconds(lambda: recover(claim["graph"], query)), "s", "under 2"),
        row("The same by `reasoner recover`", command_seconds(claim, 1), "s", "under 2"),
        row("The same by `verify`", seconds(lambda: verify([claim], jobs=1)), "s", "under 2"),
        *(
            row(f"`{name}`, on {10 * size:,} members against {size}", ratio, "times", "at most 15")
            for name, ratio in zip(("check", "assumptions"), growth, strict=True)
        ),
    ]


def _ring_rows(quick: bool) -> list[Row]:
    size, limit = (20, 0.2) if quick else (480, 5)
    start = perf_counter()
    recover(ring(size), "P(C7 | do(C15))", time_limit=limit)
    overrun = max(0, perf_counter() - start - limit)
    return [row(f"Overrun of {limit} s, on a ring of {size} clusters", overrun, "s", "under 0.5")]


def _listing_rows(quick: bool) -> list[Row]:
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
