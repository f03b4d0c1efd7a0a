"""Large graphs around small cores whose verdict is known from the literature.

Cores are independent given their parents outside, which are fully observed and conditioned on.
All else lies above those parents or below the cores. So the query is recoverable exactly when
each core's own query is.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from benchmarks.families.sketch import Claim, Sketch, draw_graph, query_text


class Core(NamedTuple):
    # Each variable is one letter.
    edges: str
    outcomes: str
    given: str = ""
    actions: str = ""


RECOVERABLE_CORES = {
    "crossed-causes": Core("X -> Y; Y -> R_X; X -> R_Y", "XY"),
    "conditional": Core("Y -> X; Y -> R_X; X -> R_Y; R_X -> R_Y", "X", given="Y"),
    "front-door": Core("X -> M; M -> Y; X <-> Y; X -> R_M; M -> R_Y", "Y", actions="X"),
    "napkin": Core("A -> B; B -> X; X -> Y; A <-> X; A <-> Y; B -> R_Y", "Y", actions="X"),
    "odds-ratio": Core("A -> B; B -> C; C -> R_A; C -> R_B; A -> R_C; R_A <-> R_B", "ABC"),
}
LOST_CORES = {
    "self-censoring": Core("X -> Y; Y -> R_Y", "Y"),
    "collider": Core("Y -> C; C <-> R_Y", "Y", given="C"),
    "criss-cross": Core("Y -> X; Y -> R_X; X -> R_Y; R_X -> R_Y", "XY"),
    "bow": Core("X -> Y; X <-> Y; X -> R_Y", "Y", actions="X"),
}
CORES = RECOVERABLE_CORES | LOST_CORES


def large(seed: int = 0, count: int = 40, sizes: Sequence[int] = (20, 50, 100, 300)) -> list[Claim]:
    """One core for every 15 variables. In half of the claims, one core fails."""
    claims = []
    for number in range(count):
        random = Random(f"large {seed} {number}")
        size = sizes[number // 2 % len(sizes)]
        names = random.choices(list(RECOVERABLE_CORES), k=max(1, size // 15))
        if number % 2:
            names[random.randrange(len(names))] = random.choice(list(LOST_CORES))
        claims.append({"id": f"large-{number}"} | surround(random, names, size))
    return claims


def scaling(seed: int = 0, repeats: int = 3, sizes: Sequence[int] = (30, 300)) -> list[Claim]:
    """Each core alone, in surroundings of each size."""
    return [
        {"id": f"scaling-{name}-{size}-{repeat}", "series": name}
        | surround(Random(f"scaling {seed} {name} {size} {repeat}"), [name], size)
        for name, size, repeat in product(CORES, sizes, range(repeats))
    ]


def surround(random: Random, names: list[str], size: int) -> Claim:
    sketch = Sketch([])
    outcomes, given, actions = [], [], []
    for number, name in enumerate(names):
        core = CORES[name]
        for edge in core.edges.split("; "):
            one, arrow, other = edge.split()
            edges = sketch.directed if arrow == "->" else sketch.bidirected
            edges.add((f"{one}{number}", f"{other}{number}"))
        outcomes += [f"{letter}{number}" for letter in core.outcomes]
        given += [f"{letter}{number}" for letter in core.given]
        actions += [f"{letter}{number}" for letter in core.actions]
    inside = sorted({end for edge in sketch.directed | sketch.bidirected for end in edge})
    sketch.variables = sorted({node.removeprefix("R_") for node in inside})

    spare = size - len(sketch.variables)
    above, below = (
        draw_graph(random, count, 3 / count, count // 8, count // 2, prefix)
        for count, prefix in ((spare // 2, "Above"), (spare - spare // 2, "Below"))
    )
    complete = [name for name in above.variables if name not in above.missing]
    parents = random.sample(complete, min(len(complete), 2 * len(names)))
    sketch.directed |= {(random.choice(parents), node) for node in inside}
    sketch.directed |= {(random.choice(sketch.variables), node) for node in below.variables}
    for part in (above, below):
        sketch.variables += part.variables
        sketch.missing |= part.missing
        sketch.directed |= part.directed
        sketch.bidirected |= part.bidirected
    return {
        "graph": str(sketch),
        "query": query_text(outcomes, given + parents, actions),
        "size": size,
        "expect": "not_recoverable" if LOST_CORES.keys() & names else "recoverable",
    }
