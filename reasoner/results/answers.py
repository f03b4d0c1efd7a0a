"""What each model of a counterexample says to the query."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from opt_einsum import contract

from reasoner.values.query import Query

if TYPE_CHECKING:
    from reasoner.models.tensors import Array
    from reasoner.results.counterexample import Model

_MOST_CELLS = 100_000


class Cell(NamedTuple):
    query: Query
    first: float
    second: float


def widest_cell(query: Query, models: tuple[Model, Model], pinned: dict[str, str]) -> Cell | None:
    """The entry of the query's table on which the models differ most, unless the table is huge.

    It leaves out the nodes that are fair coins in both.
    """
    levels = {name: np.shape(table.entries)[-1] for name, table in models[0].items()}
    levels |= {
        name: 2 for table in models[0].values() for name in table.parents if name not in levels
    }
    outcomes, given, actions = (
        tuple(name for name in part if name in levels)
        for part in (query.outcomes, query.given, query.actions)
    )
    axes = outcomes + given + actions
    if prod(levels[name] for name in axes) > _MOST_CELLS:
        return None

    def answers(model: Model) -> Array:
        operands: list[object] = []
        for name, size in levels.items():
            if name in model and name not in actions:
                operands += [np.array(model[name].entries), (*model[name].parents, name)]
            else:
                operands += [np.ones(size), (name,)]
        joint = contract(*operands, axes, optimize="greedy")
        margin = joint.sum(tuple(range(len(outcomes))), keepdims=True)
        return np.asarray(joint / np.where(margin > 0, margin, 1))

    first, second = map(answers, models)
    gaps = abs(first - second)
    for axis, name in enumerate(axes):
        if name in pinned:
            np.moveaxis(gaps, axis, 0)[1 - int(pinned[name])] = -1
    at = np.unravel_index(gaps.argmax(), gaps.shape)
    values = tuple(zip(axes, map(str, at), strict=True))
    return Cell(Query(outcomes, given, actions, values), float(first[at]), float(second[at]))
