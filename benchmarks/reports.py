"""asv suite: raw tables in, and reports out."""

import io

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import fastsparse
from fastsparse import lasso

SIZES = {"small": (300, 10), "large": (100_000, 10_000)}  # rows, and levels
OPTIONS = {"family": "binomial", "missing": "mean", "standardize": True}


def raw_table(n, n_levels):
    rng = np.random.default_rng(0)
    numbers, codes = rng.normal(size=(n, 20)), rng.integers(n_levels, size=n)
    y = numbers[:, :5].sum(axis=1) + rng.normal(size=n_levels)[codes] > rng.logistic(size=n)
    table = pd.DataFrame(numbers).mask(rng.random(numbers.shape) < 0.02).add_prefix("x")
    return table.assign(site=codes.astype(str), kind=rng.choice(["u", "v", None], n)), y


class Reports:
    params = (list(SIZES),)
    param_names = ("size",)

    def setup(self, size):
        self.X, self.y = raw_table(*SIZES[size])
        self.cv = lasso.cv(self.X, self.y, folds=3, n_alphas=10, alpha_min_ratio=0.01, **OPTIONS)
        self.cv.best.save(file := io.BytesIO())
        self.fit, self.row = fastsparse.load(io.BytesIO(file.getvalue())), self.X.iloc[0].to_dict()

    def time_read(self, size):
        fastsparse.Design(self.X, missing="mean", baseline="first")

    def time_predict_a_dict(self, size):
        self.fit.predict(self.row)

    def time_score(self, size):
        self.fit.score(self.X, self.y, "auc")

    def time_score_a_path(self, size):
        self.cv.path.score(self.X, self.y)

    def time_frame(self, size):
        self.fit.to_frame()

    def time_frame_of_a_path(self, size):
        self.cv.path.to_frame()

    def time_at(self, size):
        self.cv.path.at(self.cv.alphas[1:3].mean())

    def time_paired_choices(self, size):
        return self.cv.one_se_paired, fastsparse.compare({"one": self.cv, "other": self.cv})

    def time_plots(self, size):
        axes = Figure().subplots(3)
        self.cv.path.plot(axes[0])
        self.fit.plot(axes[1])
        self.fit.plot_roc(self.X, self.y, axes[2])
