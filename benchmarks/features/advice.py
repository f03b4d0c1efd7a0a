"""Diagnoses, repairs and assumptions on a cohort, through the API and the command."""

from __future__ import annotations

import subprocess
import sys
from timeit import timeit

from benchmarks.families.longitudinal import cohort
from benchmarks.families.sketch import query_text
from benchmarks.targets import Row, row
from reasoner import assumptions, diagnose, repairs

WAVES = 10


def measure(quick: bool) -> list[Row]:
    waves = WAVES // 2 if quick else WAVES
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
    return [*rows, row("Candidates that those repairs and assumptions left open", undecided, "")]
