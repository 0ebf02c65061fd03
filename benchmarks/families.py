"""asv suite: classes, counts and several responses."""

from typing import ClassVar

import numpy as np

from fastsparse import concave, lasso, ridge
from fastsparse.datasets import simulate

SHAPES = {
    "small": lambda: simulate(200, 50, 10, correlation=0.5),
    "wide": lambda: simulate(500, 20_000, 30, correlation=0.5),
    "tall": lambda: simulate(50_000, 100, 40, correlation=0.5),
    "sparse": lambda: simulate(2_000, 50_000, 50, nonzeros_per_column=20),
}

# From a standardised number for each row.
RESPONSES = {
    "binomial": lambda signal, rng: signal > 0,
    "poisson": lambda signal, rng: rng.poisson(np.exp(signal / 2)),
    "multinomial": lambda signal, rng: np.digitize(signal, [-0.5, 0.5]),
    "multigaussian": lambda signal, rng: signal[:, None] + rng.normal(size=(len(signal), 3)),
}


class Families:
    params: ClassVar = [list(RESPONSES), list(SHAPES)]
    param_names = ("family", "shape")

    def setup(self, family, shape):
        self.X, y, _ = SHAPES[shape]()
        self.y = RESPONSES[family]((y - y.mean()) / y.std(), np.random.default_rng(0))
        self.alpha = lasso.path(self.X, self.y, family=family, n_alphas=1).alphas[0] / 10

    def time_fit(self, family, shape):
        lasso.fit(self.X, self.y, self.alpha, family=family)

    def time_path(self, family, shape):
        lasso.path(self.X, self.y, family=family)

    def peakmem_path(self, family, shape):
        lasso.path(self.X, self.y, family=family)

    def time_cv(self, family, shape):
        lasso.cv(self.X, self.y, family=family, folds=5, n_alphas=30, alpha_min_ratio=0.03)


class Extremes:
    """Shapes on which a method of their own takes over."""

    def setup(self):
        rng = np.random.default_rng(0)
        self.tall, y, _ = simulate(100_000, 20, 10)
        self.tall_labels, self.amounts = y > 0, rng.gamma(2, np.exp(y / y.std() / 2))
        self.wide, y, _ = simulate(100, 5_000, 10)
        self.wide_labels, self.few = y > 0, rng.normal(size=(4_000, 15))
        scores = self.few @ rng.normal(size=(15, 60)) / 2 + rng.gumbel(size=(4_000, 60))
        self.many_classes = scores.argmax(axis=1)

    def time_tall_cv(self):
        lasso.cv(self.tall, self.tall_labels, family="binomial")

    def peakmem_tall_cv(self):
        self.time_tall_cv()

    def time_gamma_path(self):
        lasso.path(self.tall, self.amounts, family="gamma")

    def time_wide_ridge_cv(self):
        ridge.cv(self.wide, self.wide_labels, family="binomial")

    def time_wide_mcp_path(self):
        concave.path(self.wide, self.wide_labels, family="binomial")

    def time_many_classes(self):
        lasso.fit(self.few, self.many_classes, 1e-3, family="multinomial")
