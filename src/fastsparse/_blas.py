"""BLAS without its own threads.

They wait for each other by spinning, many times in one factorisation. If another process wants a
core, each wait lasts a time slice, and the call takes thirty times as long as on one thread. So
BLAS is held to one, and a Team shares out the large products.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that it is found beside NumPy's)
from threadpoolctl import ThreadpoolController

# The limit is the process's, and only the thread that set it may be able to restore it.
_limiting = Lock()
_before: list[int] = []


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def blas_limits() -> list[int]:
    """The threads that the user allows each BLAS, as by `threadpool_limits`."""
    return list(_before) or [library.num_threads for library in _libraries()]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        _before[:] = blas_limits()
        for library in _libraries():
            library.set_num_threads(1)
        yield
    finally:
        for library, threads in zip(_libraries(), _before, strict=False):
            library.set_num_threads(threads)
        _before.clear()
        _limiting.release()
