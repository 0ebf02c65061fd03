"""asv suite: cross-validation, relaxed paths, criteria, data frames and files."""

import io

import numpy as np
import pandas as pd

import fastsparse
from fastsparse import lasso
from fastsparse.datasets import simulate

SHAPES = {
    "small": lambda: simulate(200, 50, 10, correlation=0.5),
    "wide": lambda: simulate(500, 20_000, 30, correlation=0.5),
    "tall": lambda: simulate(50_000, 200, 40, correlation=0.5),
    "sparse": lambda: simulate(2_000, 50_000, 50, nonzeros_per_column=20),
}


class Selection:
    params = (list(SHAPES),)
    param_names = ("shape",)

    def setup(self, shape):
        self.X, self.y, _ = SHAPES[shape]()

    def time_cv(self, shape):
        lasso.cv(self.X, self.y, standardize=True)

    def peakmem_cv(self, shape):
        lasso.cv(self.X, self.y, standardize=True)

    def time_relaxed_path(self, shape):
        lasso.path(self.X, self.y, relax=1)

    def time_elastic_net_select(self, shape):
        lasso.path(self.X, self.y, l1_ratio=0.5, max_features=500).select("bic")


class Frames:
    params = (["small", "wide", "tall"],)
    param_names = ("shape",)

    def setup(self, shape):
        X, self.y, _ = SHAPES[shape]()
        self.frame = pd.DataFrame(X).assign(site=np.resize(list("abcde"), len(X)))
        self.path = lasso.path(self.frame, self.y)

    def time_predict(self, shape):
        self.path.predict(self.frame)

    def time_save_and_load(self, shape):
        self.path.save(file := io.BytesIO())
        fastsparse.load(io.BytesIO(file.getvalue()))
