"""Bounds and sensitivity on queries, outcomes and graphs that seldom meet."""

from math import inf

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from reasoner import ReasonerError, bounds, estimate, sensitivity
from tests.truth import population, random_model, sample

FREE, EDGE = "X -> {Y, R_Y}", "Y -> R_Y"
TRIAL, EFFECT, RATIO = f"{FREE}; {EDGE}", "E[Y | X=1] - E[Y | X=0]", "E[Y | X=1] / E[Y | X=0]"


def counted(*counts, values=(0, 1)):
    x = np.repeat([0, 1], len(values) + 1)
    return pd.DataFrame({"X": x, "Y": [*values, None] * 2, "n": counts})


def amounts(rows=400):
    random = np.random.default_rng(0)
    x, noise = random.integers(0, 2, rows), random.normal(size=rows)
    return pd.DataFrame(
        {"X": x, "Y": np.where(random.random(rows) < 0.3, np.nan, noise + 3 - 3 * x)}
    )


@pytest.mark.parametrize(
    ("graph", "query"), [("Y -> R_Y -> X", "E[Y | X]"), ("X -> Y -> R_Y -> R_X", "E[Y | R_X]")]
)
def test_an_effect_of_the_indicator_is_not_taken_as_idle(graph, query):
    with pytest.raises(ReasonerError, match="R_Y affects what the formula conditions on"):
        sensitivity(graph, query, sample(random_model(graph, 0, levels=2), 200), delta=1)


@pytest.mark.parametrize("query", ["OR(Y, X | Z) / OR(Y, Z | X)", "P(Y | X) / OR(Y, X)"])
def test_a_contrast_has_no_row_for_the_references_of_either_side(query):
    graph = f"{FREE}; Z -> Y"
    data = sample(random_model(graph, 0, levels=2), 500)
    wanted, found = estimate(graph, query, data).table, bounds(graph, query, data).table
    pd.testing.assert_series_equal(found["lower"], wanted["estimate"], check_names=False)


@pytest.mark.parametrize(
    ("query", "data"),
    [
        ("P(Y=1 | X=0)", counted(400, 3, 90, 300, 50, 80)),
        (EFFECT, counted(5, 3, 4, 2, 6, 3)),
        (RATIO, counted(40, 60, 30, 20, 70, 30, values=(-1, 2))),
        (RATIO, counted(40, 0, 30, 20, 70, 30)),
        ("OR(Y, X)", counted(40, 60, 30, 20, 0, 30)),
        ("OR(Y, X)", counted(40, 0, 30, 20, 70, 30)),
    ],
)
def test_a_slight_shift_keeps_the_interval_and_the_na_of_estimate(query, data):
    found = sensitivity(FREE, query, data, delta=[0, 1e-8], counts="n").table
    wanted = estimate(FREE, query, data, counts="n").table.iloc[0][found.columns]
    assert np.allclose(found.iloc[0], wanted, equal_nan=True)
    # The short side of Wilson's interval is not kept.
    names = found.columns.drop(["low"] * query.startswith("P"))
    assert np.allclose(found.iloc[1][names], wanted[names], equal_nan=True)


def test_delta_0_uses_the_auxiliary_columns_that_estimate_does():
    data = amounts(2000)
    data["W"] = (data["Y"].fillna(3 - 3 * data["X"]) > 1.5) ^ (np.arange(2000) % 9 == 0)
    graph = "W -> Y; R_Y"
    wanted = estimate(graph, "E[Y]", data).table.iloc[0]
    assert wanted["estimate"] != pytest.approx(wanted["plug_in"])
    found = sensitivity(graph, "E[Y]", data, delta=0).table
    assert found["estimate"].item() == pytest.approx(wanted["estimate"])


def test_a_ratio_of_amounts_that_may_change_sign_lies_within_its_interval():
    found = bounds(TRIAL, RATIO, amounts(), {EDGE: 30}).table.iloc[0]
    assert found["low"] < found["lower"] < 0 < found["upper"] < found["high"]
    mirrored = bounds(TRIAL, RATIO, amounts().eval("Y = Y * (1 - 2 * X)"), {EDGE: 30}).table.iloc[0]
    assert [found["low"], found["high"]] == pytest.approx([-mirrored["high"], -mirrored["low"]])


def test_a_divisor_that_may_change_sign_leaves_no_interval():
    data = counted(200, 90, 90, 70, 330, 110, values=(-4, 1))
    found = bounds(TRIAL, "E[Y | X=0] / E[Y | X=1]", data, {EDGE: 1.2}, counts="n").table.iloc[0]
    assert -inf < found["lower"] < found["upper"] < 0
    assert (found["low"], found["high"]) == (-inf, inf)


def test_a_missing_amount_may_cross_a_threshold_that_no_row_does():
    found = bounds(TRIAL, "P(Y <= 50)", data := amounts()).table.iloc[0]
    assert [found["lower"], found["upper"]] == pytest.approx([data["Y"].notna().mean(), 1])


def test_the_two_values_of_an_outcome_get_mirrored_bounds_from_a_model():
    random = np.random.default_rng(0)
    x = random.normal(size=500)
    y = np.where(random.random(500) < 0.3, np.nan, random.random(500) < expit(2 * x - 2))
    data = pd.DataFrame({"X": x, "Y": y})
    table = bounds(TRIAL, "P(Y)", data, {EDGE: 10}, model="glm").table
    assert (table["lower"] + table["upper"].to_numpy()[::-1]).tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("values", [{"gamma": 2}, {"delta": 0, "where": "X=1"}])
def test_the_reference_row_of_a_contrast_has_no_tipping_point(values):
    data = counted(280, 120, 100, 230, 130, 140)
    table, cell = (
        sensitivity(TRIAL, query, data, counts="n", **values).tipping_point
        for query in ("E[Y | X] - E[Y | X=0]", EFFECT)
    )
    assert table == pytest.approx(cell, rel=1e-3)


def test_a_tipping_point_is_found_where_the_curve_turns_back():
    data = counted(9980, 20, 10000, 9960, 40, 10000)
    delta = sensitivity(TRIAL, EFFECT, data, delta=0, null=0.08, counts="n").tipping_point
    shifted = expit(logit([0.002, 0.004]) + delta)
    assert delta < 5.8 and (0.002 + shifted[1] - shifted[0]) / 2 == pytest.approx(0.08, abs=1e-6)


def test_what_dropout_rules_out_is_na():
    graph = "X -> Y -> R_Y; monotone X, Y"
    data = sample(random_model(graph, 1, levels=2), 500)
    ratio = bounds(graph, "P(R_X=1, R_Y=0 | Y=0) / P(R_X=1, R_Y=0 | Y=1)", data)
    assert ratio.table.isna().all(axis=None) and "0 / 0" in ratio.remarks[-1]
    found = bounds(graph, "E[Y | R_X, R_Y]", data, interval=False, time_limit=3)
    assert found.table["lower"].isna().tolist() == [False, False, True, False]
    assert [pair["lower"] is None for pair in found.witnesses] == [False, False, True, False]
    acted = bounds(graph, "E[Y | R_X=1, do(R_Y=0)]", data, interval=False, time_limit=3)
    assert acted.table.notna().all(axis=None)


def test_a_tipping_point_does_not_depend_on_the_unit():
    one, tiny = (
        sensitivity(TRIAL, EFFECT, counted(28, 12, 10, 17, 19, 14, values=(0, unit)), counts="n")
        for unit in (1, 1e-13)
    )
    assert tiny.tipping_point == pytest.approx(one.tipping_point, rel=1e-4)


def test_a_tipping_point_that_cannot_be_trusted_says_so():
    data = counted(280, 120, 70, 170, 250, 130)
    found = sensitivity("X -> Y -> R_Y", "P(Y=1)", data, gamma=20, null=0.47, counts="n")
    assert found.tipping_point < 1.3 and "contradict gamma 1 " in found.text()
    found = sensitivity(TRIAL, EFFECT, counted(28, 12, 10, 0, 0, 14), delta=1, counts="n")
    assert "Tipping point: unknown" in found.text()


def test_where_takes_a_group():
    data = amounts().assign(A=np.arange(400) / 8)
    found = sensitivity(TRIAL, "E[Y | X]", data, delta=1, where="X=1")
    assert not found.remarks
    with pytest.raises(ReasonerError, match="A is continuous"):
        sensitivity(f"{TRIAL}; A -> Y", EFFECT, data, delta=1, where="A=1")


def test_json_keeps_an_infinite_gamma_and_a_variable_of_that_name():
    data = counted(28, 12, 10, 17, 19, 14).rename(columns={"X": "gamma"})
    found = sensitivity("gamma -> {Y R_Y}", "E[Y | gamma]", data, gamma=[2, inf], counts="n")
    cells = [row["cell"] for row in found.to_dict()["table"]]
    assert cells[1:3] == [{"gamma_": 2, "gamma": 1}, {"gamma_": "Infinity", "gamma": 0}]


def test_thin_strata_are_smoothed_over_or_get_no_narrow_interval():
    random, names = np.random.default_rng(0), [*"ABCDEFG", "X"]
    data = pd.DataFrame(random.integers(0, 2, (2000, 9)), columns=[*names, "Y"])
    data["Y"] = data["Y"].mask(random.random(2000) < 0.3)
    graph = f"{{{' '.join(names)}}} -> {{Y R_Y}}; {EDGE}"
    plain = bounds(graph, "E[Y]", data, {EDGE: 3})
    found = bounds(graph, "E[Y]", data, {EDGE: 3}, model="glm")
    assert "inwards" in plain.text() and "inwards" not in found.text()
    assert plain.witnesses[0]["lower"] and plain.table["lower"].item() > found.table["lower"].item()
    assert plain.table["low"].item() <= found.table["low"].item()
    # Three tenths are missing, and their chance runs from 1/4 to 3/4.
    assert (found.table["upper"] - found.table["lower"]).item() == pytest.approx(0.15, abs=0.01)
    found = bounds(graph, "P(X=1, Y=1)", data, {EDGE: 3}, time_limit=1)
    assert "inwards" in found.text() and found.table.iloc[0, -2:].tolist() == [0, 1]


def test_a_vast_gamma_puts_the_missing_amounts_at_the_extremes():
    data = amounts()
    found = bounds(TRIAL, "E[Y]", data, {EDGE: 1e20}).table
    highest = data["Y"].fillna(data.groupby("X")["Y"].transform("max"))
    assert found["upper"].item() == pytest.approx(highest.mean())
    with pytest.raises(ReasonerError, match="finite gamma"):
        sensitivity(TRIAL, "P(Y > 0)", data, gamma=inf).plot()


@pytest.mark.parametrize("query", ["E[Y | X > 1]", "P(Y > 1 | X=1) / P(Y > 1 | X=0)"])
def test_a_threshold_that_no_level_meets_is_na(query):
    found = bounds(TRIAL, query, counted(28, 12, 10, 17, 19, 14), counts="n")
    assert found.table.isna().all(axis=None) and "0 / 0" in found.text()


def test_a_shift_never_asks_for_rows_that_another_indicator_hides():
    graph = "Y -> B -> {A R_Y}; A -> R_B -> {R_A R_Y}; X -> R_Y -> R_A; Y <-> B"
    model = random_model(graph, 1, levels=2)
    with pytest.raises(ReasonerError, match="no formula even once it is completed"):
        sensitivity(graph, "E[Y]", population(model), delta=1, weights="weight")


def test_an_indicator_may_be_there_without_its_variable():
    data = pd.DataFrame(
        np.random.default_rng(0).integers(0, 2, (500, 3)), columns=["X", "Y", "R_B"]
    )
    data["X"] = data["X"].mask(data["R_B"] == 1)
    found = estimate("X -> Y; X <-> R_B; Y <-> R_B; monotone B, X", "E[Y]", data)
    assert found.table["estimate"].item() == pytest.approx(data["Y"].mean())
