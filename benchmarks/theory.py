"""asv suites: the statistics around the solvers, plots, and the time to import."""

import numpy as np
from matplotlib.figure import Figure

from fastsparse import lasso, means, ridge, risk, thresholds
from fastsparse.datasets import simulate

SHAPES = {"small": (100, 20), "large": (4_000, 500)}


class Vectors:
    params = ([100, 1_000_000],)
    param_names = ("length",)

    def setup(self, length):
        self.y = np.random.default_rng(0).normal(size=length)

    def time_soft(self, length):
        thresholds.soft(self.y, 1.0)

    def time_hard(self, length):
        thresholds.hard(self.y, 1.0)

    def time_james_stein(self, length):
        means.james_stein(self.y)

    def time_sure_threshold(self, length):
        means.threshold(self.y, level="sure")

    def time_closed_form_bounds(self, length):
        risk.lasso_bound(0.1, self.y)
        risk.ols_bound(length, 10, 1.0)
        risk.subset_rate(length, length, 10, 1.0)


class Matrices:
    params = (list(SHAPES),)
    param_names = ("shape",)

    def setup(self, shape):
        self.X, _, self.coef = simulate(*SHAPES[shape], 10, correlation=0.5)

    def time_simulate(self, shape):
        simulate(*SHAPES[shape], 10, correlation=0.5)

    def time_simulate_sparse(self, shape):
        simulate(*SHAPES[shape], 10, nonzeros_per_column=20)

    def time_safe_alpha(self, shape):
        risk.safe_alpha(self.X, 1.0)

    def time_coefficient_bound(self, shape):
        risk.coefficient_bound(self.X, 1.0)

    def time_shrinkage(self, shape):
        ridge.shrinkage(self.X, 1.0)

    def time_exact_risk(self, shape):
        risk.bias_variance(self.X, self.coef, 1.0)

    def peakmem_exact_risk(self, shape):
        risk.bias_variance(self.X, self.coef, 1.0)

    def time_simulated_risk(self, shape):
        risk.bias_variance(self.X, self.coef, 1.0, "lasso", n_simulations=10)


class Display:
    params = (list(SHAPES),)
    param_names = ("shape",)

    def setup(self, shape):
        self.cv = lasso.cv(*simulate(*SHAPES[shape], 10)[:2])

    def time_print(self, shape):
        repr((self.cv, self.cv.path, self.cv.best))

    def time_plot(self, shape):
        left, right = Figure().subplots(1, 2)
        self.cv.plot(left)
        self.cv.path.plot(right)


class Import:
    params = (["fastsparse", "fastsparse.lasso", "fastsparse.sklearn"],)
    param_names = ("module",)

    def timeraw_import(self, module):
        return f"import {module}"
