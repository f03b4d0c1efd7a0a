"""Simulated studies whose question is the coefficient of X."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit


class Regression(NamedTuple):
    graph: str
    query: str
    family: str
    data: pd.DataFrame
    truth: float


def crossed_slope(seed: int, size: int) -> Regression:
    """Two amounts cause each other's missingness."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=size)
    x = 0.5 * z + rng.normal(size=size)
    y = 0.5 * x + 0.5 * z + rng.normal(size=size)
    data = pd.DataFrame({"Z": z, "X": x, "Y": y})
    data.loc[rng.random(size) >= expit(1 - 0.9 * y + 0.3 * z), "X"] = np.nan
    data.loc[rng.random(size) >= expit(1.5 - 0.5 * x), "Y"] = np.nan
    graph = "Z -> {X, Y, R_X}; X -> Y -> R_X; X -> R_Y"
    return Regression(graph, "Y ~ X + Z", "gaussian", data, 0.5)


def case_control(shift: Callable[..., np.ndarray], seed: int, size: int) -> Regression:
    """The log odds that a case is enrolled move with `shift` of two covariates."""
    rng = np.random.default_rng(seed)
    z, w = rng.normal(size=(2, 10 * size))
    x = rng.binomial(1, expit(0.6 * z * w + 0.5 * z**2 - 0.7))
    y = rng.binomial(1, expit(-2 + 0.8 * x + 0.5 * z - 0.5 * w))
    enrolled = rng.random(len(y)) < np.where(y, expit(shift(z, w)), 0.12)
    data = pd.DataFrame({"Z": z, "W": w, "X": x, "Y": y})[enrolled].head(size)
    graph = "{Z, W} -> {X, Y, S}; X -> Y -> S; selected S"
    return Regression(graph, "Y ~ X + Z + W", "binomial", data, 0.8)


STUDIES = {
    "crossed slope": crossed_slope,
    "case-control": partial(case_control, lambda z, w: 1 + 0 * z),
    "case-control, product": partial(case_control, lambda z, w: 3 * z * w - 1),
    "case-control, square": partial(case_control, lambda z, w: 2 - 1.5 * z**2),
}
