"""An exposure's coefficients in a logistic regression whose other part may be any function.

The exposure's columns are centred on their mean given the others, weighted by p(1 - p). The score
is then orthogonal to the free part, so a learner's errors in it count only at second order.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations
from math import prod

import numpy as np
from scipy.special import expit, logit

from reasoner.data.arrays import Array
from reasoner.estimation.coefficients.direct import Coefficients, CompleteCases
from reasoner.estimation.learners.slot import Learners, Method
from reasoner.estimation.program import Key
from reasoner.estimation.rows import Rows
from reasoner.values.names import listed, quote

# With fewer people for each stratum, a free intercept in each biases the odds ratio.
_WELL_FILLED = 50
_STEPS_BY_STRATA, _STEPS_BY_LEARNERS = 25, 3
_LEAST_LEFT = 1e-4


def on_complete_cases(
    cases: CompleteCases, exposure: str, usual: Array, method: Method
) -> Coefficients:
    """The coefficients of the columns that involve the exposure, starting from the `usual` ones."""
    specification, sample = cases.specification, cases.sample
    others = [name for name in specification.regressors if name != exposure]
    saturated = _is_saturated(cases, others)
    rows = cases.rows if saturated else Rows.of(sample, specification.names, method.seed, True)
    kept = rows.where(map(Key, specification.names))
    codes = {name: column.codes for name, column in rows.columns.items()}
    codes = {name: np.where(kept, own, own[kept.argmax()]) for name, own in codes.items()}
    own = cases.regressors.involving(exposure)
    columns = cases.regressors.at(codes, rows.size)[:, own]
    outcome, mass = cases.response[codes[specification.outcome]], rows.mass * kept
    learners = Learners(rows, replace(method, model="flexible"), others * saturated)

    def mean(target: Array, weight: Array) -> Array:
        return np.where(kept, learners.fit(others, target, weight).predict({}), 0)

    estimate, linear = np.zeros(own.sum()), np.zeros(rows.size)
    if not saturated:
        chance = learners.fit(specification.regressors, outcome, mass).predict({})
        estimate, linear = np.nan_to_num(usual[own]), logit(chance.clip(1e-3, 1 - 1e-3))
    for _ in range(_STEPS_BY_STRATA if saturated else _STEPS_BY_LEARNERS):
        chance = expit(np.where(kept, linear, 0))
        spread = (chance * (1 - chance)).clip(1e-12 if saturated else 1e-3)
        weight, working = mass * spread, linear + (outcome - chance) / spread
        centred = columns - np.column_stack([mean(column, weight) for column in columns.T])
        linear = columns @ estimate + mean(working - columns @ estimate, weight)
        bread = np.linalg.pinv((centred.T * weight) @ centred)
        step = bread @ ((weight * np.where(kept, working - linear, 0)) @ centred)
        estimate, linear = estimate + step, linear + centred @ step
    # Nothing is learnt of a column that the free part explains, or whose steps do not shrink.
    spreads = weight @ (columns - np.average(columns, 0, mass)) ** 2
    lost = (weight @ centred**2 <= _LEAST_LEFT * spreads) | np.isnan(usual[own])
    lost |= saturated & (abs(step) * np.ptp(columns, axis=0) > 1e-2)
    estimate[lost] = np.nan
    scores = centred * np.where(kept, outcome - expit(linear), 0)[:, None]
    influence = (scores @ bread * rows.mass.sum())[rows.of_row]
    drawn = sample.design.replicates(np.random.default_rng(cases.seed), cases.draws)
    draws = np.reshape([w @ influence / w.sum() for w in drawn], (-1, len(estimate))) + estimate
    how = "a mean in each stratum" if saturated else "a cross-fitted learner"
    model = f"{quote(specification.outcome)} ~ the terms in {quote(exposure)} + {how}"
    models = [f"{model} of {listed(others)} (logistic, complete rows)"] if others else []
    return Coefficients(estimate, estimate, influence, draws, kept[rows.of_row], models)


def _is_saturated(cases: CompleteCases, others: list[str]) -> bool:
    """Whether the strata of the others have many people, or else show every combination."""
    columns = cases.rows.columns
    strata = prod(columns[name].size for name in others)
    people = cases.kept[cases.rows.of_row] @ cases.sample.design.counts
    whole = cases.kept.sum() == prod(column.size for column in columns.values())
    return bool(whole or people >= _WELL_FILLED * strata)


def free_terms(cases: CompleteCases, exposure: str) -> str:
    """Terms for any function of a few categories, and otherwise for curves and their products."""
    others = [name for name in cases.specification.regressors if name != exposure]
    if _is_saturated(cases, others):
        return ":".join(f"C(`{name}`)" for name in others) or "1"
    columns = [cases.rows.columns[name] for name in others]
    lines = [f"C(`{c.name}`)" if c.categorical else f"scale(`{c.name}`)" for c in columns]
    size = 3 + int(len(cases.target) ** (1 / 5) / 2)
    curves = [f"cr(`{c.name}`, df={size})" for c in columns if c.continuous]
    return " + ".join([*lines, *curves, *map(":".join, combinations(lines, 2))])
