"""Solving with a symmetric positive definite matrix, dense or sparse."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import diags_array, issparse
from scipy.sparse.linalg import splu

from reasoner.data.arrays import Array

# A dense matrix of this order is factorised in about a tenth of a second.
MOST_DENSE = 2000
# A sparse matrix with this share of its entries is quicker to multiply as a dense one.
_FULL = 0.1


def factorise(matrix: Any, diagonal: Array) -> Callable[[Array], Array]:
    """A solver for the matrix plus a diagonal. Raises LinAlgError if rounding makes it singular."""
    if len(diagonal) > MOST_DENSE and issparse(matrix):
        matrix = (matrix + diags_array(diagonal)).tocsc()
        try:
            return splu(matrix, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve  # type: ignore[no-any-return]
        except RuntimeError as error:
            raise np.linalg.LinAlgError from error
    matrix = matrix.toarray() if issparse(matrix) else matrix.copy()
    matrix.flat[:: len(diagonal) + 1] += diagonal
    # On small matrices, scipy's checks around these two take longer than they do.
    factor, failed = lapack.dpotrf(matrix.T, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError
    return lambda force: lapack.dpotrs(factor, force)[0] if len(force) else force


class Gram:
    """The matrix `rows.T @ diag(weights) @ rows`, which is never formed if the rows are few."""

    def __init__(self, rows: Any, weights: Array) -> None:
        count, width = rows.shape
        self._wide = 1.5 * count < width and count * width < MOST_DENSE**2
        if issparse(rows) and (self._wide or rows.nnz > _FULL * count * width):
            rows = rows.toarray()
        scales = np.sqrt(weights)
        self._root = diags_array(scales) @ rows if issparse(rows) else scales[:, None] * rows
        self.diagonal: Array = (self._root**2).sum(0)
        if not self._wide:
            self._matrix = self._root.T @ self._root
            if issparse(rows):
                self._matrix = (
                    self._matrix.tocsr() if width > MOST_DENSE else self._matrix.toarray()
                )

    def __matmul__(self, vector: Array) -> Array:
        return np.asarray(self._root @ vector @ self._root if self._wide else self._matrix @ vector)

    def solver(self, kept: Array, diagonal: Array) -> Callable[[Array], Array]:
        """As `factorise`, for some of its rows and columns."""
        if not self._wide:
            return factorise(self._matrix[kept][:, kept], diagonal)
        # By Woodbury's identity.
        scales = diagonal**-0.5
        root = self._root.take(kept, 1)
        root *= scales
        solve = factorise(root @ root.T, np.ones(len(root)))
        return lambda force: scales * (scales * force - solve(root @ (scales * force)) @ root)
