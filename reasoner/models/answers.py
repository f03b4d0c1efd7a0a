"""A query as weighted sums of a law. Its chosen values are the numbers of levels."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from reasoner.models.contraction import Array, Table
from reasoner.values.query import Query

# The axis along which several weighted sums are taken at once.
SUMS = ("sums",)


def answer_weights(query: Query, settings: Mapping[str, Array]) -> tuple[list[Table], list[int]]:
    """Weights for blocks of sums, and the power of each block in the answers at some settings.

    A setting is a column that picks one level of a condition, or weighs those of an outcome.
    """
    values = dict(query.values)
    tables = []
    for name in query.names:
        rows = settings[name]
        unit = np.eye(len(rows), dtype=rows.dtype)[:, :, None] + 0 * rows
        rows = unit[int(values[name])] if name in values else rows
        if not query.exposures:
            blocks = [rows, np.ones_like(rows) if name in query.outcomes else rows]
        elif name in query.outcomes + query.exposures:
            blocks = list(unit[[1, 0, 1, 0] if name in query.outcomes else [1, 0, 0, 1]])
        else:
            blocks = [rows] * 4
        tables.append(Table((name, SUMS), np.concatenate(blocks, axis=1)))
    return tables, [1, 1, -1, -1] if query.exposures else [1, -1]
