"""One test of independence for columns of any kind, under any design.

Each side becomes a few scores, from which the conditions are fitted away. Under independence, the
products of one side's residuals with the other's have mean zero: the generalised covariance
measure of Shah and Peters. The design gives the variance of those means.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc, fdtrc

from reasoner.data.arrays import Array, group, group_sums
from reasoner.data.columns import FEW_LEVELS, Column
from reasoner.data.design import Design
from reasoner.data.sample import Sample
from reasoner.falsification.implied import Independence
from reasoner.falsification.residuals import (
    NEGLIGIBLE,
    dummies,
    flexible_terms,
    neighbourhoods,
    shares_below,
    within_strata,
)

# Numbers with more levels than this are scored by a cubic in their ranks.
_FEW_NUMBERS = 8
_UNITS_FOR_A_STRATUM = 3
# Regressions take a random part of more rows than this.
_MOST_FITTED_ROWS = 50_000
_MOST_LEVERAGE = 0.9
_RIDGE = 1e-8


class Tested(NamedTuple):
    p: float
    rows: int


def put_to_test(independence: Independence, sample: Sample, among: Array) -> Tested | None:
    """Test on the rows at the positions `among`. None if a side does not vary there."""
    for indicator in independence.observed:
        among = among[sample.columns[indicator].codes[among] == 0]
    if len(among) < 2:
        return None
    design = sample.design.subset(among)
    names = independence.one, independence.other, *independence.given
    one, other, *given = (
        replace(sample.columns[name], codes=sample.columns[name].codes[among]) for name in names
    )
    strata, examples = group((column.codes for column in given), len(among))
    # Rows of one PSU with the same conditions are worth little more than one.
    units = (
        design.people if design.psus is None else len(group([design.psus, strata], len(among))[1])
    )
    stratified = not given or len(examples) * _UNITS_FOR_A_STRATUM <= units
    if not stratified and len(among) > _MOST_FITTED_ROWS:
        return put_to_test(independence, sample, among[random_rows(len(among), _MOST_FITTED_ROWS)])
    left, right = _scores(one), _scores(other)
    if not left.size or not right.size:
        return None
    weights, terms = design.weights, np.zeros((len(among), 0))
    if not stratified:
        units = min(units, len(among))
        strata = neighbourhoods(given, units)
        terms = flexible_terms(given, np.c_[left[:, 0], right[:, 0]], strata, weights, units)
    residuals = within_strata(np.c_[left, right], strata, weights)
    residuals -= terms @ (terms.T @ (weights[:, None] * residuals))
    left, right = (_whitened(side, weights) for side in np.hsplit(residuals, [left.shape[1]]))
    if not left.size or not right.size:
        return None
    products = (left[:, :, None] * right[:, None, :]).reshape(len(among), -1)
    return Tested(_p_value(products, _leverage(strata, terms, design), design), design.people)


def rough_p(
    independences: Sequence[Independence], sample: Sample, among: Array
) -> dict[Independence, float]:
    """Quick p-values from partial correlations of the scores, blind to interactions and PSUs."""
    names = {name for test in independences for name in (test.one, test.other, *test.given)}
    blocks, places, width = [np.ones((len(among), 1))], {}, 1
    for name in sorted(names):
        column = sample.columns[name]
        codes = column.codes[among]
        shown = _scores(replace(column, codes=codes[codes >= 0]))
        blocks.append(np.zeros((len(among), shown.shape[1])))
        blocks[-1][codes >= 0] = shown
        places[name] = list(range(width, width := width + blocks[-1].shape[1]))
    scores = np.hstack(blocks) * np.sqrt(sample.weights[among, None])
    moments, found = {}, {}
    for test in independences:
        if test.observed not in moments:
            rows = np.ones(len(among), bool)
            for indicator in test.observed:
                rows &= sample.columns[indicator].codes[among] == 0
            kept = scores[rows]
            moments[test.observed] = kept.T @ kept, sample.design.counts[among][rows].sum()
        gram, people = moments[test.observed]
        given = [0, *(at for name in test.given for at in places[name])]
        one, other = places[test.one], places[test.other]
        if people and one and other:
            part = gram[order := given + one + other][:, order] / gram[0, 0]
            # The factor's last block holds what the other side has beyond all before it.
            factor = np.linalg.cholesky(part + _RIDGE * np.eye(len(part)))[-len(other) :]
            shared, both = factor[:, len(given) : -len(other)], factor[:, len(given) :]
            explained = np.vdot(shared, np.linalg.solve(both @ both.T, shared))
            found[test] = float(chdtrc(len(one) * len(other), people * explained))
    return found


def random_rows(size: int, most: int) -> Array:
    """Positions in order: all, or always the same random `most`."""
    if size <= most:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).choice(size, most, replace=False))


def adjusted(p: Array) -> Array:
    """Holm's adjustment, which keeps the chance of any false rejection at the level.

    >>> adjusted(np.array([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p)
    scaled = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.asarray(np.minimum(scaled, 1)[np.argsort(order)])


def _scores(column: Column) -> Array:
    if column.numeric and column.size > _FEW_NUMBERS:
        return np.asarray(legvander(2 * shares_below(column) - 1, 3)[:, 1:])
    return dummies(column.codes, FEW_LEVELS - 1)


def _whitened(residuals: Array, weights: Array) -> Array:
    """Combinations of the columns that are uncorrelated and have variance 1."""
    values, vectors = np.linalg.eigh((residuals.T * weights) @ residuals / weights.sum())
    kept = values > NEGLIGIBLE
    return np.asarray(residuals @ (vectors[:, kept] / np.sqrt(values[kept])))


def _leverage(strata: Array, terms: Array, design: Design) -> Array:
    """How much of each row's fit comes from itself, or from its PSU."""
    weights, mass = design.weights, np.bincount(strata, design.weights)[strata]
    leverage = (1 / mass + np.einsum("ij,ij->i", terms, terms)) * weights / design.counts
    if design.psus is not None:
        mates, _ = group([design.psus, strata], len(strata))
        totals = group_sums(terms, design.psus, weights)[design.psus]
        shared = np.bincount(mates, weights)[mates] / mass + np.einsum("ij,ij->i", terms, totals)
        leverage = np.maximum(leverage, shared)
    return np.asarray(np.minimum(leverage, _MOST_LEVERAGE))


def _p_value(products: Array, leverage: Array, design: Design) -> float:
    """The squared means against their variances, by Satterthwaite's F as Rao and Scott use it."""
    shares = design.weights / design.weights.sum()
    # A fit comes nearer to its own rows than the truth does.
    spread = design.covariance(products / np.sqrt(1 - leverage)[:, None])
    # A rare cell that happens to be empty shows no variance, so take at least that of pure chance.
    chance = (shares**2 / design.counts).sum() / (1 - shares @ leverage)
    variances = np.maximum(np.linalg.eigvalsh(spread), chance)
    freedom = variances.sum() ** 2 / (variances**2).sum()
    ratio = ((shares @ products) ** 2).sum() / variances.sum()
    return float(fdtrc(freedom, freedom * design.degrees_of_freedom, ratio))
