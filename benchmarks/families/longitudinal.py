"""Cohorts that lose people from wave to wave."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, product

from benchmarks.families.sketch import Claim, Sketch, query_text

DESIGNS = ("markov", "history", "treatment", "informative")


def dropout(waves: Sequence[int] = (5, 10, 15, 30)) -> list[Claim]:
    """The joint and an effect, for each design and length, with and without `monotone`.

    An outcome and its dropout depend on the last outcome (`markov`) or on all earlier ones
    (`history`). `treatment` adds a dose at each visit. In `informative` the final outcome also
    affects whether it is recorded, which is the only design with no formula.
    """
    claims = []
    for design, monotone, count in product(DESIGNS, (False, True), waves):
        sketch, actions = cohort(design, count, monotone)
        queries = {
            "joint": query_text(sketch.variables),
            "effect": query_text([f"Y{count}"], actions=actions),
        }
        for kind, query in queries.items():
            series = f"{design}{'-monotone' * monotone}-{kind}"
            claims.append(
                {
                    "id": f"dropout-{series}-{count}",
                    "graph": str(sketch),
                    "query": query,
                    "size": len(sketch.variables),
                    "expect": "not_recoverable" if design == "informative" else "recoverable",
                    "series": series,
                    "waves": count,
                }
            )
    return claims


def cohort(design: str, waves: int, monotone: bool) -> tuple[Sketch, list[str]]:
    """A design's graph, and its treatments."""
    outcomes = [f"Y{wave}" for wave in range(1, waves + 1)]
    sketch = Sketch(["Age", "X", *outcomes], {name: f"R_{name}" for name in outcomes})
    sketch.directed = {("Age", "X"), *product(("Age", "X"), outcomes), *pairwise(sketch.indicators)}
    treatments = ["X"]
    for place, outcome in enumerate(outcomes[1:], start=1):
        last = outcomes[place - 1]
        causes = outcomes[:place] if design == "history" else [last]
        if design == "treatment":
            dose = f"Dose{place}"
            sketch.variables.append(dose)
            sketch.declarations.append(f"missing {last}, {dose} as R_{last}")
            sketch.directed |= {(last, dose), (treatments[-1], dose)}
            treatments.append(dose)
            causes.append(dose)
        sketch.directed |= set(product(causes, (outcome, f"R_{outcome}")))
    if design == "informative":
        sketch.directed.add((outcomes[-1], f"R_{outcomes[-1]}"))
    if monotone:
        sketch.declarations.append(f"monotone {', '.join(outcomes)}")
    return sketch, treatments
