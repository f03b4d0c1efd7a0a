"""Work is counted in rounds, so the clock decides only whether evidence is reached."""

import gc
from itertools import count

import pytest

from reasoner import limits, parse_graph, recover
from reasoner.advice.trials import Trial, in_rounds
from reasoner.limits import NEVER
from reasoner.search.schedule import ALL, Decision
from reasoner.syntax.queries import as_query

EASY = "X -> Y -> R_X", "P(X, Y)"
SLOW_YES = "R_A -> {R_B R_C}; A -> {B R_B}; B -> {C R_C}; C -> R_A", "P(B)"
SLOW_NO = "X -> Y -> R_X -> R_Y; X -> R_Y", "P(X, Y)"


def parsed(graph, query):
    graph = parse_graph(graph)
    return graph, as_query(query, graph)


@pytest.mark.parametrize("claim", [SLOW_YES, SLOW_NO])
def test_the_evidence_is_the_same_under_any_limit_that_reaches_it(claim):
    found = [recover(*claim, time_limit=limit).to_dict() for limit in (60, 6000, float("inf"))]
    assert found[0]["verdict"] != "unknown"
    assert found[0] == found[1] == found[2]


def test_a_decision_goes_on_where_it_stopped():
    decision = Decision(*parsed(*SLOW_NO), NEVER)
    assert decision.run(1) is decision.run(1) is None
    assert not decision.exhausted
    assert decision.run(3) == Decision(*parsed(*SLOW_NO), NEVER).run(ALL) is not None


def test_every_claim_gets_a_cheap_round_before_any_gets_a_costly_one():
    def outcomes(rounds):
        decisions = ((claim, Trial(*parsed(*claim), NEVER)) for claim in (SLOW_NO, EASY))
        return [(claim, bool(evidence)) for claim, evidence in in_rounds(decisions, rounds)]

    assert outcomes(3) == [(EASY, True), (SLOW_NO, True)]
    assert outcomes(1) == [(SLOW_NO, False), (EASY, True)]


def test_an_open_claim_is_searched_until_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "monotonic", count().__next__)
    monkeypatch.setattr(Decision, "make", lambda *_: deadline.check())
    deadline, thresholds = limits.Deadline(5000), gc.get_threshold()
    with pytest.raises(limits.OutOfTime):
        Decision(*parsed(*SLOW_NO), deadline).run(ALL)
    assert gc.get_threshold() == thresholds


def test_a_restricted_method_stops_once_the_claim_is_known_not_to_fail():
    claim = parsed("Z -> {A W R_Z}; {A W} -> Y -> R_W -> R_Y", "P(Y | do(A), R_Y=1)")
    assert Decision(*claim, NEVER).run(ALL)
    decision = Decision(*claim, NEVER, "recoverall")
    assert decision.run(5) is None
    assert decision.exhausted
