import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastsparse import thresholds


@given(st.lists(st.floats(-1e6, 1e6), max_size=20), st.floats(0, 1e6))
def test_the_operators_match_their_formulas(x, t):
    x = np.array(x)
    assert_array_equal(thresholds.soft(x, t), np.sign(x) * np.maximum(np.abs(x) - t, 0))
    assert_array_equal(thresholds.hard(x, t), np.where(np.abs(x) > t, x, 0))


def test_thresholds_broadcast_against_any_shape():
    assert_array_equal(thresholds.soft([[3], [-1]], [1, 2]), [[2, 1], [0, 0]])
    assert thresholds.hard(2, 2) == 0


def test_a_negative_threshold_is_refused():
    with pytest.raises(ValueError, match="t must be non-negative"):
        thresholds.soft([1.0], -1)
