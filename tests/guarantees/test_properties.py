import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.guarantees.estimators import ESTIMATORS
from tests.guarantees.problems import PROPERTIES, check

pytestmark = [pytest.mark.kernels, pytest.mark.usefixtures("one_blas_thread")]


@pytest.mark.parametrize("holds", PROPERTIES)
@settings(max_examples=35)
@given(name=st.sampled_from(list(ESTIMATORS)), seed=st.integers(0, 2**32))
def test_random_problems(holds, name, seed):
    check(ESTIMATORS[name], holds, seed)


@pytest.mark.parametrize("seed", [5858, 7262, 7704, 9316, 126343])
def test_least_squares_on_very_unequal_columns(seed):
    check(ESTIMATORS["ols"], PROPERTIES[0], seed)
    check(ESTIMATORS["ols"], PROPERTIES[2], seed)
