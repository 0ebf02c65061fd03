"""asv suite: memory maps and Dask arrays. As a script, it compares with memory and with dask-ml.

    pip install dask-ml && python -m benchmarks.cluster

The script uses a cluster of two worker processes on this machine, with X already in their memory.
"""

import tempfile
from time import perf_counter

import dask.array as da
import numpy as np

from fastsparse import lasso
from fastsparse.datasets import simulate

SHAPES = {  # n, p and the chunks
    "small": (200, 50, (100, 50)),
    "tall": (200_000, 100, (25_000, 100)),
    "wide": (1_000, 40_000, (1_000, 5_000)),
}


class Chunked:
    params = (list(SHAPES),)
    param_names = ("shape",)

    def setup(self, shape):
        n, p, chunks = SHAPES[shape]
        self.array, self.y, _ = simulate(n, p, 20, correlation=0.5)
        self.X = da.from_array(self.array, chunks, name=False)

    def time_path(self, shape):
        lasso.path(self.X, self.y)

    def time_cv(self, shape):
        lasso.cv(self.X, self.y, max_features=100)

    def peakmem_path(self, shape):
        lasso.path(self.X, self.y)


class Mapped:
    params = (["C", "F"],)
    param_names = ("order",)

    def setup(self, order):
        rng = np.random.default_rng(0)
        with tempfile.TemporaryFile() as file:
            self.X = np.memmap(file, np.int8, "w+", shape=(2_000, 100_000), order=order)
        self.X[:] = rng.integers(0, 3, self.X.shape, np.int8)
        self.y = self.X[:, :20] @ rng.normal(size=20) + 3 * rng.normal(size=len(self.X))

    def time_path(self, order):
        lasso.path(self.X, self.y, standardize=True, max_features=200)

    def peakmem_path(self, order):
        lasso.path(self.X, self.y, standardize=True, max_features=200)


def timed(call, *arguments, **options):
    start = perf_counter()
    return call(*arguments, **options), perf_counter() - start


def compare(shape, client):
    case = Chunked()
    case.setup(shape)
    X, y, chunked = case.array, case.y, client.persist(case.X)
    alpha = lasso.path(chunked, y, n_alphas=1, fit_intercept=False).alphas[0] / 10  # warms it up
    single = {"alpha": alpha, "fit_intercept": False}
    for name, verb, options in ("path", lasso.path, {}), ("fit", lasso.fit, single):
        (result, far), (_, near) = (timed(verb, form, y, **options) for form in (chunked, X))
        print(f"{shape} {name}: {far:.2f} s on the cluster, {near:.2f} s in memory", flush=True)
    if chunked.numblocks[1] == 1:  # dask-ml takes no other chunking
        from dask_ml.linear_model import LinearRegression

        responses = client.persist(da.from_array(y, chunked.chunks[:1]))
        for solver in "admm", "proximal_grad":
            # It minimises RSS + ‖b‖₁ / C.
            peer = LinearRegression(
                "l1", C=0.5 / (len(y) * alpha), fit_intercept=False, solver=solver
            )
            coef, seconds = (fitted := timed(peer.fit, chunked, responses))[0].coef_, fitted[1]
            objective = np.mean((y - X @ coef) ** 2) / 2 + alpha * np.abs(coef).sum()
            excess = objective / result.objective - 1
            print(
                f"  dask-ml {solver}: {seconds:.2f} s, {excess:.0e} above the optimum", flush=True
            )


if __name__ == "__main__":
    from distributed import Client

    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": quiet}
    with Client(n_workers=2, threads_per_worker=1, **local) as client:
        for shape in "wide", "tall":
            compare(shape, client)
