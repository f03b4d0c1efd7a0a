"""Decide a claim, by proof or by refutation."""

from __future__ import annotations

from reasoner.errors import ReasonerError
from reasoner.formulas import build_estimand
from reasoner.kernel.obstruction import Obstruction
from reasoner.limits import Deadline, OutOfTime
from reasoner.results.result import Result, Verdict
from reasoner.search.prove.strategy import METHODS
from reasoner.search.refute.memory import recall, remember
from reasoner.search.schedule import settle
from reasoner.syntax import as_graph, as_query
from reasoner.values.derivation import Step
from reasoner.values.graph import Graph
from reasoner.values.query import Query


def recover(
    graph: Graph | str, query: Query | str, time_limit: float = 10, method: str = "auto"
) -> Result:
    """Say whether the query can be estimated from the recorded data, with the evidence.

    `method="recoverall"` looks for formulas with the moves of Mohan and Pearl's algorithm alone.

    >>> print(recover("X -> Y -> R_X", "P(X, Y)").estimand)
    P(X* | Y, R_X=0) P(Y)
    """
    if not isinstance(method, str) or method not in METHODS:
        raise ReasonerError(f"method must be {' or '.join(map(repr, METHODS))}, not {method!r}")
    deadline = Deadline(time_limit)
    graph = as_graph(graph)
    query = as_query(query, graph)
    try:
        if graph.clusters or graph.indicator_clusters:
            from reasoner.clusters.answer import recover_clusters

            return recover_clusters(graph, query, deadline, method)
        return decide(graph, query, deadline, method)
    except OutOfTime:
        return Result(
            graph, query, Verdict.UNKNOWN, f"the time limit of {deadline.seconds:g} s was reached"
        )


def decide(graph: Graph, query: Query, deadline: Deadline, method: str = "auto") -> Result:
    """The result for a graph over variables. It raises OutOfTime at the deadline."""
    deadline.check()
    evidence = recall(graph, query) or settle(graph, query, deadline, method)
    if isinstance(evidence, Obstruction):
        if not evidence.recalled:
            remember(evidence)
        reason = "two models give the same data and different answers"
        return Result(
            graph,
            query,
            Verdict.NOT_RECOVERABLE,
            reason,
            refutation=evidence,
            time_limit=deadline.seconds,
        )
    if evidence is None:
        reason = "the search ran out of moves; a time limit above 10 s buys more in proportion"
        return Result(graph, query, Verdict.UNKNOWN, reason)
    return proved(graph, query, evidence)


def proved(graph: Graph, query: Query, steps: tuple[Step, ...]) -> Result:
    reason = "a derivation takes the query to the recorded data"
    return Result(graph, query, Verdict.RECOVERABLE, reason, build_estimand(steps, graph), steps)
