"""A query's table in floats, and how far apart two such tables lie."""

from __future__ import annotations

import numpy as np

from reasoner.models.answers import answer_parts
from reasoner.models.contraction import Array
from reasoner.models.network import Model, Network
from reasoner.values.query import Query


def answers(network: Network, model: Model, query: Query) -> Array:
    """The table over `query.names`, with NaN at conditions that dropout rules out."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(*answer_parts(network, model, query)))


def gaps(first: Array, second: Array, query: Query) -> Array:
    """The differences of probabilities or of log odds ratios, and 0 where there is none."""
    with np.errstate(divide="ignore", invalid="ignore"):
        gap = np.log(first / second) if query.exposures else first - second
    return np.where(np.isfinite(gap), abs(gap), 0)
