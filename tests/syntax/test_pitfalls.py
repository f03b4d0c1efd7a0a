"""Kinds of fault that users have met in neighbouring tools, from the text to the answer."""

import re

import pytest

from reasoner import ReasonerError, recover
from tests.truth import formula_error

CROSSED = "X -> Y -> R_X; X -> R_Y"
FRONT_DOOR = "X -> M -> Y; X <-> Y; R_Y"
ADJUSTED = "C [adjusted]; Y -> C <-> R_Y"


def assert_right(result):
    assert result.verdict == "recoverable"
    for seed in range(3):
        assert formula_error(result.graph, result.query, str(result.estimand), seed) < 1e-9


@pytest.mark.parametrize(
    ("graph", "query", "columns"),
    [
        pytest.param("A -> B -> X -> Y; X <-> A <-> Y; R_Y", "P(Y | do(X))", "ABXY", id="napkin"),
        pytest.param(FRONT_DOOR, "P(Y | do(X))", "MXY", id="front door"),
        pytest.param(CROSSED, "P(X, Y)", "XY", id="not at random"),
        pytest.param("C -> {Y A B}; {A B} -> R_Y", "P(Y)", "CY", id="small adjustment set"),
        pytest.param("Y -> C <- W -> R_Y", "P(Y | C)", "CWY", id="collider"),
        pytest.param(ADJUSTED, "P(Y)", "Y", id="tag"),
        pytest.param("dag { X -> Y R_Y }", "P(Y)", "Y", id="node without edges"),
        pytest.param("A -> Y A -> R_Y", "P(Y)", "AY", id="no separators"),
    ],
)
def test_the_formula_is_right_and_needs_few_columns(graph, query, columns):
    result = recover(graph, query)
    assert_right(result)
    assert result.graph.missing["Y"] == "R_Y"
    assert result.estimand.columns == set(columns)


def test_an_inner_sum_has_a_prime_and_brackets():
    assert "sum[X'](" in str(recover(FRONT_DOOR, "P(Y | do(X))").estimand)


def test_an_ignored_tag_is_reported():
    assert "[adjusted] on C does not change the query" in str(recover(ADJUSTED, "P(Y)"))


def test_a_latent_is_not_adjusted_for():
    assert recover("U [latent]; Y <- U -> R_Y", "P(Y)").verdict == "not_recoverable"


def test_no_is_said_in_words_with_its_edge():
    text = str(recover("Y -> R_Y", "P(Y)"))
    assert "not recoverable" in text.lower()
    assert "Y -> R_Y" in text


def test_a_time_limit_is_never_a_no():
    result = recover(CROSSED, "P(X, Y)", time_limit=1e-9)
    if result.verdict == "unknown":
        assert "limit" in result.reason
    else:
        assert_right(result)


@pytest.mark.parametrize(
    ("graph", "query", "message"),
    [
        ("A -> B -> Y -> A; B -> R_Y", "P(Y)", "cycle: A -> B -> Y -> A"),
        ("age -> pay; R_pay", "P(Pay)", "Did you mean pay?"),
        ("age -> self-rating", "P(age)", 'needs quotes: "self-rating"'),
        ("'sleep hours' -> Y", "P(Y)", "double quotes"),
    ],
)
def test_bad_input_gets_its_cause(graph, query, message):
    with pytest.raises(ReasonerError, match=re.escape(message)):
        recover(graph, query)
