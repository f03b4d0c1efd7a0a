"""The oracle against plain enumeration, known formulas and models built on paper."""

from copy import deepcopy
from itertools import product
from math import prod

import numpy as np
import pytest

from tests.truth import (
    Unrecorded,
    check_counterexample,
    formula_error,
    population,
    random_claim,
    random_model,
    recorded_law,
    sample,
    true_value,
)

NAPKIN = "A -> B -> X -> Y; X <-> A <-> Y; R_Y"
CROSSED = "X -> Y -> R_X; X -> R_Y"
CASE_CONTROL = "Z -> {X Y}; X -> Y -> S; selected S"


def test_an_effect_equals_the_truncated_product():
    model = random_model("Z -> X -> Y -> R_Y; Z -> Y; X <-> Y", seed=3)
    names = list(model.tables)
    expected = np.zeros([model.levels(name) for name in ("Y", "X")])
    for levels in product(*(range(model.levels(name)) for name in names)):
        world = dict(zip(names, levels, strict=True))
        if world["R_Y"] == 0:
            expected[world["Y"], world["X"]] += prod(
                model.tables[name].at(world).cells for name in names if name != "X"
            )
    found = true_value(model, "P(Y | R_Y=0, do(X))").cells
    assert found == pytest.approx(expected / expected.sum(axis=0))


@pytest.mark.parametrize(
    ("graph", "query", "right", "wrong"),
    [
        (
            NAPKIN,
            "P(Y | do(X))",
            "sum[A](P(Y* | A, B, X, R_Y=0) w(A, X, B)) / sum[A'](w(A', X, B)) "
            "where w(A, X, B) = P(X | A, B) P(A)",
            "P(Y* | B, X, R_Y=0)",
        ),
        (
            "X -> M -> Y; X <-> Y",
            "P(Y | do(X))",
            "sum[M](P(M | X) sum[X'](P(Y | X', M) P(X')))",
            "sum[M](P(M | X) sum[X'](P(Y | X, M) P(X')))",
        ),
        (
            CASE_CONTROL,
            "OR(Y, do(X) | Z)",
            "P(X | Y, Z, S=1)",
            "P(Y | X, S=1)",
        ),
        ("Z -> {Y S}; selected S", "P(Y | Z)", "P(Y | Z, S=1)", "P(Y | S=1)"),
        (
            CROSSED,
            "P(R_X | Y)",
            "P(R_X | R_X=0) P(R_X=0 | Y*, R_Y=0) + P(R_X | R_X=1) (1 - P(R_X=0 | Y*, R_Y=0))",
            "P(R_X=0 | Y*, R_Y=0)",
        ),
    ],
)
def test_right_and_wrong_formulas_are_told_apart(graph, query, right, wrong):
    assert formula_error(graph, query, right) < 1e-12
    assert formula_error(graph, query, wrong) > 1e-5


@pytest.mark.parametrize("term", ["P(X)", "P(X* | R_X=1)", "P(X*, R_X)", "P(R_X=0 | X*)", "P(U)"])
def test_unrecorded_terms_are_refused(term):
    with pytest.raises(Unrecorded):
        formula_error("latent U; U -> X; R_X", "P(X)", term)


@pytest.mark.parametrize("term", ["P(Y)", "P(Y, S=1)", "P(Y | S)", "P(Y | S=0)"])
def test_terms_outside_the_selected_rows_are_refused(term):
    with pytest.raises(Unrecorded):
        formula_error(CASE_CONTROL, "P(Y)", term)


def test_cluster_names_stand_for_their_members():
    members = {"C": ("a", "b"), "R_C": ("R_a", "R_b")}
    formula = "sum[Z](P(C* | Z, R_C=0) P(Z))"
    assert formula_error("Z -> {a b R_a R_b}", "P(C)", formula, members=members) < 1e-12
    assert formula_error("Z -> {a b R_a}; a -> R_b", "P(C)", formula, members=members) > 1e-5


def test_conditioning_on_a_pattern_that_dropout_rules_out_is_wrong():
    formula = "P(Y* | R_X=1, R_Y=0)"
    assert formula_error("R_X; R_Y; X; Y", "P(Y)", formula) < 1e-12
    assert formula_error("R_X; R_Y; X; Y; monotone X, Y", "P(Y)", formula) > 1


def test_the_recorded_law_is_a_law():
    for seed in range(40):
        law = recorded_law(random_model(random_claim(seed, unusual=True)[0], seed))
        assert sum(table.cells.sum() for table in law.values()) == pytest.approx(1)
        assert all((table.cells > 0).all() for table in law.values())


@pytest.mark.parametrize("more", ["X <-> Y; monotone X, Y", "{Y R_X} -> S; selected S"])
def test_samples_follow_the_recorded_law(more):
    model = random_model(f"{CROSSED}; {more}")
    exact = population(model).fillna(-1).set_index(["X", "Y"]).weight
    drawn = sample(model, 50_000).fillna(-1).value_counts(normalize=True)
    assert exact.sub(drawn, fill_value=0).abs().max() < 0.01


# Both models show P(Y, R_Y=0) = (0.2, 0.2).
SELF_CENSORING = {
    "graph": "Y -> R_Y",
    "models": [
        {"R_Y": {"parents": [], "table": [0.4, 0.6]}},
        {
            "Y": {"parents": [], "table": [0.25, 0.75]},
            "R_Y": {"parents": ["Y"], "table": [[0.8, 0.2], [4 / 15, 11 / 15]]},
        },
    ],
}


def test_a_counterexample_is_accepted_with_its_gap():
    assert check_counterexample("Y -> R_Y", "P(Y)", SELF_CENSORING) == pytest.approx(0.25)


def test_flawed_counterexamples_are_rejected():
    with pytest.raises(AssertionError, match="differ by only"):
        check_counterexample("Y -> R_Y", "P(Y | R_Y=0)", SELF_CENSORING)
    with pytest.raises(AssertionError, match="false parent"):
        check_counterexample("Y; R_Y", "P(Y)", SELF_CENSORING | {"graph": "Y; R_Y"})
    nudged = deepcopy(SELF_CENSORING)
    nudged["models"][0]["R_Y"]["table"] = [0.400001, 0.599999]
    with pytest.raises(AssertionError, match="recorded laws differ"):
        check_counterexample("Y -> R_Y", "P(Y)", nudged)
