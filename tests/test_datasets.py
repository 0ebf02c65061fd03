import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsparse.datasets import simulate

LAGS = np.abs(np.subtract.outer(range(5), range(5)))


@pytest.mark.parametrize(
    ("structure", "expected"), [("ar", 0.6**LAGS), ("all_pairs", np.where(LAGS, 0.6, 1))]
)
def test_columns_have_the_correlation_asked_for(structure, expected):
    X = simulate(40_000, 5, 2, correlation=0.6, structure=structure).X
    assert_allclose(np.cov(X.T), expected, atol=0.03)


@pytest.mark.parametrize("options", [{}, {"nonzeros_per_column": 3000}])
def test_the_signal_has_k_columns_and_the_ratio_asked_for(options):
    X, y, coef = simulate(40_000, 12, 4, snr=5, **options)
    assert np.count_nonzero(coef) == 4
    assert np.var(X @ coef) / np.var(y - X @ coef) == pytest.approx(5, rel=0.05)


def test_the_seed_decides_the_problem():
    assert_array_equal(simulate(9, 4, 2, seed=3).y, simulate(9, 4, 2, seed=3).y)
    assert not np.array_equal(simulate(9, 4, 2, seed=3).y, simulate(9, 4, 2, seed=4).y)


def test_more_coefficients_than_columns_are_refused():
    with pytest.raises(ValueError, match="k"):
        simulate(10, 3, 4)
