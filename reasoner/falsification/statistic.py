"""One test of independence for columns of any kind, under any design.

Each side becomes a few scores, from which the conditions are fitted away. Under independence, the
products of one side's residuals with the other's have mean zero: the generalised covariance
measure of Shah and Peters. The design gives the variance of those means.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc, fdtrc

from reasoner.data.arrays import Array, group, group_sums, interactions, within_strata
from reasoner.data.columns import FEW_LEVELS, Column
from reasoner.data.design import Design
from reasoner.falsification.implied import Independence
from reasoner.falsification.people import People
from reasoner.falsification.residuals import (
    dummies,
    flexible_terms,
    neighbourhoods,
    shares_below,
    whitened,
)

# Numbers with more levels than this are scored by a cubic in their ranks.
_FEW_NUMBERS, _DEGREE = 8, 3
_UNITS_FOR_A_STRATUM = 3
# Past these sizes, a test takes a random part of the people.
_MOST_FITTED_ROWS, _MOST_PRODUCTS = 50_000, 20_000_000
_MOST_LEVERAGE = 0.9
_RIDGE = 1e-8


class Tested(NamedTuple):
    p: float
    rows: int


def put_to_test(independence: Independence, everyone: People) -> Tested | None:
    """None if a side does not vary among the rows that can test it."""
    rows = np.flatnonzero(everyone.observed(independence.observed))
    if len(rows) < 2:
        return None
    sides = independence.one, independence.other
    people = everyone.part(rows, (*sides, *independence.given))
    tested = _test(people)
    # A dozen whole numbers may be a scale or the codes of sites, so they are tried both ways.
    codes = [c for name in sides if (c := people.columns[name]).categorical and _by_rank(c)]
    nominal = {column.name: replace(column, nominal=True) for column in codes}
    if tested and codes and (again := _test(People({**people.columns, **nominal}, people.design))):
        return Tested(min(2 * tested.p, 2 * again.p, 1), tested.rows)
    return tested


def _test(people: People) -> Tested | None:
    """Test the first two columns, given the rest."""
    names = list(people.columns)
    most = _MOST_PRODUCTS // prod(max(_width(people.columns[name]), 1) for name in names[:2])
    if _strata(people, names[2:]) is None:
        most = min(most, _MOST_FITTED_ROWS)
    people = people.thinned(most)
    (one, other, *given), design = people.columns.values(), people.design
    left, right = _scores(one), _scores(other)
    if not left.size or not right.size:
        return None
    weights, terms = design.weights, np.zeros((people.size, 0))
    if (strata := _strata(people, names[2:])) is None:
        units = min(_units(design, group((c.codes for c in given), people.size)[0]), people.size)
        strata = neighbourhoods(given, units)
        terms = flexible_terms(given, np.c_[left[:, 0], right[:, 0]], strata, weights, units)
    residuals = within_strata(np.c_[left, right], strata, weights)
    residuals -= terms @ (terms.T @ (weights[:, None] * residuals))
    shares = weights / weights.sum()
    left, right = (whitened(side, shares) for side in np.hsplit(residuals, [left.shape[1]]))
    if not left.size or not right.size:
        return None
    products = interactions(left, right)
    return Tested(_p_value(products, _leverage(strata, terms, design), design), design.people)


def rough_p(independences: Sequence[Independence], people: People) -> dict[Independence, float]:
    """Quick p-values from partial correlations of the scores, blind to interactions and PSUs."""
    names = {name for test in independences for name in (test.one, test.other, *test.given)}
    blocks, places, width = [np.ones((people.size, 1))], {}, 1
    for name in sorted(names):
        column = people.columns[name]
        codes = column.codes[~column.absent]
        shown = _scores(replace(column, codes=codes, nominal=column.categorical))
        blocks.append(np.zeros((people.size, shown.shape[1])))
        blocks[-1][~column.absent] = shown
        places[name] = list(range(width, width := width + blocks[-1].shape[1]))
    scores = np.hstack(blocks) * np.sqrt(people.design.weights[:, None])
    moments, found = {}, {}
    for test in independences:
        if test.observed not in moments:
            rows = people.observed(test.observed)
            kept = scores[rows]
            moments[test.observed] = kept.T @ kept, people.design.counts[rows].sum()
        gram, count = moments[test.observed]
        given = [0, *(at for name in test.given for at in places[name])]
        one, other = places[test.one], places[test.other]
        if count and one and other:
            part = gram[order := given + one + other][:, order] / gram[0, 0]
            # The factor's last block holds what the other side has beyond all before it.
            factor = np.linalg.cholesky(part + _RIDGE * np.eye(len(part)))[-len(other) :]
            shared, both = factor[:, len(given) : -len(other)], factor[:, len(given) :]
            explained = np.vdot(shared, np.linalg.solve(both @ both.T, shared))
            found[test] = float(chdtrc(len(one) * len(other), count * explained))
    return found


def _strata(people: People, given: Sequence[str]) -> Array | None:
    """Each row's stratum of the conditions, if those are large enough to need no regression."""
    strata, examples = group((people.columns[name].codes for name in given), people.size)
    enough = len(examples) * _UNITS_FOR_A_STRATUM <= _units(people.design, strata)
    return strata if enough or not given else None


def _units(design: Design, strata: Array) -> int:
    """Rows of one PSU with the same conditions are worth little more than one."""
    if design.psus is None:
        return design.people
    return len(group([design.psus, strata], len(strata))[1])


def _by_rank(column: Column) -> bool:
    return column.numeric and column.size > (FEW_LEVELS if column.nominal else _FEW_NUMBERS)


def _width(column: Column) -> int:
    return _DEGREE if _by_rank(column) else min(column.size, FEW_LEVELS) - 1


def _scores(column: Column) -> Array:
    if _by_rank(column):
        return np.asarray(legvander(2 * shares_below(column) - 1, _DEGREE)[:, 1:])
    return dummies(column.codes, _width(column))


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
