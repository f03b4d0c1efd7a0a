"""The error and the coverage of a coefficient, over many samples of 2,000 rows."""

from __future__ import annotations

import pandas as pd

from benchmarks.families.regressions import STUDIES
from benchmarks.targets import Row, row
from reasoner import estimate


def measure(quick: bool) -> list[Row]:
    rows = []
    for name, study in STUDIES.items():
        runs = []
        for seed in range(20 if quick else 1000):
            graph, query, family, data, truth = study(seed, 2000)
            runs.append(estimate(graph, query, data, family=family).table.loc["X"] - truth)
        errors = pd.DataFrame(runs)
        covered = (errors["low"] <= 0) & (errors["high"] >= 0)
        rows += [
            row(f"{name}: bias", errors["estimate"].mean(), ""),
            row(f"{name}: bias of complete cases", errors["complete_cases"].mean(), ""),
            row(f"{name}: RMSE", (errors["estimate"] ** 2).mean() ** 0.5, ""),
            row(f"{name}: coverage", 100 * covered.mean(), "%", "93 to 97"),
        ]
    return rows
