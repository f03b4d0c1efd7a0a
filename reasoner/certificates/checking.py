"""Replay the evidence of a saved result."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from reasoner.errors import ReasonerError
from reasoner.formulas import build_estimand
from reasoner.kernel.obstruction import Obstruction
from reasoner.kernel.replay import replay
from reasoner.kernel.terms import query_term
from reasoner.logic.structure import Structure
from reasoner.results.result import FORMAT, Result, Verdict
from reasoner.syntax import as_graph, as_query, parse_formula
from reasoner.values.derivation import Step
from reasoner.values.graph import Graph
from reasoner.values.query import Query


def check(result: Mapping[str, Any] | Result) -> bool:
    """Whether the evidence in `result.to_dict()` shows its verdict, for its graph and query.

    There is no search. Evidence that is damaged or absent, as for `unknown`, shows nothing.
    """
    saved = result.to_dict() if isinstance(result, Result) else result
    if not isinstance(saved, Mapping):
        raise ReasonerError(f"check takes a result's to_dict(), not a {type(saved).__name__}")
    if saved.get("format") != FORMAT:
        raise ReasonerError(
            f'the result has "format": {saved.get("format")!r}, and this release reads {FORMAT}'
        )
    try:
        graph = as_graph(saved["graph"])
        query = as_query(saved["query"], graph)
        if graph.clusters or graph.indicator_clusters:
            from reasoner.clusters.certificate import check_clusters

            return check_clusters(graph, query, dict(saved))
        return holds(graph, query, saved)
    except (ReasonerError, LookupError, TypeError, ValueError, AttributeError):
        return False


def holds(graph: Graph, query: Query, saved: Mapping[str, Any]) -> bool:
    """`check` for a graph over variables. Evidence of the wrong shape may raise an error."""
    if saved["verdict"] == Verdict.NOT_RECOVERABLE:
        obstruction = Obstruction.from_dict(graph, query, saved["obstruction"])
        return saved.get("estimand") is None and obstruction.holds()
    if saved["verdict"] != Verdict.RECOVERABLE:
        return False
    structure = Structure(graph)
    steps = replay(structure, query_term(structure, query), saved["derivation"])
    return steps is not None and gives(steps, graph, saved["estimand"])


def gives(steps: tuple[Step, ...], graph: Graph, formula: str) -> bool:
    """Whether the steps compose to this formula."""
    built = str(build_estimand(steps, graph))
    return built == formula or parse_formula(built) == parse_formula(formula)
