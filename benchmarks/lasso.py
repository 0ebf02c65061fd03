"""asv suite: the lasso's paths and single fits, by shape, storage and option."""

import numpy as np
from scipy import sparse

from fastsparse import lasso
from fastsparse.datasets import simulate

SHAPES = {
    "small": lambda: simulate(200, 50, 10, correlation=0.5),
    "genes": lambda: simulate(71, 4_000, 10, correlation=0.5),
    "wide": lambda: simulate(1_000, 20_000, 50, correlation=0.9),
    "square": lambda: simulate(2_000, 1_500, 100, correlation=0.5),
    "tall": lambda: simulate(100_000, 200, 40, correlation=0.5),
    "sparse": lambda: simulate(10_000, 200_000, 100, nonzeros_per_column=20),
}

STORAGE = {
    "Fortran": np.asfortranarray,
    "C": np.ascontiguousarray,
    "float32": lambda X: np.asfortranarray(X, np.float32),
    "int8": lambda X: np.asfortranarray(X, np.int8),
    "CSC": sparse.csc_array,
    "CSR": sparse.csr_array,
}

OPTIONS = {
    "no intercept": lambda n, p: {"fit_intercept": False},
    "standardize": lambda n, p: {"standardize": True},
    "l1_ratio": lambda n, p: {"l1_ratio": 0.5},
    "sample_weight": lambda n, p: {"sample_weight": 1 + np.arange(n) % 3},
    "penalty_factor": lambda n, p: {"penalty_factor": np.arange(p).clip(0, 5)},
    "bounds": lambda n, p: {"lower": 0, "upper": 0.5},
    "groups": lambda n, p: {"groups": np.arange(p) // 5},
    "sparse groups": lambda n, p: {"groups": np.arange(p) // 5, "group_ratio": 0.5},
    "one thread": lambda n, p: {"threads": 1},
}


class Shapes:
    params = (list(SHAPES),)
    param_names = ("shape",)

    def setup(self, shape):
        self.X, self.y, _ = SHAPES[shape]()
        self.alpha = lasso.path(self.X, self.y, n_alphas=1).alphas[0] / 100

    def time_path(self, shape):
        lasso.path(self.X, self.y)

    def peakmem_path(self, shape):
        lasso.path(self.X, self.y)

    def time_fit(self, shape):
        lasso.fit(self.X, self.y, self.alpha)

    def peakmem_fit(self, shape):
        lasso.fit(self.X, self.y, self.alpha)


class Storage:
    params = (list(STORAGE), [(200, 50), (500, 20_000)])
    param_names = ("storage", "shape")

    def setup(self, storage, shape):
        rng = np.random.default_rng(0)
        genotypes = rng.binomial(2, 0.1, shape).astype(float)
        self.y = genotypes[:, :20] @ rng.normal(size=20) + rng.normal(size=len(genotypes))
        self.X = STORAGE[storage](genotypes)

    def time_path(self, storage, shape):
        lasso.path(self.X, self.y)


class Options:
    params = (list(OPTIONS), [(200, 50), (500, 20_000)])
    param_names = ("option", "shape")

    def setup(self, option, shape):
        self.X, self.y, _ = simulate(*shape, 20, correlation=0.5)
        self.options = OPTIONS[option](*shape)

    def time_path(self, option, shape):
        lasso.path(self.X, self.y, **self.options)
