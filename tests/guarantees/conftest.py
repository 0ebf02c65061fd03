import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module")
def one_blas_thread():
    """The judges' matrices are too small to share."""
    with threadpool_limits(1):
        yield
