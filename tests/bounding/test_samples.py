"""Bounds as a user meets them: on samples, with bad input, and from the command."""

import json
from math import inf

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from reasoner import ReasonerError, bounds, estimate
from reasoner.command import main
from tests.bounding.support import check_witnesses
from tests.truth import random_model, sample

TRIAL, EFFECT = "X -> Y; {X, Y} -> R_Y", "E[Y | do(X=1)] - E[Y | do(X=0)]"


def counted(*counts):
    return pd.DataFrame({"X": [0, 0, 0, 1, 1, 1], "Y": [0, 1, None] * 2, "n": counts})


DATA = counted(280, 120, 100, 170, 250, 80)


@pytest.mark.parametrize(
    "query",
    ["P(Y | do(X))", "P(X, Y)", "P(Y=1 | X)", "E[Y]", "OR(Y, X)", "P(Y <= 0 | X)", EFFECT,
     "P(Y | X=1) / P(Y | X=0)", "P(Y | R_Y=0)"],
)  # fmt: skip
def test_the_index_is_that_of_estimate_and_gamma_1_gives_its_numbers(query):
    wanted = estimate("X -> {Y, R_Y}", query, DATA, counts="n").table
    for gamma, tolerance in ((1, 1e-12), (1.0001, 1e-3)):
        found = bounds(TRIAL, query, DATA, {"Y -> R_Y": gamma}, False, counts="n").table
        pd.testing.assert_index_equal(found.index, wanted.index)
        assert np.allclose(found[["lower", "upper"]].T, wanted["estimate"], rtol=0, atol=tolerance)


def test_the_interval_of_a_share_is_close_to_the_binomial_one():
    found = bounds("Y -> R_Y", "P(Y=1)", DATA, counts="n").table.iloc[0]
    half = [1.96 * np.sqrt(p * (1 - p) / 1000) for p in (0.37, 0.55)]
    assert [found["low"], found["high"]] == pytest.approx(
        [0.37 - half[0], 0.55 + half[1]], abs=1e-3
    )


def test_copies_within_a_psu_do_not_narrow_the_interval():
    data = sample(random_model(TRIAL, 1, levels=2), 300).rename_axis("person").reset_index()
    once = bounds(TRIAL, EFFECT, data).table
    copied = bounds(TRIAL, EFFECT, pd.concat([data] * 4), psu="person").table
    assert np.allclose(once, copied, atol=1e-3)


def test_intervals_cover_where_the_bounds_are_a_point():
    graph = "X -> Y -> R_Y"
    covered = 0
    for seed in range(15):
        model = random_model(graph, seed, levels=2)
        found = bounds(graph, "P(Y=1)", sample(model, 1000, seed)).table.iloc[0]
        covered += found["low"] <= model.law(["Y"]).cells[1] <= found["high"]
    assert covered >= 13


def test_a_sample_that_breaks_an_equality_is_fitted_first():
    graph = "Z -> X -> Y; {X, Y} -> R_Y"
    found = bounds(graph, EFFECT, sample(random_model(graph, 2, levels=2), 1000), interval=False)
    assert not found.contradicted and "likeliest" in found.remarks[0]
    assert found.table["gap"].max() < 1e-4
    check_witnesses(found)


def test_contradictions_are_told_apart():
    # The missing rows' odds are 4 times as high for Y=1: 0.1 and 0.4 of those recorded.
    shadow = counted(8000, 2000, 1600, 2000, 8000, 3400)
    for gamma in (1, 2):
        found = bounds("X -> Y -> R_Y", "P(Y=1)", shadow, {"Y -> R_Y": gamma}, False, counts="n")
        assert found.contradicted
        assert 3 < float(found.remarks[-1].split("fits is ")[1][:3]) < 4
    assert not bounds("X -> Y -> R_Y", "P(Y=1)", shadow, {"Y -> R_Y": 5}, counts="n").contradicted
    found = bounds("X; Y -> R_Y", "P(Y=1)", shadow, {"Y -> R_Y": 5}, False, counts="n")
    assert "contradict the graph, whatever" in found.remarks[0]


def test_an_empty_stratum_or_an_unseen_level_widens_the_bounds():
    found = bounds("X -> {Y, R_Y}", "P(Y=1)", counted(30, 10, 10, 0, 0, 50), counts="n")
    assert found.table.iloc[0, :2].tolist() == pytest.approx([0.125, 0.625])
    data = pd.DataFrame({"Y": pd.Categorical([0, 1, 1, None], categories=[0, 1, 2])})
    assert bounds("Y -> R_Y", "P(Y=2)", data).table.iloc[0, :2].tolist() == pytest.approx([0, 0.25])


def test_thin_strata_do_not_serve_as_shadow_variables():
    graph = "{A B C D E F G H} -> Y -> R_Y"
    data = sample(random_model(graph, 3, levels=2), 400)
    found = bounds(graph, "P(Y=1)", data).table.iloc[0]
    assert found.iloc[:2].tolist() == pytest.approx(
        [data["Y"].eq(1).mean(), data["Y"].ne(0).mean()]
    )


def test_a_ratio_may_be_unbounded():
    found = bounds(TRIAL, "P(Y=1 | X=1) / P(Y=1 | X=0)", counted(5, 0, 5, 5, 5, 0), counts="n")
    assert found.table.iloc[0, :3].tolist() == pytest.approx([1, inf, 0])
    assert (
        json.loads(json.dumps(found.to_dict(), allow_nan=False))["table"][0]["upper"] == "Infinity"
    )
    assert "unbounded" in found.plot(Figure().subplots()).get_yticklabels()[0].get_text()


@pytest.mark.parametrize(
    ("gamma", "message"),
    [
        (2, "must name its edges"),
        ({"Y -> R_Y": 0.5}, "a number from 1"),
        ({"Y -> R_Y": np.nan}, "a number from 1"),
        ({"Y <-> R_Y": 2}, "one directed edge"),
        ({"X -> Y": 2}, "must end in an indicator"),
        ({"y -> R_Y": 2}, "Is it Y"),
        ({"X -> R_Y": 2}, "has no edge"),
    ],
)
def test_a_bad_gamma_is_named(gamma, message):
    with pytest.raises(ReasonerError, match=message):
        bounds("X -> Y -> R_Y", "P(Y)", DATA, gamma, counts="n")


def test_what_cannot_be_bounded_says_what_would_work():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"X": random.normal(size=99), "Y": [None, *random.normal(size=98)]})
    with pytest.raises(ReasonerError, match="without a gamma"):
        bounds(TRIAL, "E[Y]", data)
    with pytest.raises(ReasonerError, match=r"hidden cause.*bins="):
        bounds("X -> Y -> R_Y; Y <-> R_Y", "E[Y]", data, {"Y -> R_Y": 2})
    names = [f"V{number}" for number in range(10)]
    wide = pd.DataFrame(random.choice([0, 1, np.nan], (99, 10)), columns=names)
    with pytest.raises(ReasonerError, match="leave columns out"):
        bounds("; ".join(f"{name} -> R_{name}" for name in names), "P(V0)", wide)
    found = bounds("; ".join(f"{name} -> R_{name}" for name in names), "P(V0=1)", wide[["V0"]])
    assert found.table["lower"].iloc[0] == pytest.approx(wide["V0"].eq(1).mean())


def test_the_command_prints_json_alone(tmp_path, capfd):
    DATA.rename(columns={"X": "Y", "Y": "X"}).to_csv(path := tmp_path / "data.csv", index=False)
    arguments = ["X -> Y; {X, Y} -> R_X", EFFECT, str(path), "--counts", "n", "--witnesses"]
    assert main(["bounds", *arguments, "--gamma", "X -> R_X=3"]) == 0
    printed = capfd.readouterr()
    saved = json.loads(printed.out)
    assert not printed.err and saved["gamma"] == {"X -> R_X": 3}
    assert saved["witnesses"][0]["lower"]["R_X"]["parents"] == ["X", "Y"]
