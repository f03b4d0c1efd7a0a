"""The tests of a graph: their level and power, their output, and the remarks of `estimate`."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from statsmodels.stats.multitest import multipletests

from benchmarks.features.simulated_falsification import STUDIES, rejections
from reasoner import DataError, estimate, falsify, parse_graph
from reasoner.command import main
from tests.truth import population, random_claim, random_model

TABLE = pd.DataFrame({"X": [0, 0, 1, 1], "Y": [1, None, 1, None], "n": [900, 100, 800, 200]})


def leaky(rows=2000):
    """Z, which the graphs below keep from R_Y, is a cause of it. A and B go together."""
    data = STUDIES["discrete"].data(np.random.default_rng(0), rows, 1.5)
    return data.assign(A=data.W, B=data.W)


@pytest.mark.parametrize("name", STUDIES)
def test_right_graphs_stand_and_missing_edges_are_named(name):
    assert sum(map(bool, rejections(STUDIES[name], leak=0, runs=20))) <= 3
    assert sum("Z -> R_Y" in edges for edges in rejections(STUDIES[name], leak=0.8, runs=5)) >= 4


@pytest.mark.parametrize("seed", range(15))
def test_an_exact_law_shows_no_dependence(seed):
    graph = parse_graph(random_claim(seed, 4, unusual=True, selected=seed % 3 == 0)[0])
    law = population(random_model(graph, seed)).assign(people=10**6)
    found = falsify(graph, law, weights="weight", counts="people")
    assert found.table.p.tolist() == pytest.approx([1] * len(found.table), abs=1e-4)


def test_a_plain_table_gets_about_pearsons_p():
    counts = np.array([[300, 200, 100], [260, 230, 120]])
    data = pd.DataFrame({"A": [0] * 3 + [1] * 3, "B": [0, 1, 2] * 2, "n": counts.ravel()})
    found = falsify("A; B", data, counts="n").table
    assert found.p[0] == pytest.approx(chi2_contingency(counts).pvalue, rel=0.1)
    people = falsify("A; B", data.loc[data.index.repeat(data.n)]).table
    pd.testing.assert_frame_equal(found, people)


def test_a_large_table_of_counts_is_thinned_by_people():
    cells = pd.MultiIndex.from_product([range(20)] * 3 + [[0, 1, None]], names=list("ABCY"))
    data = cells.to_frame(index=False).assign(n=500)
    found = estimate("{A B C} -> Y; R_Y", "E[Y]", data, counts="n")
    assert not any("contradict" in remark for remark in found.remarks)
    data.loc[data.Y.isna() & (data.A == 0), "n"] = 600
    found = estimate("{A B C} -> Y; R_Y", "E[Y]", data, counts="n")
    assert any("A and R_Y" in remark for remark in found.remarks)


def test_the_table():
    data = leaky()
    found = falsify("Z -> X -> {Y R_Y}; W; Absent -> Y", data)
    table = found.table
    assert table.columns.tolist() == ["independence", "edge", "rows", "p", "adjusted_p"]
    assert table.adjusted_p.tolist() == pytest.approx(multipletests(table.p, method="holm")[1])
    assert found.rejected.edge.tolist() == ["Z -> R_Y"]
    assert set(table.rows) == {len(data), data.Y.count()}
    assert {"Y -> R_Y", "Absent -> R_Y"} <= set(found.untestable)
    assert "no column for Absent" in found.remarks[0]
    assert "Z -&gt; R_Y" in found._repr_html_()


def test_data_that_cannot_speak():
    found = falsify("X; Y; R_Y", TABLE[:2])
    assert (len(found.table), len(found.rejected)) == (0, 0)
    assert sorted(found.untestable) == ["X -> R_Y", "X -> Y", "Y -> R_Y"]
    assert "can test none" in repr(found)
    with pytest.raises(DataError, match="no column for A"):
        falsify("A; B", TABLE)


def test_the_command(tmp_path, capsys):
    TABLE.to_csv(path := str(tmp_path / "data.csv"))
    assert main(["falsify", "X -> Y; R_Y", path, "--counts", "n", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["rejected"][0]["edge"] == "X -> R_Y"
    assert main(["falsify", "X -> Y; R_Y", path]) == 0
    assert "No independence is rejected" in capsys.readouterr().out


def test_the_command_lists_implications_without_pandas():
    words = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "reasoner",
        "falsify",
        "X -> Y; R_Y",
        "--json",
    ]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", check=True)
    assert json.loads(done.stdout)["implications"] == [
        {"independence": "X ⊥ R_Y", "edge": "X -> R_Y"}
    ]
    assert "pandas" not in done.stderr


@pytest.mark.parametrize(
    ("graph", "named"),
    [
        ("Z -> {X Y}; X -> {Y R_Y}", "Z and R_Y"),
        ("cluster K = {Z, W}; K -> {X Y}; X -> {Y R_Y}", "Z and R_Y"),
        ("Z -> {X Y R_Y}; X -> {Y R_Y}; {A B} -> Y", None),
    ],
)
def test_estimate_remarks_only_on_an_edge_that_its_formula_needs_absent(graph, named):
    remarks = [text for text in estimate(graph, "E[Y]", leaky()).remarks if "contradict" in text]
    assert [named in text for text in remarks] == [True] * bool(named)


def test_rejected_is_a_list_of_rows_with_columns():
    data = pd.DataFrame({"X": [0, 0, 1, 1], "Y": [1, None, 1, None], "n": [90, 10, 60, 40]})
    rejected = falsify("X -> Y; R_Y", data, counts="n").rejected
    assert [row.edge for row in rejected] == rejected["edge"].tolist() == [rejected[0]["edge"]]
    assert "X -> R_Y" in str(rejected)
    assert not falsify("X -> Y; R_Y", data.assign(n=50), counts="n").rejected


def test_many_interacting_causes_raise_no_alarm():
    names, alarms = list("abcdefgh"), 0
    graph = "cluster Z = {a, b, c, d, e, f, g, h}; Z -> {X Y}"
    for seed in range(10):
        rng = np.random.default_rng(seed)
        z = pd.DataFrame(rng.normal(size=(250, 8)), columns=names)
        shared = z.a * z.b + z.c * z.d + z.e.abs() + z.f - z.g
        data = z.assign(X=shared + rng.normal(size=250), Y=shared + rng.normal(size=250))
        alarms += bool(falsify(graph, data).rejected)
    assert alarms <= 2


def test_a_dozen_codes_need_not_be_a_scale():
    rng = np.random.default_rng(0)
    site = rng.integers(0, 12, 1000)
    y = np.where(rng.random(1000) < 0.15 + 0.25 * (site % 2), np.nan, 1)
    assert falsify("Z -> Y; R_Y", pd.DataFrame({"Z": site, "Y": y})).rejected


def test_rows_that_tie_on_a_condition_are_not_told_apart_by_order_or_counts():
    rng = np.random.default_rng(0)
    z = rng.normal(size=1000).clip(0)
    data = pd.DataFrame({"Z": z} | {name: z + rng.normal(size=1000) > 0 for name in "XY"})
    p = falsify("Z -> {X Y}", data).table["p"].item()
    by_score = data.iloc[np.argsort(data["X"] != data["Y"])]
    assert falsify("Z -> {X Y}", by_score).table["p"].item() == pytest.approx(p)
    counted = falsify("Z -> {X Y}", data.value_counts().reset_index(), counts="count")
    assert min(p, counted.table["p"].item()) > 0.05
