"""How readable formulas are, and what it costs to check an answer."""

from __future__ import annotations

import json
import subprocess
import sys
from statistics import median
from time import process_time

from benchmarks.families import cohorts
from benchmarks.targets import Row, row
from reasoner import check, recover

# One of each kind of evidence that is common: a derivation, a parity pattern, and a rank test.
_KINDS = [("X -> Y -> R_X", "P(X, Y)"), ("Y -> R_Y", "P(Y)"), ("X -> Y -> {R_X R_Y}", "P(X)")]
_COUNT_LINES = """
import json, sys
from reasoner import check
assert all(map(check, json.load(sys.stdin)))
ours = [its.__file__ for name, its in sys.modules.items()
        if name.split(".")[0] == "reasoner" and not name.startswith("reasoner.syntax")]
print(sum(len(open(file, "rb").readlines()) for file in ours))
"""


def lines_loaded(certificates: list[dict[str, object]]) -> int:
    """The lines of ours, beside the parser, that a fresh process loads to check these."""
    command = [sys.executable, "-c", _COUNT_LINES]
    return int(subprocess.check_output(command, input=json.dumps(certificates), text=True))


def measure(quick: bool) -> list[Row]:
    widths, checking = [], []
    for claim in cohorts(1, dict.fromkeys((4, 5, 6), 5 if quick else 150)):
        start = process_time()
        result = recover(claim["graph"], claim["query"], time_limit=0.5, shrink=False)
        if result.estimand is not None:
            saved = result.to_dict()
            deciding = process_time() - start
            widths.append(max(len(line.strip()) for line in saved["estimand"].splitlines()))
            start = process_time()
            assert check(saved), claim["id"]
            checking.append((process_time() - start) / deciding)
    kinds = [recover(*claim).to_dict() for claim in _KINDS]
    return [
        row(
            "Formulas at 4 to 6 variables with no part over 300 characters",
            100 * sum(width <= 300 for width in widths) / len(widths),
            "%",
            "at least 99",
        ),
        row("Their longest part", max(widths), "characters"),
        row("Checking a formula over finding it, in the median", median(checking), "times"),
        row(
            "Lines that `check` loads for one certificate, at most",
            max(lines_loaded([saved]) for saved in kinds),
            "lines",
            "under 2,500",
        ),
        row("The same, for a yes and a parity no", lines_loaded(kinds[:2]), "lines", "under 2,500"),
        row("The same, for all three kinds at once", lines_loaded(kinds), "lines", "under 2,500"),
    ]
