"""The rank test.

If the query's gradient lies outside the span of the recorded law's gradients at a typical model,
then a curve of models keeps the data fixed while the query moves. Both are polynomial, so ranks at
a random point modulo a prime are the typical ones, but for a chance of about degree / prime.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import fmpz_mat, nmod_mat

from reasoner.kernel.core import Edges, cut_down
from reasoner.limits import NEVER, Deadline
from reasoner.models.network import Network
from reasoner.models.tensors import Array
from reasoner.results.counterexample import Model
from reasoner.search.refute.twins import twin_models
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# Products of two residues fit in 64 bits. A rise must show under each prime.
PRIMES = (2_147_483_647, 2_147_483_629, 2_147_483_587)
# Beyond these, one test would take longer than the clock may go unwatched.
MOST_FREEDOM = 600
_MOST_WORK = 4_000_000
_MOST_AXES = 60
# The settings of the query's conditions that are tried, where an indicator is among them.
_SETTINGS = 12
_FEW_LEVELS = 4


@dataclass(frozen=True)
class Rank:
    """The numbers of levels at which the rank rises. A variable that is not listed has two."""

    levels: tuple[tuple[str, int], ...] = ()
    # The levels of each cause behind a bidirected edge.
    hidden_levels: int = 2

    def network(
        self, graph: Graph, query: Query, edges: Edges, deadline: Deadline = NEVER
    ) -> Network | None:
        """The models of the claim on these edges, unless they are too large to test."""
        core = cut_down(graph, query, edges)
        if core is None or len(core[0].nodes) + len(edges.bidirected) > _MOST_AXES:
            return None
        network = Network(graph, *core, dict(self.levels), self.hidden_levels, deadline)
        small = network.freedom <= MOST_FREEDOM and network.work * network.most_rank <= _MOST_WORK
        return network if small and min(network.levels.values()) >= 2 else None

    def holds(self, graph: Graph, query: Query, edges: Edges) -> bool:
        network = self.network(graph, query, edges)
        return network is not None and rises(network)

    def models(self, graph: Graph, query: Query, edges: Edges) -> tuple[Model, Model]:
        network = self._fewer(graph, query, edges).network(graph, query, edges)
        assert network is not None, "only a witness that holds is asked for models"
        return twin_models(network, _ranks(network, PRIMES[0])[0])

    def _fewer(self, graph: Graph, query: Query, edges: Edges) -> Rank:
        """Cut down large numbers of levels, which make models slow to find and hard to read."""
        best = self
        for name, many in sorted(self.levels, key=lambda pair: pair[1]):
            while many > _FEW_LEVELS:
                many = many * 3 // 4
                fewer = replace(best, levels=tuple((dict(best.levels) | {name: many}).items()))
                if not fewer.holds(graph, query, edges):
                    break
                best = fewer
        return best

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "rank", "levels": dict(self.levels), "hidden_levels": self.hidden_levels}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Rank:
        return cls(tuple(saved["levels"].items()), saved["hidden_levels"])


def rises(network: Network) -> bool:
    return all(alone < together for alone, together in (_ranks(network, prime) for prime in PRIMES))


def _ranks(network: Network, prime: int) -> tuple[int, int]:
    """The rank of the recorded law's gradients, alone and with the query's."""
    random = np.random.default_rng(prime)
    tables = {}
    for name, axis in network.axis.items():
        table = random.integers(prime, size=network.table_shape(name))
        first = np.moveaxis(table, axis, 0)
        first[0] = (1 - first[1:].sum(0)) % prime
        tables[name] = network.with_dropout(name, table)

    def jacobian(gradients: Mapping[str, Array]) -> Array:
        # A row of a table sums to one, so its first entry moves against each other.
        blocks = (np.moveaxis(gradients[name], axis, 0) for name, axis in network.axis.items())
        rows = [(block[1:] - block[0]).reshape(-1, block.shape[-1]) for block in blocks]
        return np.asarray(np.concatenate(rows) % prime)

    # Random products of weights span all the cells, and are fewer.
    weights = network.data_weights(
        lambda _, size: random.integers(prime, size=(size, network.most_rank))
    )
    data = jacobian(network.evaluate(tables, weights, prime)[1])

    query = network.query
    open_ = network.graph.indicators.intersection(query.given + query.actions).difference(
        dict(query.values)
    )
    count = _SETTINGS if open_ else 1
    # A variable's levels are alike; an indicator's are not. Each prime tries the same settings.
    coins = np.random.default_rng(0)
    weights = network.query_weights(
        lambda _, size: random.integers(prime, size=(size, count)),
        lambda _, size: np.eye(size, dtype=np.int64)[
            :, 1 * (coins.random(count) < np.linspace(0, 1, count))
        ],
    )
    totals, gradients = network.evaluate(tables, weights, prime, acted=True)
    both = jacobian(gradients)
    asked = (both[:, :count] * totals[count:] - both[:, count:] * totals[:count]) % prime

    network.deadline.check()
    columns = np.concatenate([data, asked], axis=1)
    height, width = columns.shape
    echelon, together = nmod_mat(fmpz_mat(height, width, columns.ravel().tolist()), prime).rref()
    # The last rows of the echelon form are those that start in the query's columns.
    alone = together
    while alone and not any(
        echelon[alone - 1, column] for column in range(alone - 1, data.shape[1])
    ):
        alone -= 1
    return alone, together
