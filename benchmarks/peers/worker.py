"""Time the functions of calls.py on request. runner.py describes the protocol."""

import json
import logging
import os
import signal
import sys
import time
import warnings
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from benchmarks.peers import calls, exchange
from benchmarks.problem import Problem

WARM_UP_SHAPE = 60, 20  # small enough to take no time, large enough to reach every kernel

read_problem = lru_cache(maxsize=1)(exchange.read_problem)


def warm_up(call: calls.Call, problem: Problem) -> None:
    """Get imports and JIT compilation done on a sample of the problem, with the same types."""
    (n, p), (n_sample, p_sample) = problem.X.shape, WARM_UP_SHAPE
    rows = np.linspace(0, n - 1, n_sample).astype(int)
    X = problem.X[:, : min(p, p_sample)][rows]
    X = np.asfortranarray(X) if isinstance(X, np.ndarray) else X
    y = problem.y[rows]
    alpha_max = float(np.abs(X.T @ (y - y.mean())).max() / n_sample) or 1.0
    alphas = alpha_max * np.array([0.5, 0.25])[: len(problem.alphas)]
    folds = None if problem.folds is None else np.arange(n_sample) % 2
    call(replace(problem, X=X, y=y, alphas=alphas, alpha_max=alpha_max, folds=folds), 1e-4)


def best_time(call: calls.Call, problem: Problem, request: dict) -> float:
    """The best time of several runs. Writes the coefficients of the last."""
    times, enough = [], time.perf_counter() + request["least_seconds"]
    while len(times) < request["least_runs"] or time.perf_counter() < enough:
        # Stopping ourselves, rather than being killed, keeps the JIT's work for later requests.
        signal.setitimer(signal.ITIMER_REAL, request["time_limit"])
        try:
            start = time.perf_counter()
            coefs = call(problem, request["setting"])
            times.append(time.perf_counter() - start)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        if times[-1] >= request["time_limit"]:  # adelie swallows the exception and returns early
            raise TimeoutError
    if coefs is not None:
        exchange.write_coefs(coefs, Path(request["coefs_file"]))
    return min(times)


def raise_timeout(*_: object) -> None:
    raise TimeoutError


def serve() -> None:
    # Replies keep the real stdout to themselves; whatever a solver prints goes to stderr.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    warnings.simplefilter("ignore")  # accuracy is measured, whatever a solver thinks of it
    logging.disable(logging.WARNING)
    signal.signal(signal.SIGALRM, raise_timeout)
    for line in sys.stdin:
        request = json.loads(line)
        call, problem = getattr(calls, request["call"]), read_problem(Path(request["folder"]))
        warm_up(call, problem)
        print("{}", file=replies)
        try:
            reply = {"seconds": best_time(call, problem, request)}
        except TimeoutError, SystemError:  # numba turns the first into the second
            reply = {}
        print(json.dumps(reply), file=replies)


if __name__ == "__main__":
    serve()
