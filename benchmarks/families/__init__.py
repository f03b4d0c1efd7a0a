"""Seeded generators of claims. Each returns dicts that `reasoner.verify` takes."""

from collections.abc import Callable

from benchmarks.families.cluster_graphs import clusters
from benchmarks.families.cores import large, scaling
from benchmarks.families.longitudinal import dropout
from benchmarks.families.random_graphs import deadline, full_law, grid, random_small, sparse
from benchmarks.families.sketch import Claim
from benchmarks.families.studies import cohorts, selection
from benchmarks.families.two_variables import bivariate

__all__ = [
    "FAMILIES",
    "Claim",
    "bivariate",
    "clusters",
    "cohorts",
    "deadline",
    "dropout",
    "full_law",
    "grid",
    "large",
    "random_small",
    "scaling",
    "selection",
    "sparse",
]

# Each family as the suite runs it, from a seed and whether the run is a quick one.
FAMILIES: dict[str, Callable[[int, bool], list[Claim]]] = {
    "bivariate": lambda seed, quick: bivariate(seed, 200 if quick else None),
    "small": lambda seed, quick: random_small(seed, 25 if quick else 250),
    "grid": lambda seed, quick: grid(seed, 1)[::7] if quick else grid(seed),
    "full-law": lambda seed, quick: full_law(seed, 15 if quick else 100),
    "sparse": lambda seed, quick: sparse(seed, 10 if quick else 100),
    "cohorts": lambda seed, quick: cohorts(seed, {4: 10, 8: 2}) if quick else cohorts(seed),
    "selection": lambda seed, quick: selection(seed, 15 if quick else 200),
    "dropout": lambda seed, quick: dropout((3, 6) if quick else (5, 15, 30)),
    "large": lambda seed, quick: large(seed, 8 if quick else 40),
    "scaling": lambda seed, quick: scaling(seed, 1 if quick else 3),
    "deadline": lambda seed, quick: deadline(seed, limits=(0.05,) if quick else (0.01, 0.1, 0.5)),
    "clustered": lambda seed, quick: clusters(seed, 15 if quick else 100),
}
