"""What is left of some columns once their conditions are fitted, however curved the relation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, combinations_with_replacement, islice
from math import prod

import numpy as np
from scipy.special import ndtri

from reasoner.data.arrays import Array, group, interactions, within_strata
from reasoner.data.columns import Column

_MOST_TERMS = 300
_NEIGHBOURS = 3
# In more dimensions than this, no rows are near each other.
_MOST_HALVED = 4
_MOST_KNOTS, _KNOTS_FOR_A_FIT = 30, 10
_HIGHEST_DEGREE, _MOST_TIMES = 7, 3
# Terms to choose from, the values that they may hold in all, and what a pair of amounts takes.
_MOST_CANDIDATES, _MOST_NUMBERS, _CANDIDATES_FOR_A_PAIR = 2_000, 15_000_000, 30
_WAVES = np.array([(one, other) for one in (1, 2) for other in (-2, -1, 1, 2)], np.int8).T
# Directions with less of the variance than this are rounding error.
_NEGLIGIBLE = 1e-10


def neighbourhoods(given: Sequence[Column], units: int) -> Array:
    """Strata of a few like rows, made by halving along each amount in turn.

    They shrink as the rows grow, and so take up the steps and bends that no fixed terms can.
    """
    rows = len(given[0].codes)
    strata, examples = group((column.codes for column in given if column.categorical), rows)
    if len(examples) * _NEIGHBOURS > units:
        strata = np.zeros(rows, int)
    amounts = [column for column in given if not column.categorical]
    last = -1
    while len(amounts) <= _MOST_HALVED and last < (last := strata.max()):
        for column in amounts:
            # Ties stay together. Their order, or their rows of counts, may follow what is tested.
            ties, sizes = group([strata, column.codes], rows)[0], np.bincount(strata)
            upper = _middles(np.bincount(ties))[ties] > _middles(sizes)[strata]
            large = sizes * units >= 2 * _NEIGHBOURS * rows
            strata, _ = group([strata, large[strata] & upper], rows)
    return strata


def flexible_terms(
    given: Sequence[Column], leading: Array, strata: Array, weights: Array, units: int
) -> Array:
    """Splines and products of the conditions within strata, orthonormal under the weights.

    `leading` has a column for each side that is to be fitted, and `units` is how many independent
    rows there are.
    """
    room = min(_MOST_TERMS, (units - int(strata.max())) * 2 // 5)
    amounts = [column for column in given if not column.categorical]
    codes = [column.codes for column in given if column.categorical]
    # A few categories are crossed in full.
    if codes and len((crossed := group(codes, len(weights)))[1]) <= room // 8:
        codes = [crossed[0]]
    # For each condition, its terms of degree 1, 2 and so on.
    powers = [*map(_powers, amounts), *([dummies(its, _MOST_TERMS)] for its in codes)]
    terms = [np.ones((len(weights), 1)), *(its[0] for its in powers)]

    def curves_of_fits() -> list[Array]:
        """A curve of a sum of many conditions is beyond their products, but not beyond its fit."""
        if len(powers) < 2:
            return []
        basis = _orthonormal(np.column_stack(terms), weights)
        fits = (leading.T * weights) @ basis @ basis.T
        return [_spline(fit, min(_KNOTS_FOR_A_FIT, room // 10)) for fit in fits]

    if len(powers) > 1:
        most = min(_MOST_CANDIDATES, _MOST_NUMBERS // len(weights))
        candidates = [*map(_hinges, amounts), *_products(powers, most, _MOST_TIMES)]
        candidates += islice(_surfaces(amounts), most // _CANDIDATES_FOR_A_PAIR)
        terms += _telling(candidates, terms, leading, weights, room // 2)
    terms += curves_of_fits()
    for column in amounts:
        share = room // len(amounts)
        knots = min(max(share // 4, min(share * 2 // 3, 8)), _MOST_KNOTS)
        terms.append(_spline(column.numbers[column.codes], knots))
    terms += _products(powers, room - sum(term.shape[1] for term in terms), _HIGHEST_DEGREE)
    terms += curves_of_fits()
    return _orthonormal(np.column_stack(terms), weights, strata)


def shares_below(column: Column) -> Array:
    """Each row's rank among the rows, from 0 to 1."""
    return np.asarray(_middles(np.bincount(column.codes))[column.codes] / len(column.codes))


def _middles(counts: Array) -> Array:
    return np.asarray(counts.cumsum() - counts / 2)


def dummies(codes: Array, most: int) -> Array:
    """A column for each of the most frequent codes. The others share the place of the reference."""
    counts = np.bincount(codes)
    frequent = np.argsort(-counts, kind="stable")[: max(min(most, np.count_nonzero(counts) - 1), 0)]
    return np.asarray(codes[:, None] == frequent, float)


def _telling(
    candidates: list[Array], terms: list[Array], sides: Array, weights: Array, most: int
) -> list[Array]:
    """The few candidates that best fit either side, taken one by one while they beat chance.

    The choice is blind to whether a term moves the sides together or apart.
    """
    root = np.sqrt(weights)[:, None]
    pool = np.column_stack([root[:, :0], *candidates])
    pool *= root
    basis, sides = _orthonormal(np.column_stack(terms), weights) * root, sides * root
    least = _NEGLIGIBLE**0.5 * (sizes := np.einsum("ij,ij->j", pool, pool))
    sizes = sizes - ((basis.T @ pool) ** 2).sum(axis=0)
    known = basis.shape[1]
    while basis.shape[1] - known < most and (unused := sizes > least).any():
        sides = sides - basis @ (basis.T @ sides)
        shared = (pool.T @ sides) ** 2 @ (1 / ((sides**2).mean(axis=0) + _NEGLIGIBLE))
        gains = shared / np.where(unused, sizes, np.inf)
        if gains.max() < 2 * np.log(len(gains) + 1):
            break
        best = pool[:, gains.argmax()]
        best = best - basis @ (basis.T @ best)
        basis = np.c_[basis, best / np.linalg.norm(best)]
        sizes = sizes - (basis[:, -1] @ pool) ** 2
    return [basis[:, known:] / root]


def _surfaces(amounts: Sequence[Column]) -> Iterator[Array]:
    """For each two amounts, slow waves in several directions, and slopes that change halfway."""
    scores = [ndtri(shares_below(column)).astype(np.float32) for column in amounts]
    for pair in map(np.column_stack, combinations(scores, 2)):
        phases = pair @ _WAVES
        yield np.c_[np.sin(phases), np.cos(phases), pair * np.sign(pair[:, ::-1])]


def _hinges(column: Column) -> Array:
    amounts = column.numbers[column.codes]
    return np.asarray(abs(amounts[:, None] - np.quantile(amounts, np.linspace(0.1, 0.9, 9))))


def _products(powers: list[list[Array]], room: int, highest: int) -> Iterator[Array]:
    """All products of each degree, while they have no more columns than there is room for."""
    for degree in range(2, highest + 1):
        products = []
        for chosen in combinations_with_replacement(range(len(powers)), degree):
            parts = Counter(chosen).items()
            if all(power <= len(powers[at]) for at, power in parts):
                products.append([powers[at][power - 1] for at, power in parts])
                room -= prod(factor.shape[1] for factor in products[-1])
            if room < 0:
                return
        yield from (reduce(interactions, factors) for factors in products)


def _powers(column: Column) -> list[Array]:
    """Beyond the first, powers are those of the normal scores, which no outlier can dominate."""
    amounts, scores = column.numbers[column.codes, None], ndtri(shares_below(column))[:, None]
    powers = np.cumprod(np.repeat(scores[None], _HIGHEST_DEGREE, axis=0), axis=0)
    return [amounts - amounts.mean(), *powers[1:]]


def _spline(amounts: Array, knots: int) -> Array:
    """Straight pieces that meet at quantiles, as tents."""
    places = np.unique(np.quantile(amounts, np.linspace(0, 1, max(knots, 2))))
    position = np.interp(amounts, places, np.arange(len(places)))
    return np.asarray(np.maximum(1 - abs(position[:, None] - np.arange(1, len(places))), 0))


def _orthonormal(terms: Array, weights: Array, strata: Array | None = None) -> Array:
    sizes = np.sqrt(np.einsum("i,ij,ij->j", weights, terms, terms))
    centred = terms if strata is None else within_strata(terms, strata, weights)
    return whitened(centred / np.where(sizes, sizes, 1), weights)


def whitened(columns: Array, weights: Array) -> Array:
    """Combinations of the columns that are orthonormal under the weights."""
    root = columns * np.sqrt(weights)[:, None]
    values, vectors = np.linalg.eigh(root.T @ root)
    kept = values > _NEGLIGIBLE
    return np.asarray(columns @ (vectors[:, kept] / np.sqrt(values[kept])))
