"""asv suite: best subsets, their proofs, and the concave penalties."""

from fastsparse import concave, subset
from fastsparse.datasets import simulate

SHAPES = {
    "small": lambda: simulate(200, 20, 10, correlation=0.5),
    "correlated": lambda: simulate(400, 5_000, 20, correlation=0.85),
    "wide": lambda: simulate(1_000, 50_000, 20),
    "sparse": lambda: simulate(2_000, 50_000, 20, nonzeros_per_column=20),
}


class Search:
    params = (list(SHAPES),)
    param_names = ("shape",)

    def setup(self, shape):
        self.X, self.y, _ = SHAPES[shape]()

    def time_path(self, shape):
        subset.path(self.X, self.y)

    def peakmem_path(self, shape):
        subset.path(self.X, self.y)

    def time_cv(self, shape):
        subset.cv(self.X, self.y)


class EverySizeProved:
    params = ([40, 60],)
    param_names = ("p",)

    def setup(self, p):
        self.X, self.y, _ = simulate(300, p, p // 2, correlation=0.8)

    def time_path(self, p):
        assert subset.path(self.X, self.y, time_limit=50).certified.all()


class RidgeProof:
    params = ([0.1, 0.01],)
    param_names = ("l2",)

    def setup(self, l2):
        self.X, noise, _ = simulate(500, 1_000, 0, correlation=0.1, snr=0.5)
        self.y = self.X[:, ::100].sum(axis=1) + noise

    def time_ten_of_a_thousand(self, l2):
        assert subset.fit(self.X, self.y, 10, l2=l2, tol=0.01, time_limit=50).certified

    def peakmem_ten_of_a_thousand(self, l2):
        subset.fit(self.X, self.y, 10, l2=l2, tol=0.01, time_limit=50)


class Concave:
    params = (list(SHAPES), ["mcp", "scad", "lq"])
    param_names = ("shape", "penalty")

    def setup(self, shape, penalty):
        self.X, self.y, _ = SHAPES[shape]()

    def time_path(self, shape, penalty):
        concave.path(self.X, self.y, penalty=penalty, standardize=True)

    def peakmem_path(self, shape, penalty):
        concave.path(self.X, self.y, penalty=penalty, standardize=True)
