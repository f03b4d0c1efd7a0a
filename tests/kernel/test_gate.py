"""A search that lies costs reach, and never truth."""

from dataclasses import replace
from fractions import Fraction

import pytest

from reasoner import check, diagnose, parse_graph, parse_query, recover, repairs, verify
from reasoner.answer import accept, decision, still_holds
from reasoner.kernel.obstruction import Edges
from reasoner.kernel.offers import Cover, Obstruction, Proof, Rewrite
from reasoner.kernel.terms import Equation
from reasoner.limits import NEVER
from reasoner.search import schedule
from reasoner.search.prove.strategy import METHODS, Tactic
from reasoner.search.refute.subgraphs import edges_of

YES = [("X -> Y -> R_X", "P(X, Y)"), ("cluster A = {a, b}; A -> Y; Y -> R_A", "P(A)")]
NO = [("X -> Y -> R_Y", "P(Y)"), ("cluster A = {a, b}; A -> R_A", "P(A)")]
HALF = Equation((), lambda: Fraction(1, 2))


def claim(graph, query):
    return parse_graph(graph), parse_query(query, graph)


def evidence(graph, query):
    search = decision(*claim(graph, query), NEVER)
    return next(filter(None, map(search.run, range(1, 20))))


@pytest.fixture
def few_rounds(monkeypatch):
    """After a lie the search goes on, and would take all its time."""
    monkeypatch.setattr("reasoner.search.schedule.ALL", 2)


@pytest.fixture
def lying_tactic(monkeypatch, few_rounds):
    def propose(goal):
        yield Rewrite("recorded", goal.term, (), HALF)

    monkeypatch.setitem(METHODS, "auto", ((Tactic(propose),),))


@pytest.fixture
def lying_refuter(monkeypatch, few_rounds):
    """It blames every graph's edges, with a true witness from another graph."""
    witness = evidence("X -> R_X", "P(X)").witness

    def lie(self):
        return Obstruction(self._graph, self._query, edges_of(self._graph), witness)

    monkeypatch.setattr(schedule, "_FIRST_ROUNDS", ((0, lie), *schedule._FIRST_ROUNDS[1:]))
    monkeypatch.setitem(METHODS, "auto", ((),))


@pytest.mark.parametrize("asked", [("A -> B; A <-> B", "P(B | do(A))"), NO[1]], ids=str)
def test_the_search_goes_on_after_a_lying_tactic(lying_tactic, asked):
    assert recover(*asked, shrink=False).verdict == "not_recoverable"


def test_the_search_of_clusters_goes_on_after_a_lying_refuter(monkeypatch):
    asked = "cluster A = {a1, a2}; A -> Y; Y -> A", "P(Y | do(a1))"
    witness = evidence("X -> R_X", "P(X)").witness

    def lie(refuter):
        return Obstruction(refuter._graph, refuter._query, edges_of(refuter._graph), witness)

    first, *rest = schedule._FIRST_ROUNDS
    monkeypatch.setattr(schedule, "_FIRST_ROUNDS", ((lie, *first), *rest))
    assert recover(*asked).verdict == "recoverable_per_graph"


@pytest.mark.parametrize("asked", YES, ids=str)
def test_a_lying_tactic_gives_no_formula(lying_tactic, asked):
    result = recover(*asked)
    assert result.verdict == "unknown"
    assert "failed its check" in result.reason


@pytest.mark.parametrize("asked", YES, ids=str)
def test_a_lying_refuter_gives_no_verdict(lying_refuter, asked):
    result = recover(*asked)
    assert result.verdict == "unknown"
    assert "failed its check" in result.reason


def test_batches_and_advice_believe_no_lying_tactic(lying_tactic, inline):
    graph, query = "X -> Y; Y -> R_Y; X -> R_X", "P(X, Y)"
    table = verify([{"graph": graph, "query": query}], executor=inline)
    assert set(table["verdict"]) <= {"unknown", "not_recoverable"}
    found = repairs(graph, query, time_limit=60)
    # Some changes need no tactic, and those are still offered.
    assert found
    assert all(check(repair.result) for repair in found)


def test_batches_and_advice_believe_no_lying_refuter(lying_refuter, inline):
    graph, query = YES[0]
    table = verify([{"graph": graph, "query": query}], executor=inline)
    assert list(table["verdict"]) == ["unknown"]
    assert diagnose("X -> Y; Z -> R_X; Z -> R_Y", query).complete_cases_valid is not False


def test_a_false_memory_is_passed_over(monkeypatch):
    graph, query = claim(*YES[0])
    false = replace(evidence("X -> R_X", "P(X)"), graph=graph, query=query)
    monkeypatch.setattr("reasoner.answer.recall", lambda *_: false)
    assert recover(graph, query, shrink=False).verdict == "recoverable"


def test_shrinking_cannot_take_an_edge_that_is_needed(monkeypatch):
    def too_few(obstruction, _):
        return replace(obstruction, kept=Edges(frozenset(), frozenset()))

    monkeypatch.setattr("reasoner.answer.minimal", too_few)
    assert recover(*NO[0]).obstruction.edges == ("Y -> R_Y",)


@pytest.mark.parametrize("own", YES + NO, ids=str)
def test_evidence_passes_for_its_own_claim_alone(own):
    found = evidence(*own)
    assert [other for other in YES + NO if accept(*claim(*other), found)] == [own]


def test_a_true_step_counts_for_what_its_rule_gives():
    structure, rewrites = evidence(*YES[0])
    forged = Proof(structure, tuple(rewrite._replace(equation=HALF) for rewrite in rewrites))
    assert accept(*claim(*YES[0]), forged).estimand == recover(*YES[0]).estimand
    assert accept(*claim(*YES[0]), Proof(structure, rewrites[:-1])) is None


def test_cases_must_cover_the_class():
    asked = "cluster A = {a1, a2}; A -> Y; Y -> A", "P(Y | do(a1))"
    cover = evidence(*asked)
    assert accept(*claim(*asked), cover).verdict == "recoverable_per_graph"
    assert accept(*claim(*asked), Cover(cover.cases[1:])) is None


def test_a_derivation_still_holds_where_its_separations_do():
    result = recover("X -> Y -> R_X; Z", "P(X, Y)")
    assert still_holds(result, parse_graph("X -> Y -> R_X; Z -> X"))
    assert not still_holds(result, parse_graph("X -> Y -> R_X; X <- Z -> R_X"))


@pytest.mark.parametrize("shrink", [True, False])
def test_an_outcome_that_hides_itself_is_blamed_only_where_that_matters(shrink):
    graph = "X -> Y -> R_Y; X <-> Y"
    assert recover(graph, "P(Y | do(X))", shrink=shrink).verdict == "not_recoverable"
    assert recover(graph, "P(Y | X, R_Y=0)", shrink=shrink).verdict == "recoverable"
    assert recover(graph, "OR(Y, X)", shrink=shrink).verdict == "recoverable"


def test_the_edges_to_blame_do_not_depend_on_earlier_claims():
    both = "X -> Y; Y <-> C <-> R_Y; Y -> D <-> R_Y", "P(Y | C, D)"
    first = recover(*both).obstruction.edges
    for one in ("X; D; Y <-> C <-> R_Y", "X; C; Y -> D <-> R_Y"):
        assert recover(one, both[1], shrink=False).verdict == "not_recoverable"
        assert recover(*both).obstruction.edges == first
