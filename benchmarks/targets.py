"""From a family's outcomes to the figures that have targets."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from math import log
from statistics import median
from typing import Any

from benchmarks.families.two_variables import RECOVERABLE
from benchmarks.solvers.outcome import CAP, Outcome, Runs

Row = dict[str, Any]


def row(measure: str, value: object, unit: str, target: str = "") -> Row:
    return {"measure": measure, "value": value, "unit": unit, "target": target}


def decided(measure: str, outcomes: list[Outcome], target: int, seconds: float = CAP) -> Row:
    count = sum(outcome.decided and outcome.seconds <= seconds for outcome in outcomes)
    return row(
        measure, 100 * count / len(outcomes), "%", f"at least {target}" if target < 100 else "100"
    )


def slowest(measure: str, outcomes: list[Outcome]) -> Row:
    return row(measure, max(outcome.seconds for outcome in outcomes), "s", "under 1")


def series(outcomes: list[Outcome]) -> list[dict[int, list[Outcome]]]:
    """For each series of claims that differ only in size, its outcomes by size."""
    found: dict[str, dict[int, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        found[outcome.claim["series"]][outcome.claim["size"]].append(outcome)
    return list(found.values())


def total(outcomes: list[Outcome]) -> float:
    return sum(outcome.seconds for outcome in outcomes)


def bivariate_rows(runs: Runs) -> Iterator[Row]:
    ours = runs["reasoner"]
    yield decided("Decided, two variables", ours, 100)
    yield row("Mean time, two variables", 1000 * total(ours) / len(ours), "ms")
    counts = Counter(each.claim["query"] for each in ours if each.verdict == "recoverable")
    if len(ours) == 30_720:
        for query, expected in RECOVERABLE.items():
            yield row(f"Graphs with a formula for {query}", counts[query], "graphs", str(expected))


def small_rows(runs: Runs) -> Iterator[Row]:
    yield decided("Decided, 3 to 6 variables", runs["reasoner"], 98)
    yield decided("Decided within 2 s, 3 to 6 variables", runs["reasoner"], 98, seconds=2)
    theirs = runs.get("dosearch")
    if not theirs:
        return
    ours = {outcome.claim["id"]: outcome for outcome in runs["reasoner"]}
    derived = [outcome for outcome in theirs if outcome.verdict == "recoverable"]
    if not derived:
        return
    same = [ours[outcome.claim["id"]] for outcome in derived]
    measure = f"dosearch's time over ours, on the {len(derived)} claims that it derives"
    yield row(f"{measure}: in total", total(derived) / total(same), "times", "at least 250")
    ratios = (one.seconds / other.seconds for one, other in zip(derived, same, strict=True))
    yield row(f"{measure}: on the median claim", median(ratios), "times", "at least 25")
    missed = sum(outcome.verdict != "recoverable" for outcome in same)
    yield row("Claims that dosearch derives and we do not", missed, "claims", "0")


def cohort_rows(runs: Runs) -> Iterator[Row]:
    for least, most, target in ((4, 6, 99), (8, 14, 96)):
        if some := [each for each in runs["reasoner"] if least <= each.claim["size"] <= most]:
            yield decided(f"Decided within 10 s, cohorts of {least} to {most}", some, target)


def selection_rows(runs: Runs) -> Iterator[Row]:
    ours = runs["reasoner"]
    yield decided("Decided within 5 s, selection and odds ratios", ours, 98, seconds=5)
    middle = 1000 * median(outcome.seconds for outcome in ours)
    yield row("Median time, selection and odds ratios", middle, "ms")


def sparse_rows(runs: Runs) -> Iterator[Row]:
    yield decided("Decided within 2 s, sparse, 10 to 50 variables", runs["reasoner"], 95, seconds=2)


def large_rows(runs: Runs) -> Iterator[Row]:
    ours = runs["reasoner"]
    yield decided("Decided, 20 to 300 variables", ours, 100)
    yield slowest("Slowest claim, 20 to 300 variables", ours)
    yield row("Peak memory, 20 to 300 variables", ours[-1].megabytes, "MB", "under 300")


def dropout_rows(runs: Runs) -> Iterator[Row]:
    ours = runs["reasoner"]
    yield decided("Decided, dropout", ours, 100)
    yield slowest(f"Slowest claim, {max(each.claim['waves'] for each in ours)} waves", ours)
    degrees = []
    for by_size in series(ours):
        short, long = (by_size[size][0] for size in sorted(by_size)[-2:])
        if short.formula_length and long.formula_length:
            growth = long.formula_length / short.formula_length
            degrees.append(log(growth, long.claim["waves"] / short.claim["waves"]))
    yield row("Steepest growth of a formula with waves", max(degrees), "degree", "polynomial")


def scaling_rows(runs: Runs) -> Iterator[Row]:
    ratios = [
        total(sizes[max(sizes)]) / total(sizes[min(sizes)]) for sizes in series(runs["reasoner"])
    ]
    yield row("Worst core, in a graph ten times larger", max(ratios), "times", "at most 15")


def deadline_rows(runs: Runs) -> Iterator[Row]:
    overrun = max(each.seconds - each.claim["time_limit"] for each in runs["reasoner"])
    yield row("Worst overrun of the time limit, to 2,000 variables", overrun, "s", "under 0.5")


def cluster_rows(runs: Runs) -> Iterator[Row]:
    yield decided("Decided within 2 s, cluster graphs", runs["reasoner"], 95, seconds=2)


TARGETS: dict[str, Callable[[Runs], Iterator[Row]]] = {
    "bivariate": bivariate_rows,
    "small": small_rows,
    "cohorts": cohort_rows,
    "selection": selection_rows,
    "sparse": sparse_rows,
    "large": large_rows,
    "dropout": dropout_rows,
    "scaling": scaling_rows,
    "deadline": deadline_rows,
    "clustered": cluster_rows,
}
