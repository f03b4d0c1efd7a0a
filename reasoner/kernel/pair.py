"""Two models in exact decimals, whose recorded laws agree far beyond what any data could tell."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from reasoner.kernel.saved import Rejected, field, items
from reasoner.kernel.sizes import Sizes
from reasoner.models.laws import answer_parts, recorded_law
from reasoner.models.network import Model, Network
from reasoner.values.graph import Graph
from reasoner.values.query import Query

_PLACES = 40
# Entries are whole numbers over this.
WHOLE = 10**_PLACES
MOST_CELLS = 1_000_000
# Each node with the entries of its table, row after row.
Numerators = tuple[tuple[str, tuple[int, ...]], ...]


@dataclass(frozen=True)
class Pair:
    sizes: Sizes
    numerators: tuple[Numerators, ...]

    def holds(self, graph: Graph, query: Query) -> bool:
        network = self.sizes.network(graph)
        if network is None or cells_to_check(network) > MOST_CELLS or len(self.numerators) != 2:
            return False
        lengths = [(node, prod(network.shape(node))) for node in sorted(network.parents)]
        if any([(node, len(its)) for node, its in side] != lengths for side in self.numerators):
            return False
        first, second = self.models(network)
        return (
            _is_positive(network, first)
            and _is_positive(network, second)
            and _same_data(network, first, second)
            and _answers_differ(network, first, second, query)
        )

    def models(self, network: Network) -> list[Model]:
        return [
            {node: np.array(its, object).reshape(network.shape(node)) for node, its in side}
            for side in self.numerators
        ]

    def to_dict(self) -> dict[str, Any]:
        models = [
            {node: [f"{n // WHOLE}.{n % WHOLE:0{_PLACES}}" for n in its] for node, its in side}
            for side in self.numerators
        ]
        return {"kind": "pair"} | self.sizes.to_dict() | {"models": models}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Pair:
        def read(entry: str) -> int:
            if not re.fullmatch(rf"[01]\.[0-9]{{{_PLACES}}}", entry):
                raise Rejected(f"an entry of a table must have {_PLACES} decimal places")
            return int(entry.replace(".", ""))

        sides = (
            tuple(
                (node, tuple(map(read, items(side[node], str)))) for node in sorted(side, key=str)
            )
            for side in items(field(saved, "models", list), dict, '"models"')
        )
        return cls(Sizes.from_dict(saved), tuple(sides))


def cells_to_check(network: Network) -> int:
    return max(prod(network.levels.values()), prod(network.columns.values()))


def _is_positive(network: Network, model: Model) -> bool:
    """Rows sum to 1, and entries are at least 1e-6, but in the rows that `monotone` fixes."""
    return all(
        np.all(cells.sum(-1) == WHOLE)
        and np.all(cells == network.with_dropout(node, cells, WHOLE))
        and np.all(cells[~network.dropped(node)] >= WHOLE // 10**6)
        for node, cells in model.items()
    )


def _same_data(network: Network, first: Model, second: Model) -> bool:
    """Each cell of the recorded law agrees to a relative 1e-30."""
    one, other = (recorded_law(network, model).ravel() for model in (first, second))
    one, other = one * other.sum(), other * one.sum()
    return bool(np.all(abs(one - other) * 10**30 <= np.minimum(one, other)))


def _answers_differ(network: Network, first: Model, second: Model, query: Query) -> bool:
    """One probability, or one log odds ratio, differs by at least 1e-4."""
    (above, below), (its_above, its_below) = (
        answer_parts(network, m, query) for m in (first, second)
    )
    one, other = above * its_below, its_above * below
    # A ratio of 1 + 1 / 9999 has a logarithm just above 1e-4.
    scale = np.minimum(one, other) if query.exposures else below * its_below
    return bool(
        np.any((scale > 0) & (abs(one - other) * (9999 if query.exposures else 10000) >= scale))
    )
