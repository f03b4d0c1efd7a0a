"""Simulated studies whose answer is known exactly, for judging `estimate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, logit, ndtr

from reasoner import Estimate, estimate

EFFECT = "E[Y | do(X=1)] - E[Y | do(X=0)]"
Columns = dict[str, Any]


@dataclass(frozen=True)
class Study:
    graph: str
    query: str
    truth: float
    simulate: Callable[[Generator, int], Columns]
    rows: int = 2000
    # The greatest bias and root mean squared error that are accepted, where one is set.
    bias: float | None = None
    error: float | None = None
    options: Mapping[str, str] = field(default_factory=dict)

    def data(self, seed: int, rows: int | None = None) -> pd.DataFrame:
        return pd.DataFrame(self.simulate(np.random.default_rng(seed), rows or self.rows))

    def run(self, seed: int, rows: int | None = None, **options: Any) -> Estimate:
        return estimate(self.graph, self.query, self.data(seed, rows), **self.options, **options)


def coin(random: Generator, log_odds: Any) -> Any:
    return (random.random(len(log_odds)) < expit(log_odds)).astype(float)


def record(random: Generator, values: Any, log_odds: Any) -> Any:
    """The values, each kept with these log odds."""
    return np.where(coin(random, log_odds + np.zeros(len(values))), values, np.nan)


def normal_mean(function: Callable[[Any], Any]) -> float:
    points = np.linspace(-8, 8, 16001)
    return float(np.average(function(points), weights=np.exp(-(points**2) / 2)))


def in_order(*names: str) -> str:
    """A graph in which each variable affects all later ones."""
    return "; ".join(f"{a} -> {{{' '.join(names[at:])}}}" for at, a in enumerate(names[:-1], 1))


def interaction(random: Generator, n: int) -> Columns:
    z, noise = random.normal(size=(2, n))
    x = coin(random, z - 1)
    return {"Z": z, "X": x, "Y": record(random, z + x * (0.5 - 2 * z) + noise, 1 + 0.7 * z)}


def rare_arm(random: Generator, n: int) -> Columns:
    x = np.r_[random.integers(0, 3, n), np.full(19, 3)]
    z, noise = random.normal(size=(2, len(x)))
    return {"Z": z, "X": x, "Y": record(random, 2 * (x == 1) + z + noise, logit(0.8))}


def no_overlap(random: Generator, n: int) -> Columns:
    z, noise = random.normal(size=(2, n))
    return {"Z": z, "Y": np.where(z < 0.5, z + 2 * z.clip(0) + noise, np.nan)}


def counts(random: Generator, n: int) -> Columns:
    z = random.normal(size=n)
    x = coin(random, 0.8 * z - 0.5)
    y = random.poisson(np.exp(z + 0.4 * x - 0.5))
    return {"Z": z, "X": x, "Y": record(random, y, 1 + 0.8 * z)}


def kang_schafer(random: Generator, n: int) -> Columns:
    """Kang and Schafer (2007): the data show only transforms of the true covariates."""
    a, b, c, d, noise = random.normal(size=(5, n))
    y = 210 + 27.4 * a + 13.7 * (b + c + d) + noise
    shown = np.exp(a / 2), b / (1 + np.exp(a)) + 10, (a * c / 25 + 0.6) ** 3, (b + d + 20) ** 2
    y = record(random, y, b / 2 - a - c / 4 - d / 10)
    return dict(zip("ABCDY", (*shown, y), strict=True))


def auxiliary(random: Generator, n: int, shape: Callable[[Any], Any] = np.positive) -> Columns:
    z, noise, error = random.normal(size=(3, n))
    y = 0.3 * z + noise
    return {"Z": z, "A": shape(y + 0.3 * error), "Y": record(random, y, 0.8 * z - 0.5)}


_BINARY: dict[str, Callable[[Columns], Any]] = {
    "Z1": lambda v: np.zeros(1),
    "Z2": lambda v: v["Z1"] - 0.5,
    "X": lambda v: 0.7 * v["Z1"] + 0.9 * v["Z2"] - 0.8,
    "Y": lambda v: 0.6 * v["Z1"] + v["Z2"] + v["X"] - 1.5,
}


def mdag(**causes: str) -> Study:
    """After Moreno-Betancur et al. (2018), with the causes of each indicator besides Z1."""

    def simulate(random: Generator, n: int) -> Columns:
        v: Columns = {}
        for name, log_odds in _BINARY.items():
            v[name] = coin(random, log_odds(v) + np.zeros(n))
        push = {name: sum(v[c] - 0.5 for c in ("Z1", *own.split())) for name, own in causes.items()}
        return v | {name: record(random, v[name], 0.9 - 0.8 * push[name]) for name in causes}

    cells = dict(zip(_BINARY, np.array([*product((0, 1), repeat=4)]).T, strict=True))
    law = np.prod([expit((2 * cells[name] - 1) * f(cells)) for name, f in _BINARY.items()], axis=0)
    edges = "".join(f"; {{Z1 {own}}} -> R_{name}" for name, own in causes.items())
    return Study(in_order(*_BINARY) + edges, "E[Y]", law @ cells["Y"], simulate, error=0.017)


def dropout(random: Generator, n: int) -> Columns:
    visits = [random.normal(size=n)]
    for _ in range(3):
        visits.append(0.8 * visits[-1] + 0.6 * random.normal(size=n))
    visits[3] += (visits[2] + 1) ** 2 / 2
    columns = {"Y1": visits[0]}
    for at in 1, 2, 3:
        earlier = columns[f"Y{at}"]
        columns[f"Y{at + 1}"] = record(random, visits[at], 1.5 - 0.8 * earlier)
    return columns


def front_door(random: Generator, n: int) -> Columns:
    hidden = random.integers(0, 2, n)
    x = coin(random, logit(0.8) * (2 * hidden - 1))
    c, noise = random.normal(size=(2, n))
    m = np.exp(0.6 * x + 0.2 * c + noise)
    y = coin(random, m + hidden / 2 - 2.5)
    return {"C": c, "X": x, "M": m, "Y": record(random, y, 0.5 + x)}


def survey(random: Generator, n: int, curved: bool = False) -> Columns:
    """Four equal strata, sampled unequally in clusters of 25."""
    clusters = np.arange(1, 5) * n // 250
    stratum = np.arange(4).repeat(25 * clusters)
    psu = np.arange(len(stratum)) // 25
    z = coin(random, logit(0.2 + 0.2 * stratum))
    y = 1.5 * z + 0.5 * random.normal(size=clusters.sum())[psu] + random.normal(size=len(z))
    if curved:
        z = z + random.normal(size=len(z))
        y = y + (z**2 - 1.5) / 2
    design = {"w": 1 / clusters[stratum], "stratum": stratum, "psu": psu}
    return {"Z": z, "Y": record(random, y, 1.5 - z * (0.7 if curved else 1.5))} | design


_PATIENT = ("age", "sex", "site", "urban", "educ", "smoke", "bmi", "sbp", "X", "Y")
_UNREPORTED = ("educ", "smoke", "bmi", "sbp", "Y")


def cohort(random: Generator, n: int) -> Columns:
    age, *noise = random.normal(size=(4, n))
    sex = random.integers(0, 2, n)
    site = random.choice(6, n, p=[0.35, 0.25, 0.2, 0.12, 0.06, 0.02])
    urban = coin(random, 0.3 * site - 0.5)
    educ = random.binomial(3, expit(0.5 * urban - 0.3 * age))
    smoke = coin(random, 0.5 * sex - 0.4 * educ - 0.5)
    bmi = 0.3 * age - 0.2 * smoke + noise[0]
    sbp = 0.4 * (age + bmi) + noise[1]
    score = age + sex + urban + smoke + bmi + sbp - educ / 2
    x = coin(random, score / 4 - 0.3)
    y = x + score / 2 + site / 10 + noise[2]
    values = age, sex, np.array([*"abcdef"])[site], urban, educ, smoke, bmi, sbp, x, y
    v, log_odds = dict(zip(_PATIENT, values, strict=True)), 1.9 - age / 2 + 0.3 * sex - 0.4 * x
    return v | {name: record(random, v[name], log_odds) for name in _UNREPORTED}


def baseline_mnar(random: Generator, n: int) -> Columns:
    w = random.normal(size=n)
    x = coin(random, 0.8 * w)
    y = coin(random, x + w - 0.5)
    return {
        "W": w,
        "X": record(random, x, 1.5 - y + 0.4 * w),
        "Y": record(random, y, 1.5 - x + 0.7 * w),
    }


def waves(random: Generator, n: int) -> Columns:
    """The same curves and products drive treatment, outcome and recording."""
    a, b, c, noise = random.normal(size=(4, n))
    x = coin(random, 0.8 * np.sin(2 * a) + 0.5 * np.tanh(b * c) + 0.4 * abs(c) - 0.3)
    y = x * (0.5 + b**2 / 2) + 2 * np.sin(2 * a) + b * c + abs(c) + noise
    return {"A": a, "B": b, "C": c, "X": x, "Y": record(random, y, 1 + np.cos(2 * b) + a * x / 2)}


def steps(random: Generator, n: int) -> Columns:
    a, b = random.uniform(-1, 1, (2, n))
    group = random.integers(0, 4, n)
    corner, odd = (a > 0) & (b > -0.4), (group % 2 == 1) == (a > 0.5)
    x = coin(random, 1.2 * corner - odd)
    y = x * (1 + a) + 2 * corner - 1.5 * odd + random.normal(size=n)
    return {"A": a, "B": b, "C": group, "X": x, "Y": record(random, y, 1.5 - corner)}


def two_treatments(random: Generator, n: int) -> Columns:
    a, *noise = random.normal(size=(3, n))
    x = coin(random, np.tanh(a))
    b = x + a**2 / 2 + noise[0]
    w = coin(random, np.cos(b) + x / 2)
    y = x + w * b + np.sin(a) + noise[1]
    return {"A": a, "X": x, "B": b, "W": w, "Y": record(random, y, 1 + np.tanh(a * b))}


def crossed_curves(random: Generator, n: int) -> Columns:
    x, noise = random.normal(size=(2, n))
    y = np.sin(1.5 * x) + x**2 / 2 + 0.7 * noise
    return {"X": record(random, x, 1.2 - np.tanh(y)), "Y": record(random, y, 0.6 + np.cos(1.5 * x))}


def confounder_hidden_by_outcome(random: Generator, n: int) -> Columns:
    z, noise = random.normal(size=(2, n))
    x = coin(random, np.tanh(z) + 0.5 * abs(z) - 0.4)
    y = x * (1 + z / 2) + abs(z) + noise
    return {"Z": record(random, z, 1 - np.tanh(y - 1)), "X": x, "Y": y}


def dose(random: Generator, n: int) -> Columns:
    z, *noise = random.normal(size=(3, n))
    x = z / 2 + noise[0]
    return {"Z": z, "X": x, "Y": record(random, x**2 + x * z + np.sin(z) + noise[1], 1 + x / 2)}


def corner(random: Generator, n: int) -> Columns:
    z, *noise = random.normal(size=(3, n))
    x = z / 2 + noise[0]
    return {"Z": z, "X": x, "Y": record(random, abs(x) + z + noise[1], 1 + x / 2)}


def thin_stratum(random: Generator, n: int) -> Columns:
    """Of the quarter with Z=3, one in twenty is recorded."""
    z = random.integers(0, 4, n)
    return {"Z": z, "Y": record(random, coin(random, logit(0.3 + z / 20)), np.where(z < 3, 2, -3))}


def case_control(random: Generator, n: int) -> Columns:
    x = coin(random, np.zeros(5 * n))
    y = coin(random, 0.7 * x - 2)
    kept = np.flatnonzero(coin(random, 4 * y - 1.5))[:n]
    return {"X": x[kept], "Y": y[kept]}


_ADJUSTED = "Z -> {X Y R_Y}; X -> {Y R_Y}"
_THREE = "{A B C} -> {X Y R_Y}; X -> {Y R_Y}"
_AUXILIARY = "Z -> {Y R_Y}; Y -> A"
_DESIGN = {"weights": "w", "strata": "stratum", "psu": "psu"}
_DROPOUT = "; Y1 -> R_Y2; {Y1 Y2} -> R_Y3; {Y1 Y2 Y3} -> R_Y4; monotone Y2, Y3, Y4"
_COHORT = in_order(*_PATIENT) + "".join(f"; {{age sex X}} -> R_{name}" for name in _UNREPORTED)


def _untreated_risk(z: Any) -> Any:
    return sum(expit(np.exp(1.04**0.5 * z) + hidden - 2.5) for hidden in (0, 0.5)) / 2


STUDIES = {
    "interaction": Study(_ADJUSTED, EFFECT, 0.5, interaction, bias=0.02, error=0.11),
    "rare_arm": Study(_ADJUSTED, EFFECT, 2, rare_arm, bias=0.05),
    "counts": Study(_ADJUSTED, EFFECT.replace("-", "/"), np.exp(0.4), counts, bias=0.03),
    "front_door": Study(
        "X -> M -> Y; X <-> Y; X -> R_Y; C -> {X M Y}",
        "E[Y | do(X=0)]",
        normal_mean(_untreated_risk),
        front_door,
        error=0.016,
    ),
    "dropout": Study(
        in_order("Y1", "Y2", "Y3", "Y4") + _DROPOUT, "E[Y4]", 1, dropout, bias=0.015, error=0.08
    ),
    "auxiliary": Study(_AUXILIARY, "E[Y]", 0, auxiliary, 1000, error=0.038),
    "mdag_b": mdag(Z2="X", X="Z2", Y="Z2 X"),
    "mdag_c": mdag(Z2="X Y", X="Z2 Y", Y="Z2 X"),
    "cohort": Study(_COHORT, EFFECT, 1, cohort, 1000, error=0.088),
    "baseline_mnar": Study(
        "W -> {X Y R_X R_Y}; X -> {Y R_Y}; Y -> R_X",
        EFFECT,
        normal_mean(lambda w: expit(w + 0.5) - expit(w - 0.5)),
        baseline_mnar,
        bias=0.012,
    ),
    "survey": Study("Z -> {Y R_Y}", "E[Y]", 0.75, survey, options=_DESIGN),
    "kang_schafer": Study(
        in_order(*"ABCDY") + "; {A B C D} -> R_Y", "E[Y]", 210, kang_schafer, 1000, error=2.1
    ),
    "no_overlap": Study("Z -> {Y R_Y}", "E[Y]", 2 / np.sqrt(2 * np.pi), no_overlap),
    "waves": Study(_THREE, EFFECT, 1, waves),
    "steps": Study(_THREE, EFFECT, 1, steps),
    "two_treatments": Study(
        in_order(*"AXBWY") + "; {A B} -> R_Y", "E[Y | do(X=1, W=1)]", 2.5, two_treatments
    ),
    "crossed_curves": Study("X -> {Y R_Y}; Y -> R_X", "E[Y]", 0.5, crossed_curves),
    "confounder_hidden_by_outcome": Study(
        "Z -> {X Y}; X -> Y -> R_Z", EFFECT, 1, confounder_hidden_by_outcome
    ),
    "curved_auxiliary": Study(_AUXILIARY, "E[Y]", 0, partial(auxiliary, shape=np.exp), 1000),
    "curved_survey": Study(
        "Z -> {Y R_Y}", "E[Y]", 0.75, partial(survey, curved=True), options=_DESIGN
    ),
    "threshold": Study(_ADJUSTED, "P(Y <= 1 | do(X=1))", ndtr(0.5 / 2**0.5), interaction),
    "dose": Study(_ADJUSTED, "E[Y | do(X=1.5)]", 2.25, dose),
    "corner": Study(_ADJUSTED, "E[Y | do(X=0)]", 0, corner),
    "thin_stratum": Study("Z -> {Y R_Y}", "E[Y]", 0.375, thin_stratum, 600),
    "case_control": Study("X -> Y -> S; selected S", "OR(Y, X)", np.exp(0.7), case_control),
}
