"""Threads keep to the process's limits, and leave it as they found it."""

import subprocess
import sys
import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fastsparse import lasso, ridge, subset
from fastsparse.datasets import simulate

X, y, _ = simulate(400, 8000, 5)


@pytest.fixture
def started(monkeypatch):
    """The threads that begin during a test."""
    threads, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda own: (threads.append(own), start(own)))
    return threads


def test_the_default_keeps_to_the_environment_and_to_threadpoolctl(started, monkeypatch):
    with threadpool_limits(1):
        ridge.fit(X, y, 1.0).predict(X)
    monkeypatch.setenv("OMP_NUM_THREADS", "1,1")
    lasso.fit(X, y, 0.3).predict(X)
    assert not started
    lasso.fit(X, y, 0.3, threads=2)
    assert started


def test_predict_keeps_to_the_fits_threads(started):
    ridge.fit(X, y, 1.0, threads=1).predict(X)
    assert not started


def test_blas_gets_its_threads_back_from_folds_that_ran_on_helpers():
    before = threadpool_info()
    subset.cv(X, y, folds=4, threads=2)
    ridge.cv(X[:, :600], y, folds=4, threads=2)
    assert threadpool_info() == before


def test_a_fit_outlives_the_main_thread_and_its_bar_leaves_nothing_behind():
    program = """if True:
        import multiprocessing, threading
        from fastsparse import datasets, lasso
        X, y, _ = datasets.simulate(300, 10000, 5)
        lasso.path(X, y, progress=True)
        multiprocessing.set_start_method("spawn")
        print(threading.active_count())
        def late():
            threading.main_thread().join()
            print(lasso.fit(X, y, 0.1, threads=2).certified)
        threading.Thread(target=late).start()
    """
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stdout.split() == [
        b"1",
        b"True",
    ]
