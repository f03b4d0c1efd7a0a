"""Long formulas name their pieces, and each piece is what its name says."""

import re
from unittest.mock import patch

import pytest

from reasoner import parse_formula, recover
from reasoner.formulas.estimand import build_estimand, normal_form
from reasoner.formulas.needs import required_patterns
from reasoner.values.formula import Formula
from reasoner.values.formula_text import expression_text
from tests.truth import formula_error, random_claim

CROSSED = (
    "A -> {B C D}; B -> {C D}; C -> D; {A C D} -> R_B; {B D} -> R_C; {A B C} -> R_D; R_D -> R_C"
)


def whole_formula(steps, graph):
    with patch("reasoner.formulas.estimand._SHORT", 10**9):
        return build_estimand(steps, graph)


def test_a_piece_that_repeats_is_written_once_under_its_own_name():
    result = recover(
        "A -> {B C D}; B -> C -> D; {A C D} -> R_B; {B D} -> R_C; B -> R_D", "P(B | D)"
    )
    first, *definitions = str(result.estimand).splitlines()
    assert first.endswith(" where")
    assert all(re.match(r"  P\([^*]+?\) = ", line) for line in definitions)
    assert str(result.estimand).count("P(R_D=0 |") == 1
    assert str(whole_formula(result.steps, result.graph)).count("P(R_D=0 |") == 2


@pytest.fixture(scope="module")
def long_results():
    claims = [random_claim(seed, 5, seed % 3 == 0, selected=seed % 5 == 0) for seed in range(150)]
    claims += [(CROSSED, query) for query in ("P(A, B, C, D)", "P(A | B, C)", "P(D | do(B))")]
    results = (recover(*claim, time_limit=0.1, shrink=False) for claim in claims)
    return [result for result in results if result.estimand and result.estimand.definitions]


def test_long_formulas_are_right_and_fit_their_lines(long_results):
    assert long_results
    for result in long_results:
        text = str(result.estimand)
        assert formula_error(result.graph, result.query, text) < 1e-9, text
        assert parse_formula(text) == result.estimand
        assert max(len(line.strip()) for line in text.splitlines()) <= 300


def test_each_piece_is_the_probability_that_names_it(long_results):
    pieces = 0
    for result in long_results:
        parts = result.estimand.definitions
        for part in (part for part in parts if part.term):
            alone = Formula(part.body, parts)
            assert formula_error(result.graph, expression_text(part.term), alone) < 1e-9
            pieces += 1
    assert pieces


def test_the_normal_form_does_not_depend_on_the_pieces():
    named = parse_formula("P(X, Y) / P(Y) where P(X, Y) = P(X* | Y, R_X=0) P(Y)")
    assert normal_form(named) == normal_form(parse_formula("P(X | Y, R_X=0, S=1)"), ["S"])


def test_pieces_ask_no_more_of_the_data_than_the_whole_formula():
    graph = """
        R_A -> R_B; A -> {B R_C R_D}; B -> {C D R_A R_D}; C -> {D R_B}; D -> E -> R_A
        R_A <-> B; D <-> E
    """
    result = recover(graph, "P(D | C)", 600)
    whole = whole_formula(result.steps, result.graph)
    assert result.requires == required_patterns(whole, result.graph)
    assert result.estimand.columns == whole.columns
