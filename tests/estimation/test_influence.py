"""Influence values against numerical derivatives, and standard errors against the textbook."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, sem, t

from benchmarks.families.samples import STUDIES, record
from reasoner import DataError, estimate, recover
from tests.estimation.support import by_formula, saturated
from tests.truth import Model, Table, population, random_claim, random_model

MAR = "Z -> {Y R_Y}"


@pytest.fixture(scope="module")
def proved(request):
    count = 1200 if request.config.getoption("exhaustive") else 50
    claims = (random_claim(seed, unusual=seed % 2 == 1) for seed in range(100, 100 + count))
    results = (recover(*claim, time_limit=0.5, shrink=False) for claim in claims)
    return [result for result in results if result.estimand is not None]


def test_influence_is_the_derivative_of_the_formula(proved):
    """The weights are off the graph's law, where equivalent formulas differ."""
    random = np.random.default_rng(0)
    for result in proved:
        law = population(random_model(result.graph, seed=1, levels=2))
        weights = law["weight"] * random.uniform(0.5, 2, len(law))
        direction = weights * random.normal(size=len(law))
        here, up, down = (
            by_formula(
                result.graph,
                result.query,
                result.estimand,
                law.assign(weight=weights + step * direction),
                weights="weight",
            )
            for step in (0, 1e-5, -1e-5)
        )
        slope = (up.table["plug_in"] - down.table["plug_in"]).to_numpy() / 2e-5
        expected = direction @ here.influence.to_numpy() / weights.sum()
        assert expected == pytest.approx(slope, abs=1e-6, nan_ok=True), result
    assert len(proved) > 12


def nearby(model, step):
    random, tables = np.random.default_rng(0), {}
    for name, table in model.tables.items():
        cells = table.cells * (1 + step * random.normal(size=table.cells.shape))
        tables[name] = Table(table.axes, cells / cells.sum(axis=-1, keepdims=True))
    return Model(model.graph, tables)


def test_the_influence_of_saturated_models_is_the_derivative_within_the_graph(proved):
    """Models and controls lean on the graph, so only the laws that it allows can judge them."""
    for result in proved[::2]:
        model = random_model(result.graph, seed=1, levels=2)
        law, near = population(model), population(nearby(model, 1e-5))
        options = {"weights": "weight", "model": "glm", "terms": saturated(result.graph)}
        asked = result.graph, result.query, result.estimand
        fitted = by_formula(*asked, law.assign(n=10**9), counts="n", **options)
        moved = (
            by_formula(*asked, near, weights="weight").table["plug_in"] - fitted.table["plug_in"]
        )
        expected = (near["weight"] - law["weight"]) @ fitted.influence.to_numpy()
        assert expected * 1e5 == pytest.approx(moved.to_numpy() * 1e5, abs=0.01), result


def test_design_errors_are_the_textbook_linearisation():
    data = STUDIES["survey"].data(3)
    found = estimate(MAR, "E[Y]", data, weights="w", strata="stratum", psu="psu").table.iloc[0]
    seen = data["w"] * data["Y"].notna()

    def by_z(values):
        return values.groupby(data["Z"]).transform("sum")

    means = by_z(seen * data["Y"]) / by_z(seen)
    linear = means + ((data["Y"] - means) * by_z(data["w"]) / by_z(seen)).fillna(0) - found.estimate
    totals = (linear * data["w"] / data["w"].sum()).groupby([data["stratum"], data["psu"]]).sum()
    strata = totals.groupby("stratum")
    error = (strata.var() * strata.size()).sum() ** 0.5
    assert found.se == pytest.approx(error)
    assert found.high - found.estimate == pytest.approx(t.ppf(0.975, len(totals) - 4) * error)


def test_a_stratum_with_one_psu_is_an_error():
    data = STUDIES["survey"].data(0)
    with pytest.raises(DataError, match="only one PSU"):
        estimate(MAR, "E[Y]", data.assign(psu=data["psu"].clip(7)), strata="stratum", psu="psu")


@pytest.mark.parametrize("study", ["survey", "curved_survey"])
def test_copies_of_a_person_add_nothing(study):
    data = STUDIES[study].data(0, 500).assign(id=range(500))
    once, six = (estimate(MAR, "E[Y]", pd.concat([data] * k), psu="id").table["se"] for k in (1, 6))
    assert six.item() == pytest.approx(once.item(), rel=0.1)


@pytest.mark.parametrize("model", [None, "glm"])
def test_a_count_is_so_many_rows(model):
    study = STUDIES["mdag_b"]
    counted = study.data(0).value_counts(dropna=False).reset_index()
    found = estimate(study.graph, study.query, counted, counts="count", model=model)
    pd.testing.assert_frame_equal(found.table, study.run(0, model=model).table)


def test_influence_lets_users_combine_estimates():
    study = STUDIES["cohort"]
    data = study.data(0).set_axis(range(5, 1005))
    arms, effect = estimate(study.graph, "E[Y | do(X)]", data), study.run(0).table.iloc[0]
    assert arms.influence.index.equals(data.index)
    assert arms.table["estimate"].diff().iloc[1] == pytest.approx(effect.estimate)
    assert (arms.influence[1] - arms.influence[0]).sem() == pytest.approx(effect.se)


def test_a_difference_of_thin_strata_gets_their_whole_variance():
    random = np.random.default_rng(0)
    one, other = random.normal(0, 3, 5), random.normal(size=12)
    data = pd.DataFrame({"X": np.repeat([1, 0, 2], [5, 12, 900])})
    data["Y"] = np.r_[one, other, random.normal(size=900)]
    cell = estimate("X -> Y", "E[Y | X=1] - E[Y | X=0]", data).table.iloc[0]
    margin = t.ppf(0.975, 916) * np.hypot(sem(one), sem(other))
    assert cell.high - cell.estimate == pytest.approx(margin, rel=1e-3)


def thin_chance(random):
    z = random.integers(0, 4, 400)
    y = record(random, random.random(400) < 0.4, np.where(z < 3, 2, -3))
    return MAR, "P(Y=1)", {"Z": z, "Y": y}, 0.4


def small_group(random):
    x = np.arange(300) < 4
    return "X -> Y", "E[Y | X=1] - E[Y | X=0]", {"X": x, "Y": x + random.normal(size=300)}, 1


def far_end_unrecorded(random):
    z = np.exp(random.normal(size=1000))
    y = record(random, z / 2 + random.normal(size=1000), 2 - 0.3 * z)
    return MAR, "Y ~ Z", {"Z": z, "Y": y}, 0.5


@pytest.mark.parametrize("study", [thin_chance, small_group, far_end_unrecorded])
def test_intervals_cover_where_a_few_people_can_move_the_estimate_far(study):
    cells = []
    for seed in range(80):
        graph, query, columns, truth = study(np.random.default_rng(seed))
        cells.append(estimate(graph, query, pd.DataFrame(columns)).table.tail(1))
    found = pd.concat(cells).dropna()
    assert (abs(found.estimate - truth) < 1.96 * found.se).mean() < 0.87
    assert ((found.low < truth) & (truth < found.high)).mean() > 0.91


def test_a_person_alone_in_a_stratum_is_as_noisy_as_the_others():
    y = np.r_[np.tile([-1, 1], 200), 0.3, np.full(399, np.nan)]
    cell = estimate(MAR, "E[Y]", pd.DataFrame({"Z": np.repeat([0, 1], 400), "Y": y})).table.iloc[0]
    assert cell.se < 0.03
    assert cell.estimate - cell.low == pytest.approx(1.96 / 2, rel=0.01)


@pytest.mark.parametrize("events", [3, 997])
def test_a_rare_event_gets_the_interval_of_wilson(events):
    cell = estimate("Y", "P(Y=1)", pd.DataFrame({"Y": np.arange(1000) < events})).table.iloc[0]
    ends = binomtest(events, 1000).proportion_ci(method="wilson")
    assert (cell.low, cell.high) == pytest.approx(ends, abs=2e-5)
