"""Intervals where the extreme models make selection rare."""

import numpy as np
import pandas as pd
import pytest

from reasoner import bounds


def test_a_limit_on_selection_keeps_the_error_of_the_odds_ratio():
    counts = np.array([300, 200, 150, 350])
    data = pd.DataFrame({"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": counts})
    graph = "X -> Y; {X, Y} -> S; selected S"
    found = bounds(graph, "OR(Y, X)", data, {"Y -> S": 3}, counts="n").table.iloc[0]
    factor = np.exp(1.96 * np.sqrt(np.sum(1 / counts)))
    wanted = [3.5 / 9 / factor, 3.5 * 9 * factor]
    assert [found["low"], found["high"]] == pytest.approx(wanted, rel=0.03)
