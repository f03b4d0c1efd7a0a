"""Each kind of claim that needs a tactic of its own, judged by the oracle."""

import json

import pytest

from reasoner import Query, QueryError, check, parse_graph, recover
from reasoner.answer import accept
from reasoner.limits import NEVER
from reasoner.logic.relations import Relations
from reasoner.search.schedule import Decision
from tests.truth import formula_error


def saved(result):
    return json.loads(json.dumps(result.to_dict()))


@pytest.mark.parametrize(
    ("rule", "graph", "query"),
    [
        ("weighting", "X -> Y -> R_X; X -> R_Y", "P(X, Y)"),
        ("normalising", "Y -> X -> R_Y; Y -> R_X -> R_Y", "P(X | Y)"),
        ("reweighting", "X -> M -> Y -> R_X; X -> R_X", "P(M | X)"),
        ("fixing", "Z -> {A W R_Z}; {A W} -> Y -> R_W -> R_Y", "P(Y | do(A))"),
        (
            "odds ratio",
            "A -> B -> C -> R_A; A -> {R_B R_C}; B -> R_C -> R_B -> R_A",
            "P(A, B, C, R_A, R_B, R_C)",
        ),
        ("cases", "X -> {Y R_Y}; monotone X, Y", "P(X, Y, R_X, R_Y)"),
        ("still observed", "X <-> Y <-> R_X; monotone X, Y", "P(Y | X, R_X, R_Y=0)"),
        ("proxy", "Z -> {X Y R_Y}; X -> {Y S}; selected S", "P(Y | X, Z)"),
        ("total probability", "X -> Y <- W; W <-> X; Z -> {X S}; selected S", "P(Y | do(X))"),
        ("no association", "X -> S <- Y; selected S", "OR(Y, X)"),
        ("odds weighting", "Z -> {X Y}; {X Y} -> S; selected S", "OR(Y, X)"),
        ("collapsing", "X -> Y; X -> R_X; Y -> R_Y", "OR(Y, X)"),
        ("collapsing", "Z -> {X Y}; X -> Y -> S; selected S", "OR(Y, do(X) | Z)"),
        ("ruled out", "A -> B -> S; A -> R_B; monotone A, B; selected S", "P(R_A=0 | R_B=0)"),
        ("ruled out", "A -> B -> S; A -> R_B; monotone A, B; selected S", "P(R_B=1 | R_A=1)"),
        ("ruled out", "A -> B -> S; A -> R_B; monotone A, B; selected S", "P(R_A | R_B=0)"),
        ("ruled out", "Z -> R_Z; monotone X, Y", "P(Z, R_X=1, R_Y=0)"),
    ],
)
def test_a_claim_that_needs_the_rule_gets_a_right_formula(rule, graph, query):
    result = recover(graph, query)
    assert rule in {step.rule for step in result.derivation}
    assert formula_error(graph, query, result.estimand, seed=0) < 1e-9
    assert check(saved(result))


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        # Tian 2017, Fig. 5(a): the propensity of R_B is found where D is set.
        ("{A B} -> C -> D; {B D R_B} -> R_A; {A D} -> R_B", "P(A, B, C, D)"),
        # The propensity of R_C is found among the rows that record B.
        ("A -> {B R_B R_C}; B -> {C D}; C -> R_D; D -> {R_B R_C}; R_C -> R_D", "P(A | B)"),
        ("R_A -> {R_B R_C}; A -> {B R_B}; B -> {C R_C}; C -> R_A", "P(B)"),
    ],
)
def test_a_propensity_whose_causes_hide_behind_its_children(graph, query):
    assert formula_error(graph, query, recover(graph, query).estimand, seed=0) < 1e-9


def test_a_joint_from_its_full_conditionals():
    graph = (
        "A -> {B D F}; B -> {C D H R_D R_F}; C -> {D E F H R_E}; D -> {E H R_F}; F -> R_D;"
        "H -> {R_C R_E}; R_C -> {R_D R_E}; R_D -> {R_E R_F}; R_C <-> R_E; R_D <-> R_F; A <-> B"
    )
    graph, query = parse_graph(graph), Query(("C",), ("E", "F"))
    result = accept(graph, query, Decision(Relations(graph), query, NEVER).run(4))
    assert formula_error(graph, query, result.estimand, seed=0) < 1e-9


def test_equal_terms_that_dropout_joins_only_through_their_canonical_form():
    graph = (
        "monotone B, C, D, A; R_B -> {R_A D}; R_C -> D; A -> {B C D}; B -> E;"
        "C -> {R_A R_D D E}; E -> R_B; B <-> R_D"
    )
    query = "P(B | D, C, R_A=0, do(A, E, R_C=0))"
    assert formula_error(graph, query, recover(graph, query).estimand, seed=0) < 1e-9


def test_conditions_that_dropout_rules_out_are_an_error():
    with pytest.raises(QueryError, match="never occur"):
        recover("Z; monotone X, Y", "P(Z | R_X=1, R_Y=0)")
