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

_lock = Lock()
_holders = 0  # the limit is the process's, so the last call to end restores it
_before: list[int] = []


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def blas_limits() -> list[int]:
    """The threads that the user allows each BLAS, as by `threadpool_limits`."""
    with _lock:
        return list(_before) if _holders else [own.num_threads for own in _libraries()]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _holders
    with _lock:
        if not _holders:
            _before[:] = [own.num_threads for own in _libraries()]
        _holders += 1
    try:
        for library in _libraries():
            library.set_num_threads(1)
        yield
    finally:
        with _lock:
            _holders -= 1
            for library, threads in zip(_libraries(), _before, strict=True):
                if not _holders:
                    library.set_num_threads(threads)
