"""The rank test.

If the query's gradient lies outside the span of the recorded law's gradients at a typical model,
then a curve of models keeps the data fixed while the query moves. Both are rational, so ranks at
a random point modulo a prime are the typical ones, but for a chance of about degree / prime.
"""

from hashlib import shake_128
from math import prod

import numpy as np
from flint import fmpz_mat, nmod_mat

from reasoner.models.contraction import Array, Contraction, Table, Watch
from reasoner.models.network import SUMS, Network, Sizes, answer_weights
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# A rise must show under each prime.
PRIMES = (2_147_483_647, 2_147_483_629, 2_147_483_587)
_MOST_WORK = 100_000_000
# The settings of the query's conditions that are tried, since an indicator's levels are not alike.
_SETTINGS = 12


class Rank(Sizes):
    def holds(self, graph: Graph, query: Query) -> bool:
        network = self.network(graph)
        return network is not None and all(rises(network, query, prime) for prime in PRIMES)


def rises(
    network: Network, query: Query, prime: int, most_work: int = _MOST_WORK, watch: Watch = None
) -> bool:
    """Whether the query's gradient raises the rank. A test that is too much work shows nothing."""
    model = {}
    for node in network.parents:
        cells = _random(prime, ("table", node), network.shape(node))
        cells[..., 0] = (1 - cells[..., 1:].sum(-1)) % prime
        model[node] = network.with_dropout(node, cells)

    # Random products of weights span all the cells, and are fewer. The first sum is their total.
    count = 1 + min(network.freedom, prod(network.columns.values()))
    weights = [Table((SUMS,), np.ones(count, np.int64)), *network.recording()]
    for column, states in network.columns.items():
        weights.append(Table((column, SUMS), _random(prime, column, (states, count))))
        weights[-1].cells[:, 0] = 1
    recorded = network.tables(model) + weights
    plan = Contraction(recorded, (SUMS,))
    if sum(plan.costs) > most_work:
        return False

    def slopes(plan: Contraction, tables: list[Table], *fixed: str) -> Array:
        totals, gradients = plan.gradients(tables, len(model), prime, watch)
        # A row of a table sums to one, so its first entry moves against each other.
        rows = [
            (its[..., 1:, :] - its[..., :1, :])[~network.dropped(node)] * (node not in fixed)
            for node, its in zip(model, gradients, strict=True)
        ]
        return np.vstack([totals, *(its.reshape(-1, len(totals)) % prime for its in rows)])

    weights, powers = asked_weights(network, query, prime)
    answered = network.tables(model, query.actions) + weights
    parts = slopes(Contraction(answered, (SUMS,)), answered, *query.actions)
    return leaves_span(slopes(plan, recorded), parts, powers, prime)


def asked_weights(network: Network, query: Query, prime: int) -> tuple[list[Table], list[int]]:
    settings = {}
    for name in query.names:
        # From all at the first level to all at the second, alike under each prime.
        second = _random(_SETTINGS - 1, name, (_SETTINGS,)) < np.arange(_SETTINGS)
        settings[name] = np.eye(network.levels[name], dtype=np.int64)[:, 1 * second]
        if name in query.outcomes:
            settings[name] = _random(prime, ("outcome", name), settings[name].shape)
    return answer_weights(query, settings)


def leaves_span(recorded: Array, parts: Array, powers: list[int], prime: int) -> bool:
    """Each column is a sum above its gradient: of the data, or of a part of the answers."""
    data = (recorded[1:, 1:] * recorded[0, 0] - recorded[1:, :1] * recorded[0, 1:]) % prime
    # The gradient of the answer's logarithm, with its denominators cleared.
    asked, below = np.zeros_like(parts[1:, :_SETTINGS]), 1
    for power, part in zip(powers, np.hsplit(parts, len(powers)), strict=True):
        asked, below = (asked * part[0] + power * part[1:] * below) % prime, below * part[0] % prime
    echelon, rank = nmod_mat(fmpz_mat(np.hstack([data, asked]).tolist()), prime).rref()
    # The last row of the echelon form starts in the query's columns if any does.
    return rank > 0 and not any(echelon[rank - 1, at] for at in range(rank - 1, data.shape[1]))


def _random(modulus: int, label: object, shape: tuple[int, ...]) -> Array:
    """Residues that are the same on every machine and in every release."""
    stream = shake_128(ascii((modulus, label)).encode()).digest(8 * prod(shape))
    return np.asarray(np.frombuffer(stream, "<i8") % modulus).reshape(shape)
