"""Solving with a symmetric positive definite matrix, dense or sparse."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import diags_array, issparse
from scipy.sparse.linalg import splu

from reasoner.data.arrays import Array

# A dense matrix of this order is factorised in about a tenth of a second.
MOST_DENSE = 2000


def factorise(matrix: Any, diagonal: Array) -> Callable[[Array], Array]:
    """A solver for the matrix plus a diagonal. Raises LinAlgError if rounding makes it singular."""
    if len(diagonal) > MOST_DENSE and issparse(matrix):
        matrix = (matrix + diags_array(diagonal)).tocsc()
        try:
            return splu(matrix, diag_pivot_thresh=0).solve  # type: ignore[no-any-return]
        except RuntimeError as error:
            raise np.linalg.LinAlgError from error
    matrix = matrix.toarray() if issparse(matrix) else matrix.copy()
    matrix.flat[:: len(diagonal) + 1] += diagonal
    factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return partial(cho_solve, factor, check_finite=False)
