"""The results as Markdown and as JSON Lines."""

from __future__ import annotations

import json
import os
import platform
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.families.random_graphs import FACTORS
from benchmarks.solvers.outcome import Outcome, Runs
from benchmarks.targets import TARGETS, Row
from reasoner import check, recover

# An undecided claim takes its whole limit, so the first three times are those of decided claims.
SUMMARY = ("Claims", "Yes", "No", "Undecided", "Total s", "Median ms", "Most s", "Undecided s")


@dataclass
class Results:
    families: dict[str, Runs] = field(default_factory=dict)
    features: dict[str, list[Row]] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)

    def add_family(self, family: str, runs: Runs) -> None:
        self.families[family] = runs
        self.conflicts += disagreements(runs)

    def write(self, folder: Path) -> None:
        (folder / "results.md").write_text(self.markdown(), encoding="utf-8")
        (folder / "outcomes.jsonl").write_text("".join(self._outcome_lines()), encoding="utf-8")

    def markdown(self) -> str:
        machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
        sections = [f"Measured on {machine}, Python {platform.python_version()}."]
        if self.families:
            sections += self._family_sections()
        for feature, rows in self.features.items():
            sections += [f"### Feature: {feature}", figure_table(rows)]
        return "\n\n".join(sections) + "\n"

    def _family_sections(self) -> Iterator[str]:
        families = self.families.items()
        yield "### Targets"
        yield figure_table(
            row for family, runs in families if family in TARGETS for row in TARGETS[family](runs)
        )
        yield "### Solvers"
        yield table(
            ["Family", "Solver", *SUMMARY],
            (
                [family, solver, *summary(outcomes)]
                for family, runs in families
                for solver, outcomes in runs.items()
            ),
        )
        yield "Disagreements:" + ("".join(f"\n- {each}" for each in self.conflicts) or " none.")
        if "grid" in self.families:
            yield "### The grid, by factor"
            lines = factor_lines(self.families["grid"]["reasoner"])
            yield table(["Factor", "Level", *SUMMARY], lines)

    def _outcome_lines(self) -> Iterator[str]:
        for family, runs in self.families.items():
            for solver, outcomes in runs.items():
                for claim, verdict, seconds, *_ in outcomes:
                    line = {"family": family, "solver": solver, "verdict": verdict}
                    yield json.dumps(claim | line | {"seconds": seconds}) + "\n"


def figure_table(rows: Iterable[Row]) -> str:
    lines = ([row["measure"], f"{cell(row['value'])} {row['unit']}", row["target"]] for row in rows)
    return table(["Measure", "Value", "Target"], lines)


def summary(outcomes: list[Outcome]) -> list[object]:
    """The columns that SUMMARY names."""
    seconds = [outcome.seconds for outcome in outcomes if outcome.decided]
    rest = sum(outcome.seconds for outcome in outcomes if not outcome.decided)
    refuted = sum(outcome.verdict == "not_recoverable" for outcome in outcomes)
    counts = [len(outcomes), len(seconds) - refuted, refuted, len(outcomes) - len(seconds)]
    times = [sum(seconds), 1000 * median(seconds), max(seconds)] if seconds else [None] * 3
    return [*counts, *times, rest]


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
    return "" if value is None else str(value).strip().replace("|", r"\|")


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
