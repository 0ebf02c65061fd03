"""A large sparse X that is mostly filled is read as a dense one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import lasso
from fastsparse._design.dense import DenseMatrix
from fastsparse._inputs.matrix import read_matrix

GENOTYPES = np.random.default_rng(0).integers(0, 3, (8000, 50), np.int8)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_it_gives_the_exact_fit(form):
    X, coef = form(GENOTYPES), np.arange(50.0)
    assert isinstance(read_matrix(X), DenseMatrix)
    fit = lasso.fit(X, 3 + GENOTYPES @ coef, 0.0)
    assert_allclose(fit.coef, coef, atol=1e-8)
    assert_allclose(fit.predict(X), 3 + GENOTYPES @ coef)


def test_an_emptier_one_stays_sparse():
    X = sparse.hstack([sparse.csc_array(GENOTYPES), sparse.csc_array((8000, 60))])
    assert not isinstance(read_matrix(X), DenseMatrix)


def test_it_is_still_inspected():
    X = sparse.csr_array(GENOTYPES)
    X.indices[-1] = 50
    with pytest.raises(ValueError, match="broken sparse matrix"):
        lasso.fit(X, np.ones(8000), 1.0)
