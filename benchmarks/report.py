"""The results as Markdown and as JSON Lines."""

from __future__ import annotations

import json
import os
import platform
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from benchmarks.families.random_graphs import FACTORS
from benchmarks.solvers.outcome import Outcome, Runs
from benchmarks.targets import Row
from reasoner import check, recover

SUMMARY = ("Claims", "Yes", "No", "Undecided", "Total s", "Median ms", "Most s")


def markdown(families: dict[str, Runs], rows: list[Row], conflicts: list[str]) -> str:
    machine = f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    sections = [
        f"# Benchmark results\n\n{machine}",
        "## Figures",
        table(
            ["Measure", "Value", "Unit", "Target"],
            ([row["measure"], row["value"], row["unit"], row["target"]] for row in rows),
        ),
    ]
    if families:
        lines = (
            [family, solver, *summary(outcomes)]
            for family, runs in families.items()
            for solver, outcomes in runs.items()
        )
        sections += ["## Solvers", table(["Family", "Solver", *SUMMARY], lines)]
        if "grid" in families:
            lines = factor_lines(families["grid"]["reasoner"])
            sections += ["## The grid, by factor", table(["Factor", "Level", *SUMMARY], lines)]
        listing = "\n".join(f"- {conflict}" for conflict in conflicts)
        sections += ["## Disagreements", listing or "None."]
    return "\n\n".join(sections) + "\n"


def summary(outcomes: list[Outcome]) -> list[object]:
    """The columns that SUMMARY names."""
    seconds = [outcome.seconds for outcome in outcomes]
    decided = sum(outcome.decided for outcome in outcomes)
    refuted = sum(outcome.verdict == "not_recoverable" for outcome in outcomes)
    counts = [len(outcomes), decided - refuted, refuted, len(outcomes) - decided]
    return [*counts, sum(seconds), 1000 * median(seconds), max(seconds)]


def factor_lines(outcomes: list[Outcome]) -> Iterator[list[object]]:
    for factor, levels in FACTORS.items():
        for level in levels:
            if found := [each for each in outcomes if each.claim.get(factor) == level]:
                yield [factor, level, *summary(found)]


def table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *lines]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value).replace("|", r"\|")


def disagreements(runs: Runs) -> Iterator[str]:
    """Each claim with opposite verdicts, and whether our evidence stands when it is replayed."""
    verdicts: dict[str, dict[str, str]] = {}
    for solver, outcomes in runs.items():
        for outcome in outcomes:
            if outcome.decided:
                verdicts.setdefault(outcome.claim["id"], {})[solver] = outcome.verdict
    for claim, *_ in runs["reasoner"]:
        said = verdicts.get(claim["id"], {})
        if claim.get("expect"):
            said["expected"] = claim["expect"]
        if len({verdict == "not_recoverable" for verdict in said.values()}) > 1:
            holds = check(recover(claim["graph"], claim["query"]).to_dict())
            yield (
                f"{claim['id']}: `{claim['query']}` in `{claim['graph']}`: "
                + ", ".join(f"{solver} {verdict}" for solver, verdict in said.items())
                + f". Our evidence {'passes' if holds else 'fails'} `check`."
            )


def outcome_lines(families: dict[str, Runs]) -> Iterator[str]:
    for family, runs in families.items():
        for solver, outcomes in runs.items():
            for claim, verdict, seconds, *_ in outcomes:
                line = {"family": family, "solver": solver, "verdict": verdict, "seconds": seconds}
                yield json.dumps(claim | line) + "\n"
