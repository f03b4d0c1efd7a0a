"""Faults that users met in neighbouring tools."""

import pytest

from reasoner import recover
from reasoner.command import main
from tests.truth import formula_error

NAPKIN = "A -> B -> X -> Y; X <-> A <-> Y; R_Y"
CROSSED = "X -> Y -> R_X; X -> R_Y"


@pytest.mark.parametrize(
    ("graph", "query", "formula"),
    [
        (
            "X -> M -> Y; X <-> Y; R_Y",
            "P(Y | do(X))",
            "sum[M](P(M | X) sum[X'](P(Y* | M, X', R_Y=0) P(X')))",
        ),
        (
            CROSSED,
            "P(X, Y)",
            "P(X*, Y*, R_X=0, R_Y=0) / (P(R_X=0 | Y*, R_Y=0) P(R_Y=0 | X*, R_X=0))",
        ),
        ("C -> {Y A B}; {A B} -> R_Y", "P(Y)", "sum[C](P(Y* | C, R_Y=0) P(C))"),
        ("Y -> C <- W -> R_Y", "P(Y | C)", "sum[W](P(Y* | C, W, R_Y=0) P(W | C))"),
        ("C [adjusted]; Y -> C <-> R_Y", "P(Y)", "P(Y* | R_Y=0)"),
        ("dag { X -> Y R_Y }", "P(Y)", "P(Y* | R_Y=0)"),
        ("A -> Y A -> R_Y", "P(Y)", "sum[A](P(Y* | A, R_Y=0) P(A))"),
    ],
)
def test_formulas_are_right_and_as_in_the_textbook(graph, query, formula):
    estimand = recover(graph, query).estimand
    assert formula_error(graph, query, estimand, seed=0) < 1e-9
    assert str(estimand) == formula


@pytest.mark.parametrize(
    ("graph", "query", "words"),
    [
        (NAPKIN, "P(Y | do(X))", ["holds for any value of B"]),
        ("U [latent]; Y <- U -> R_Y", "P(Y)", ["not recoverable", "U -> R_Y; U -> Y"]),
        ("C [adjusted]; Y -> C <-> R_Y", "P(Y)", ["adjusted", "does not change the query"]),
        ("Y -> R_Y", "P(Y)", ["not recoverable", "Y -> R_Y"]),
    ],
)
def test_answers_are_given_in_words(graph, query, words, capsys):
    assert main(["recover", graph, query]) == 0
    printed = capsys.readouterr().out
    assert [word for word in words if word not in printed] == []


def test_the_napkin_has_the_right_number_for_any_value_of_its_spare_variable():
    estimand = recover(NAPKIN, "P(Y | do(X))").estimand
    assert formula_error(NAPKIN, "P(Y | do(X))", estimand, seed=0) < 1e-9


def test_a_search_limit_is_not_a_no(capsys):
    assert main(["recover", CROSSED, "P(X, Y)", "--time-limit", "0"]) == 0
    assert "is unknown: the time limit of 0 s" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("graph", "query", "words"),
    [
        ("A -> B -> Y -> A; B -> R_Y", "P(Y)", "A -> B -> Y -> A"),
        ("age -> pay; R_pay", "P(Pay)", "Did you mean pay?"),
        ("age -> self-rating", "P(age)", '"self-rating"'),
        ("'sleep hours' -> Y", "P(Y)", "double quotes"),
    ],
)
def test_slips_get_one_message(graph, query, words, capsys):
    assert main(["recover", graph, query]) == 2
    printed = capsys.readouterr()
    assert words in printed.err
    assert (printed.out, printed.err.count("reasoner: error")) == ("", 1)
