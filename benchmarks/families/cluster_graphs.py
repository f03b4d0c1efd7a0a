"""Random graphs over clusters."""

from __future__ import annotations

from itertools import combinations
from random import Random

from benchmarks.families.sketch import Claim, Sketch, draw_query, query_text


def clusters(seed: int = 0, count: int = 100) -> list[Claim]:
    """Two to four clusters of one to three members, with indicators per cluster or per member."""
    return [
        {"id": f"clustered-{number}"} | draw_cluster_claim(Random(f"clusters {seed} {number}"))
        for number in range(count)
    ]


def draw_cluster_claim(random: Random) -> Claim:
    names = list("ABCD"[: random.choice([2, 2, 3, 3, 4])])
    members = {
        name: [f"{name.lower()}{place + 1}" for place in range(random.choice([1, 2, 2, 3]))]
        for name in names
    }
    sketch = Sketch(names)
    sketch.declarations = [f"cluster {name} = {{{', '.join(members[name])}}}" for name in names]
    if random.random() < 0.25:
        sketch.declarations.append("inside drawn")
    sketch.directed = {pair for pair in combinations(names, 2) if random.random() < 0.6}
    # One edge back into a cluster of several members always leaves a compatible graph.
    reversible = [(b, a) for a, b in sorted(sketch.directed) if len(members[a]) > 1]
    if reversible and random.random() < 0.3:
        sketch.directed.add(random.choice(reversible))

    per_member = random.random() < 0.4
    for name in random.sample(names, random.randint(1, 2)):
        inside = members[name]
        for unit in random.sample(inside, random.randint(1, len(inside))) if per_member else [name]:
            sketch.missing[unit] = f"R_{unit}"
            causes = [other for other in names if other != name or random.random() < 0.15]
            sketch.directed |= {(cause, f"R_{unit}") for cause in causes if random.random() < 0.5}
    pairs = list(combinations(names + sketch.indicators, 2))
    sketch.bidirected = set(random.sample(pairs, random.choice([0, 0, 1, 2])))

    on_members = random.random() < 0.4
    parts = [
        [random.choice(members[name]) if on_members else name for name in part]
        for part in draw_query(random, sketch)
    ]
    size = sum(map(len, members.values()))
    return {"graph": str(sketch), "query": query_text(*parts), "size": size}
