"""Two models for a claim on which the rank rises."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator, default_rng

from reasoner.errors import ReasonerError
from reasoner.limits import NEVER
from reasoner.models.contraction import Array
from reasoner.models.logits import Logits
from reasoner.models.network import Model, Network
from reasoner.search.refute.pairs import FAIR, draw_sizes, from_random_start
from reasoner.search.refute.solver import PairSolver
from reasoner.values.query import Query

# A difference between the answers that a reader sees at once. Each failure halves the ambition.
_PLAIN = 0.02
_MOST_STARTS = 200
# Over so few nodes, random tables carry a difference well enough.
_SHORT = 4


def neighbours(network: Network, query: Query) -> tuple[Network, list[Model]]:
    """The rank test promises a second model close to any first.

    Their answers may be too close as well, so every other start tries other numbers of levels.
    """
    widest, best = FAIR, None
    for seed in range(_MOST_STARTS):
        random, enough = default_rng(seed), max(_PLAIN / 2**seed, FAIR)
        if seed % 2 and (drawn := draw_sizes(network.graph, random)):
            solver, point = from_random_start(drawn[1], query, random, NEVER) or (None, None)
        else:
            solver = PairSolver(network, query, random, NEVER)
            start = np.tile(_far_reaching(solver.logits, random), (2, 1))
            point = solver.solve(start, 0.3 / 10 ** (seed // 2 % 4))
        if solver is not None and point is not None:
            point = solver.widened(point, enough)
            if (difference := solver.difference(point)) >= widest:
                models = list(map(solver.logits.model, solver.entries(point)))
                widest, best = difference, (solver.logits.network, models)
        if best and widest > enough / 4:
            return best
    raise ReasonerError("the rank test shows that two such models exist, but none were found")


def _far_reaching(logits: Logits, random: Generator) -> Array:
    """A random model in which a difference fades neither along a path nor with each dropout."""
    network, graph = logits.network, logits.network.graph
    strength = np.log(max(1, len(network.parents) / _SHORT)) * 2
    leanings = []
    for node, parents in network.parents.items():
        leaning = np.zeros(shape := network.shape(node))
        if any(later == node for _, later in graph.dropout_edges):
            leaning[..., 0] = strength
        elif len(parents) == 1 and node in graph.variables - graph.selected:
            leaning += strength * np.eye(shape[0], shape[1])
        leanings.append((leaning - leaning[..., :1]).ravel())
    return random.normal(np.concatenate(leanings)[logits.free], 1 / max(1, strength))
