"""Intervals against those of theory and of plain resampling."""

import numpy as np
import pandas as pd
import pytest

from reasoner import estimate
from reasoner.estimation.fitted import Fitted
from tests.truth import random_model, sample

MAR = "Z -> {Y R_Y}"


def test_the_interval_of_a_mean_is_that_of_theory(rows=2000):
    values = np.random.default_rng(0).normal(size=rows)
    cell = estimate("Y", "E[Y]", pd.DataFrame({"Y": values}), bootstrap=1000).table.iloc[0]
    error = values.std() / rows**0.5
    assert (cell["high"] - cell["estimate"]) / error == pytest.approx(1.96, abs=0.25)
    assert (cell["estimate"] - cell["low"]) / error == pytest.approx(1.96, abs=0.25)


@pytest.mark.parametrize("model", [None, "glm"])
def test_the_interval_is_that_of_resampled_rows(model):
    data = sample(random_model(MAR, seed=1, levels=2), 800)
    data["w"] = np.random.default_rng(1).uniform(0.2, 3, 800)
    z, y, w = data[["Z", "Y", "w"]].to_numpy().T
    draws = w * np.random.default_rng(2).multinomial(800, [1 / 800] * 800, 4000)
    means = sum(
        (draws @ (here & (y == 1))) / (draws @ (here & (y >= 0))) * (draws @ here)
        for here in (z == 0, z == 1)
    ) / draws.sum(axis=1)
    found = estimate(MAR, "P(Y=1)", data, weights="w", model=model, bootstrap=200)
    ends = found.table[["low", "high"]].to_numpy()[0]
    assert ends == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=0.55 * means.std())


def test_both_sides_of_a_contrast_see_the_same_draws():
    data = sample(random_model(MAR, levels=2), 500)
    table = estimate(MAR, "P(Y=1) - E[Y]", data, bootstrap=50).table
    assert np.abs(table.to_numpy()).max() < 1e-12


def test_the_seed_fixes_the_interval():
    data = sample(random_model(MAR), 500)
    one, same, other = (estimate(MAR, "P(Y)", data, bootstrap=50, seed=s).table for s in (1, 1, 2))
    assert one.equals(same)
    assert not one.equals(other)


@pytest.mark.parametrize(("recorded", "interval"), [(1, False), (4, True)])
def test_failed_draws_are_counted_and_too_many_leave_no_interval(recorded, interval):
    """A draw fails when it misses every recorded row of a stratum: one in e**recorded does."""
    data = pd.DataFrame(
        {"Z": [0] * 200 + [1] * (recorded + 20), "Y": [0, 1] * 100 + [1] * recorded + [None] * 20}
    )
    found = estimate(MAR, "P(Y=1)", data, bootstrap=2000)
    assert found.failed_draws / 2000 == pytest.approx(np.exp(-recorded), rel=0.4)
    assert found.table[["low", "high"]].notna().all(axis=None) == interval
    assert any("No interval" in remark for remark in found.remarks) != interval


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("{G W} -> {X Y R_Y}; X -> Y", "E[Y | do(X)]"),
        ("{G W} -> {X Y R_Y}; X -> Y", "P(Y > 3 | do(X=1), G)"),
        ("X -> G -> Y; X <-> Y; R_Y", "E[Y | do(X)]"),
        ("W -> {X R_Y}; X -> Y; W -> Y", "P(X | W <= 0)"),
        ("G -> {Y R_Y}", "E[Y | G]"),
    ],
)
def test_regressions_give_the_same_on_many_draws_at_once(graph, query, monkeypatch):
    """One level of G is so rare that some draws lack it."""
    rng = np.random.default_rng(0)
    g, w = rng.permutation([2] * 5 + [0, 1] * 150), rng.normal(size=305)
    x = (w + rng.logistic(size=305) > 0).astype(int)
    y = np.where(rng.random(305) < 0.2, np.nan, g + w + x + rng.normal(size=305))
    data = pd.DataFrame({"G": g, "W": w, "X": x, "Y": y})
    together = estimate(graph, query, data, model="glm", bootstrap=60)
    monkeypatch.setattr(Fitted, "draw", lambda self, m: np.hstack(list(map(self._draw, m.T))))
    alone = estimate(graph, query, data, model="glm", bootstrap=60)
    assert together.failed_draws == alone.failed_draws
    pd.testing.assert_frame_equal(together.table, alone.table, atol=1e-3)


def test_draws_that_separate_are_fitted_as_fully_as_the_others(monkeypatch):
    rng = np.random.default_rng(2)
    g, w = rng.integers(0, 3, 80), rng.normal(size=80)
    y = np.where(rng.random(80) < 0.3, np.nan, g + 2 * w + rng.normal(size=80) > 3.5)
    job = "{G W} -> {Y R_Y}", "P(Y=1 | G)", pd.DataFrame({"G": g, "W": w, "Y": y})
    together = estimate(*job, model="glm", bootstrap=60)
    monkeypatch.setattr(Fitted, "draw", lambda self, m: np.hstack(list(map(self._draw, m.T))))
    alone = estimate(*job, model="glm", bootstrap=60)
    pd.testing.assert_frame_equal(together.table, alone.table, atol=1e-4)
