"""Every m-graph over two partially observed variables, with five queries each.

The family is that of Tikka, Hyttinen and Karvanen (2021), Journal of Statistical Software 99(5).
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, compress, product
from random import Random

from benchmarks.families.sketch import Claim

NODES = ("X", "Y", "R_X", "R_Y")
# In how many of the 6,144 graphs each query is recoverable.
RECOVERABLE = {"P(X, Y)": 135, "P(X)": 806, "P(Y)": 662, "P(Y | X)": 481, "P(Y | do(X))": 583}


def bivariate_graphs() -> Iterator[str]:
    optional = ["X -> Y", "X -> R_X", "X -> R_Y", "Y -> R_X", "Y -> R_Y"]
    optional += [f"{one} <-> {other}" for one, other in combinations(NODES, 2)]
    for between in ([], ["R_X -> R_Y"], ["R_Y -> R_X"]):
        for drawn in product((False, True), repeat=len(optional)):
            yield "; ".join([*NODES, *compress(optional, drawn), *between])


def bivariate(seed: int = 0, count: int | None = None) -> list[Claim]:
    """All 30,720 claims, or a seeded sample of them."""
    claims = [
        {"id": f"bivariate-{number}", "graph": graph, "query": query, "size": 2}
        for number, (graph, query) in enumerate(product(bivariate_graphs(), RECOVERABLE))
    ]
    return claims if count is None else Random(seed).sample(claims, min(count, len(claims)))
