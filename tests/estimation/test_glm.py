"""Regressions against statsmodels, and against simulations whose answer is known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as statsmodels
from causaldata import nhefs
from scipy.special import expit

from reasoner import FormulaError, estimate
from tests.estimation.support import by_formula

ROWS = 8_000
EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"


@pytest.fixture
def random():
    return np.random.default_rng(0)


def coin(random, logit):
    return (random.random(len(logit)) < expit(logit)).astype(int)


def hide(random, values, logit):
    return np.where(coin(random, logit), np.nan, values)


@pytest.fixture
def cohort(random):
    z = random.normal(size=2000)
    x = coin(random, z)
    y = 2 * x + z + z**2 + random.normal(size=2000)
    return pd.DataFrame({"Z": z, "X": x, "Y": hide(random, y, z - 1)})


@pytest.mark.parametrize("stored", ["category", float])
def test_nhefs_gives_the_textbook_effect(stored):
    data = nhefs.load_pandas().data
    amounts = ["age", "smokeintensity", "smokeyrs", "wt71"]
    categories = ["sex", "race", "education", "exercise", "active"]
    terms = " + ".join(f"I({name}**2)" for name in amounts) + " + qsmk:smokeintensity"
    found = estimate(
        f"{{{' '.join(amounts + categories)}}} -> {{qsmk wt82_71 R_wt82_71}};"
        " qsmk -> {wt82_71 R_wt82_71}",
        "E[wt82_71 | do(qsmk=1)] - E[wt82_71 | do(qsmk=0)]",
        data.astype(dict.fromkeys(categories, stored)),
        model="glm",
        terms=terms,
    )
    fit = statsmodels.ols(
        f"wt82_71 ~ {'+'.join(['qsmk', terms, *amounts, *categories])}", data
    ).fit()
    effect = (fit.predict(data.assign(qsmk=1)) - fit.predict(data.assign(qsmk=0))).mean()
    assert found.table["plug_in"].item() == pytest.approx(effect, abs=1e-6)
    assert (round(effect, 2), found.rows - found.complete_rows) == (3.52, 63)


def test_a_partially_observed_confounder(random):
    w, z = random.normal(size=(2, ROWS))
    z += w
    x = coin(random, z)
    y = x * (2 + z) + z + w + random.normal(size=ROWS)
    data = pd.DataFrame({"W": w, "Z": hide(random, z, w - 1), "X": x, "Y": y})
    found = estimate("W -> {Z Y R_Z}; Z -> {X Y}; X -> Y", EFFECT, data, model="glm", terms="X:Z")
    assert found.value == pytest.approx(2, abs=0.12)
    assert found.table["complete_cases"].item() < 1.85


@pytest.mark.parametrize("edges", ["Y -> R_Z", "{X Y} -> R_Z", "Y -> R_X", "{Z Y} -> R_X"])
def test_a_cause_that_the_outcome_hides(edges, random):
    z = random.exponential(size=ROWS)
    x = coin(random, z - 1)
    y = 2 * x + z + random.exponential(size=ROWS)
    data = pd.DataFrame({"Z": z, "X": x, "Y": y})
    data[edges[-1]] = hide(random, data[edges[-1]], 2 - y)
    found = estimate(f"Z -> {{X Y}}; X -> Y; {edges}", EFFECT, data, model="glm")
    assert found.value == pytest.approx(2, abs=0.1)
    assert found.table["complete_cases"].item() < 1.9


def test_two_amounts_that_hide_each_other(random):
    x = random.normal(size=ROWS)
    y = 1 + x + random.normal(size=ROWS)
    data = pd.DataFrame({"X": hide(random, x, y / 2 - 1), "Y": hide(random, y, x / 2 - 1)})
    found = estimate("X -> Y -> R_X; X -> R_Y", "E[Y]", data, model="glm")
    assert found.value == pytest.approx(1, abs=0.1)
    assert found.table["complete_cases"].item() < 0.7
    found = estimate("X -> Y -> R_X; X -> R_Y", "E[Y | X=0.5]", data, model="glm")
    assert found.value == pytest.approx(1.5, abs=0.08)
    assert found.table["complete_cases"].item() < 1.4


def test_a_continuous_mediator_at_the_front_door(random):
    u = random.normal(size=ROWS)
    x = coin(random, 2 * u)
    m = x + random.normal(size=ROWS)
    y = m + m**2 + 2 * u + random.normal(size=ROWS)
    data = pd.DataFrame({"X": x, "M": m, "Y": hide(random, y, m - 1)})
    found = estimate("X -> M -> {Y R_Y}; X <-> Y", EFFECT, data, model="glm", terms="I(M**2)")
    assert found.value == pytest.approx(2, abs=0.25)


def test_a_continuous_free_variable(cohort):
    found = by_formula("X -> Y; Z; R_Y", "E[Y | X=1]", "P(Y* | X, Z, R_Y=0)", cohort, model="glm")
    expected = statsmodels.ols("Y ~ X + Z", cohort).fit().predict(cohort.assign(X=1)).mean()
    assert found.value == pytest.approx(expected, abs=0.03)


def test_dropout_over_three_waves(random):
    a, b, c = np.cumsum(random.normal(1, size=(3, ROWS)), axis=0)
    left = coin(random, a - 2) == 1
    later = left | (coin(random, b - 3) == 1)
    data = pd.DataFrame({"A": a, "B": np.where(left, np.nan, b), "C": np.where(later, np.nan, c)})
    found = estimate("A -> {B R_B}; B -> {C R_C}; monotone B, C", "E[C]", data, model="glm")
    assert found.value == pytest.approx(3, abs=0.15)
    assert found.table["complete_cases"].item() < 2.7


def test_a_chosen_amount_need_not_occur(cohort):
    found = estimate("Z -> {Y R_Y}", "E[Y | Z=9.5]", cohort, model="glm")
    line = statsmodels.ols("Y ~ Z", cohort).fit().params
    assert found.value == pytest.approx(line["Intercept"] + 9.5 * line["Z"])
    assert any("Z=9.5 lies outside the data" in remark for remark in found.remarks)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("I(z**2)", "Did you mean Z"),
        ("Y + Z^2", r"I\(Z\*\*2\)"),
        ("Y ~ Z", "right side"),
        ("I(Z", "cannot"),
        ("Z | Y", "cannot"),
        ("log(Z)", "finite"),
    ],
)
def test_bad_terms(cohort, terms, message):
    with pytest.raises(FormulaError, match=message):
        estimate("Z -> {Y R_Y}", "E[Y]", cohort, model="glm", terms=terms)


def test_a_term_that_no_regression_takes_is_reported(cohort):
    found = estimate("Z -> {X Y R_Y}", "E[Y]", cohort, model="glm", terms="I(Z^2) + X:Z")
    assert found.models == (
        f"Y ~ Z + I(Z ** 2) (linear, where R_Y=0, {cohort['Y'].count():,} rows)",
        "R_Y=0 ~ Z + I(Z ** 2) (logistic, 2,000 rows)",
    )
    assert any("X:Z" in remark for remark in found.remarks)


def test_the_estimate_is_the_textbook_doubly_robust_one(cohort):
    seen = cohort["Y"].notna()
    chance = statsmodels.logit("seen ~ Z", cohort.assign(seen=seen * 1)).fit(disp=0).predict()
    mean = statsmodels.ols("Y ~ Z", cohort).fit().predict(cohort)
    terms = mean + ((cohort["Y"] - mean) / chance).fillna(0)
    found = estimate("Z -> {Y R_Y}", "E[Y]", cohort, model="glm")
    cell = found.table.iloc[0]
    assert [cell.estimate, cell.se, cell.plug_in] == pytest.approx(
        [terms.mean(), terms.sem(), mean.mean()], rel=1e-5
    )
    assert any("from its plug-in" in remark for remark in found.remarks)


def test_the_error_at_an_exact_amount_is_the_sandwich(cohort):
    found = estimate("Z -> {Y R_Y}", "E[Y | Z=1.5]", cohort, model="glm")
    line = statsmodels.ols("Y ~ Z", cohort).fit(cov_type="HC0").t_test([1, 1.5])
    assert found.table["se"].item() == pytest.approx(line.sd.item(), rel=1e-3)
    assert any("rests on its model" in remark for remark in found.remarks)


@pytest.fixture
def trial(random):
    age, site = random.normal(50, 9, 2000), random.integers(0, 3, 2000)
    x = coin(random, (age - 55) / 9)
    y = x * (np.array([1, 5, 2])[site] + (age - 50) / 9) + random.normal(size=2000)
    return pd.DataFrame({"age": age, "site": site, "X": x, "Y": hide(random, y, age * 0 - 1.4)})


TRIAL = "{age, site} -> {X, Y}; X -> Y; R_Y"


def test_subgroups_keep_their_own_effects(trial):
    found = estimate(TRIAL, "E[Y | site, do(X=1)] - E[Y | site, do(X=0)]", trial, model="glm")
    assert found.table["estimate"].tolist() == pytest.approx([1, 5, 2], abs=0.4)


def test_a_term_keeps_its_meaning_at_prediction(trial):
    with pytest.raises(FormulaError, match="center"):
        estimate(TRIAL, EFFECT, trial, model="glm", terms="I((X - X.mean()) * age)")


def test_a_column_may_be_called_like_a_function(trial):
    value = estimate(TRIAL, EFFECT, trial, model="glm", terms="I(age**2)").value
    renamed = trial.rename(columns={"age": "I"})
    found = estimate(TRIAL.replace("age", "I"), EFFECT, renamed, model="glm", terms="I(I**2)")
    assert found.value == pytest.approx(value)
