"""What holds around any call: inputs, repeats, threads, fork, Ctrl-C and failed allocations."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from fastsparse import _team, lasso
from fastsparse._strategy import forcing
from fastsparse.datasets import simulate
from tests.guarantees.estimators import each_estimator, numbers

each_solver = each_estimator(
    lambda estimator: not estimator.options.keys() & {"l1_ratio", "penalty"}
)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")


@pytest.fixture
def eager_threads():
    """Small problems are shared between threads as large ones are."""
    with forcing(threads_worth=8):
        yield


@pytest.fixture
def ctrl_c_enabled():
    """A shell starts its background jobs with SIGINT ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def fullest_call(estimator, form=np.array, threads=3):
    """The verb that does the most, as a function that returns a model."""
    X, signal = numbers(40, 120)
    X, y = form(X), estimator.response(signal)
    return lambda: estimator.fits(estimator.verbs[-1], X, y, threads=threads)[0]


def in_a_fork(function):
    if "ASAN_OPTIONS" in os.environ:
        pytest.skip("under AddressSanitizer, a forked child that starts threads can hang")
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@each_estimator()
@pytest.mark.parametrize("p", [8, 120])
def test_inputs_are_unchanged(estimator, p):
    X, signal = numbers(40, p)
    y, untidy = estimator.response(signal).astype(float), sparse.csc_array(X)
    untidy.indices[:2] = untidy.indices[1::-1]
    options = {"sample_weight": np.arange(40.0) % 3, "offset": signal / 9, "lower": -np.ones(p)}
    options = {name: value for name, value in options.items() if estimator.takes(name)}
    if "groups" in estimator.options or estimator.family == "multigaussian":
        del options["lower"]
    by_column, tidy = np.asfortranarray(X), sparse.csc_array(X)
    arrays = [X, by_column, y, *options.values()]
    arrays += [part for S in (tidy, untidy) for part in (S.data, S.indices, S.indptr)]
    before = [array.tobytes() for array in arrays]
    for form in X, by_column, tidy, untidy:
        for verb in {"fit", estimator.verbs[-1]}:
            estimator.call(verb, form, y, **options)
    assert [array.tobytes() for array in arrays] == before


@pytest.mark.kernels
@each_solver
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_calls_repeat_exactly_even_at_once_and_threads_change_nothing(
    estimator, form, eager_threads
):
    call = fullest_call(estimator, form)
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: call(), range(3))
    for other in others:
        assert_array_equal(other.coef, first.coef)
    alone = fullest_call(estimator, form, threads=1)()
    assert alone.objective == pytest.approx(first.objective, rel=2e-6)


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@each_solver
def test_a_forked_child_gets_the_same_answer(estimator, eager_threads):
    call = fullest_call(estimator)
    expected = call().coef
    in_a_fork(lambda: assert_array_equal(call().coef, expected))


@each_solver
def test_ctrl_c_in_any_phase_ends_every_thread_and_the_next_call_works(
    estimator, eager_threads, ctrl_c_enabled, monkeypatch
):
    call, checkpoint = fullest_call(estimator), _team.Team.checkpoint
    calls, fatal = count(), -1

    def interrupting(team):
        if next(calls) == fatal:
            signal.raise_signal(signal.SIGINT)
        checkpoint(team)

    monkeypatch.setattr(_team.Team, "checkpoint", interrupting)
    expected, threads = call().coef, set(threading.enumerate())
    for fatal in np.unique(np.linspace(0, 0.9 * next(calls), 6).astype(int)):  # noqa: B007
        calls = count()
        with pytest.raises(KeyboardInterrupt):
            call()
        for thread in set(threading.enumerate()) - threads:  # one caught starting ends by itself
            thread.join(5)
            assert not thread.is_alive()
    assert_array_equal(call().coef, expected)


@on_linux
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="it reserves terabytes")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("options", [{}, {"family": "binomial"}], ids=str)
@pytest.mark.parametrize("per_column", [None, 20], ids=["dense", "sparse"])
def test_a_failed_allocation_raises_and_leaks_nothing(options, per_column):
    import resource

    X, y, _ = simulate(300, 20_000, 20, nonzeros_per_column=per_column)

    def call():
        return lasso.path(
            X, y > 0, n_alphas=5, alpha_min_ratio=0.2, threads=1, **options
        ).objectives

    def free_memory_until_it_fits():
        pages, ballast = int(Path("/proc/self/statm").read_text().split()[0]), []
        resource.setrlimit(
            resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**26, resource.RLIM_INFINITY)
        )
        with suppress(MemoryError):
            while True:
                ballast.append(np.empty(2**18, np.uint8))
        del ballast[-4:]  # for the interpreter itself
        tracemalloc.start()
        with pytest.raises(MemoryError):
            call()
        objectives = None
        while objectives is None:
            ballast.pop()
            with suppress(MemoryError):
                objectives = call()
        assert_array_equal(objectives, expected)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 100_000

    expected = call()
    in_a_fork(free_memory_until_it_fits)
