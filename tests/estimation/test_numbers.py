"""Tables, means, contrasts and weights, on data small enough to work out by hand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reasoner import DataError, QueryError, ReasonerError, estimate
from tests.estimation.support import by_formula, gap
from tests.truth import population, random_model

EXAMPLES = Path(__file__).parents[2] / "examples"
MAR = "X -> Y; Y -> R_X"
PRODUCT, WEIGHTS = "P(X* | Y, R_X=0) P(Y)", "P(X*, Y, R_X=0) / P(R_X=0 | Y)"
ADJUSTED = "Z -> {X, Y, R_Y}; X -> Y"
# E[Y | X, Z] is 1 and 3 at Z=0, and 2 and 8 at Z=1. Z=1 has 6 of the 10 rows.
COHORT = pd.DataFrame(
    {
        "Z": [0, 0, 0, 0, 1, 1, 1, 1, 1, 1],
        "X": [0, 0, 1, 1, 0, 0, 1, 1, 1, 1],
        "Y": [0, 2, 3, 3, 2, None, 8, None, None, None],
    }
)


def notes(found):
    return " ".join(found.remarks)


def test_table_1_of_mohan_and_pearl():
    data = pd.read_csv(EXAMPLES / "mohan-1.csv")
    table = estimate(MAR, "P(X, Y)", data, weights="p").table
    assert table.index.names == ["X", "Y"]
    assert table["estimate"].to_dict() == pytest.approx(
        {(0, 0): 1 / 3, (0, 1): 1 / 3, (1, 0): 1 / 6, (1, 1): 1 / 6}
    )


@pytest.mark.parametrize(
    ("query", "value", "complete"),
    [
        ("E[Y | do(X=1)]", 0.4 * 3 + 0.6 * 8, (4 * 3 + 2 * 8) / 6),
        ("E[Y | do(X=1)] - E[Y | do(X=0)]", 0.4 * 2 + 0.6 * 6, (4 * 2 + 2 * 6) / 6),
        ("E[Y | do(X=1)] / E[Y | do(X=0)]", 6 / 1.6, 28 / 8),
        ("P(Y=2 | do(X=0))", 0.4 * 0.5 + 0.6, (4 * 0.5 + 2) / 6),
        ('P(Y="2.0" | do(X=0.0))', 0.8, 4 / 6),
        ("E[Y]", 0.4 * 2 + 0.6 * 5, 3),
        ("E[Y | R_Y=0]", 3, 3),
        ("P(R_Y=1)", 0.4, 0),
    ],
)
def test_single_numbers(query, value, complete):
    found = estimate(ADJUSTED, query, COHORT)
    assert found.value == pytest.approx(value)
    assert found.table["complete_cases"].item() == pytest.approx(complete)
    assert (found.rows, found.complete_rows) == (10, 6)


def test_a_contrast_keeps_the_conditions_that_have_no_value():
    table = estimate(ADJUSTED, "E[Y | Z, do(X=1)] - E[Y | Z, do(X=0)]", COHORT).table
    assert table["estimate"].to_dict() == pytest.approx({0: 2, 1: 6})


def test_a_ratio_to_zero_is_na():
    found = estimate(ADJUSTED, "P(Y=3 | do(X=1)) / P(Y=3 | do(X=0))", COHORT)
    assert np.isnan(found.value)
    assert "divisor" in notes(found)


def test_a_weight_counts_as_copies_of_its_row():
    copies = np.arange(10) % 3 + 1
    weighted = estimate(ADJUSTED, "P(Y | do(X))", COHORT.assign(w=copies * 0.1), weights="w")
    repeated = estimate(ADJUSTED, "P(Y | do(X))", COHORT.loc[COHORT.index.repeat(copies)])
    pd.testing.assert_series_equal(weighted.table["estimate"], repeated.table["estimate"])


def test_the_mean_of_a_continuous_outcome():
    random = np.random.default_rng(0)
    data = pd.concat([COHORT] * 30, ignore_index=True)
    data["Y"] += random.normal(size=300)
    means = data.groupby(["X", "Z"])["Y"].mean().unstack()
    found = estimate(ADJUSTED, "E[Y | do(X)]", data)
    assert found.table["estimate"].tolist() == pytest.approx((means @ [0.4, 0.6]).tolist())


def test_an_empty_stratum_gives_na_and_is_named():
    found = estimate(ADJUSTED, "E[Y | do(X)]", COHORT.drop(index=6))
    assert found.table["estimate"].isna().tolist() == [False, True]
    assert all(part in notes(found) for part in ("X=1", "Z=1", "R_Y=0"))


@pytest.mark.parametrize("formula", [PRODUCT, WEIGHTS])
@pytest.mark.parametrize("model", [None, "glm"])
def test_the_mass_of_a_stratum_with_nothing_recorded_is_not_dropped(formula, model):
    data = pd.DataFrame({"X": [0, 1, None, None], "Y": [0, 0, 0, 1]})
    found = by_formula(MAR, "P(X)", f"sum[Y]({formula})", data, model=model)
    assert found.table["estimate"].isna().all()
    assert "Y=1" in notes(found)


def test_a_stratum_of_no_weight_does_no_harm():
    data = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 0, 1, 1], "Y": [0, 1, 1, None]})
    assert estimate("{A B} -> {Y R_Y}", "P(Y=1)", data).value == pytest.approx(0.75)


def test_a_pattern_that_the_data_lack_is_named():
    data = pd.DataFrame({"X": [0, 1, None, None], "Y": [None, None, 0, 1]})
    found = estimate("X -> Y; R_X; R_Y", "P(X, Y)", data)
    assert found.table["estimate"].isna().all()
    assert "R_X=0, R_Y=0" in notes(found)


def test_a_distribution_adds_up_to_one_where_the_formula_does_not():
    graph = "X -> Y; Y -> R_X; X -> R_Y"
    data = pd.DataFrame({"X": [0, 0, 1, 1, 1, None, 0, None], "Y": [0, 1, 0, 1, None, 1, None, 0]})
    assert estimate(graph, "P(X, Y)", data).table["estimate"].sum() == pytest.approx(1)
    ones = estimate(graph, "P(X=1)", data).value
    assert ones == pytest.approx(estimate(graph, "P(X)", data).table["estimate"][1])


def test_a_free_variable_is_averaged_by_its_law():
    found = by_formula("X -> Y; Z; R_Y", "E[Y | X=1]", "P(Y* | X, Z, R_Y=0)", COHORT)
    assert found.value == pytest.approx(0.4 * 3 + 0.6 * 8)
    assert "any value of Z" in notes(found)


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("A -> B -> X -> Y; X <-> A <-> Y; R_Y", "P(Y | do(X))"),
        ("X -> M -> Y; X <-> Y; R_Y", "P(Y | do(X))"),
        ("X -> Y -> R_X; X -> R_Y", "P(X, Y)"),
        ("C -> {Y A B}; {A B} -> R_Y", "P(Y)"),
        ("Y -> C <- W -> R_Y", "P(Y | C)"),
        ("C [adjusted]; Y -> C <-> R_Y", "P(Y)"),
        ("dag { X -> Y R_Y }", "P(Y)"),
        ("A -> Y A -> R_Y", "P(Y)"),
    ],
)
def test_pitfalls_give_the_right_numbers(graph, query):
    model = random_model(graph, seed=6, levels=3)
    assert gap(estimate(graph, query, population(model), weights="weight"), model) < 1e-12


@pytest.mark.parametrize(("formula", "model"), [(PRODUCT, None), (WEIGHTS, None), (WEIGHTS, "glm")])
def test_extreme_weights_are_reported(formula, model):
    data = pd.DataFrame({"X": [0, 1, 0, 1] + [None] * 98, "Y": [0, 0] + [1] * 100})
    found = by_formula(MAR, "P(X)", f"sum[Y]({formula})", data, model=model)
    assert "one row stands for 50" in notes(found)


def test_thirty_columns_need_no_table_of_all_their_levels():
    names = [f"Z{at}" for at in range(29)]
    random = np.random.default_rng(0)
    strata = pd.DataFrame(random.integers(0, 2, (300, 29)), columns=names)
    ones = random.integers(0, 2, 300)
    data = pd.concat([strata.assign(Y=ones), strata[:100].assign(Y=np.nan)])
    together = ", ".join(names)
    graph, expected = f"{{{together}}} -> {{Y R_Y}}", (ones.sum() + ones[:100].sum()) / 400
    assert estimate(graph, "P(Y=1)", data).value == pytest.approx(expected)
    weighted = f"sum[{together}](P(Y*, {together}, R_Y=0) / P(R_Y=0 | {together}))"
    assert by_formula(graph, "P(Y=1)", weighted, data).value == pytest.approx(expected)


def test_a_huge_table_lists_the_cells_that_occur():
    names = [f"Z{at}" for at in range(25)]
    data = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (200, 25)), columns=names)
    graph = " <-> ".join(names)
    joint = estimate(graph, f"P({', '.join(names)})", data).table["estimate"]
    assert joint.to_dict() == pytest.approx(data.value_counts(normalize=True).to_dict())
    means = estimate(graph, f"E[Z0 | {', '.join(names[1:])}]", data).table["estimate"]
    assert means.to_dict() == data.groupby(names[1:])["Z0"].mean().to_dict()


def test_bins_at_quantiles_and_at_edges():
    data = pd.DataFrame({"age": np.arange(100) + 0.5})
    assert estimate("age", "P(age)", data, bins={"age": 4}).table["estimate"].tolist() == [0.25] * 4
    table = estimate("age", "P(age)", data, bins={"age": [10, 60]}).table
    assert table["estimate"].to_dict() == {"[0.5, 10]": 0.1, "(10, 60]": 0.5, "(60, 99.5]": 0.4}


@pytest.mark.parametrize("bins", [2, 3, 7])
def test_quantiles_are_those_of_the_people_whom_the_rows_count(bins):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"age": [None, *rng.normal(size=20)], "n": rng.integers(0, 4, 21) ** 2})
    people = data.loc[data.index.repeat(data["n"])]
    counted = estimate("missing age", "P(age)", data, bins={"age": bins}, counts="n").table
    listed = estimate("missing age", "P(age)", people, bins={"age": bins}).table
    pd.testing.assert_frame_equal(counted, listed)


@pytest.mark.parametrize(
    ("query", "options", "error", "message"),
    [
        ("P(Y=7)", {}, DataError, "Y has no value 7; it has 0, 2, 3, 8"),
        ("E[Y | Z] - E[Y | X]", {}, QueryError, "choose values for X, Z"),
        ("P(Y)", {"model": "ols"}, ReasonerError, "model must be"),
        ("P(Y)", {"terms": "X:Z"}, ReasonerError, 'add model="glm"'),
        ("P(Y)", {"bootstrap": -1}, ReasonerError, "bootstrap must be"),
        ("P(Y)", {"bins": {"Z": 1}}, DataError, "bins for Z"),
        ("P(Y)", {"weights": "W"}, DataError, "no column for W"),
        ("P(Z)", {"weights": "Y"}, DataError, "row 5: the weight in the column Y is missing"),
    ],
)
def test_bad_requests(query, options, error, message):
    with pytest.raises(error, match=message):
        estimate(ADJUSTED, query, COHORT, **options)


def test_names_and_values_stay_text_in_every_display():
    import matplotlib

    matplotlib.use("agg")
    data = pd.DataFrame({"<b>$x": ["<i>", "$\\oops$", None, "<i>"] * 20})
    found = estimate('missing "<b>$x"', 'P("<b>$x")', data, bootstrap=20)
    html = found._repr_html_()
    assert "&lt;i&gt;" in html and "<i>" not in html and "<b>" not in html
    cells = json.loads(json.dumps(found.to_dict(), allow_nan=False))["table"]
    assert (cells[1]["cell"], cells[1]["estimate"]) == ({"<b>$x": "<i>"}, pytest.approx(2 / 3))
    axes = found.plot()
    axes.figure.canvas.draw()
    for line, column in zip(axes.lines, ["estimate", "complete_cases"], strict=True):
        assert list(line.get_xdata()) == found.table[column].tolist()
    assert len(axes.collections) == 2


def test_an_odds_ratio_whose_reference_a_large_table_leaves_out_is_na(monkeypatch):
    monkeypatch.setattr("reasoner.estimation.question.MOST_CELLS", 12)
    rows = [(z, x, y) for z in range(7) for x in {1, min(z, 1)} for y in (0, 1, x)]
    table = estimate("{X Z} -> Y", "OR(Y, X | Z)", pd.DataFrame(rows, columns=list("ZXY"))).table
    assert table["estimate"].dropna().tolist() == pytest.approx([4])


def test_half_precision_numbers():
    data = pd.DataFrame({"Y": np.tile(np.float16([0, 1, 0.5]), 100)})
    assert estimate("Y;", "E[Y]", data).value == pytest.approx(0.5)


@pytest.mark.parametrize("kind", ["f2", ">f4", "halffloat[pyarrow]"])
def test_a_short_float_meets_the_threshold_that_it_prints_as(kind):
    data = pd.DataFrame({"Y": [0.1, 0.3, 0.3, 0.5, None]}).astype(kind)
    assert estimate("Y; R_Y", "P(Y <= 0.3)", data).value == pytest.approx(0.75)


def test_a_column_in_another_case_is_not_taken_for_the_selection():
    data = pd.DataFrame({"Y": [0, 1, 1, 1], "s": [1, 1, 0, 0]})
    with pytest.raises(DataError, match="column s may be the selection node S"):
        estimate("Y; selected S", "E[Y]", data)


DROPOUT = "X -> A -> B -> C; R_A; R_B; R_C; monotone A, B, C"
VISITS = pd.DataFrame(
    [(x, *[x] * seen, *[None] * (3 - seen)) for x in (0, 1) for seen in range(4)], columns=[*"XABC"]
)


@pytest.mark.parametrize(
    ("query", "lost"),
    [
        ("E[X | R_A, R_C]", [0, 0, 1, 0]),
        ("E[X | R_A=1, R_B]", [1, 0]),
        ("E[X | R_B=0, do(R_A)]", [0, 1]),
        ("E[X | R_A, do(R_B=0)]", [0, 0]),
        ("E[X | R_A, R_C=0, do(R_B=0)]", [0, 0]),
        ("OR(X, R_A | R_B)", [1, 0]),
    ],
)
def test_conditions_that_monotone_rules_out_are_na(query, lost):
    assert estimate(DROPOUT, query, VISITS).table["estimate"].isna().tolist() == lost


def test_what_monotone_fixes_is_certain():
    table = estimate(DROPOUT, "P(R_B | R_A=1)", VISITS).table
    assert table["low"].tolist() == table["high"].tolist() == [0, 1]


ARMS = pd.DataFrame({"X": [0, 1, 1], "Y": [0, 0, 1], "n": [20, 900, 100]})


@pytest.mark.parametrize("bootstrap", [0, 50])
def test_no_events_get_the_exact_bound(bootstrap):
    def ends(query):
        found = estimate("X -> Y", query, ARMS, counts="n", bootstrap=bootstrap)
        return found.table[["low", "high"]].to_numpy()[0]

    bound = 1 - 0.025 ** (1 / 20)
    for query in ("P(Y=1 | X=0)", "E[Y | X=0]", "P(Y > 0 | X=0)"):
        assert ends(query) == pytest.approx([0, bound])
    assert ends("P(Y=0 | X=0)") == pytest.approx([1 - bound, 1])
    assert ends("E[Y | X=0] - E[Y | X=1]")[1] > bound - 0.1
    assert np.isnan([ends("E[Y | X=0] / E[Y | X=1]"), ends("P(Y > 1)")]).all()


def test_the_bound_for_no_events_follows_the_heaviest_unit():
    data = ARMS.loc[ARMS.index.repeat(ARMS["n"])].assign(site=np.arange(1020) // 5)
    high = estimate("X -> Y", "E[Y | X=0]", data, psu="site").table["high"].item()
    assert high == pytest.approx(1 - 0.025 ** (1 / 4))
    data = pd.concat([ARMS.assign(Z=0), ARMS.assign(Z=1, n=[1000, 10, 10])])
    found = estimate("Z -> X -> Y; Z -> Y", "E[Y | do(X=0)]", data, counts="n")
    assert found.table["high"].item() == pytest.approx(1 - 0.025 ** (0.5 / 20))


@pytest.mark.parametrize("model", ["glm", "flexible"])
def test_a_model_claims_nothing_from_no_events(model):
    data = ARMS.loc[ARMS.index.repeat(ARMS["n"])]
    data = data.assign(Z=np.random.default_rng(0).normal(size=len(data)))

    def table(query):
        return estimate("Z -> X -> Y; Z -> Y", query, data, model=model).table

    assert table("P(Y | do(X))")["high"].isna().tolist() == [True, True, False, False]
    for query in ("OR(Y, do(X))", "E[Y | do(X=1)] / E[Y | do(X=0)]"):
        assert table(query)["estimate"].isna().all()


def test_one_person_or_psu_gives_no_interval():
    data = pd.DataFrame({"X": [0] + [1] * 9 + [2] * 50, "site": np.arange(60) // 10})
    data["Y"] = np.random.default_rng(0).normal(size=60)

    def lost(query, **options):
        return estimate("X -> Y", query, data, **options).table["low"].isna().tolist()

    assert lost("E[Y | X]") == lost("E[Y | X]", model="glm") == [True, False, False]
    assert lost("E[Y | X]", psu="site") == lost("Y ~ C(X) - 1", psu="site") == [True, True, False]
    assert lost("E[Y | X=2] - E[Y | X=1]", psu="site") == [True]
    data = data.assign(X=data["site"].clip(0, 1), Y=data["Y"] > 0)
    assert lost("OR(Y, X)", psu="site") == [True]


def test_adjustment_gives_no_interval_to_an_arm_in_one_psu():
    random, site = np.random.default_rng(0), np.arange(400) // 40
    data = pd.DataFrame({"X": site.clip(0, 1), "site": site, "Z": random.integers(0, 2, 400)})
    data["Y"] = random.normal(data["Z"])

    def lost(query, **options):
        found = estimate("Z -> X; {X Z} -> Y", query, data, psu="site", **options)
        return found.table["low"].isna().tolist()

    assert lost("E[Y | do(X)]") == lost("P(Y > 0 | do(X))", model="glm") == [True, False]
    assert lost("Y ~ X + Z") == [True, True, False]
