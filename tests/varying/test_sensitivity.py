"""Sensitivity analyses against known shifts, closed forms and the discrete bounds."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, logit

from benchmarks.features.simulated_bounds import shifted
from reasoner import ReasonerError, bounds, estimate, parse_query, sensitivity
from reasoner.command import main
from tests.bounding.support import truth
from tests.truth import population, random_model, sample

TRIAL, EFFECT = "X -> Y; {X, Y} -> R_Y", "E[Y | do(X=1)] - E[Y | do(X=0)]"
DATA = pd.DataFrame(
    {"X": [0, 0, 0, 1, 1, 1], "Y": [0, 1, None] * 2, "n": [280, 120, 100, 170, 190, 140]}
)


@pytest.mark.parametrize(
    "graph",
    [
        "C -> X -> Y; C -> Y; {C, X, Y} -> R_Y",
        "C -> X -> Y; C -> Y; {X, Y} -> R_Y",
        "X -> Y; {A, Y} -> R_Y",
        "C -> X -> Y; C -> Y; X -> R_C; {C, X, Y} -> R_Y",
        "X -> M -> Y; X <-> Y; {M, Y} -> R_Y",
    ],
)
@pytest.mark.parametrize("query", [EFFECT, "OR(Y, do(X))"])
def test_the_true_shift_gives_the_truth(graph, query):
    model = random_model(graph, 1, levels=2)
    axes, cells = model.tables["R_Y"]
    cells = np.moveaxis(cells, axes.index("Y"), 0)
    cells[1, ..., 1] = expit(logit(cells[0, ..., 1]) + 0.8)
    cells[1, ..., 0] = 1 - cells[1, ..., 1]
    found = sensitivity(graph, query, population(model), delta=[0.8], weights="weight")
    wanted = truth(model, parse_query(query), {"X": 1, "Y": 1} if "OR" in query else {})
    assert found.table["estimate"].iloc[0] == pytest.approx(wanted)


@pytest.mark.parametrize("other", ["", " / OR(Y, X | Z=0)", " - OR(Y, X | Z=0)"])
def test_odds_ratios_have_their_se_on_the_scale_of_estimate(other):
    random = np.random.default_rng(0)
    x, z = random.integers(0, 2, (2, 2000))
    y = np.where(random.random(2000) < 0.2, np.nan, random.random(2000) < 0.3 + 0.4 * x * z)
    data, query = pd.DataFrame({"X": x, "Z": z, "Y": y}), "OR(Y, X | Z=1)" + other
    found = sensitivity("{X Z} -> {Y R_Y}; Y -> R_Y", query, data, delta=0).table
    plain = estimate("{X Z} -> {Y R_Y}", query, data).table
    for column in ("se", "low", "high"):
        assert found[column].item() == pytest.approx(plain[column].item())


def test_the_true_shift_of_an_amount_gives_the_truth():
    graph, data, effect = shifted(0, 4000, 3)
    table = sensitivity(graph, EFFECT, data, delta=[0, 3]).table
    assert abs(table["estimate"][3] - effect) < 3 * table["se"][3] < effect - table["estimate"][0]
    without = estimate(graph.replace("; Y -> R_Y", ""), EFFECT, data).table.iloc[0]
    assert table.loc[0].tolist() == pytest.approx(without[table.columns].tolist())


def test_the_error_of_a_shift_is_that_of_its_closed_form():
    def shifted_mean(counts):
        no, yes, missing = counts / counts.sum()
        return yes + missing * expit(np.log(yes / no) + 1)

    counts = np.array([450.0, 310, 240])
    slopes = [
        (shifted_mean(counts + step) - shifted_mean(counts)) * 1e4 for step in np.eye(3) / 1e4
    ]
    found = sensitivity("Y -> R_Y", "P(Y=1)", DATA, delta=1, counts="n").table.iloc[0]
    assert found["estimate"] == pytest.approx(shifted_mean(counts))
    assert found["se"] == pytest.approx(np.sqrt(counts @ np.square(slopes)), rel=1e-2)


def test_expectiles_agree_with_the_discrete_bounds():
    random = np.random.default_rng(1)
    x = random.integers(0, 2, 300)
    y = np.where(random.random(300) < 0.2 + 0.2 * x, np.nan, random.integers(0, 12, 300) + 0.5 * x)
    data = pd.DataFrame({"X": x, "Y": y + 0.25, "w": 1 + random.random(300)})
    amounts, levels = (
        bounds(TRIAL, EFFECT, data, {"Y -> R_Y": 3}, weights="w", categorical=names)
        for names in ([], ["Y"])
    )
    assert not amounts.levels and levels.levels
    assert np.allclose(amounts.table.iloc[:, :3], levels.table.iloc[:, :3], atol=1e-6)


def test_bounds_on_an_amount_widen_and_keep_to_the_design():
    graph, data, _ = shifted(1, 500, 1)
    table = sensitivity(graph, EFFECT, data, gamma=[1, 1.5, 4]).table
    assert table["lower"].is_monotonic_decreasing and table["upper"].is_monotonic_increasing
    copied = pd.concat([data.rename_axis("person").reset_index()] * 3)
    again = sensitivity(graph, EFFECT, copied, gamma=[4], psu="person").table.iloc[0]
    width = table["high"][4] - table["upper"][4]
    assert again["high"] - again["upper"] == pytest.approx(width, rel=0.25)


@pytest.mark.parametrize("amount", [False, True])
@pytest.mark.parametrize(
    "free", ["X -> Y; R_Y; A", "X -> Y; A -> R_Y", "A -> X -> {Y, R_Y}; A -> Y"]
)
def test_a_sample_starts_at_the_estimate_and_widens(free, amount):
    data = sample(random_model(free, 2, levels=2), 400)
    if amount:
        data["Y"] = data["Y"].astype(float) + np.random.default_rng(0).normal(size=len(data))
    wanted = estimate(free, EFFECT, data).table.iloc[0]
    shifts = sensitivity(free, EFFECT, data, delta=[0]).table
    assert shifts.loc[0].tolist() == pytest.approx(wanted[shifts.columns].tolist())
    table = sensitivity(free, EFFECT, data, gamma=[3, 1, 1.01, 1.2], interval=False).table
    assert table.loc[1, ["lower", "upper"]].tolist() == pytest.approx([wanted["estimate"]] * 2)
    table = table.sort_index()
    assert table["lower"].is_monotonic_decreasing and table["upper"].is_monotonic_increasing


def test_a_chance_rejection_between_allowed_gammas_keeps_the_bounds_nested():
    graph = "X -> Y; C -> R_Y"
    data = sample(random_model(graph, 3, levels=2), 500)
    found = sensitivity(graph, EFFECT, data, gamma=[1, 1.05, 2], interval=False)
    assert any("contradict gamma 1.05" in remark for remark in found.remarks)
    assert found.table["lower"].is_monotonic_decreasing


def test_a_gamma_that_the_data_rule_out_widens_nothing():
    model = random_model("X -> Y -> R_Y", 1, levels=2)
    found = sensitivity(
        "X -> Y -> R_Y", "P(Y=1)", population(model), gamma=[1, 100], weights="weight"
    )
    wanted = truth(model, parse_query("P(Y=1)"), {})
    assert found.table.loc[100, ["lower", "upper"]].tolist() == pytest.approx(
        [wanted] * 2, abs=1e-4
    )


@pytest.mark.parametrize(
    ("graph", "sharp"),
    [("A -> X -> {Y, R_Y}", True), ("A; X -> {Y, R_Y}", True), ("A -> Y; X -> {Y, R_Y}", False)],
)
def test_an_amount_is_called_sharp_only_where_its_levels_agree(graph, sharp):
    graph += "; Y -> R_Y"
    data = population(random_model(graph, 3, levels=2))
    data = pd.concat([data.assign(Y=data["Y"].astype(float) + step / 64) for step in range(12)])
    amounts, levels = (
        bounds(graph, "E[Y]", data, {"Y -> R_Y": 50}, False, weights="weight", categorical=names)
        for names in ([], ["Y"])
    )
    lower, upper, gap = amounts.table.iloc[0]
    assert not amounts.levels and gap == pytest.approx(0 if sharp else upper - lower)
    assert np.allclose([lower, upper], levels.table.iloc[0, :2], atol=1e-4) == sharp


def test_tipping_points_are_solved_for():
    found = sensitivity("X -> {Y, R_Y}", EFFECT, DATA, gamma=[1, 2], counts="n")
    assert found.edge == "Y -> R_Y" and found.tipping_point > 2
    there = bounds(TRIAL, EFFECT, DATA, {"Y -> R_Y": found.tipping_point}, counts="n")
    assert there.table["lower"].iloc[0] == pytest.approx(0, abs=1e-5)
    assert sensitivity(TRIAL, EFFECT, DATA, null=0.9, counts="n").tipping_point is None

    options = {"where": "X=1", "null": 0.15, "counts": "n"}
    delta = sensitivity(TRIAL, EFFECT, DATA, delta=[0], **options).tipping_point
    assert 0.38 + 0.28 * expit(np.log(19 / 17) + delta) - 0.3 == pytest.approx(0.15)


def test_bounds_that_move_past_the_null_have_a_tipping_point():
    graph = "X -> Y -> R_Y"
    gamma = sensitivity(graph, "P(Y=1)", DATA, gamma=1, null=0.5, counts="n").tipping_point
    there = bounds(graph, "P(Y=1)", DATA, {"Y -> R_Y": gamma}, False, counts="n")
    assert there.table["upper"].iloc[0] == pytest.approx(0.5, abs=1e-4)


def test_a_table_has_a_curve_for_each_cell():
    found = sensitivity(TRIAL, "P(Y=1 | do(X))", DATA, gamma=[2, 1], counts="n")
    assert found.table.index.names == ["gamma", "Y", "X"]
    lower = found.plot(Figure().subplots()).lines[2].get_ydata()
    assert lower.tolist() == found.table["lower"][[(1, 1, 1), (2, 1, 1)]].tolist()
    assert "Tipping point" in found._repr_html_()


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (TRIAL, {"gamma": [1], "delta": [0]}, "not both"),
        (TRIAL, {"gamma": []}, "from 1 to"),
        (TRIAL, {"delta": ["a"]}, "finite number"),
        (TRIAL, {"where": "X=1"}, "belongs to delta"),
        (TRIAL, {"delta": 1, "where": "X"}, "must choose values"),
        (TRIAL, {"delta": 1, "where": "X=7"}, "no value 7"),
        (TRIAL, {"delta": 1, "edge": "X -> R_Y"}, "use gamma"),
        ("X -> Y -> R_Y; X <-> R_Y", {"delta": 1}, "hidden cause"),
        ("X -> Y; X <-> Y; R_Y", {"delta": 1}, "no formula"),
        ("X -> Y; X <-> Y; R_Y", {}, "no edge into an indicator"),
    ],
)
def test_what_cannot_be_done_is_named(graph, options, message):
    with pytest.raises(ReasonerError, match=message):
        sensitivity(graph, EFFECT, DATA, counts="n", **options)


def test_the_command_saves_its_plot(tmp_path, capsys):
    DATA.to_csv(path := tmp_path / "data.csv", index=False)
    options = ["--counts", "n", "--delta=-1,0,1", "--json", "-o", str(tmp_path / "plot.svg")]
    assert main(["sensitivity", TRIAL, EFFECT, str(path), *options]) == 0
    saved = json.loads(capsys.readouterr().out)
    assert [row["cell"] for row in saved["table"]] == [{"delta": delta} for delta in (-1, 0, 1)]
    assert "<svg" in (tmp_path / "plot.svg").read_text()
