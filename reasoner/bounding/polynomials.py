"""Sums of products of inputs, with their derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from reasoner.data.arrays import Array

# Up to this many entries, a dense matrix is quicker than a sparse one.
_MOST_DENSE = 100_000


class Monomials(NamedTuple):
    """Each is added to one output."""

    outputs: Array
    # The inputs to multiply: an array of their positions for each factor.
    factors: Sequence[Array]
    weights: Array | float = 1.0


class Pattern:
    """The places of the terms in a matrix. Terms in one place add up."""

    def __init__(self, rows: Array, columns: Array, shape: tuple[int, int]) -> None:
        self._places, self._shape = (rows * shape[1] + columns).ravel(), shape
        self._sparse: tuple[Array, Array] | None = None

    def matrix(self, terms: Array) -> Any:
        """Dense or sparse."""
        height, width = self._shape
        if (size := height * width) <= _MOST_DENSE:
            return np.bincount(self._places, terms, size)[:size].reshape(self._shape)
        if self._sparse is None:
            filled, self._places = np.unique(self._places, return_inverse=True)
            self._sparse = filled % width, np.searchsorted(filled, np.arange(height + 1) * width)
        return csr_array((np.bincount(self._places, terms), *self._sparse), self._shape)


class Polynomials:
    """Input 0 must be 1, and the others positive.

    >>> square = Polynomials([Monomials(np.array([0]), [np.array([1]), np.array([1])], 3)], 1, 2)
    >>> square.values(np.array([1, 2.0])).tolist(), square.slopes(np.array([1, 2.0]))[0, 1].item()
    ([12.0], 12.0)
    """

    def __init__(
        self, products: Sequence[Monomials], outputs: int, inputs: int, paired: bool = False
    ) -> None:
        """If `paired`, the other inputs are a point and 1 less it, and slopes are in that point."""
        self.shape = outputs, inputs
        self._outputs = np.concatenate([part.outputs for part in products])
        self._weights = np.concatenate(
            [part.weights * np.ones(len(part.outputs)) for part in products]
        )
        degree = max(1, *(len(part.factors) for part in products))
        self._factors, start = np.zeros((degree, len(self._outputs)), np.intp), 0
        for part in products:
            for place, factor in enumerate(part.factors):
                self._factors[place, start : start + len(factor)] = factor
            start += len(part.outputs)
        self._rates: Array | float = 1.0
        columns = self._factors
        if paired:
            inputs //= 2
            self._rates = np.where(columns > inputs, -1.0, columns > 0)
            columns = (columns - 1) % max(inputs, 1)
        self._pattern = Pattern(self._outputs, columns, (outputs, inputs))

    def values(self, inputs: Array) -> Array:
        return np.bincount(
            self._outputs, self._weights * inputs[self._factors].prod(0), self.shape[0]
        )

    def slopes(self, inputs: Array) -> Any:
        """The Jacobian, dense or sparse."""
        return self._pattern.matrix((self._shares(inputs) * self._rates).ravel())

    def gradient(self, inputs: Array, weights: Array) -> Array:
        """That of a weighted sum of the outputs."""
        shares = self._shares(inputs) * weights[self._outputs]
        return np.bincount(self._factors.ravel(), shares.ravel(), self.shape[1])

    def _shares(self, inputs: Array) -> Array:
        factors = inputs[self._factors]
        return np.asarray(self._weights * factors.prod(0) / (factors + 1e-300))
