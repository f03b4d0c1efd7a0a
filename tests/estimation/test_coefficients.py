"""Regressions as queries, against statsmodels, exact laws and known coefficients."""

import json
from itertools import product

import formulaic
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from reasoner import NoEstimateError, ReasonerError, estimate
from reasoner.command import main
from tests.truth import population, random_model

FAMILIES = {
    "gaussian": sm.families.Gaussian(),
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
}
WHOLE = "{Z, G} -> {X, Y}; X -> Y"
CASE_CONTROL = "{Z, W} -> {X, Y, S}; X -> Y -> S; selected S"


def whole(family="gaussian", n=600, seed=0):
    rng = np.random.default_rng(seed)
    z, g = rng.normal(50, 10, n), rng.choice(list("abc"), n)
    x = rng.binomial(3, expit(z / 10 - 5))
    mean = 0.4 * x + np.sin(z / 10) - (g == "b")
    y = {
        "gaussian": mean + (1 + x) * rng.normal(size=n),
        "binomial": rng.binomial(1, expit(mean)),
        "poisson": rng.poisson(np.exp(mean)),
    }[family]
    return pd.DataFrame({"Z": z, "G": g, "X": x, "Y": y})


def case_control(shift, n=30_000, seed=0):
    rng = np.random.default_rng(seed)
    z, w = rng.normal(size=(2, n))
    x = rng.binomial(1, expit(0.6 * z * w + 0.5 * z**2 - 0.7))
    y = rng.binomial(1, expit(-2 + 0.8 * x + 0.5 * z - 0.5 * w))
    kept = rng.random(n) < np.where(y, expit(1 + shift(z, w)), 0.12)
    return pd.DataFrame({"Z": z, "W": w, "X": x, "Y": y})[kept]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "text", ["Y ~ X + Z", "Y ~ X * G + np.log(Z)", "Y ~ C(X) + Z - 1", "Y ~ 1"]
)
def test_with_nothing_missing_the_fit_is_the_robust_one(family, text):
    data = whole(family)
    table = estimate(WHOLE, text, data, family=family).table
    fit = smf.glm(text, data, family=FAMILIES[family]).fit(cov_type="HC0", tol=1e-12)
    assert set(table.index) == set(fit.params.index)
    assert table["estimate"].to_dict() == pytest.approx(fit.params.to_dict(), abs=1e-7)
    assert table["se"].to_dict() == pytest.approx(fit.bse.to_dict(), rel=1e-5)


def test_clusters_of_rows_get_the_cluster_robust_error():
    data = whole().assign(site=np.arange(600) // 20)
    table = estimate(WHOLE, "Y ~ X + Z", data, psu="site").table
    options = {"groups": data["site"], "use_correction": False}
    fit = smf.ols("Y ~ X + Z", data).fit(cov_type="cluster", cov_kwds=options)
    assert table["se"].to_numpy() == pytest.approx(fit.bse * np.sqrt(30 / 29))


def law(seen, chance_of_y, selected=lambda **_: 1):
    """The exact law of binary W, Z, X and Y, and what is recorded of it."""
    full, recorded = [], []
    for w, z, x, y in product((0, 1), repeat=4):
        row = {"W": w, "Z": z, "X": x, "Y": y}
        chances = 0.4, 0.3, 0.2 + 0.5 * z, chance_of_y(**row)
        p = np.prod([c if v else 1 - c for c, v in zip(chances, row.values(), strict=True)])
        full.append(row | {"p": p})
        for hidden in product((False, True), repeat=len(seen)):
            own, share = dict(row), p * selected(**row)
            for (name, chance), gone in zip(seen.items(), hidden, strict=True):
                share *= 1 - chance(**row) if gone else chance(**row)
                own[name] = np.nan if gone else row[name]
            recorded.append(own | {"p": share})
    return pd.DataFrame(full), pd.DataFrame(recorded)


def population_fit(full, family):
    model = smf.glm("Y ~ X + Z", full, family=FAMILIES[family], var_weights=full["p"])
    return model.fit(tol=1e-13).params.to_dict()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_recoverable_joint_gives_the_fit_of_a_wrong_model(family):
    seen = {"X": lambda Y, Z, **_: 0.9 - 0.5 * Y * Z, "Y": lambda X, **_: 0.4 + 0.4 * X}
    full, data = law(seen, lambda X, Z, **_: 0.2 + 0.6 * (X == Z))
    graph = "Z -> {X, Y, R_X}; X -> Y -> R_X; X -> R_Y"
    found = estimate(graph, "Y ~ X + Z", data, weights="p", family=family)
    assert found.table["estimate"].to_dict() == pytest.approx(
        population_fit(full, family), abs=1e-6
    )
    assert "must be right" not in " ".join(found.remarks)
    biased = "Intercept, Z" if family == "binomial" else "every coefficient"
    assert f"can be biased for {biased}." in " ".join(found.remarks)


@pytest.mark.parametrize("through_w", [0, 1])
def test_a_recoverable_conditional_gives_the_fit_of_a_right_model(through_w):
    seen = {"X": lambda X, **_: 0.9 - 0.5 * X, "Y": lambda W, **_: 0.9 - 0.6 * W * through_w}
    full, data = law(seen, lambda X, Z, W, **_: 0.1 + 0.3 * X + 0.2 * Z + 0.3 * W)
    graph = "Z -> {X, Y}; X -> {Y, R_X}; W -> Y; R_Y" + "; W -> R_Y" * through_w
    found = estimate(graph, "Y ~ X + Z", data, weights="p")
    truth = population_fit(full, "gaussian")
    assert found.table["estimate"].to_dict() == pytest.approx(truth, abs=1e-6)
    assert "the model must be right" in " ".join(found.remarks)
    right = found.table["complete_cases"].to_dict() == pytest.approx(truth, abs=1e-6)
    assert right == ("is unbiased for" in " ".join(found.remarks)) == (not through_w)


def test_a_recoverable_odds_ratio_gives_that_coefficient_alone():
    _, data = law(
        {}, lambda X, Z, W, **_: expit(0.8 * X + Z - W), lambda Y, Z, W, **_: 0.1 + 0.8 * Y * Z * W
    )
    found = estimate(CASE_CONTROL, "Y ~ X + Z + W", data, weights="p", family="binomial")
    assert found.table["estimate"].dropna().to_dict() == pytest.approx({"X": 0.8}, abs=1e-6)
    assert abs(found.table["complete_cases"]["X"] - 0.8) > 1e-4
    assert "Intercept, Z, W: NA" in " ".join(found.remarks)
    assert "can be biased for every coefficient" in " ".join(found.remarks)


def test_an_odds_ratio_that_complete_cases_distort_is_recovered():
    seen = {"X": lambda W, Y, **_: 0.9 - 0.7 * W * Y}
    _, data = law(
        seen, lambda X, Z, W, **_: 0.2 + 0.1 * Z + X * 0.6 * W, lambda Y, **_: 0.2 + Y / 2
    )
    full, _ = law({}, lambda X, Z, W, **_: 0.2 + 0.1 * Z + X * 0.6 * W)
    graph = "Z -> {X, Y}; X -> Y -> S; W -> {Y, R_X}; Y -> R_X; selected S"
    found = estimate(graph, "Y ~ X * Z", data, weights="p", family="binomial").table
    model = smf.glm("Y ~ X * Z", full, family=FAMILIES["binomial"], var_weights=full["p"])
    truth = model.fit(tol=1e-13).params.drop("Intercept").to_dict()
    assert found["estimate"].dropna().to_dict() == pytest.approx(truth, abs=1e-6)
    assert abs(found["complete_cases"]["X"] - truth["X"]) > 0.1


@pytest.mark.parametrize("shift", [lambda z, w: 3 * z * w - 2, lambda z, w: 1 - 1.5 * z**2])
def test_selection_on_curved_covariates_spoils_the_usual_fit_but_not_ours(shift):
    row = estimate(CASE_CONTROL, "Y ~ X + Z + W", case_control(shift), family="binomial").table.loc[
        "X"
    ]
    assert abs(row["estimate"] - 0.8) < 2.5 * row["se"] < abs(row["complete_cases"] - 0.8)


def test_selection_on_the_outcome_alone_loses_only_the_intercept():
    graph = "{Z, W} -> {X, Y}; X -> Y -> S; selected S"
    found = estimate(graph, "Y ~ X + Z + W", case_control(lambda z, w: 0), family="binomial")
    slopes = found.table["estimate"].dropna().to_dict()
    assert slopes == pytest.approx({"X": 0.8, "Z": 0.5, "W": -0.5}, abs=0.12)
    assert "is unbiased for X, Z, W" in " ".join(found.remarks)


@pytest.mark.parametrize(
    ("right", "known"),
    [
        ("C(X) + Z + W - 1", {}),
        ("Z:C(X) + W", {}),
        ("X + I(X + Z) + W", {}),
        ("C(X) + X:Z + W - 1", {"X:Z": 0}),
    ],
)
def test_a_coefficient_that_the_free_part_could_absorb_is_withheld(right, known):
    data = case_control(lambda z, w: z, n=10_000)
    found = estimate(CASE_CONTROL, f"Y ~ {right}", data, family="binomial")
    assert found.table["estimate"].dropna().to_dict() == pytest.approx(known, abs=0.3)


@pytest.mark.parametrize(("origin", "unit"), [(2000, 1), (0, 1e9)])
def test_the_units_of_a_modifier_do_not_change_its_test(origin, unit):
    data = case_control(lambda z, w: z, n=10_000)
    plain, moved = (
        estimate(CASE_CONTROL, "Y ~ X * Z + W", own, family="binomial").table.loc["X:Z"]
        for own in (data, data.assign(Z=origin + unit * data["Z"]))
    )
    assert moved["se"] * unit == pytest.approx(plain["se"], rel=0.05)
    assert moved["estimate"] * unit == pytest.approx(plain["estimate"], abs=plain["se"] / 4)


def test_odds_ratios_of_an_amount_do_not_give_those_of_a_threshold():
    with pytest.raises(NoEstimateError, match="threshold"):
        estimate("X -> Y -> S; selected S", "I(Y > 0) ~ X", whole(), family="binomial")


@pytest.mark.parametrize("query", ["OR(Y, X)", "Y ~ X"])
def test_bins_of_a_cause_come_with_what_they_assume(query):
    options = {"bins": {"Y": 2}, "family": "binomial" if "~" in query else None}
    for graph, said in ("X -> Y -> S; selected S", True), ("X -> Y", False):
        remarks = estimate(graph, query, whole(), **options).remarks
        assert ("on the bin alone" in " ".join(remarks)) == said


def test_matched_pairs_get_no_number():
    rng, pair, case = np.random.default_rng(0), np.arange(200) // 2, np.arange(200) % 2
    exposed = rng.binomial(1, expit(rng.normal(size=100)[pair] + case))
    data = pd.DataFrame({"M": pair, "X": exposed, "Y": case})
    graph = "M -> {X, Y, S}; X -> Y -> S; selected S"
    found = estimate(graph, "Y ~ X + M", data, family="binomial", categorical=["M"])
    assert found.table["estimate"].isna().all()
    assert "conditional likelihood" in " ".join(found.remarks)


@pytest.mark.parametrize("counts", [[10**9, 5, 10**9, 20], [10**7, 10**7, 2, 8]])
def test_rare_events_and_rare_levels_are_fitted_to_the_end(counts):
    data = pd.DataFrame({"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": counts})
    found = estimate("X -> Y", "Y ~ X", data, counts="n", family="binomial")
    assert found.table.loc["X", "estimate"] == pytest.approx(np.log(4), abs=1e-4)


def test_a_column_far_from_zero_is_not_taken_for_separation():
    data = whole("binomial")
    plain, moved = (
        estimate(WHOLE, "Y ~ X + Z", own, family="binomial").table.loc["Z", "estimate"]
        for own in (data, data.assign(Z=data["Z"] + 1e8))
    )
    assert moved == pytest.approx(plain, rel=1e-4)


@pytest.mark.parametrize("term", ["center(X)", "scale(X)", "poly(X, 2)", "bs(Z, df=4)"])
def test_knots_and_scales_come_from_everyone_who_has_the_variable(term):
    data = whole("binomial").assign(n=np.arange(600) % 3 + 1)
    people = data.loc[data.index.repeat(data["n"])].reset_index(drop=True)
    columns = formulaic.model_matrix(term, people)
    lost = (data["Z"] == data["Z"].max()) | ((data["X"] > 1) & (data.index % 2 == 0))
    seen = ~lost.repeat(data["n"]).to_numpy()
    data["Y"] = data["Y"].mask(lost)
    found = estimate(WHOLE + "; {X, Z} -> R_Y", f"Y ~ {term}", data, counts="n")
    fit = sm.OLS(people["Y"][seen], columns[seen]).fit()
    assert found.table["complete_cases"].to_numpy() == pytest.approx(fit.params.to_numpy())


def test_an_outcome_that_never_varies_has_no_odds():
    found = estimate(WHOLE, "Y ~ X", whole().assign(Y=1), family="binomial")
    assert found.table["estimate"].isna().all()


def test_an_outcome_may_be_one_of_several_words():
    data = whole()
    found = estimate(WHOLE, "I(G == 'a') ~ 1", data)
    assert found.value == pytest.approx((data["G"] == "a").mean())


def test_an_odds_ratio_whose_formula_holds_at_any_value_of_a_third_variable():
    graph = "W -> {Y, X}; Y -> {R_W, R_Y, R_X}; X -> {R_W, R_Y}; R_X -> R_Y"
    model = random_model(graph, seed=0, levels={"W": 3, "X": 2, "Y": 2})
    found = estimate(graph, "Y ~ X", population(model), weights="weight", family="binomial")
    (a, b), (c, d) = model.law(["Y", "X"]).over(["Y", "X"])
    assert found.table.loc["X", "estimate"] == pytest.approx(np.log(a * d / b / c), abs=1e-6)


def test_labels_keep_their_levels_and_stay_apart():
    data = whole().rename(columns={"Z": "Intercept", "G": "a~b"})
    data["X"] = pd.Categorical(data["X"] // 2, [1, 0])
    graph = '{Intercept, X, "a~b"} -> Y'
    found = estimate(graph, 'Y ~ X + Intercept + sqrt(Intercept) + "a~b"', data)
    terms = ["Intercept", "X[T.0]", '"Intercept"', "sqrt(Intercept)", '"a~b"[T.b]', '"a~b"[T.c]']
    assert list(found.table.index) == terms
    assert found.remarks[0].startswith("Every coefficient: ")


def test_amounts_that_hide_each_other():
    rng = np.random.default_rng(0)
    z, x, y = rng.normal(size=(3, 6000))
    y += 0.5 * (x := x + 0.5 * z) + 0.5 * z
    data = pd.DataFrame({"Z": z, "X": x, "Y": y})
    data.loc[rng.random(6000) > expit(1 - 0.9 * y), "X"] = np.nan
    data.loc[rng.random(6000) > expit(1.5 - 0.5 * x), "Y"] = np.nan
    found = estimate("Z -> {X, Y, R_X}; X -> Y -> R_X; X -> R_Y", "Y ~ X + Z", data)
    row = found.table.loc["Intercept"]
    assert row["low"] < 0 < row["high"] and row["complete_cases"] < -0.15
    assert found.table.loc["X", "estimate"] == pytest.approx(0.5, abs=0.06)
    assert found.influence.std().to_numpy() / 6000**0.5 == pytest.approx(
        found.table["se"], rel=0.01
    )


def test_the_bootstrap_agrees_with_the_standard_error():
    data = whole()
    data.loc[::3, "Y"] = np.nan
    tables = [
        estimate(WHOLE + "; G -> R_Y", "Y ~ X + G", data, bootstrap=n).table for n in (0, 200)
    ]
    assert tables[1]["se"].to_numpy() == pytest.approx(tables[0]["se"], rel=0.2)


def test_a_level_without_events_has_no_coefficient():
    data = whole("binomial")
    data.loc[data["G"] == "c", "Y"] = 0
    found = estimate(WHOLE, "Y ~ X + G", data, family="binomial")
    rest = smf.logit("Y ~ X + G", data[data["G"] != "c"]).fit(disp=0).params.to_dict()
    assert found.table["estimate"].dropna().to_dict() == pytest.approx(rest, abs=1e-4)
    assert "NA for G[T.c]" in " ".join(found.remarks)


def test_names_are_written_as_in_the_graph():
    data = whole().rename(columns={"X": "daily dose", "Z": "I"})
    graph = 'cluster Before = {I, G}; Before -> {"daily dose", Y}; "daily dose" -> Y'
    found = estimate(graph, 'I(Y > 1) ~ "daily dose" + Before', data, family="binomial").table
    fit = smf.logit("B ~ X + G + Z", whole().assign(B=(data["Y"] > 1) * 1)).fit(disp=0)
    assert found["estimate"].to_numpy() == pytest.approx(fit.params.iloc[[0, 3, 1, 2, 4]])


@pytest.mark.parametrize(
    ("text", "family", "word"),
    [
        ("Y ~ X + Z", "probit", "family"),
        ("E[Y]", "binomial", "regression"),
        ("Y ~ X + z", None, "Did you mean Z"),
        ("Y ~", None, "write a regression"),
        ("Y ~ do(X)", None, "do()"),
        ("Y + X ~ Z", None, "one outcome"),
        ("Y - X ~ Z", None, "one outcome"),
        ("Y - 1 ~ Z", None, "one outcome"),
        ("Y ~ Y + X", None, "both sides"),
        ("Y ~ X | Z", None, "join terms"),
        ("Y ~ X + I(2 * X)", None, "follows from"),
        ("Y ~ I(X - X.mean())", None, "only arithmetic"),
        ("Y ~ I(print(X))", None, "only arithmetic"),
        ("Y ~ C(Z)", None, "600 categories"),
        ("Y ~ log(X)", None, "not finite"),
        ("Y ~ X", "binomial", "two values"),
        ("Y ~ X", "poisson", "negative"),
        ("G ~ X", None, "needs numbers"),
    ],
)
def test_bad_input_names_its_cause(text, family, word):
    with pytest.raises(ReasonerError) as caught:
        estimate(WHOLE, text, whole(), family=family)
    assert word in str(caught.value)


def test_with_nothing_recoverable_there_is_no_estimate():
    with pytest.raises(NoEstimateError, match="not recoverable") as caught:
        estimate("X -> Y -> R_Y", "Y ~ X", whole())
    assert caught.value.result.verdict == "not_recoverable"


def test_the_command_prints_json(tmp_path, capsys):
    whole("poisson").to_csv(path := tmp_path / "data.csv", index=False)
    assert main(["estimate", WHOLE, "Y ~ X", str(path), "--family", "poisson", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["table"]
    fit = smf.poisson("Y ~ X", whole("poisson")).fit(disp=0)
    assert {row["cell"]["term"]: row["estimate"] for row in rows} == pytest.approx(dict(fit.params))


def test_a_fitted_slope_that_falls_does_not_throw_the_search_off():
    """In this sample, the models of the first slope's entries make it indefinite."""
    random = np.random.default_rng(45)
    z, noise = random.normal(size=(2, 600))
    x = z / 2 + noise
    y = random.poisson(np.exp(0.5 * x + 0.3 * z))
    kept = random.random(600) < expit(1.3 - 0.8 * np.minimum(y, 3) + 0.3 * z)
    data = pd.DataFrame({"Z": z, "X": np.where(kept, x, np.nan), "Y": y})
    found = estimate("Z -> {X Y R_X}; X -> Y -> R_X", "Y ~ X + Z", data, family="poisson")
    assert found.table["estimate"].to_numpy() == pytest.approx([0, 0.5, 0.3], abs=0.15)


def test_a_fit_by_tables_counts_the_rows_that_it_uses():
    data = pd.DataFrame({"X": [0, 1, 0, 1, None] * 6, "Y": [0, 0, 1, 1, 1] * 6})
    found = estimate("X -> Y -> R_X", "Y ~ X", data)
    assert (found.rows_used, found.complete_rows) == (30, 24)


@pytest.mark.parametrize("right", ["{0} * X", "{0} + X + I({0} * X)"])
def test_a_centre_does_not_move_with_who_has_the_other_variable_of_a_product(right):
    data = whole()
    data["X"] = data["X"].mask((data["Z"] > 50) & (data.index % 2 == 0))
    found, by_hand = (
        estimate(WHOLE + "; Z -> R_X", "Y ~ " + right.format(z), data).table["complete_cases"]
        for z in ("center(Z)", f"I(Z - {data['Z'].mean()})")
    )
    assert found.tolist() == pytest.approx(by_hand.tolist())


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("I(X == 'high') ~ Z", {}),
        ("Y ~ I(Z + (X == 2))", {}),
        ("I(G != 'B') ~ Z", {}),
        ("E[Y | do(X=2)]", {"model": "glm", "terms": "I(Z * (X == 'high'))"}),
    ],
)
def test_a_comparison_that_no_cell_can_meet_is_an_error(query, options, tmp_path):
    labels = {"X": dict(enumerate(["none", "low", "high", "top"]))}
    whole().to_stata(path := tmp_path / "people.dta", value_labels=labels)
    with pytest.raises(ReasonerError, match="is never"):
        estimate(WHOLE, query, path, **options)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ('C("GG")', "no variable"),
        ("X:C('G')", "no variable"),
        ("Z:2", "no variable"),
        ("C(X, Z)", "cannot use"),
        ("I((X > 1) + (Z > 50))", "a number before"),
        ("I(-(Z > 50) * X)", "a number before"),
    ],
)
def test_a_term_that_would_be_dropped_or_misread_is_an_error(term, message):
    with pytest.raises(ReasonerError, match=message):
        estimate(WHOLE, f"Y ~ X + {term}", whole())


def test_comparisons_add_up_once_they_are_numbers():
    found = estimate(WHOLE, "Y ~ I(1 * (X > 1) + (Z > 50))", data := whole()).table["estimate"]
    count = np.sum([data["X"] > 1, data["Z"] > 50], axis=0)
    assert found.tolist() == pytest.approx(np.polyfit(count, data["Y"], 1)[::-1])


@pytest.mark.parametrize("edge", ["", "; X -> Y"])
def test_a_zero_that_only_the_graph_gives_is_not_passed_off_as_a_finding(edge):
    data = whole(n=2000)
    data["Y"] = (data["Y"] + data["X"]).mask(data.index % 4 < data["X"])
    remarks = " ".join(estimate("X -> R_Y; Y" + edge, "Y ~ X", data).remarks)
    assert ("absent edges fix X," in remarks) == ("contradict the graph" in remarks) == (not edge)


def test_a_centre_follows_counts_of_many_millions():
    data = pd.DataFrame({"X": np.arange(2000.0), "n": [10**8] + [10] * 1999})
    found = estimate("X -> Y", "Y ~ center(X)", data.assign(Y=data["X"]), counts="n").table
    mean = np.average(data["X"], weights=data["n"])
    assert found["estimate"]["Intercept"] == pytest.approx(mean, abs=2e-3)
