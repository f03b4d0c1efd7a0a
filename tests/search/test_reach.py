"""Each kind of claim that needs a tactic or a witness of its own, judged by the oracle."""

import json
import re

import pytest

from reasoner import QueryError, check, recover
from reasoner.kernel.parity import Parity
from reasoner.kernel.rank import Rank
from reasoner.syntax.graphs import as_graph
from reasoner.syntax.queries import as_query
from tests.truth import check_counterexample, formula_error, true_value
from tests.truth.counterexamples import read_model


def chain(length, arrow="->"):
    return f" {arrow} ".join(f"V{number}" for number in range(length))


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
        ("collapsing", "X -> Y; X -> R_X; Y -> R_Y", "OR(Y, X)"),
        ("collapsing", "Z -> {X Y}; X -> Y -> S; selected S", "OR(Y, do(X) | Z)"),
        ("ruled out", "Z -> R_Z; monotone X, Y", "P(Z, R_X=1, R_Y=0)"),
    ],
)
def test_a_claim_that_needs_the_rule_gets_a_right_formula(rule, graph, query):
    result = recover(graph, query)
    assert rule in {step.rule for step in result.derivation}
    assert formula_error(graph, query, result.estimand, seed=0) < 1e-9
    assert check(saved(result))


@pytest.mark.parametrize(
    ("kind", "graph", "query"),
    [
        (Parity, "X -> R_Y <- R_X", "P(X, R_X, R_Y)"),
        (Parity, f"Y -> {chain(5, '<->')} <-> R_Y", "P(Y, V0, V1, V2, V3, V4)"),
        (Parity, f"X <-> V0; X -> {chain(6)}", "P(V5 | do(X))"),
        (Parity, "latent L, U; Y -> L -> C <- U -> R_Y", "P(Y | C)"),
        (Rank, "X -> Y -> R_X -> R_Y; X -> R_Y", "P(X, Y)"),
        (Rank, "X -> Y -> {R_X R_Y}", "P(X)"),
        (Rank, "X -> Y -> R_X; monotone X, Y", "P(Y)"),
        (Rank, "latent U1; X -> {Y R_Y}; Y -> R_X; X <-> Y <-> R_X", "P(Y)"),
    ],
)
def test_a_claim_that_needs_the_witness_gets_right_models(kind, graph, query):
    graph = f"{graph}; missing Y"
    result = recover(graph, query)
    assert isinstance(result.obstruction.witness, kind)
    assert check_counterexample(graph, query, result.counterexample().to_dict()) > 1e-3
    assert check(saved(result))


def test_a_core_is_found_among_many_variables():
    core = "X -> Y -> R_X -> R_Y; X -> R_Y"
    bulk = "; ".join(f"V{number} -> R_V{number + 1}" for number in range(79))
    outcomes = ", ".join(f"V{number}" for number in range(0, 80, 3))
    result = recover(f"{chain(80)} -> X; {bulk}; {core}", f"P(X, Y, {outcomes})")
    assert set(result.obstruction.edges) == {"X -> Y", "Y -> R_X", "R_X -> R_Y", "X -> R_Y"}


def test_an_earlier_claim_changes_neither_the_verdict_nor_the_evidence():
    graph, query = "A -> B -> C <-> R_A; A -> R_A; A -> C", "P(A | C)"
    alone = saved(recover(graph, query))
    for earlier in ("A -> C <-> R_A; B", "A -> R_A; B; C", graph):
        assert recover(earlier, query, shrink=False).verdict == "not_recoverable"
    assert saved(recover(graph, query)) == alone
    assert recover("A -> B -> C; R_A", query, shrink=False).verdict == "recoverable"


def test_conditions_that_dropout_rules_out_are_an_error():
    with pytest.raises(QueryError, match="never occur"):
        recover("Z; monotone X, Y", "P(Z | R_X=1, R_Y=0)")


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("X -> Y; X <-> Y", "P(Y | do(X))"),
        ("X -> Y -> R_X -> R_Y; X -> R_Y", "P(X, Y)"),
        ("X -> R_Y <- R_X; Y", "P(R_Y=0 | X, R_X=1)"),
    ],
)
def test_the_printed_answers_are_those_of_the_two_models(graph, query):
    counterexample = recover(graph, query).counterexample()
    cell, *printed = re.search(r"Answer: (.*\)) +(\S+) +(\S+)", str(counterexample)).groups()
    whole = as_graph(graph)
    values = {name: int(value) for name, value in as_query(cell, whole).values}
    for spec, number in zip(counterexample.to_dict()["models"], printed, strict=True):
        table = true_value(read_model(whole, spec, whole.nodes), query)
        exact = table.at({name: values[name] for name in table.axes}).cells
        assert float(number) == pytest.approx(exact, abs=1e-4)
    assert printed[0] != printed[1]
