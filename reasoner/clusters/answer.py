"""Decide a claim on a cluster graph: one formula for all compatible graphs, or one that fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from time import process_time

from reasoner.answer import proved
from reasoner.clusters.cases import Cases
from reasoner.clusters.permits import over_members
from reasoner.clusters.views import views
from reasoner.kernel.obstruction import Obstruction
from reasoner.kernel.terms import query_term
from reasoner.limits import Deadline, OutOfTime
from reasoner.results.result import Result, Verdict
from reasoner.search.prove.search import Prover
from reasoner.search.schedule import Evidence
from reasoner.values.derivation import Step
from reasoner.values.graph import Graph
from reasoner.values.query import Query

# Efforts count the prover's moves off its first line.
_FIRST_EFFORT, _STRIDE, _LAST_EFFORT = 6, 20, 400


def recover_clusters(graph: Graph, query: Query, deadline: Deadline, method: str) -> Result:
    """The result for a cluster graph. It raises OutOfTime at the deadline."""
    cases = Cases(graph, query, deadline, method)
    searches = [_common_proofs(graph, query, deadline, method), cases.attempts()]
    if graph.monotone:
        searches.reverse()  # A decision begins by refusing conditions that dropout rules out.
    try:
        evidence = next(filter(None, _in_turns(searches)), None)
    except OutOfTime:
        if not cases.results:
            raise
        evidence = None
    if isinstance(evidence, Obstruction):
        reason = "in one compatible graph, two models give the same data and different answers"
        verdict = Verdict.NOT_RECOVERABLE
        return Result(
            graph, query, verdict, reason, refutation=evidence, time_limit=deadline.seconds
        )
    if evidence:
        return proved(graph, query, evidence)
    if cases.results:
        reason = "each compatible graph has a formula, but no common one was found"
        return Result(graph, query, Verdict.RECOVERABLE_PER_GRAPH, reason, cases=cases.results)
    return Result(graph, query, Verdict.UNKNOWN, f"no common formula was found, and {cases.gap()}")


def _common_proofs(
    graph: Graph, query: Query, deadline: Deadline, method: str
) -> Iterator[tuple[Step, ...] | None]:
    """Attempts at one derivation for all compatible graphs. Coarse views give short formulas."""
    spelt, provers = over_members(graph, query), []
    for view in views(graph, query, deadline):
        provers.append(Prover(view, query_term(view, spelt), method))
        yield provers[-1].run(_FIRST_EFFORT)
    for effort in range(_STRIDE, _LAST_EFFORT, _STRIDE):
        for prover in provers:
            yield prover.run(effort)


def _in_turns(searches: Iterable[Iterator[Evidence | None]]) -> Iterator[Evidence | None]:
    """Share the time evenly. A formula excludes a failure, so the clock never picks the answer."""
    spent = dict.fromkeys(searches, 0.0)
    while spent:
        search, start = min(spent, key=spent.__getitem__), process_time()
        try:
            yield next(search)
            spent[search] += process_time() - start
        except StopIteration:
            del spent[search]
