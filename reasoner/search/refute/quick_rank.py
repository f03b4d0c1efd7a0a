"""The kernel's rank test by a list of all states, which on a small network is far quicker."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import prod

import numpy as np

from reasoner.kernel.rank import PRIMES, asked_weights, leaves_span
from reasoner.models.contraction import Array, Table, product
from reasoner.models.logits import Logits
from reasoner.models.network import SUMS, Network
from reasoner.values.query import Query

_PRIME = PRIMES[0]
# Weights this small keep the sum over a recorded law's cells exact in floats.
_HEAVIEST, _SPARE = 128, 4


def listing_work(network: Network) -> int:
    """About how many numbers the list takes."""
    cells = prod(network.columns.values())
    return len(network.levels) * prod(network.levels.values()) + 2 * network.freedom * cells


def rises_quickly(network: Network, query: Query) -> bool:
    graph, levels, logits = network.graph, network.levels, Logits(network)
    random = np.random.default_rng(0)
    entries = np.zeros(len(logits.rows), np.int64)
    entries[logits.free] = random.integers(_PRIME, size=len(logits.free))
    entries[logits.zeros + 1] = 1
    entries[logits.starts] = (1 - np.add.reduceat(entries, logits.starts)) % _PRIME
    free, firsts = logits.free, logits.starts[logits.rows[logits.free]]

    shape = list(levels.values())
    states = dict(zip(levels, np.indices(shape).reshape(len(shape), -1), strict=True))
    # The entry of its table that each node has in each state.
    used = {
        node: place.start + np.ravel_multi_index([states[n] for n in network.family(node)], sizes)
        for node, (place, sizes) in logits.places.items()
    }

    def slopes(
        axes: Sequence[Array], sizes: list[int], kept: Collection[str], acted: Collection[str]
    ) -> Array:
        """A margin of the law above its gradients, which have factors that change no rank."""
        factors = np.array([its for node, its in used.items() if node not in acted])
        law, count = np.ones_like(factors[0]), prod(sizes)
        cells = np.ravel_multi_index((law - 1, *axes), (1, *sizes))
        for factor in (*entries[factors], *(states[name] for name in kept)):
            law *= factor
            law -= law // _PRIME * _PRIME
        # The part of each cell of which an entry is a factor.
        places, weights = (factors * count + cells).ravel(), np.tile(law, len(factors))
        shares = np.bincount(places, weights, len(entries) * count).astype(np.int64) % _PRIME
        shares = shares.reshape(-1, count)
        gradients = shares[free] * entries[firsts, None] - shares[firsts] * entries[free, None]
        return np.vstack([np.bincount(cells, law, count).astype(np.int64), gradients]) % _PRIME

    shown = [
        np.where(states[graph.missing[name]], levels[name], states[name])
        if name in graph.missing
        else states[name]
        for name, _ in network.columns
    ]
    recorded = slopes(shown, list(network.columns.values()), graph.selected, ())
    total = recorded.sum(1, keepdims=True)
    recorded = np.hstack([total, _mixed(recorded.T, len(free), random).T]) % _PRIME

    sizes = [levels[name] for name in query.names]
    margin = slopes([states[name] for name in query.names], sizes, (), query.actions)
    parts = Table(((), *query.names), margin.reshape(-1, *sizes))
    tables, powers = asked_weights(network, query, _PRIME)
    for table in tables:
        kept = frozenset(parts.axes).difference(table.axes) | {SUMS}
        parts = product(parts, table, kept, _PRIME, None)
    both = np.hstack([recorded, parts.over(((), SUMS))])
    both = np.vstack([both[0], _mixed(both[1:], recorded.shape[1], random)])
    return leaves_span(both[:, : recorded.shape[1]], both[:, recorded.shape[1] :], powers, _PRIME)


def _mixed(rows: Array, rank: int, random: np.random.Generator) -> Array:
    """Fewer rows with the same span, which is at most `rank`."""
    if len(rows) <= rank + _SPARE:
        return rows
    weights = random.integers(_HEAVIEST, size=(rank + _SPARE, len(rows))).astype(float)
    return np.asarray((weights @ rows).astype(np.int64) % _PRIME)
