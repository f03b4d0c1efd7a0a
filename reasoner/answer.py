"""Decide a claim. The searches offer evidence, and only what the kernel accepts is a verdict."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from reasoner.errors import ReasonerError, Rejected
from reasoner.kernel.offers import Cover, Evidence, Obstruction, Proof
from reasoner.kernel.replay import Move, replay
from reasoner.kernel.saving import term_parts
from reasoner.kernel.terms import query_term
from reasoner.limits import NEVER, Deadline, OutOfTime
from reasoner.logic.relations import Relations
from reasoner.results.obstruction import DescribedObstruction
from reasoner.results.result import Result, Verdict
from reasoner.search.prove.strategy import METHODS
from reasoner.search.refute.memory import recall, remember
from reasoner.search.schedule import Decision
from reasoner.search.shrinking import is_tiny, minimal, self_censoring
from reasoner.syntax.graphs import as_graph
from reasoner.syntax.queries import as_query
from reasoner.values.expression import Step
from reasoner.values.graph import Graph
from reasoner.values.query import Query

if TYPE_CHECKING:
    from reasoner.clusters.search import ClusterDecision

_DERIVED = "a derivation takes the query to the recorded data"
_REFUTED = "two models give the same data and different answers"
_COVERED = "each compatible graph has a formula, but no common one was found"
_REJECTED = "the evidence that was found failed its check; please report this claim as a bug"


def recover(
    graph: Graph | str,
    query: Query | str,
    time_limit: float = 10,
    method: str = "auto",
    shrink: bool = True,
) -> Result:
    """Say whether the query can be estimated from the recorded data, with the evidence.

    `method="recoverall"` looks for formulas with the moves of Mohan and Pearl's algorithm alone.
    With `shrink=False` a "no" comes sooner, but its obstruction may have edges to spare.

    >>> print(recover("X -> Y -> R_X", "P(X, Y)").estimand)
    P(X* | Y, R_X=0) P(Y)
    """
    if not isinstance(method, str) or method not in METHODS:
        raise ReasonerError(f"method must be {' or '.join(map(repr, METHODS))}, not {method!r}")
    deadline = Deadline(time_limit)
    graph = as_graph(graph)
    query = as_query(query, graph)
    # The edges that are shown must not depend on which claims came before.
    reuse = (not shrink or is_tiny(graph)) and not graph.groups

    def gate(evidence: Evidence | None) -> Result | None:
        fewer = shrink and isinstance(evidence, Obstruction) and minimal(evidence, deadline)
        return accept(graph, query, fewer or None) or accept(graph, query, evidence)

    plain = self_censoring(graph, query) if deadline.remaining() and not graph.groups else None
    # Its one edge is needed, unless an outcome that selects the rows fails with none.
    if plain and (result := gate(plain) if graph.selected else accept(graph, query, plain)):
        return result
    known = gate(recall(graph, query)) if reuse and deadline.remaining() else None
    result = known or _decide(graph, query, deadline, method, gate)
    if reuse and result.obstruction:
        remember(result.obstruction)
    return result


def accept(graph: Graph, query: Query, evidence: Evidence | None) -> Result | None:
    """The gate through which every "yes" and "no" passes: None, unless the evidence shows it."""
    with suppress(Rejected):
        if isinstance(evidence, Proof):
            return _derived(graph, query, evidence)
        if isinstance(evidence, Obstruction):
            return _refuted(graph, query, evidence)
        if isinstance(evidence, Cover):
            return _covered(graph, query, evidence)
    return None


def shrunk(result: Result, deadline: Deadline) -> Result:
    """The same result, without the edges that its obstruction is found in time not to need."""
    smaller = result.obstruction and minimal(result.obstruction, deadline)
    return accept(result.graph, result.query, smaller) or result


def decision(
    graph: Graph, query: Query, deadline: Deadline, method: str = "auto"
) -> Decision | ClusterDecision:
    """The search for evidence, which `accept` has yet to check."""
    if graph.groups:
        from reasoner.clusters.search import ClusterDecision

        return ClusterDecision(graph, query, deadline, method)
    return Decision(graph, query, deadline, method)


def still_holds(result: Result, graph: Graph, deadline: Deadline = NEVER) -> bool:
    """Whether the derivation of a "yes" also holds in another graph on the same nodes."""
    if result.view is None:
        where, query = Relations(graph, deadline), result.query
    else:
        from reasoner.clusters.permits import over_members
        from reasoner.clusters.views import view_at

        if (view := view_at(graph, result.query, result.view["grain"], deadline)) is None:
            return False
        where, query = view, over_members(graph, result.query)
    with suppress(Rejected, KeyError):  # Another view of clusters may have other names.
        return replay(where, query, (_move(where, step) for step in result.steps)) == result.steps
    return False


def _move(structure: Relations, step: Step) -> Move:
    parts = term_parts(step.term)
    asked = Query(values=tuple(parts.pop("values").items()), **parts)
    return step.rule, query_term(structure, asked), tuple(map(structure.nodes, step.arguments))


def _decide(
    graph: Graph,
    query: Query,
    deadline: Deadline,
    method: str,
    gate: Callable[[Evidence], Result | None],
) -> Result:
    reason = ""
    try:
        deadline.check()
        search = decision(graph, query, deadline, method)
        while evidence := search.run(inf):
            if result := gate(evidence):
                return result
            reason = _REJECTED
        reason = reason or search.gap
    except OutOfTime:
        reason = reason or f"the time limit of {deadline.seconds:g} s was reached"
    return Result(graph, query, Verdict.UNKNOWN, reason)


def _derived(graph: Graph, query: Query, proof: Proof) -> Result:
    structure, spelt, view = proof.structure, query, None
    if graph.groups:
        from reasoner.clusters.permits import over_members
        from reasoner.clusters.views import View

        if not isinstance(structure, View) or structure.cluster_graph != graph:
            raise Rejected
        spelt, view = over_members(graph, query), structure.to_dict()
    elif structure.graph != graph:
        raise Rejected
    if not (steps := proof.steps(spelt)):
        raise Rejected
    return Result(graph, query, Verdict.RECOVERABLE, _DERIVED, steps, view)


def _refuted(graph: Graph, query: Query, obstruction: Obstruction) -> Result:
    claim, reason = (graph, query), _REFUTED
    if graph.groups:
        from reasoner.clusters.evidence import query_in

        claim = obstruction.graph, query_in(graph, query, obstruction.graph)
        reason = f"in one compatible graph, {reason}"
    if (obstruction.graph, obstruction.query) != claim or not obstruction.holds():
        raise Rejected
    shown = DescribedObstruction(*claim, obstruction.kept, obstruction.witness)
    return Result(graph, query, Verdict.NOT_RECOVERABLE, reason, obstruction=shown)


def _covered(graph: Graph, query: Query, cover: Cover) -> Result:
    from reasoner.clusters.evidence import covers, query_in

    cases = tuple(
        (found, _derived(found, query_in(graph, query, found), proof))
        for found, proof in cover.cases
    )
    if not covers(graph, query, (found for found, _ in cases)):
        raise Rejected
    return Result(graph, query, Verdict.RECOVERABLE_PER_GRAPH, _COVERED, cases=cases)
