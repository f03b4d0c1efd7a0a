"""An outcome with many values is condensed, which changes no mean and no variance."""

import numpy as np
import pandas as pd
import pytest

from reasoner import estimate
from reasoner.data import levels
from reasoner.estimation import condensed, plan

CONFOUNDED = "G -> {X Y R_Y}; X -> Y"


@pytest.mark.parametrize(
    ("graph", "query", "quick"),
    [
        (CONFOUNDED, "E[Y | do(X)]", True),
        (CONFOUNDED, "E[Y | do(X=1)] / E[Y | do(X=0)]", True),
        (CONFOUNDED + "; W", "E[Y | G]", True),
        ("X -> G -> Y; X -> Y; R_Y", "E[Y | X]", True),
        ("{G X} -> Y; R_Y", "E[Y]", True),
        (CONFOUNDED, "P(Y > 2 | do(X))", True),
        (CONFOUNDED, "P(Y <= 0.1 | do(X=0)) - P(Y >= 3 | do(X=1))", True),
        (CONFOUNDED, "E[Y | G <= 1]", True),
        (CONFOUNDED, "P(X | Y <= 2)", True),
        (CONFOUNDED, "P(Y > 2) - E[Y]", False),
        ("Y -> {X R_X}", "P(Y > 2 | X)", False),
        # A condensed Y would give away the X that it is to guess.
        ("X -> {G Y}; G -> Y; R_X", "E[Y | do(G)]", False),
        (CONFOUNDED + "; W -> Y", "E[Y | do(X)]", False),
        ("W -> Y; R_Y", "E[Y | W <= 1]", False),
    ],
)
@pytest.mark.parametrize(
    "design", [{}, {"weights": "w"}, {"counts": "n", "strata": "s", "psu": "u"}]
)
def test_the_table_and_the_influence_values_are_the_same(graph, query, quick, design, monkeypatch):
    rng = np.random.default_rng(0)
    g, x, w = rng.integers(0, 3, 900), rng.integers(0, 2, 900), rng.normal(size=900)
    y = np.where((g == 2) & (x == 0), 0.1, rng.lognormal(g + x + w / 2, 0.5))
    data = pd.DataFrame({"G": g, "X": x, "W": w, "Y": np.where(rng.random(900) < 0.3, np.nan, y)})
    data = data.assign(w=1 + y**0.5, n=rng.integers(1, 4, 900), s=x, u=rng.integers(0, 9, 900))
    if "R_X" in graph:
        data = data.assign(X=data.X.where(data.Y.notna()), Y=y)
    whole = estimate(graph, query, data, **design)
    monkeypatch.setattr(condensed, "_MANY_ROWS", 10)
    monkeypatch.setattr(levels, "_MANY_CELLS", 100)
    short = estimate(graph, query, data, **design)
    assert (short._by_data_row.args[-1].columns["Y"].size < 20) == quick
    if "weights" in design and short.remarks != whole.remarks:
        # Weighted rows that all differ may list a law, so only condensed ones cut the variance.
        assert any("variance was cut" in remark for remark in short.remarks)
        np.testing.assert_allclose(short.table["plug_in"], whole.table["plug_in"])
        totals = short.influence.mul(data.w / data.w.sum(), axis=0)
        np.testing.assert_allclose(short.table["se"], totals.std() * 900**0.5)
        return
    pd.testing.assert_frame_equal(short.table, whole.table, rtol=1e-9)
    pd.testing.assert_frame_equal(short.influence, whole.influence)
    assert (short.rows_used, short.remarks) == (whole.rows_used, whole.remarks)


@pytest.mark.parametrize(
    ("graph", "binned"),
    [
        ("{G W} -> Y; G -> R_Y; X", True),
        ("{G W X} -> Y; {G X} -> R_Y; R_W", False),
        ("G -> {Y R_Y}; Y -> W; R_W", True),
    ],
)
def test_a_large_sample_guesses_from_bins_as_well_as_from_a_curve(graph, binned, monkeypatch):
    rng, size = np.random.default_rng(0), 40_000
    g, w = rng.integers(0, 2, size), rng.normal(size=size)
    y = np.where(rng.random(size) < 0.3 + 0.3 * g, np.nan, g + 2 * w + w**2 + rng.normal(size=size))
    w = np.where(("R_W" in graph) & (rng.random(size) < 0.1), np.nan, w)
    data = pd.DataFrame({"G": g, "W": w, "X": rng.integers(0, 9, size), "Y": y})
    curve = estimate(graph, "E[Y]", data)
    monkeypatch.setattr(plan, "_MANY_ROWS", size)
    bins = estimate(graph, "E[Y]", data)
    assert (bins._by_data_row.args[-1].columns["W"].size <= 64) == binned
    assert bins.remarks == curve.remarks
    se = curve.table["se"].item()
    assert bins.table["se"].item() == pytest.approx(se, rel=0.03)
    assert bins.value == pytest.approx(curve.value, abs=se / 2)


@pytest.mark.parametrize("levels", [20, None])
def test_an_auxiliary_hides_no_variance_in_a_rare_group(levels, monkeypatch):
    """Its few people have a level or bin each, and so would be guessed from their own outcomes."""
    rng, size, ratios = np.random.default_rng(0), 20_000, []
    monkeypatch.setattr(plan, "_MANY_ROWS", size)
    for _ in range(8):
        w = rng.integers(0, levels, size) if levels else rng.uniform(0, 20, size)
        y = np.where(rng.random(size) < 0.6, np.nan, w / 20 + rng.normal(size=size))
        data = pd.DataFrame({"G": np.arange(size) < 50, "W": w, "Y": y})
        found = estimate("G -> {Y R_Y}; W -> Y", "E[Y | G=True]", data)
        # W explains under a tenth of the variance.
        ratios.append(found.table["se"].item() / data.Y[:50].sem())
    assert np.mean(ratios) > 0.88
