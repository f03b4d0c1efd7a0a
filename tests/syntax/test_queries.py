import re

import pytest

from reasoner import Query, QueryError, parse_graph, parse_query
from reasoner.syntax.queries import as_query

GRAPH = parse_graph('age -> pay; R_pay; latent U; cluster C = {a, b}; R_C; "blood group"; do')


def test_parts():
    assert parse_query('P(pay=1, a | age="18 to 30", do(b=-0.5), R_a=0, do(do))', GRAPH) == Query(
        ("pay", "a"),
        ("age", "R_a"),
        ("b", "do"),
        (("pay", "1"), ("age", "18 to 30"), ("R_a", "0"), ("b", "-0.5")),
    )


@pytest.mark.parametrize(
    "text",
    [
        "P(C, pay, R_C, R_pay)",
        'P("blood group" | do, do(age))',
        'P(pay="a \\"b\\"" | age=1e-3, R_C=0)',
        "E[pay | do(age=1)] - E[pay | do(age=0)]",
        "P(pay=1 | age=old) / P(pay=1 | age=young)",
    ],
)
def test_queries_print_as_typed(text):
    assert str(parse_query(text, GRAPH)) == text


def test_other_notations():
    assert str(parse_query(" Pr[ pay|Do( age ) ] ")) == "P(pay | do(age))"
    assert str(parse_query("E(pay)")) == "E[pay]"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("P(Pay)", "Did you mean pay?"),
        ("P(R_age)", "age has no indicator"),
        ("P(pay | pay)", "pay stands on both sides of the bar"),
        ("P(a | C)", "member of C"),
        ("P(pay | age, do(age))", "both as a condition and in do"),
        ("P(pay, pay)", "twice"),
        ("P(pay | U)", "U, which is latent"),
        ("P(pay | R_pay=2)", "0 (observed) or 1 (missing)"),
        ("P(pay | R_C=1)", "some or that all"),
        ("P(pay*)", "no star"),
        ("P(pay | )", "line 1, column 9: expected a name"),
        ("P(pay", "the end of the query"),
        ("pay", "such as P(Y"),
        ("P(self-rating)", '"self-rating"'),
        ("P(do(age))", "after the bar"),
        ("E[pay, age]", "one outcome"),
        ("E[pay] - E[age]", "only be estimated"),
        (Query(("nobody",)), "not in the graph"),
    ],
)
def test_bad_queries(query, message):
    with pytest.raises(QueryError, match=re.escape(message)):
        as_query(query, GRAPH)


STUDY = "Z -> X -> Y -> S; cluster C = {a, b}; selected S"


@pytest.mark.parametrize(
    "text",
    [
        "OR(Y, X)",
        "OR({a, b}, {X, Z} | Y)",
        "OR(Y, do(a, b) | do(X))",
        "OR(Y, do(X) | Z=1, S=1)",
        "OR(Y, X | Z, do(C))",
        "P(Y <= -3.5 | do(X=1)) - P(Y > 1e-3 | Z >= 2)",
    ],
)
def test_odds_ratios_and_thresholds_print_as_typed(text):
    assert str(parse_query(text, STUDY)) == text


def test_the_fields_of_odds_ratios_and_thresholds():
    assert parse_query("OR(Y, do(X) | Z)") == Query(("Y",), ("Z",), ("X",), exposures=("X",))
    assert parse_query("P(Y ≤ 3)") == Query(("Y",), thresholds=(("Y", "<=", "3"),))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("OR(Y | X)", "and the exposure"),
        ("OR(Y, X, Z)", "one outcome and one exposure"),
        ("OR(Y=1, X)", "all values"),
        ("OR(Y > 1, X)", "no threshold"),
        ("E[Y > 1]", "no threshold"),
        ("P(Y | do(X > 1))", "no threshold"),
        ("P(C > 1)", "not for a cluster"),
        ("P(Y < high)", "a number"),
        ("P(Y | S=yes)", "1 (selected)"),
        ("P(Y | Z > 1, do(X))", "the joint, P(Y, Z | do(X))"),
        ("Y ~ X + Z", "P(Y | X, Z), or for one of a logistic regression, about OR(Y, X | Z)"),
    ],
)
def test_what_recover_cannot_be_asked(text, message):
    with pytest.raises(QueryError, match=re.escape(message)):
        as_query(text, parse_graph(STUDY))
