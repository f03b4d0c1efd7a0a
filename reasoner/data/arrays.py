"""Grouping and matching rows that are given as columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]


def code_type(levels: int) -> np.dtype[Any]:
    """The smallest type that holds each level's code and -1."""
    return np.min_scalar_type(-levels - 1)


def group(columns: Iterable[Array], size: int) -> tuple[Array, Array]:
    """Number the distinct rows in sorted order: each row's number, and a row for each number.

    >>> group([np.array([5, 2, 5])], 3)[0].tolist()
    [1, 0, 1]
    """
    if not size:
        return np.zeros(0, np.int32), np.zeros(0, np.int32)
    packed, span = np.zeros(size, np.int16), 1
    for column in columns:
        if column.dtype.kind == "f":
            column = pd.factorize(column, sort=True, use_na_sentinel=False)[0]
        low = int(column.min())
        levels = int(column.max()) - low + 1
        if span * levels >= 2**62:
            packed, examples = _renumber(packed, span)
            span = len(examples)
        # Narrow numbers are much quicker.
        widest = span * levels + abs(low)
        packed = packed.astype(np.promote_types(packed.dtype, code_type(widest)), copy=False)
        packed *= levels
        packed += column
        if low:
            packed -= low
        span *= levels
    return _renumber(packed, span)


def ranked(values: Array) -> tuple[Array, Array]:
    """As `group` for one column, by sorting, in half np.unique's memory."""
    order = values.argsort()
    rising, ranks = values.take(order), np.zeros(len(values), np.int32)
    ranks[order[1:]] = np.cumsum(rising[1:] != rising[:-1], dtype=np.int32)
    return _renumber(ranks, int(ranks.max(initial=-1)) + 1)


def group_sums(values: Array, groups: Array, weights: Array | None = None, count: int = 0) -> Array:
    """For each group, and at least `count` of them, the weighted sum of each column."""
    if values.shape[1] == 1:
        column = values[:, 0] if weights is None else weights * values[:, 0]
        return np.bincount(groups, column, count)[:, None]
    from scipy.sparse import csc_array

    size, count = len(groups), max(count, int(groups.max(initial=-1)) + 1)
    entries = np.ones(size) if weights is None else weights, groups, np.arange(size + 1)
    return np.asarray(csc_array(entries, (count, size)) @ values)


def within_strata(values: Array, strata: Array, weights: Array) -> Array:
    """The values less their stratum's weighted mean."""
    means = group_sums(values, strata, weights) / np.bincount(strata, weights)[:, None]
    return np.asarray(values - means[strata])


def interactions(left: Array, right: Array) -> Array:
    """Each column of one matrix times each column of the other."""
    return np.asarray(left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


def align(
    left: Sequence[Array], left_size: int, right: Sequence[Array], right_size: int
) -> tuple[Array, Array, int]:
    """Number the rows of two tables so that equal rows share a number; also the count."""
    both = (np.concatenate(pair) for pair in zip(left, right, strict=True))
    numbers, examples = group(both, left_size + right_size)
    return numbers[:left_size], numbers[left_size:], len(examples)


def _renumber(packed: Array, span: int) -> tuple[Array, Array]:
    if span > 4 * len(packed) + 1024:
        if len(pd.unique(packed[::10])) * 20 > len(packed):
            return ranked(packed)
        # Few distinct values are quicker to hash than to sort.
        packed, distinct = pd.factorize(packed, sort=True)
        span = len(distinct)
    examples, places = np.full(span, -1, np.int32), packed.astype(np.intp, copy=False)
    examples[places] = np.arange(len(packed), dtype=np.int32)
    present = examples >= 0
    if present.all():
        return packed.astype(np.int32), examples
    return (np.cumsum(present, dtype=np.int32) - 1).take(places), examples[present]
