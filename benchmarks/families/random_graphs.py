"""Random m-ADMGs: small and dense, or larger and sparse."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from random import Random
from typing import Any

from benchmarks.families.sketch import QUERY_KINDS, Claim, draw_graph, draw_query, query_text

# Smaller graphs come more often, since the baselines stall on larger ones.
SMALL_SIZES = (3,) * 12 + (4,) * 7 + (5,) * 4 + (6,) * 2
FACTORS: dict[str, tuple[Any, ...]] = {
    "size": (4, 6, 8),
    "density": (0.3, 0.7),
    "confounding": (0, 2, 4),
    "kind": tuple(QUERY_KINDS),
}


def random_small(
    seed: int | str = 0,
    count: int = 250,
    sizes: Sequence[int] = SMALL_SIZES,
    density: float | None = None,
    confounding: int | None = None,
    kind: str | None = None,
) -> list[Claim]:
    """Graphs of 3 to 6 variables. Whatever is not given is drawn anew for each claim."""
    claims = []
    for number in range(count):
        random = Random(f"small {seed} {number}")
        size = random.choice(sizes)
        sketch = draw_graph(
            random,
            size,
            density=min(0.7, 2.5 / size) if density is None else density,
            confounding=random.randint(0, 3) if confounding is None else confounding,
            missing=random.randint(max(2, size // 2), min(size, max(4, size - 1))),
        )
        query = query_text(*draw_query(random, sketch, kind))
        claims.append({"id": f"small-{number}", "graph": str(sketch), "query": query, "size": size})
    return claims


def grid(seed: int = 0, repeats: int = 3) -> list[Claim]:
    """Each combination of FACTORS. A claim carries its levels, and a limit of 2 s."""
    claims = []
    for levels in product(*FACTORS.values()):
        size, density, confounding, kind = levels
        name = "-".join(map(str, ("grid", *levels)))
        drawn = random_small(f"{name} {seed}", repeats, [size], density, confounding, kind)
        fields = dict(zip(FACTORS, levels, strict=True), time_limit=2)
        claims += [claim | fields | {"id": f"{name}-{n}"} for n, claim in enumerate(drawn)]
    return claims


def full_law(seed: int = 0, count: int = 100) -> list[Claim]:
    """Small graphs whose query is the joint of all variables and indicators."""
    claims = random_small(seed, count, kind="full-law")
    return [claim | {"id": f"full-law-{number}"} for number, claim in enumerate(claims)]


def sparse(
    seed: int = 0,
    count: int = 100,
    sizes: Sequence[int] = (10, 20, 30, 40, 50),
    kind: str | None = None,
) -> list[Claim]:
    """A variable has 1.5 parents on average, and a third or more are partially observed."""
    claims = []
    for number in range(count):
        random = Random(f"sparse {seed} {number}")
        size = sizes[number % len(sizes)]
        sketch = draw_graph(
            random,
            size,
            density=3 / (size - 1),
            confounding=random.randint(0, size // 2),
            missing=random.randint(size // 3, size),
        )
        query = query_text(*draw_query(random, sketch, kind))
        claims.append(
            {"id": f"sparse-{number}", "graph": str(sketch), "query": query, "size": size}
        )
    return claims


def deadline(
    seed: int = 0,
    sizes: Sequence[int] = (8, 12, 30, 100, 300),
    limits: Sequence[float] = (0.01, 0.1, 0.5),
) -> list[Claim]:
    """Tangled graphs, each with a `time_limit` that is meant to be too short for it."""
    claims = []
    for size, limit, kind in product(sizes, limits, ("joint", "effect", "conditional")):
        name = f"deadline-{size}-{limit}-{kind}"
        random = Random(f"{name} {seed}")
        sketch = draw_graph(random, size, 6 / size, size // 3, size * 3 // 4)
        # A variable that censors itself would settle the claim at once.
        sketch.directed -= sketch.missing.items()
        query = query_text(*draw_query(random, sketch, kind))
        claims.append(
            {"id": name, "graph": str(sketch), "query": query, "size": size, "time_limit": limit}
        )
    return claims + [long_chain(2000, limit) for limit in limits]


def long_chain(size: int, limit: float) -> Claim:
    """Each variable causes the next, and whether the next is recorded."""
    edges = (f"V{number} -> {{V{number + 1} R_V{number + 1}}}" for number in range(1, size))
    claim = {"id": f"deadline-chain-{limit}", "graph": "; ".join(edges), "query": f"P(V{size})"}
    return claim | {"size": size, "time_limit": limit}
