"""The bias, the error and the coverage of `estimate` with its defaults, over many samples."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from benchmarks.families.samples import STUDIES
from benchmarks.targets import Row, row


def measure(quick: bool) -> list[Row]:
    return [found for name in STUDIES for found in judge(name, 5 if quick else 1000)]


def judge(name: str, samples: int) -> Iterator[Row]:
    study = STUDIES[name]
    runs = pd.concat(study.run(seed).table for seed in range(samples)) - study.truth
    refused = name == "no_overlap"
    target = "at least 99" if refused else "0"
    yield row(f"{name}: NA", 100 * runs["estimate"].isna().mean(), "%", target)
    if not refused:
        errors, covered = runs["estimate"], (runs["low"] <= 0) & (runs["high"] >= 0)
        bias, error = (f"under {most}" if most else "" for most in (study.bias, study.error))
        yield row(f"{name}: bias", errors.mean(), "", bias)
        yield row(f"{name}: RMSE", (errors**2).mean() ** 0.5, "", error)
        yield row(f"{name}: coverage", 100 * covered.mean(), "%", "93 to 97")
