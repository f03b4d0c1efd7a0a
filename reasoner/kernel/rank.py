"""The rank test.

If the query's gradient lies outside the span of the recorded law's gradients at a typical model,
then a curve of models keeps the data fixed while the query moves. Both are rational, so ranks at
a random point modulo a prime are the typical ones, but for a chance of about degree / prime.
"""

from hashlib import shake_128
from math import prod

import numpy as np
from flint import fmpz_mat, nmod_mat

from reasoner.models.contraction import UNIT, Array, Contraction, Table, Watch
from reasoner.models.network import SUMS, Network, Sizes, answer_weights
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# A rise must show under each prime.
PRIMES = (2_147_483_647, 2_147_483_629, 2_147_483_587)
_MOST_WORK = 100_000_000
# A variable's levels are alike, so one setting of the conditions tells all. A gate's are not.
_SETTINGS = 12


class Rank(Sizes):
    def holds(self, graph: Graph, query: Query) -> bool:
        network = self.network(graph)
        return network is not None and all(rises(network, query, prime) for prime in PRIMES)


def rises(
    network: Network, query: Query, prime: int, most_work: int = _MOST_WORK, watch: Watch = None
) -> bool:
    """Whether the query's gradient raises the rank. A test that is too much work shows nothing."""
    # Random products of weights span all the cells, and are fewer. The first sum is their total.
    count = 1 + min(network.freedom, prod(network.columns.values()))
    recording = network.recording(
        lambda name, states: np.where(np.arange(count), _random(prime, name, (states, count)), 1)
    )
    asked, powers = answer_weights(query, _settings(network, query, prime))
    # One contraction takes all the sums: those of the data, and then the parts of the answers.
    width, tables = count + asked[query.outcomes[0]].cells.shape[1], []
    for node in network.parents:
        cells = _random(prime, ("table", node), network.shape(node))
        cells[..., 0] = (1 - cells[..., 1:].sum(-1)) % prime
        table = Table(network.family(node), network.with_dropout(node, cells))
        tables.append(_beside(table, UNIT, count, width) if node in query.actions else table)
    for name in recording | asked:
        tables.append(_beside(recording.get(name, UNIT), asked.get(name, UNIT), count, width))
    plan = Contraction(tables, (SUMS,))
    if sum(plan.costs) > most_work:
        return False

    totals, gradients = plan.gradients(tables, len(network.parents), prime, watch)
    rows = []
    for node, its in zip(network.parents, gradients, strict=True):
        # A row of a table sums to one, so its first entry moves against each other.
        rows.append((its[..., 1:, :] - its[..., :1, :])[~network.dropped(node)].reshape(-1, width))
        if node in query.actions:
            rows[-1][:, count:] = 0
    slopes = np.vstack(rows)
    data = (slopes[:, 1:count] * totals[0] - slopes[:, :1] * totals[1:count]) % prime
    # The gradient of the answer's logarithm, with its denominators cleared.
    answer, below = 0, 1
    for power, at in zip(powers, np.arange(count, width).reshape(len(powers), -1), strict=True):
        answer = (answer * totals[at] + power * slopes[:, at] * below) % prime
        below = below * totals[at] % prime
    echelon, rank = nmod_mat(fmpz_mat(np.hstack([data, answer]).tolist()), prime).rref()
    # The last row of the echelon form starts in the query's columns if any does.
    return rank > 0 and not any(echelon[rank - 1, at] for at in range(rank - 1, count - 1))


def _settings(network: Network, query: Query, prime: int) -> dict[str, Array]:
    free = set(query.given + query.actions).difference(dict(query.values))
    settings, many = {}, _SETTINGS if free & network.graph.gates else 1
    for name in query.names:
        if name in query.outcomes:
            settings[name] = _random(prime, ("outcome", name), (network.levels[name], many))
        else:  # From all at the first level to all at the second, alike under each prime.
            second = _random(_SETTINGS - 1, name, (many,)) < np.arange(many)
            settings[name] = np.eye(network.levels[name], dtype=np.int64)[:, 1 * second]
    return settings


def _beside(data: Table, answer: Table, count: int, width: int) -> Table:
    """One table for the first `count` sums, and another for the rest."""
    both = zip(data.axes + answer.axes, data.cells.shape + answer.cells.shape, strict=True)
    sizes = {axis: size for axis, size in both if axis != SUMS} | {SUMS: width}
    cells = np.empty(tuple(sizes.values()), np.int64)
    cells[..., :count], cells[..., count:] = data.over(tuple(sizes)), answer.over(tuple(sizes))
    return Table(tuple(sizes), cells)


def _random(modulus: int, label: object, shape: tuple[int, ...]) -> Array:
    """Residues that are the same on every machine and in every release."""
    stream = shake_128(ascii((modulus, label)).encode()).digest(8 * prod(shape))
    return np.asarray(np.frombuffer(stream, "<i8") % modulus).reshape(shape)
