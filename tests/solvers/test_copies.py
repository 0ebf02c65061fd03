"""Sparse columns that are multiples of others need never enter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from fastsparse import lasso
from fastsparse._kernels.design.copies import find_dominated
from fastsparse._strategy import forcing
from tests.oracle import Oracle


def rare_words(seed, n=12, p=150):
    rng = np.random.default_rng(seed)
    return rng.choice([1.0, 2, -2, 4], (n, p)) * (rng.random((n, p)) < 0.12), rng


@pytest.mark.kernels
@given(st.integers(0, 9999))
def test_of_each_direction_the_first_longest_column_is_left(seed):
    X, rng = rare_words(seed)
    weights, gains = 1.0 * rng.integers(0, 3, 12), rng.choice([0, 1, 2.0], 150)
    array, leaders, expected = sparse.csc_array(X), {}, np.zeros(150, bool)
    for j, column in enumerate(X[weights > 0].T):
        if gains[j] and column.any():
            first = column[column != 0][0]
            leaders.setdefault(tuple(column / first), []).append((-abs(first) * gains[j], j))
    for rivals in leaders.values():
        expected[[j for _, j in sorted(rivals)[1:]]] = True
    found = find_dominated(array.indptr, array.indices, array.data, weights, gains)
    assert found.tolist() == expected.tolist()


@given(
    seed=st.integers(0, 9999),
    standardize=st.booleans(),
    more=st.sampled_from(["", "lower", "l1_ratio", "penalty_factor", "sample_weight"]),
)
def test_the_fit_is_optimal_among_all_columns(seed, standardize, more):
    X, rng = rare_words(seed)
    y, options = rng.normal(size=12), {"standardize": standardize}
    values = {
        "lower": 0,
        "l1_ratio": 0.5,
        "penalty_factor": rng.choice([1, 2, np.inf], 150),
        "sample_weight": np.arange(12) % 3,
    }
    options |= {more: values[more]} if more else {}
    with forcing(drops_copies=True, forms_gram=False):
        fit = lasso.fit(sparse.csc_array(X), y, 0.03, **options)
    Oracle(X, y, **options).verify(fit)
