"""The tables of a counterexample, from each kind of witness."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from math import prod

import numpy as np

from reasoner.kernel.obstruction import cut_down
from reasoner.kernel.offers import Obstruction
from reasoner.kernel.pair import WHOLE, Pair
from reasoner.kernel.parity import Bit, Parity
from reasoner.kernel.rank import Rank
from reasoner.models.contraction import Array
from reasoner.models.network import Model, Network
from reasoner.results.counterexample import COIN, Counterexample, NodeTable, WrittenModel
from reasoner.search.refute.neighbours import neighbours
from reasoner.values.graph import Graph

# Where `monotone` leaves the choice, so many drop out at each step.
_DROPOUT = 0.1


def two_models(obstruction: Obstruction) -> Counterexample:
    graph, witness = obstruction.graph, obstruction.witness
    if isinstance(witness, Parity):
        first, second = _from_parity(witness, graph)
    else:
        network, models = _solved(obstruction)
        first, second = (_written(network, model, graph) for model in models)
    rest = dict.fromkeys(sorted(graph.selected), COIN) | _plain_dropout(graph)
    return Counterexample(graph, obstruction.query, (rest | first, rest | second))


def _solved(obstruction: Obstruction) -> tuple[Network, list[Model]]:
    witness = obstruction.witness
    core = cut_down(obstruction.graph, obstruction.query, obstruction.kept)
    assert isinstance(witness, Rank | Pair)
    network = core and witness.network(core[0])
    assert core and network, "only an obstruction that holds is asked for models"
    if isinstance(witness, Rank):
        return neighbours(network, core[1])
    return network, [
        {node: (cells / WHOLE).astype(float) for node, cells in model.items()}
        for model in witness.tables(network)
    ]


def _written(network: Network, model: Model, graph: Graph) -> WrittenModel:
    causes = [node for node in network.parents if node not in network.graph.nodes]
    names = dict(zip(causes, _cause_names(graph), strict=False))
    return {
        names.get(node, node): NodeTable(
            tuple(names.get(parent, parent) for parent in network.parents[node]), cells.tolist()
        )
        for node, cells in model.items()
        if network.levels[node] > 1
    }


def _from_parity(parity: Parity, graph: Graph) -> list[WrittenModel]:
    """A node's levels run through the signs of its bits."""
    sides = [list(parity.factors(side)) for side in (parity.first, parity.second)]
    used = {bit for side in sides for _, bits, _ in side for bit in bits}
    causes = sorted(bit for bit in used if isinstance(bit[0], tuple))
    owner = {bit: str(bit[0]) for bit in used} | dict(
        zip(causes, _cause_names(graph), strict=False)
    )
    bits_of: dict[str, list[Bit]] = {}
    for bit in sorted(used, key=lambda bit: (owner[bit], bit[1])):
        bits_of.setdefault(owner[bit], []).append(bit)

    def signs(bit: Bit, family: list[str]) -> Array:
        node = owner[bit]
        levels = np.arange(2 ** len(bits_of[node])) + (node in graph.selected)
        along = 1 - 2 * (levels >> bits_of[node].index(bit) & 1)
        return np.reshape(along, [-1 if member == node else 1 for member in family])

    models: list[WrittenModel] = [{}, {}]
    for model, side in zip(models, sides, strict=True):
        for node, its in bits_of.items():
            factors = [(bits, strength) for bias, bits, strength in side if bias.node == node]
            parents = sorted({owner[bit] for bits, _ in factors for bit in bits} - {node})
            cells = np.ones([2 ** len(bits_of[name]) for name in (*parents, node)], object)
            for bits, strength in factors:
                parities = prod(signs(bit, [*parents, node]) for bit in bits)
                cells = cells * (1 + strength * parities)
            model[node] = NodeTable(tuple(parents), (cells / 2 ** len(its)).astype(float).tolist())
    return models


def _cause_names(graph: Graph) -> Iterator[str]:
    return (name for number in count(1) if (name := f"U{number}") not in graph.nodes)


def _plain_dropout(graph: Graph) -> WrittenModel:
    """Tables for dropout at random, since an indicator under `monotone` cannot be a fair coin."""
    earlier: dict[str, list[str]] = {}
    for first, later in sorted(graph.dropout_edges):
        earlier.setdefault(later, []).append(first)
    model = {}
    for name, parents in earlier.items():
        cells = np.tile([0.0, 1.0], [*[2] * len(parents), 1])
        cells[(0,) * len(parents)] = 1 - _DROPOUT, _DROPOUT
        model[name] = NodeTable(tuple(parents), cells.tolist())
    return model
