"""What a model shows in the data, and what it says to a query, in floats or exact numbers."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from reasoner.models.contraction import Array, Axes, Contraction, Table
from reasoner.models.network import Model, Network
from reasoner.values.query import Query


def contract(tables: list[Table], kept: Axes) -> Array:
    return Contraction(tables, kept).gradients(tables, 0)[0]


def recorded_law(network: Network, model: Model) -> Array:
    """The law of the columns among the selected rows, up to its total."""
    return contract(network.tables(model) + network.recording(), tuple(network.columns))


def answer_parts(network: Network, model: Model, query: Query) -> tuple[Array, Array]:
    """The numerators and denominators of the query's table, over `query.names`.

    Odds ratios compare with the first levels. A chosen value leaves one level on its axis.
    """
    above = contract(network.tables(model, query.actions), query.names)

    def at(cells: Array, levels: Mapping[str, int]) -> Array:
        return cells[
            tuple(
                slice(levels[n], levels[n] + 1) if n in levels else slice(None) for n in query.names
            )
        ]

    if query.exposures:
        outcome, exposure = (dict.fromkeys(part, 0) for part in (query.outcomes, query.exposures))
        below = at(above, outcome) * at(above, exposure)
        above = above * at(above, outcome | exposure)
    else:
        below = above.sum(tuple(range(len(query.outcomes))), keepdims=True)
    values = {name: int(value) for name, value in query.values}
    return at(above, values), at(np.broadcast_to(below, above.shape), values)
