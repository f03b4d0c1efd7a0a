"""The commonest "no", which needs no search of the graph: an outcome that hides itself."""

from __future__ import annotations

from functools import lru_cache

from reasoner.kernel.obstruction import Witness, cut_down
from reasoner.kernel.offers import Obstruction
from reasoner.limits import NEVER
from reasoner.search.refute.subgraphs import own_edges
from reasoner.search.schedule import settle
from reasoner.values.graph import Graph
from reasoner.values.query import Query


def self_censoring(graph: Graph, query: Query) -> Obstruction | None:
    """The first edge between an outcome and its own indicator, if the query fails on it alone."""
    # Under `monotone` the edge would bring its whole chain with it.
    for edge in () if graph.monotone else own_edges(graph, query):
        if (core := cut_down(graph, query, edge)) and (witness := _witness(*core)):
            return Obstruction(graph, query, edge, witness)
    return None


@lru_cache(maxsize=1024)
def _witness(graph: Graph, query: Query) -> Witness | None:
    evidence = settle(graph, query, NEVER, rounds=1)
    return evidence.witness if isinstance(evidence, Obstruction) else None
