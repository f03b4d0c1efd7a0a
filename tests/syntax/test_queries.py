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
