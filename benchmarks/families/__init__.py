"""Seeded generators of claims. Each returns dicts that `reasoner.verify` takes."""

from benchmarks.families.random_graphs import full_law, random_small, sparse
from benchmarks.families.two_variables import bivariate

__all__ = ["bivariate", "full_law", "random_small", "sparse"]
