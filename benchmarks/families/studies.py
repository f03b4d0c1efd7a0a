"""Graphs as epidemiologists draw them: dense, mostly incomplete, and sometimes selected."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from random import Random

from benchmarks.families.sketch import Claim, Sketch, draw_query, query_text

# How many claims of each size a full run has.
COHORT_SIZES = {4: 100, 5: 100, 6: 100, 8: 40, 10: 30, 14: 20}


def cohorts(seed: int = 0, sizes: Mapping[int, int] = COHORT_SIZES) -> list[Claim]:
    """At least half of the variables are incomplete, and none affects its own indicator."""
    claims = []
    for size, count in sizes.items():
        for number in range(count):
            random = Random(f"cohort {seed} {size} {number}")
            sketch = _study(random, size, random.randint(size // 2, size - 1), most_causes=3)
            pairs = list(combinations(sketch.indicators, 2))
            sketch.bidirected |= set(random.choices(pairs, k=random.choice([0, 1, 1, 2])))
            outcomes, given, actions = draw_query(random, sketch)
            if given and not actions and random.random() < 0.5:
                outcomes[0], given[0] = given[0], outcomes[0]
            query = query_text(outcomes, given, actions)
            name = f"cohort-{size}-{number}"
            claims.append({"id": name, "graph": str(sketch), "query": query, "size": size})
    return claims


def selection(seed: int = 0, count: int = 200) -> list[Claim]:
    """Each claim has a selected sample, asks for an odds ratio, or both."""
    claims = []
    for number in range(count):
        random = Random(f"selection {seed} {number}")
        size = random.randint(3, 5)
        selected, odds = random.choice([(True, False), (True, True), (False, True)])
        sketch = _study(random, size, random.randint(not selected, size - 1), most_causes=2)
        sketch.directed |= {pair for pair in sketch.missing.items() if random.random() < 0.25}
        if sketch.missing and random.random() < 0.3:
            sketch.bidirected.add((random.choice(sketch.indicators), f"V{random.randint(1, size)}"))
        if selected:
            sketch.declarations.append("selected S")
            causes = random.sample(sketch.variables, random.randint(1, 2))
            sketch.directed |= {(cause, "S") for cause in causes}
        query = _odds_ratio(random, sketch) if odds else query_text(*draw_query(random, sketch))
        name = f"selection-{number}"
        claims.append(
            {"id": name, "graph": str(sketch), "query": query, "size": size, "time_limit": 5}
        )
    return claims


def _study(random: Random, size: int, missing: int, most_causes: int) -> Sketch:
    """The first variable is complete, and each indicator has some other variables as causes."""
    variables = [f"V{number}" for number in range(1, size + 1)]
    hidden = sorted(random.sample(variables[1:], missing), key=variables.index)
    sketch = Sketch(variables, {name: f"R_{name}" for name in hidden})
    for nodes, chance in ((variables, 0.7), (sketch.indicators, 1 / size)):
        sketch.directed |= {pair for pair in combinations(nodes, 2) if random.random() < chance}
    for name, indicator in sketch.missing.items():
        others = [other for other in variables if other != name]
        causes = random.sample(others, random.randint(1, most_causes))
        sketch.directed |= {(cause, indicator) for cause in causes}
    if random.random() < 1 / 3:
        sketch.bidirected.add(random.choice(list(combinations(variables, 2))))
    return sketch


def _odds_ratio(random: Random, sketch: Sketch) -> str:
    chosen = random.sample(sketch.variables, random.randint(2, 3))
    exposure, outcome = sorted(chosen[:2], key=sketch.variables.index)
    exposure = f"do({exposure})" if random.random() < 0.3 else exposure
    return "OR" + query_text([outcome, exposure], chosen[2:]).removeprefix("P")
