"""For each coefficient, what it rests on and whether the usual fit would have been unbiased."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress

import numpy as np

from reasoner.data.arrays import Array, group
from reasoner.estimation.coefficients.direct import CompleteCases, independent
from reasoner.estimation.coefficients.grounds import Ground, Grounds, Law
from reasoner.estimation.coefficients.odds import Exposure
from reasoner.estimation.solution import Estimates


def _terms(cases: CompleteCases, chosen: Array, everything: str = "every coefficient") -> str:
    return everything if chosen.all() else ", ".join(compress(cases.regressors.labels, chosen))


def on_grounds(chosen: list[Ground], cases: CompleteCases) -> Iterator[str]:
    left = np.ones(len(cases.regressors.labels), bool)
    for law, result, _ in chosen:
        own = Exposure(cases, result.query.exposures[0]).known if law is Law.ODDS else left
        if not own.any():
            continue
        start = f"{_terms(cases, own, 'Every coefficient')}: from {result.query}"
        if law is Law.JOINT:
            yield f"{start}. This is the fit of the whole population, however well it describes it."
        else:
            others = law is Law.ODDS and len(result.query.given) > 1
            freely = " The other regressors' part was fitted freely." * others
            yield f"{start} alone, so the model must be right.{freely}"
        left = left & ~own
    if left.any():
        yield (
            f"{_terms(cases, left, 'Every coefficient')}: NA. Only odds ratios are known to be"
            " recoverable, since the loss of rows adds an unknown function of the other regressors"
            " to the logit."
        )


def on_separation(cases: CompleteCases, usual: Array) -> Iterator[str]:
    if (lost := np.isnan(usual)).any():
        terms = _terms(cases, lost)
        yield f"NA for {terms}: no finite value fits, as the terms separate the outcomes."


def on_fixed(cases: CompleteCases, found: Estimates, usual: Estimates) -> Iterator[str]:
    """Rounding and fitted models leave a trace of an error even where there is nothing to learn."""
    ours, theirs = (abs(its.influence[: cases.sample.size]).sum(axis=0) for its in (found, usual))
    if (fixed := (ours < 0.01 * theirs) & ~np.isnan(usual.values[0])).any():
        yield f"The graph's absent edges fix {_terms(cases, fixed)}, whatever the data show."


def on_usual_fit(grounds: Grounds, cases: CompleteCases) -> Iterator[str]:
    start, sound = "The usual fit on complete cases", np.zeros(len(cases.regressors.labels), bool)
    if grounds.keeps(grounds.joint):
        yield f"{start} is unbiased for every coefficient."
        return
    if grounds.keeps(grounds.conditional):
        sound[:] = True
    elif cases.specification.family == "binomial" and cases.binary:
        distorted = grounds.distorted()
        within = np.array([names <= distorted for names in cases.regressors.variables])
        sound = ~within & _spans_all_functions(cases, distorted, within)
    if sound.any():
        yield f"{start} is unbiased for {_terms(cases, sound)} if the regression is well specified."
    if not sound.all():
        yield f"{start} can be biased for {_terms(cases, ~sound)}."


def _spans_all_functions(cases: CompleteCases, names: set[str], within: Array) -> bool:
    """Whether the columns in these variables alone can absorb any shift of the logit."""
    combinations = group([cases.codes[name] for name in names], len(cases.target))[1]
    columns = cases.regressors.complete[combinations][:, within]
    return bool(within.any() and independent(columns).sum() == len(combinations))
