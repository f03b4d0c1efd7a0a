"""The default learners and the user's, on data whose truth they do not assume."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeClassifier

from benchmarks.families.samples import STUDIES, coin, record
from reasoner import NoEstimateError, ReasonerError, estimate, recover
from reasoner.estimation import engine
from tests.estimation.support import by_formula, true_cells
from tests.truth import random_claim, random_model, sample

MAR = "Z -> {Y R_Y}"


def notes(found):
    return " ".join(found.remarks)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", [name for name in STUDIES if name != "no_overlap"])
def test_each_study_comes_near_its_truth(name):
    study = STUDIES[name]
    cell = study.run(1).table.iloc[0]
    assert abs(cell.estimate - study.truth) < 0.75 * (cell.high - cell.low)
    assert cell.se < 1.15 * (study.error or 0.2)


def test_arbitrary_tables_with_blurred_levels(random, request):
    """A covariate's level is blurred into an amount, which leaves the truth as it was."""
    errors = []
    for seed in range(1500 if request.config.getoption("exhaustive") else 60):
        result = recover(*random_claim(seed), time_limit=0.5, shrink=False)
        if result.estimand and (blurred := result.estimand.columns - set(result.query.names)):
            model = random_model(result.graph, seed=seed, levels=2)
            data = sample(model, 3000, seed)
            for name in sorted(blurred):
                data[name] = data[name].astype(float) + random.random(len(data))
            try:
                found = estimate(result.graph, result.query, data)
            except NoEstimateError as error:
                assert "has no regression form" in str(error)
                continue
            errors.append(
                ((found.table["estimate"] - true_cells(found, model)) / found.table["se"]).iloc[-1]
            )
    assert len(errors) >= 5
    assert np.nanmean(np.square(errors)) < 2.5


@pytest.mark.parametrize("model", [None, "glm"])
def test_probabilities_add_up_and_one_cell_is_that_of_the_table(model, random):
    z = 2 * random.normal(size=1500)
    y = coin(random, 2 * z - 1) + coin(random, -(z**2))
    data = pd.DataFrame({"Z": z, "Y": record(random, y, -z / 2)})
    table = estimate(MAR, "P(Y)", data, model=model).table
    assert table["estimate"].sum() == pytest.approx(1)
    assert table[["low", "high"]].stack().between(0, 1).all()
    assert estimate(MAR, "P(Y=1)", data, model=model).value == pytest.approx(table["estimate"][1])
    data["Y"] = data["Y"].clip(upper=1)
    mean, zero = (estimate(MAR, query, data, model=model).value for query in ("E[Y]", "P(Y=0)"))
    assert mean == pytest.approx(1 - zero)


@pytest.mark.parametrize("model", ["flexible", "glm"])
def test_a_rare_level_does_not_put_the_others_on_a_line(model, random):
    level = np.r_[random.integers(0, 9, 900), 9, 9]
    z = random.normal(size=len(level))
    data = pd.DataFrame({"G": level, "Z": z, "Y": record(random, 5 * (level == 4) + z, 1)})
    found = estimate("{G Z} -> Y; R_Y", "E[Y | do(G=4)]", data, model=model).table.iloc[0]
    assert [found.estimate, found.plug_in] == pytest.approx([5 + z.mean()] * 2, abs=0.1)


def test_a_mean_stays_within_its_column(random):
    z = random.normal(size=500)
    data = pd.DataFrame({"Z": z, "Y": z + random.normal(size=500)})
    cell = estimate("Z -> Y", "E[Y | Z=50]", data, model="glm").table.iloc[0]
    assert cell.estimate == cell.high == data["Y"].max() < cell.plug_in


@pytest.mark.parametrize("model", [None, "glm"])
def test_no_overlap_gives_na_and_says_who(model):
    found = STUDIES["no_overlap"].run(0, model=model)
    assert np.isnan(found.value)
    assert "those with Z from 0.5" in notes(found)


@pytest.mark.parametrize(("rows", "words"), [(40, "Weak overlap"), (160, "NA for lack of overlap")])
def test_a_category_that_is_never_recorded(rows, words, random):
    z, far = random.normal(size=2000), np.arange(2000) < rows
    data = pd.DataFrame(
        {"Z": z, "S": np.where(far, "far", "near"), "Y": record(random, z, 1 - 99 * far)}
    )
    found = estimate("{Z S} -> {Y R_Y}", "E[Y]", data)
    assert words in notes(found) and "S=far" in notes(found)
    assert np.isnan(found.value) == (rows > 100)


def test_only_the_arm_without_overlap_is_na(random):
    z = random.normal(size=1000)
    x = coin(random, np.where(z < -0.5, -99, 0))
    data = pd.DataFrame({"Z": z, "X": x, "Y": x + z + random.normal(size=1000)})
    found = estimate("Z -> {X Y}; X -> Y", "E[Y | do(X)]", data)
    assert found.table["estimate"].isna().tolist() == [False, True]


def test_an_arm_with_no_recorded_outcome_is_not_borrowed_from_the_others():
    study = STUDIES["rare_arm"]
    data = study.data(0, 500)
    found = estimate(study.graph, "E[Y | do(X)]", data.assign(Y=data["Y"].where(data["X"] < 3)))
    assert found.table["estimate"].isna().tolist() == [False, False, False, True]
    assert "X=3, R_Y=0" in notes(found)


def test_an_auxiliary_counts_only_where_the_graph_allows():
    study = STUDIES["auxiliary"]
    data = study.data(0)
    alone = estimate(study.graph, "E[Y]", data[["Z", "Y"]])
    assert estimate(study.graph + "; A <-> R_Y", "E[Y]", data).table.equals(alone.table)
    assert study.run(0).table["se"].item() < 0.75 * alone.table["se"].item()
    partly = data.assign(A=data["A"].where(data.index % 5 > 0))
    assert (
        estimate(study.graph + "; R_A", "E[Y]", partly).table["se"].item()
        < 0.9 * alone.table["se"].item()
    )


def test_an_auxiliary_that_contradicts_the_graph_is_left_out():
    study = STUDIES["auxiliary"]
    data = study.data(0)
    found = estimate(study.graph, "E[Y]", data.assign(A=data["A"] + data["Y"].isna() / 2))
    assert "disagree" in notes(found)
    assert abs(found.value) < 0.12


def test_the_order_of_the_rows_does_not_matter():
    study = STUDIES["interaction"]
    assert estimate(study.graph, study.query, study.data(0)[::-1]).value == study.run(0).value


def test_a_factor_with_no_regression_form_is_named(random):
    data = pd.DataFrame(random.normal(size=(300, 3)), columns=["W", "Z", "Y"])
    with pytest.raises(NoEstimateError, match=r"the factor P\([WZ]\) has no regression form"):
        by_formula("W -> {Z Y}; Z -> Y", "E[Y]", "sum[W, Z](P(Y | W, Z) P(W) P(Z))", data)


def test_a_free_amount_is_fixed_where_it_cannot_be_averaged(random):
    u, v, a, b = random.normal(size=(4, 3000))
    a += u + v
    x = coin(random, (b + a / 4) / 2 + u)
    data = pd.DataFrame({"A": a, "B": b + a / 4, "X": x, "Y": x + v + random.normal(size=3000)})
    found = estimate("A -> B -> X -> Y; X <-> A <-> Y", "E[Y | do(X=1)]", data).table.iloc[0]
    assert abs(found.estimate - 1) < 3 * found.se < 0.2


def test_learners_from_scikit_learn():
    squares = make_pipeline(PolynomialFeatures(2), LinearRegression())
    found = STUDIES["interaction"].run(0, learners=(LogisticRegression(), squares))
    assert found.table[["estimate", "plug_in"]].iloc[0].tolist() == pytest.approx(
        [0.5] * 2, abs=0.2
    )
    assert "Pipeline" in found.models[0] and "LogisticRegression" in found.models[1]
    weighted = STUDIES["curved_survey"].run(
        0, learners=(LogisticRegression(), KNeighborsRegressor(20))
    )
    assert weighted.value == pytest.approx(0.75, abs=0.25)


def test_bad_learners():
    with pytest.raises(ReasonerError, match="classifier"):
        STUDIES["interaction"].run(0, learners=(LinearRegression(), LogisticRegression()))


def test_columns_of_many_categories_do_not_stop_tables(random):
    site = np.arange(12_000) % 600
    y = site % 3 + random.normal(size=len(site))
    data = pd.DataFrame({"site": site, "id": site * 2, "A": y + random.normal(size=len(y))})
    data["Y"] = record(random, y, 1)
    graph = "site -> {Y R_Y}; Y -> {A id}"
    found = estimate(graph, "E[Y]", data, categorical=["site", "id"]).table.iloc[0]
    assert abs(found.estimate - 1) < 3 * found.se


@pytest.mark.parametrize(
    ("query", "truth"), [("E[Y | Z=0]", 0.2), ("E[Y | Z=0, X=1] - E[Y | Z=0, X=0]", 0.4)]
)
def test_a_slight_curve_does_not_bias_an_exact_amount(query, truth, random):
    cells = []
    for _ in range(40):
        z, noise = random.normal(size=(2, 1000))
        x = random.integers(0, 2, 1000)
        y = record(random, z + 0.4 * x * np.cos(z) + noise, 1 + z / 2)
        data = pd.DataFrame({"Z": z, "X": x, "Y": y})
        cells.append(estimate(MAR + "; X -> Y", query, data).table)
    errors = pd.concat(cells) - truth
    assert ((errors.low < 0) & (errors.high > 0)).sum() >= 35


def test_a_corner_is_not_rounded_off():
    assert abs(np.mean([STUDIES["corner"].run(seed).value for seed in range(25)])) < 0.07


@pytest.mark.parametrize("informs", [False, True])
def test_a_pilot_decides_on_an_auxiliary_as_all_the_rows_would(informs, random, monkeypatch):
    z, (noise, error) = random.integers(0, 2, 9000), random.normal(size=(2, 9000))
    data = pd.DataFrame({"Z": z, "A": informs * noise + error, "Y": record(random, z + noise, z)})
    whole = estimate(MAR + "; Y -> A", "E[Y]", data)
    monkeypatch.setattr(engine, "_PILOT", 2000)
    assert estimate(MAR + "; Y -> A", "E[Y]", data).table.equals(whole.table)
    assert ("variance was cut" in notes(whole)) == informs


def test_your_learners_hold_out_people_and_not_whole_rows_of_counts(random):
    z = random.integers(0, 30, 4000)
    x = coin(random, z / 10 - 1.5)
    data = pd.DataFrame({"Z": z, "X": x, "Y": random.binomial(1, 0.1 + 0.3 * x + z / 60)})
    learners = DecisionTreeClassifier(), LinearRegression()
    query, table = "E[Y | do(X=1)] - E[Y | do(X=0)]", data.value_counts().reset_index()
    found = estimate("Z -> {X Y}; X -> Y", query, table, counts="count", learners=learners)
    assert abs(found.value - 0.3) < 3 * found.table["se"].item() < 0.07


@pytest.mark.parametrize("counted", [False, True])
def test_the_knots_of_a_term_lie_at_the_quantiles_of_people(counted):
    random = np.random.default_rng(0)
    z = random.gamma(2, size=1500).round(1)
    data = pd.DataFrame({"Z": z, "Y": random.normal(np.sin(2 * z)).round()})
    data["Y"] = data["Y"].mask(random.random(1500) < 0.3)
    # A linear spline with two knots, by least squares.
    corners = np.r_[0, np.quantile(z, [1 / 3, 2 / 3])]
    design, seen = np.c_[np.ones(1501), abs(np.r_[z, 1.55][:, None] - corners)], data["Y"].notna()
    wanted = design[-1] @ np.linalg.lstsq(design[:-1][seen], data["Y"][seen])[0]
    options = {"counts": "count"} if counted else {}
    data = data.value_counts(dropna=False).reset_index() if counted else data
    options |= {"model": "glm", "terms": "bs(Z, df=3, degree=1)"}
    found = estimate("Z -> {Y R_Y}", "E[Y | Z=1.55]", data, **options)
    assert found.table["plug_in"].item() == pytest.approx(wanted)
