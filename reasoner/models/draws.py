"""Random models."""

from __future__ import annotations

import numpy as np

from reasoner.models.contraction import Array
from reasoner.models.network import Network


def random_numerators(
    network: Network, node: str, denominator: int, random: np.random.Generator
) -> Array:
    """A table in whole numbers over `denominator`, with rows uniform among the positive ones."""
    *rows, levels = network.shape(node)
    spare = denominator - levels
    cuts = np.sort(random.integers(spare + 1, size=(*rows, levels - 1)))
    return network.with_dropout(node, np.diff(cuts, prepend=0, append=spare) + 1, denominator)
