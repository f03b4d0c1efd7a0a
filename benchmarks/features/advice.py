"""Diagnoses, repairs and assumptions on a cohort, through the API and the command."""

from __future__ import annotations

import subprocess
import sys
import warnings
from timeit import timeit

from benchmarks.families.longitudinal import cohort
from benchmarks.families.sketch import query_text
from benchmarks.targets import Row, row
from reasoner import assumptions, diagnose, repairs


def measure(quick: bool) -> list[Row]:
    # What stays undecided is counted instead.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return [found for waves in ((3,) if quick else (3, 10)) for found in advice_rows(waves)]


def advice_rows(waves: int) -> list[Row]:
    sketch, doses = cohort("treatment", waves, monotone=False)
    last = f"Y{waves}"
    graph, query = str(sketch), query_text([last], actions=doses)
    broken = f"{graph}; {last} -> R_{last}; Y2 <-> R_{last}; Y2 <-> {last}; X <-> Y1"
    command = [sys.executable, "-m", "reasoner", "advise", graph, query]
    found = []
    runs = {
        "`diagnose`": lambda: diagnose(graph, query),
        "`repairs`, after four harmful edges": lambda: found.append(repairs(broken, query)),
        "`assumptions`, among all absent edges": lambda: found.append(assumptions(graph, query)),
        "`reasoner advise`, from start to end": lambda: subprocess.check_output(command),
    }
    rows = [
        row(f"{name}, on {waves} waves of treatment", timeit(run, number=1), "s", "under 10")
        for name, run in runs.items()
    ]
    undecided = sum(len(findings.undecided) for findings in found)
    return [*rows, row(f"Candidates that stayed undecided, on {waves} waves", undecided, "")]
