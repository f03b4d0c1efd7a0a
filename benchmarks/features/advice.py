"""Diagnoses, repairs and assumptions on cohorts and examples, through the API and the command."""

from __future__ import annotations

import subprocess
import sys
import warnings
from pathlib import Path
from time import perf_counter
from timeit import timeit

from benchmarks.families.longitudinal import cohort
from benchmarks.families.sketch import query_text
from benchmarks.targets import Row, row
from reasoner import assumptions, diagnose, read_graph, repairs

EXAMPLES = {
    "hiv": "P(HIV | do(Sex))",
    "nhefs": "P(wt82_71 | do(qsmk))",
    "nhefs-income": "P(wt82_71 | do(qsmk))",
    "smoking": "P(Weight | do(Smoking))",
}


def measure(quick: bool) -> list[Row]:
    # What stays undecided is counted instead.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        if quick:
            return [*cohort_rows(2), *example_rows(["smoking"])]
        return [*cohort_rows(3), *cohort_rows(10), *example_rows(list(EXAMPLES))]


def cohort_rows(waves: int) -> list[Row]:
    sketch, doses = cohort("treatment", waves, monotone=False)
    last = f"Y{waves}"
    graph, query = str(sketch), query_text([last], actions=doses)
    broken = f"{graph}; {last} -> R_{last}; Y1 <-> R_{last}; Y1 <-> {last}; X <-> Y1"
    command = [sys.executable, "-m", "reasoner", "advise", graph, query]
    found = []
    runs = {
        "`diagnose`": lambda: diagnose(graph, query),
        "Nearby queries, after four harmful edges": lambda: repairs(broken, query, limit=0).nearby,
        "`repairs`, after those edges": lambda: found.append(repairs(broken, query)),
        "`assumptions`, among all absent edges": lambda: found.append(assumptions(graph, query)),
        "`reasoner advise`, from start to end": lambda: subprocess.check_output(command),
    }
    rows = [
        row(f"{name}, on {waves} waves of treatment", timeit(run, number=1), "s", "under 8.5")
        for name, run in runs.items()
    ]
    # All untried edges make one entry of `undecided`, so it is what was found that shows progress.
    counts = {
        "Edges found to lose the query": len(found[1]),
        "Edges found to change the formula": len(found[1].changing),
        "Candidates that stayed undecided": sum(len(findings.undecided) for findings in found),
    }
    return [*rows, *(row(f"{name}, on {waves} waves", count, "") for name, count in counts.items())]


def example_rows(names: list[str]) -> list[Row]:
    slowest, undecided = 0.0, 0
    for name in names:
        graph = read_graph(Path(__file__).parents[2] / "examples" / f"{name}.graph")
        start = perf_counter()
        undecided += len(assumptions(graph, EXAMPLES[name]).undecided)
        slowest = max(slowest, perf_counter() - start)
    return [
        row("`assumptions`, on the slowest example", slowest, "s", "under 8.5"),
        row("Edges that stayed undecided on the examples", undecided, "", "0"),
    ]
