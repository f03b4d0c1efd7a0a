"""A cell with no events, or with one person, has an error that no residual shows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from reasoner import bounds, sensitivity
from reasoner.bounding import intervals

TRIAL, ADJUSTED = "X -> Y; {X Y} -> R_Y", "{X Z} -> {Y R_Y}; Y -> R_Y"
RISK, OTHER = "P(Y=1 | X=0)", "P(Y=1 | X=1)"
COUNTS = pd.DataFrame({"X": [0, 0, 1, 1, 1], "Y": [0, None, 0, 1, None], "n": [73, 27, 48, 26, 26]})
ROWS = COUNTS.loc[COUNTS.index.repeat(COUNTS["n"]), ["X", "Y"]].reset_index(drop=True)
WITH_AMOUNT = ROWS.assign(Z=np.random.default_rng(0).normal(size=len(ROWS)))


def completed(recorded, odds):
    return 0.73 * recorded + 0.27 * expit(logit(recorded) + np.log(odds))


@pytest.mark.parametrize("query", [RISK, f"{OTHER} - {RISK}", f"{RISK} / {OTHER}"])
@pytest.mark.parametrize("values", [{"delta": [0, 1]}, {"gamma": [1, 2]}])
def test_an_interval_that_estimate_withholds_stays_withheld(query, values):
    found = sensitivity(ADJUSTED, query, WITH_AMOUNT, model="glm", **values)
    assert found.table[["low", "high"]].isna().all(axis=None)


def test_one_person_gives_no_interval_at_any_delta():
    data = pd.DataFrame({"X": [0, 0, 1, 1, 1], "Y": [2.5, None, 1.1, 3.3, None]})
    assert sensitivity(TRIAL, "E[Y | X=0]", data, delta=[0, 1]).table["low"].isna().all()


@pytest.mark.parametrize("values", [{"delta": [0, 1]}, {"gamma": [1, 2]}])
def test_a_divisor_with_no_events_has_no_tipping_point(values):
    found = sensitivity(ADJUSTED, f"{OTHER} / {RISK}", WITH_AMOUNT, null=2, model="glm", **values)
    assert found.table.isna().all(axis=None) and found.to_dict()["tipping_point"] is None


def test_a_shift_moves_the_events_that_the_margin_allows():
    fewer, start, more = sensitivity(TRIAL, RISK, ROWS, delta=[-3, 0, 3]).table["high"]
    assert fewer == pytest.approx(start) and 1 <= more / completed(start, np.exp(3)) <= 1.03
    elsewhere = sensitivity(TRIAL, RISK, ROWS, delta=3, where="X=1").table["high"].item()
    assert elsewhere == pytest.approx(start)


@pytest.mark.parametrize(("risks", "people"), [([0.004, 0.05], 200), ([0.1] * 30, 20)])
def test_a_large_shift_is_covered_where_strata_lack_events(risks, people):
    random, risks = np.random.default_rng(0), np.array(risks)
    truth, covered = np.mean(completed(risks, np.exp(4))), 0
    cells = pd.MultiIndex.from_product([range(len(risks)), [0, 1, None]], names=["Z", "Y"])
    chances = np.c_[0.73 * (1 - risks), 0.73 * risks, 0 * risks + 0.27].ravel() / len(risks)
    for _ in range(12):
        data = cells.to_frame(False).assign(n=random.multinomial(people * len(risks), chances))
        found = sensitivity("Z -> {Y R_Y}", "P(Y=1)", data, delta=4, counts="n", categorical="Z")
        low, high = found.table.iloc[0, 2:]
        covered += low <= truth <= high < low + 0.3
    assert covered >= 11


def test_a_gamma_moves_them_too():
    data = ROWS.assign(Y=ROWS["Y"] * 0 + 1 + 3 * ROWS["X"] * WITH_AMOUNT["Z"])
    start, more = sensitivity(TRIAL, "P(Y <= 0 | X=0)", data, gamma=[1, 20]).table["high"]
    assert 1 <= more / completed(start, 20) <= 1.03


@pytest.mark.parametrize("gamma", [5, 20, 100])
def test_the_profile_likelihood_leaves_a_cell_with_no_events(gamma):
    high = bounds(TRIAL, RISK, ROWS, {"Y -> R_Y": gamma}).table["high"].item()
    assert completed(1 - np.exp(-1.92 / 73), gamma) <= high < 0.4


@pytest.mark.parametrize(("query", "most"), [(RISK, 1), (f"{RISK} / {OTHER}", np.inf)])
def test_the_delta_method_gives_no_end_from_no_events(query, most, monkeypatch):
    monkeypatch.setattr(intervals, "_MOST_PROFILED", 0)
    assert bounds(TRIAL, query, ROWS, {"Y -> R_Y": 2}).table["high"].item() == most


@pytest.mark.parametrize(("query", "least"), [(OTHER, 0), (f"{OTHER} - {RISK}", -1)])
def test_one_psu_gives_no_end_under_a_gamma(query, least):
    data = ROWS.assign(cluster=np.where(ROWS["X"], -1, ROWS.index % 10))
    data.loc[:20, "Y"] = 1
    found = bounds(TRIAL, query, data, {"Y -> R_Y": 2}, psu="cluster")
    assert found.table[["low", "high"]].to_numpy().tolist() == [[least, 1]]


def test_events_may_come_in_whole_psus():
    data = ROWS.assign(cluster=ROWS.index // 20)
    high = bounds(TRIAL, RISK, data, {"Y -> R_Y": 2}, psu="cluster").table["high"].item()
    # If a third of all PSUs had events, the four with recorded rows would often show none.
    assert 1 / 3 < high < 1
