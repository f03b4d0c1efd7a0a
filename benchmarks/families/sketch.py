"""Graphs under construction, and the random draws that several families share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from random import Random
from typing import Any

# A row of a claims file: `id`, `graph`, `query`, `size`, and `expect` where it is known.
Claim = dict[str, Any]

QUERY_KINDS = {"marginal": 1, "conditional": 3, "joint": 1.5, "effect": 3, "conditional-effect": 1}


@dataclass
class Sketch:
    # In causal order.
    variables: list[str]
    # Each partially observed variable, with its indicator.
    missing: dict[str, str] = field(default_factory=dict)
    directed: set[tuple[str, str]] = field(default_factory=set)
    bidirected: set[tuple[str, str]] = field(default_factory=set)
    declarations: list[str] = field(default_factory=list)

    @property
    def indicators(self) -> list[str]:
        return list(dict.fromkeys(self.missing.values()))

    def __str__(self) -> str:
        joined = {end for edge in self.directed | self.bidirected for end in edge}
        return "; ".join(
            self.declarations
            + [f"{parent} -> {child}" for parent, child in sorted(self.directed)]
            + [f"{one} <-> {other}" for one, other in sorted(self.bidirected)]
            + [node for node in self.variables + self.indicators if node not in joined]
        )


def query_text(
    outcomes: Sequence[str], given: Sequence[str] = (), actions: Sequence[str] = ()
) -> str:
    conditions = [*given, f"do({', '.join(actions)})"] if actions else given
    return f"P({', '.join(outcomes)}{' | ' if conditions else ''}{', '.join(conditions)})"


def draw_graph(
    random: Random,
    size: int,
    density: float,
    confounding: int,
    missing: int,
    prefix: str = "V",
) -> Sketch:
    """A random m-ADMG.

    Each pair of variables is joined with chance `density`. There are `confounding` bidirected
    edges and `missing` partially observed variables. An indicator has up to two variables as
    parents, seldom its own, and sometimes an earlier indicator.
    """
    variables = [f"{prefix}{number}" for number in range(1, size + 1)]
    sketch = Sketch(variables, {name: f"R_{name}" for name in random.sample(variables, missing)})
    sketch.directed = {pair for pair in combinations(variables, 2) if random.random() < density}
    indicators = sketch.indicators
    for place, (name, indicator) in enumerate(sketch.missing.items()):
        others = [other for other in variables if other != name]
        count = min(random.choice([0, 1, 1, 1, 2]), len(others))
        parents = random.sample(others, count)
        if random.random() < 0.1 / missing:
            parents.append(name)
        if place and random.random() < 0.45:
            parents.append(random.choice(indicators[:place]))
        sketch.directed |= {(parent, indicator) for parent in parents}
    pairs = [
        (one, other)
        for one, other in combinations(variables + indicators, 2)
        if sketch.missing.get(one) != other
    ]
    sketch.bidirected = set(random.sample(pairs, min(confounding, len(pairs))))
    return sketch


def draw_query(
    random: Random, sketch: Sketch, kind: str | None = None
) -> tuple[list[str], list[str], list[str]]:
    """The outcomes, conditions and actions of a query whose outcome comes last in causal order."""
    names = sketch.variables
    kind = kind or random.choices(list(QUERY_KINDS), list(QUERY_KINDS.values()))[0]
    if kind in ("joint", "full-law"):
        return names + sketch.indicators * (kind == "full-law"), [], []
    actions = int(kind.endswith("effect"))
    conditions = {"conditional": random.choice([1, 1, 2]), "conditional-effect": 1}.get(kind, 0)
    chosen = random.sample(names, min(1 + actions + conditions, len(names)))
    outcome = max(chosen, key=names.index)
    chosen.remove(outcome)
    return [outcome], chosen[actions:], chosen[:actions]
