"""Faults that users met in neighbouring tools, as rows of a batch."""

import pytest

from reasoner import verify

CROSSED = "X -> Y -> R_X; X -> R_Y"


@pytest.mark.parametrize(
    ("graph", "query", "formula"),
    [
        (
            "A -> B -> X -> Y; X <-> A <-> Y; R_Y",
            "P(Y | do(X))",
            "sum[A](P(Y* | A, B, X, R_Y=0) P(X | A, B) P(A)) / sum[A](P(X | A, B) P(A))",
        ),
        (
            "X -> M -> Y; X <-> Y; R_Y",
            "P(Y | do(X))",
            "sum[M](P(M | X) sum[X'](P(Y* | X', M, R_Y=0) P(X')))",
        ),
        (CROSSED, "P(X, Y)", "P(X*, Y*) / (P(R_X=0 | Y*) P(R_Y=0 | X*))"),
        ("C -> {Y A B}; {A B} -> R_Y", "P(Y)", "sum[C](P(Y* | C, R_Y=0) P(C))"),
        ("Y -> C <- W -> R_Y", "P(Y | C)", "sum[W](P(Y* | C, W, R_Y=0) P(W | C))"),
        ("C [adjusted]; Y -> C <-> R_Y", "P(Y)", "P(Y* | R_Y=0)"),
        ("dag { X -> Y R_Y }", "P(Y)", "P(Y* | R_Y=0)"),
        ("A -> Y A -> R_Y", "P(Y)", "sum[A](P(Y* | A, R_Y=0) P(A))"),
    ],
)
def test_the_right_formula_and_ours_are_both_confirmed(graph, query, formula, inline):
    claim = {"graph": graph, "query": query, "expect": "recoverable"}
    first = verify({**claim, "formula": formula}, executor=inline).iloc[0]
    second = verify({**claim, "formula": first.estimand}, executor=inline).iloc[0]
    assert (first.status, first.verdict, second.status) == ("confirmed", "recoverable", "confirmed")


@pytest.mark.parametrize(
    ("graph", "query", "formula", "status", "words"),
    [
        ("Y -> C <- W -> R_Y", "P(Y | C)", "P(Y* | C, R_Y=0)", "refuted", "wrong"),
        ("U [latent]; Y <- U -> R_Y", "P(Y)", "sum[U](P(Y | U, R_Y=0) P(U))", "refuted", "latent"),
        ("U [latent]; Y <- U -> R_Y", "P(Y)", "", "refuted", "Not recoverable"),
        ("Y -> R_Y", "P(Y)", "", "refuted", "Not recoverable.*Y -> R_Y"),
        ("C [adjusted]; Y -> C <-> R_Y", "P(Y)", "", "confirmed", "adjusted"),
        ("A -> B -> Y -> A; B -> R_Y", "P(Y)", "", "error", "A -> B -> Y -> A"),
        ("age -> pay; R_pay", "P(Pay)", "", "error", "Did you mean pay"),
        ("age -> self-rating", "P(age)", "", "error", "quotes"),
    ],
)
@pytest.mark.parametrize("field", ["graph", "graph_file"])
def test_a_row_says_why(graph, query, formula, status, words, field, inline, tmp_path):
    (tmp_path / "graph.txt").write_text(graph)
    source = graph if field == "graph" else tmp_path / "graph.txt"
    claim = {field: source, "query": query, "expect": "recoverable", "formula": formula}
    found = verify(claim, executor=inline)
    assert found.status[0] == status
    assert found.reason.str.contains(words)[0], found.reason[0]


def test_a_search_limit_refutes_nothing(inline):
    claim = {"graph": CROSSED, "query": "P(X, Y)", "expect": "recoverable"}
    row = verify(claim, executor=inline, time_limit=1e-9).iloc[0]
    assert row.status == "confirmed" or (row.status == "undecided" and "limit" in row.reason)
