"""Replay the evidence of a result on a cluster graph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from reasoner.certificates.checking import gives, holds
from reasoner.clusters.abstraction import is_compatible, with_members_of
from reasoner.clusters.permits import over_members
from reasoner.clusters.sizes import unknown_clusters
from reasoner.clusters.symmetry import representatives
from reasoner.clusters.views import views
from reasoner.kernel.replay import replay
from reasoner.kernel.terms import query_term
from reasoner.limits import NEVER
from reasoner.results.result import Verdict
from reasoner.syntax.graphs import as_graph
from reasoner.values.graph import Graph
from reasoner.values.query import Query


def check_clusters(graph: Graph, query: Query, saved: Mapping[str, Any]) -> bool:
    """`check` for a cluster graph. Evidence of the wrong shape may raise an error."""
    if saved["verdict"] == Verdict.RECOVERABLE:
        return _derives(graph, query, saved)
    if saved["verdict"] == Verdict.RECOVERABLE_PER_GRAPH:
        return saved.get("estimand") is None and _covers(graph, query, saved["cases"])
    failing = as_graph(saved["obstruction"]["graph"])
    spelt = over_members(with_members_of(graph, failing), query)
    return is_compatible(failing, graph) and holds(failing, spelt, saved)


def _derives(graph: Graph, query: Query, saved: Mapping[str, Any]) -> bool:
    """Every view is sound, so any one that accepts the steps will do."""
    spelt = over_members(graph, query)
    for view in views(graph, query, NEVER):
        if steps := replay(view, query_term(view, spelt), saved["derivation"]):
            return gives(steps, graph, saved["estimand"])
    return False


def _covers(graph: Graph, query: Query, saved: list[Mapping[str, Any]]) -> bool:
    """The listing stops at the first graph that has no case, so it is no longer than the cases."""
    spelt = over_members(graph, query)
    cases = {as_graph(case["graph"]): case for case in saved}
    return (
        not unknown_clusters(graph)
        and all(found in cases for found in representatives(graph, query, NEVER))
        and all(
            case["verdict"] == Verdict.RECOVERABLE
            and is_compatible(found, graph)
            and holds(found, spelt, case)
            for found, case in cases.items()
        )
    )
