"""Two models for a witness."""

from __future__ import annotations

import numpy as np

from reasoner.errors import ReasonerError
from reasoner.kernel.obstruction import Witness
from reasoner.kernel.rank import Rank
from reasoner.limits import NEVER
from reasoner.models.gaps import answers, gaps
from reasoner.models.network import Model, Network
from reasoner.search.refute.solver import Solver
from reasoner.values.graph import Graph
from reasoner.values.query import Query


def float_models(witness: Witness, graph: Graph, query: Query) -> tuple[Network, list[Model]]:
    assert isinstance(witness, Rank)
    network = witness.sizes.network(graph)
    assert network
    solver = Solver(network, query, NEVER)
    for seed in range(40):
        random = np.random.default_rng(seed)
        start = np.tile(random.normal(0, 1.5, len(solver.logits.free)), (2, 1))
        if solver.aim(random) and (point := solver.solve(start, 0.4 / 2 ** (seed % 8))) is not None:
            models = [solver.logits.model(solver.entries(row)) for row in point]
            first, second = (answers(network, model, query) for model in models)
            if gaps(first, second, query).max() > 1e-4:
                return network, models
    raise ReasonerError("the rank test shows that two such models exist, but none were found")
