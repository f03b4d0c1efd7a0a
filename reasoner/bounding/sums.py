"""Weighted sums of a share's wholes, which hardly vary where the wholes themselves do.

A share times such a sum has far closer planes than the products that it is made of. That matters
where the data hold the answer only through small differences, as with a weak shadow variable.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from reasoner.bounding.envelope import Solution
from reasoner.bounding.products import Products
from reasoner.bounding.shrinking import NARROWEST
from reasoner.data.arrays import Array

# Sums are sought for the shares that bear this much of the blame.
_BLAMED = 0.6
# A sum is thin if it varies less than this, where one of unrelated wholes would vary by 1.
_THIN = 0.8
_MOST_SUMS, _LATEST = 32, 100


def thin_sums(problem: Products, solutions: Sequence[Solution]) -> Array:
    """Rows of weights for the products: the least principal axes of each share's wholes."""
    points, owed = map(np.array, zip(*solutions[-_LATEST:], strict=True))
    wholes = points[:, problem.right] - points[:, problem.right].mean(0)
    blame = (owed / (owed.sum(1, keepdims=True) + 1e-300)).sum(0)
    order, found = np.argsort(-blame), [np.zeros((0, len(problem.left)))]
    for share in order[: np.searchsorted(blame[order].cumsum(), _BLAMED * blame.sum()) + 1]:
        own = np.flatnonzero((problem.left == share) & (np.ptp(wholes, axis=0) > NARROWEST))
        # Among too few points, some sum is thin by chance.
        if 1 < len(own) < len(points) - 3:
            sizes = np.linalg.norm(wholes[:, own], axis=0)
            _, spreads, axes = np.linalg.svd(wholes[:, own] / sizes, full_matrices=False)
            axes = axes[spreads < _THIN] / sizes
            found.append(np.zeros((len(axes), len(problem.left))))
            found[-1][:, own] = axes / np.abs(axes).sum(1, keepdims=True)
    return np.vstack(found)[:_MOST_SUMS]
