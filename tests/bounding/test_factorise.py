"""The local search's linear algebra, against numpy on the full matrix."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from reasoner.bounding.factorise import Gram


@pytest.mark.parametrize("form", [np.array, csr_array])
@pytest.mark.parametrize("shape", [(4, 30), (30, 8)])
def test_a_gram_matrix_acts_as_if_it_were_formed(shape, form):
    random = np.random.default_rng(0)
    rows, weights = random.normal(size=shape), random.random(shape[0])
    gram, matrix = Gram(form(rows), weights), rows.T @ np.diag(weights) @ rows
    vector, kept = random.random(shape[1]), np.arange(1, shape[1], 2)
    assert np.allclose(gram.diagonal, matrix.diagonal())
    assert np.allclose(gram @ vector, matrix @ vector)
    damped = matrix[np.ix_(kept, kept)] + np.diag(vector[kept])
    assert np.allclose(damped @ gram.solver(kept, vector[kept])(1.0 * kept), kept)
