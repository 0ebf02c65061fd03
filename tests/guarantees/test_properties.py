import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.guarantees.estimators import ESTIMATORS
from tests.guarantees.problems import PROPERTIES, check

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("holds", PROPERTIES)
@settings(max_examples=50)
@given(name=st.sampled_from(list(ESTIMATORS)), seed=st.integers(0, 2**32))
def test_random_problems(holds, name, seed):
    check(ESTIMATORS[name], holds, seed)
