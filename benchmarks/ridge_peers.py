"""Ridge against scikit-learn: ``python -m benchmarks.ridge_peers [case ...]``.

For one penalty, each of scikit-learn's solvers gets the loosest tolerance at which its objective is
within 1e-6 of the optimum. Cross-validation is leave-one-out on the same 100 penalties.
"""

import argparse
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge, RidgeCV

from benchmarks.cases import Data, read_text
from fastsparse import ridge
from fastsparse.datasets import simulate

ACCURACY = 1e-6
LONG_RUN = 1.5  # seconds; a longer call is timed once

DATA_SETS: dict[str, Callable[[], Data]] = {
    "tall": lambda: simulate(30_000, 500, 50, correlation=0.5)[:2],
    "wide": lambda: simulate(1_500, 15_000, 50, correlation=0.5)[:2],
    "square": lambda: simulate(3_000, 2_000, 100, correlation=0.9)[:2],
    "small": lambda: simulate(200, 50, 10, correlation=0.5)[:2],
    "sparse": lambda: simulate(100_000, 20_000, 200, nonzeros_per_column=100)[:2],
    "imdb": lambda: read_text("imdb"),
}
CASES = ["cv/tall", "cv/wide", *(f"fit/{name}" for name in DATA_SETS)]


def seconds(call: Callable[[], object]) -> float:
    first = timeit.timeit(call, number=1)
    return first if first > LONG_RUN else min(first, *timeit.repeat(call, number=1, repeat=2))


def compare_cv(X, y) -> tuple[float, float, str]:
    alphas = ridge.path(X, y).alphas
    ours = seconds(lambda: ridge.cv(X, y))
    return ours, seconds(lambda: RidgeCV(alphas * len(y)).fit(X, y)), "RidgeCV"


def compare_fit(X, y) -> tuple[float, float, str]:
    """At scikit-learn's default penalty."""
    alpha = 1 / len(y)
    optimum = ridge.fit(X, y, alpha, tol=1e-9).objective

    def is_accurate(model: Ridge) -> bool:
        loss = np.mean((y - model.fit(X, y).predict(X)) ** 2)
        return (loss + alpha * model.coef_ @ model.coef_) / 2 <= optimum * (1 + ACCURACY)

    peers = [] if sparse.issparse(X) else [Ridge(solver="cholesky")]
    for solver in "sparse_cg", "lsqr":
        models = (Ridge(solver=solver, tol=10.0**-digits) for digits in range(3, 12))
        peers.append(next(filter(is_accurate, models)))
    theirs, name = min((seconds(partial(peer.fit, X, y)), peer.solver) for peer in peers)
    return seconds(lambda: ridge.fit(X, y, alpha)), theirs, name


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    for case in parser.parse_args().cases:
        task, data_set = case.split("/")
        ours, theirs, peer = (compare_cv if task == "cv" else compare_fit)(*DATA_SETS[data_set]())
        print(
            f"{case:12} {ours:8.4f} s  {peer:10} {theirs:8.4f} s  {theirs / ours:5.1f}×", flush=True
        )
