"""asv suite: Design, Gram and fit_many. As a script, it times each against the plain calls."""

from concurrent.futures import ThreadPoolExecutor
from timeit import repeat

import numpy as np

from fastsparse import Design, Gram, lasso
from fastsparse.datasets import simulate

TARGETS, CAUSES = 100, 10
SHAPES = {
    "small": lambda: simulate(200, 50, 10, correlation=0.5),
    "wide": lambda: simulate(1_000, 20_000, 10, correlation=0.5),
    "tall": lambda: simulate(20_000, 300, 10, correlation=0.5),
    "sparse": lambda: simulate(5_000, 100_000, 10, nonzeros_per_column=20),
}


class Backend:
    params = (list(SHAPES),)
    param_names = ("shape",)

    def setup(self, shape):
        self.X, rng = SHAPES[shape]()[0], np.random.default_rng(0)
        n, p = self.X.shape
        signals = [
            self.X[:, rng.choice(p, CAUSES, replace=False)] @ rng.normal(size=CAUSES)
            for _ in range(TARGETS)
        ]
        self.Y = np.column_stack([s / s.std() + 0.6 * rng.normal(size=n) for s in signals])
        self.alpha = 0.2 * np.median(np.abs(self.X.T @ self.Y).max(axis=0)) / n
        self.design = Design(self.X)

    def time_design(self, shape):
        Design(self.X)

    def time_fit_many(self, shape):
        lasso.fit_many(self.X, self.Y, self.alpha)

    def peakmem_fit_many(self, shape):
        lasso.fit_many(self.X, self.Y, self.alpha)

    def time_fits_on_a_design(self, shape):
        for y in self.Y.T:
            lasso.fit(self.design, y, self.alpha)

    def time_fits_from_two_threads(self, shape):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda y: lasso.fit(self.design, y, self.alpha, threads=1), self.Y.T))


class Chunks:
    def setup(self):
        self.X, self.y, _ = SHAPES["tall"]()

    def time_pool_and_fit(self):
        parts = zip(np.array_split(self.X, 20), np.array_split(self.y, 20), strict=True)
        lasso.path(sum(Gram.from_data(X, y) for X, y in parts))


def compare(shape):
    case = Backend()
    case.setup(shape)
    calls = {
        "loop": lambda _: [lasso.fit(case.X, y, case.alpha) for y in case.Y.T],
        "fit_many": case.time_fit_many,
        "on a Design": case.time_fits_on_a_design,
        "from two threads": case.time_fits_from_two_threads,
    }
    times = {
        name: min(repeat(lambda f=f: f(shape), number=1, repeat=2)) for name, f in calls.items()
    }
    print(shape, *(f"{k} {t:.3f} s ({times['loop'] / t:.1f}×)" for k, t in times.items()), sep="; ")


if __name__ == "__main__":
    for shape in SHAPES:
        compare(shape)
