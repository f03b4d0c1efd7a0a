"""Replay the evidence of a result on a cluster graph."""

from __future__ import annotations

from reasoner.clusters.evidence import covers, query_in
from reasoner.clusters.permits import over_members
from reasoner.clusters.views import GRAINS, view_at
from reasoner.errors import Rejected, at, require
from reasoner.kernel.certificate import (
    Records,
    Saved,
    check_derivation,
    check_refutation,
    field,
    graph_in,
    read_claim,
)
from reasoner.kernel.obstruction import whole_table
from reasoner.limits import NEVER
from reasoner.logic.structure import Structure
from reasoner.values.graph import Graph
from reasoner.values.query import Query


def check_clusters(graph: Graph, query: Query, saved: Saved) -> None:
    if saved["verdict"] == "recoverable":
        chosen = field(saved, "view", dict)
        with at('"view"'):
            grain = field(chosen, "grain", str)
            # Every view is sound, so the choice needs no check.
            if grain not in GRAINS or (view := view_at(graph, query, grain, NEVER)) is None:
                raise Rejected(f'"grain" is {grain!r}, which is no view of this graph')
        check_derivation(graph, view, over_members(graph, query), saved)
    elif saved["verdict"] == "not_recoverable":
        obstruction = field(saved, "obstruction", dict)
        with at('"obstruction"'):
            failing = graph_in(obstruction)
            spelt = query_in(graph, query, failing)
        check_refutation(failing, spelt, saved)
    else:
        cases = enumerate(field(saved, "cases", Records), 1)
        graphs = [_check_case(graph, query, number, case) for number, case in cases]
        require(covers(graph, query, graphs), '"cases" leaves out a compatible graph')


def _check_case(graph: Graph, query: Query, number: int, case: Saved) -> Graph:
    with at(f'"cases": case {number}'):
        found, asked = read_claim(case)
        require(case["verdict"] == "recoverable", 'its "verdict" is not recoverable')
        spelt = query_in(graph, query, found)
        same = whole_table(found, asked) == whole_table(found, spelt)
        require(same, 'its "query" is not that of the claim')
        check_derivation(found, Structure(found), spelt, case)
        return found
