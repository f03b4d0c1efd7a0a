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
from reasoner.models.network import Model, Network
from reasoner.search.refute.polishing import polished
from reasoner.search.refute.solver import PairSolver
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# No one choice does best on all claims, so each start draws its own.
_LEVELS = ((3,), (3,), (3,), (4,), (2, 3), (2, 3, 4), (2, 3, 6))
_HIDDEN_LEVELS = (2, 3, 3, 3, 4, 6)
_GAPS = (0.05, 0.2, 0.2, 0.6)
_SPREADS = (0.3, 0.5, 1.0)
# These keep a step to a few milliseconds.
_MOST_FREEDOM, _MOST_RECORDED = 160, 1500
_STARTS = 60
_LEAST_GAP, _PLAIN_GAP = 2e-4, 0.01


def find_pair(graph: Graph, query: Query, seed: int, deadline: Deadline) -> Pair | None:
    """One start, on a claim that was cut down to its edges."""
    random = np.random.default_rng(seed)
    if not (drawn := _draw_sizes(graph, random)):
        return None
    sizes, network = drawn
    solver = PairSolver(network, query, random, deadline)
    start = random.normal(0, random.choice(_SPREADS), (2, len(solver.logits.free)))
    point = solver.solve(start, random.choice(_GAPS))
    return None if point is None else polished(solver, sizes, point, deadline)


def float_models(witness: Rank | Pair, graph: Graph, query: Query) -> tuple[Network, list[Model]]:
    """Two models for a witness that holds, with answers plainly apart if that is quickly had."""
    network = witness.sizes.network(graph)
    assert network is not None, "only a witness that holds is asked for models"
    if isinstance(witness, Pair):
        return network, [
            {node: (cells / WHOLE).astype(float) for node, cells in model.items()}
            for model in witness.models(network)
        ]
    widest, found = _LEAST_GAP, None
    for seed in range(_STARTS):
        # The rank test promises a second model close to any first, with an answer that may be too
        # close as well. Other levels may then do better.
        random = np.random.default_rng(seed)
        drawn = _draw_sizes(graph, random) if seed % 2 else None
        solver = PairSolver(drawn[1] if drawn else network, query, random, NEVER)
        start = np.tile(random.normal(0, 1, len(solver.logits.free)), (2, 1))
        point = solver.solve(start, 0.5 / 4 ** (seed // 2 % 5))
        if point is not None and (gap := solver.difference(point)) > widest:
            models = list(map(solver.logits.model, solver.entries(point)))
            widest, found = gap, (solver.logits.network, models)
        if found and widest > _PLAIN_GAP / 2**seed:
            return found
    raise ReasonerError("the rank test shows that two such models exist, but none were found")


def _draw_sizes(graph: Graph, random: np.random.Generator) -> tuple[Sizes, Network] | None:
    """Random numbers of levels, lowered until the models are small enough."""
    names = sorted((graph.variables & Edges.of(graph).ends) - graph.selected)
    levels = random.choice(_LEVELS[random.integers(len(_LEVELS))], len(names))
    hidden = int(random.choice(_HIDDEN_LEVELS)) if graph.bidirected else 2
    while True:
        listed = ((name, int(many)) for name, many in zip(names, levels, strict=True) if many > 2)
        sizes = Sizes(tuple(listed), hidden)
        network = sizes.network(graph)
        if (
            network is not None
            and network.freedom <= _MOST_FREEDOM
            and prod(network.columns.values()) <= _MOST_RECORDED
            and cells_to_check(network) <= MOST_CELLS
        ):
            return sizes, network
        if sizes == Sizes():
            return None
        if hidden > 3 or not sizes.levels:
            hidden -= 1
        else:
            levels[random.choice(np.flatnonzero(levels > 2))] -= 1
