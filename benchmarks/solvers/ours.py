"""Time `recover`, from the text of a claim to the text of its formula."""

from __future__ import annotations

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from time import perf_counter

from benchmarks.families import Claim
from benchmarks.solvers.outcome import CAP, Outcome
from reasoner import recover

# A yes and a no that need more than a pattern, so that every import is done before timing.
WARM_UP = [("a -> b -> R_a; a -> R_b", "P(a, b)"), ("a -> b -> R_a; b -> R_b", "P(a)")]


def run_ours(claims: list[Claim], method: str = "auto") -> list[Outcome]:
    # A spawned process would count this one's peak memory as its own.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(answer_all, claims, method).result()


def answer_all(claims: list[Claim], method: str) -> list[Outcome]:
    for graph, query in WARM_UP:
        str(recover(graph, query, method=method).estimand)
    outcomes = []
    for claim in claims:
        start = perf_counter()
        limit = claim.get("time_limit", CAP)
        result = recover(claim["graph"], claim["query"], limit, method)
        formula = str(result.estimand or "")
        seconds = perf_counter() - start
        outcomes.append(Outcome(claim, str(result.verdict), seconds, len(formula), peak_memory()))
    return outcomes


def peak_memory() -> float:
    """In megabytes. macOS counts bytes, and Linux kilobytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
