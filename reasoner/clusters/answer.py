"""Until answer.py takes `ClusterDecision` itself."""

from reasoner.answer import proved
from reasoner.clusters.permits import over_members
from reasoner.clusters.search import ClusterDecision
from reasoner.kernel.obstruction import Obstruction
from reasoner.kernel.replay import Cover
from reasoner.results.result import Result, Verdict


def recover_clusters(graph, query, deadline, method):
    decision = ClusterDecision(graph, query, deadline, method)
    found = decision.run(1000)
    if isinstance(found, Obstruction):
        reason = "in one compatible graph, two models give the same data and different answers"
        return Result(graph, query, Verdict.NOT_RECOVERABLE, reason, refutation=found)
    if isinstance(found, Cover):
        cases = tuple((g, proved(g, over_members(graph, query), p)) for g, p in found.cases)
        reason = "each compatible graph has a formula, but no common one was found"
        return Result(graph, query, Verdict.RECOVERABLE_PER_GRAPH, reason, cases=cases)
    if found:
        return proved(graph, query, found)
    return Result(graph, query, Verdict.UNKNOWN, decision.gap)
