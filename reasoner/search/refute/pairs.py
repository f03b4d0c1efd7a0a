"""Look for two models from random starts, each with numbers of levels of its own."""

from __future__ import annotations

from math import prod

import numpy as np

from reasoner.errors import ReasonerError
from reasoner.kernel.core import Edges
from reasoner.kernel.pair import MOST_CELLS, WHOLE, Pair, cells_to_check
from reasoner.kernel.rank import Rank
from reasoner.kernel.sizes import Sizes
from reasoner.limits import NEVER, Deadline
from reasoner.models.contraction import Array
from reasoner.models.logits import Logits
from reasoner.models.network import Model, Network
from reasoner.search.refute.polishing import polished
from reasoner.search.refute.solver import PairSolver
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# No one choice does best on all claims, so each start draws its own.
_LEVELS = ((3,), (3,), (4,), (2, 3, 4), (2, 3, 6), (2, 4, 8), (3, 5))
_HIDDEN_LEVELS = (2, 3, 3, 3, 4, 6)
_GAPS = (0.05, 0.2, 0.2, 0.6)
_SPREADS = (0.3, 0.5, 1.0)
# The most free entries and recorded cells. The last keeps a step to a few milliseconds.
_ROOM = ((50, 300), (50, 300), (90, 600), (90, 600), (110, 700), (160, 1500))
# Differences between the answers: safely above the least that counts, and plain to a reader.
_FAIR, _PLAIN = 2e-4, 0.02
_MOST_STARTS = 60
# Over so few nodes, random tables carry a difference well enough.
_SHORT = 4


def find_pair(graph: Graph, query: Query, seed: int, deadline: Deadline) -> Pair | None:
    """One start, on a claim that was cut down to its edges."""
    random = np.random.default_rng(seed)
    if not (drawn := _draw_sizes(graph, random)):
        return None
    sizes, network = drawn
    solver = PairSolver(network, query, random, deadline)
    point = _from_random_start(solver, random, deadline)
    if point is None or solver.difference(point := solver.widened(point, 5 * _FAIR)) < _FAIR:
        return None
    return polished(solver, sizes, point, deadline)


def float_models(witness: Rank | Pair, graph: Graph, query: Query) -> tuple[Network, list[Model]]:
    """Two models for a witness that holds, with answers plainly apart if that is quickly had."""
    network = witness.sizes.network(graph)
    assert network is not None, "only a witness that holds is asked for models"
    if isinstance(witness, Pair):
        return network, [
            {node: (cells / WHOLE).astype(float) for node, cells in model.items()}
            for model in witness.models(network)
        ]
    widest, found = _FAIR, None
    for seed in range(_MOST_STARTS):
        # The rank test promises a second model close to any first. But their answers may be too
        # close as well, and then other levels can do better.
        random = np.random.default_rng(seed)
        drawn = _draw_sizes(graph, random) if seed % 2 else None
        solver = PairSolver(drawn[1] if drawn else network, query, random, NEVER)
        if drawn:
            point = _from_random_start(solver, random, NEVER)
        else:
            start = np.tile(_far_reaching(solver.logits, random), (2, 1))
            point = solver.solve(start, 0.3 / 10 ** (seed // 2 % 4))
        enough = _PLAIN / 2**seed
        if point is not None:
            point = solver.widened(point, max(enough, _FAIR))
            if (difference := solver.difference(point)) > widest:
                models = list(map(solver.logits.model, solver.entries(point)))
                widest, found = difference, (solver.logits.network, models)
        if found and widest > enough / 4:
            return found
    raise ReasonerError("the rank test shows that two such models exist, but none were found")


def _from_random_start(
    solver: PairSolver, random: np.random.Generator, deadline: Deadline
) -> Array | None:
    """Two models with the same data, whose answers may yet need widening.

    The query may feel the flaw only faintly, so half the starts aim at a missing variable's law.
    """
    network = solver.logits.network
    missing = [name for name in sorted(network.graph.missing) if network.levels[name] > 1]
    if missing and random.random() < 0.5:
        solver = PairSolver(
            network, Query((missing[random.integers(len(missing))],)), random, deadline
        )
    start = random.normal(0, random.choice(_SPREADS), (2, len(solver.logits.free)))
    return solver.solve(start, random.choice(_GAPS))


def _far_reaching(logits: Logits, random: np.random.Generator) -> Array:
    """A random model in which a difference fades neither along a path nor with each dropout."""
    network, graph = logits.network, logits.network.graph
    strength = np.log(max(1, len(network.parents) / _SHORT)) * 2
    leanings = []
    for node, parents in network.parents.items():
        leaning = np.zeros(shape := network.shape(node))
        if any(later == node for _, later in graph.dropout_edges):
            leaning[..., 0] = strength
        elif len(parents) == 1 and node in graph.variables - graph.selected:
            leaning += strength * np.eye(*shape)
        leanings.append((leaning - leaning[..., :1]).ravel())
    return random.normal(np.concatenate(leanings)[logits.free], 1 / max(1, strength))


def _draw_sizes(graph: Graph, random: np.random.Generator) -> tuple[Sizes, Network] | None:
    """Random numbers of levels, lowered until the models are small enough."""
    names = sorted((graph.variables & Edges.of(graph).ends) - graph.selected)
    levels = random.choice(_LEVELS[random.integers(len(_LEVELS))], len(names))
    hidden = int(random.choice(_HIDDEN_LEVELS)) if graph.bidirected else 2
    room = _ROOM[random.integers(len(_ROOM))]
    while True:
        listed = ((name, int(many)) for name, many in zip(names, levels, strict=True) if many > 2)
        sizes = Sizes(tuple(listed), hidden)
        network = sizes.network(graph)
        most_freedom, most_cells = _ROOM[-1] if sizes == Sizes() else room
        if (
            network is not None
            and network.freedom <= most_freedom
            and prod(network.columns.values()) <= most_cells
            and cells_to_check(network) <= MOST_CELLS
        ):
            return sizes, network
        if sizes == Sizes():
            return None
        if hidden > 3 or not sizes.levels:
            hidden -= 1
        else:
            levels[random.choice(np.flatnonzero(levels > 2))] -= 1
