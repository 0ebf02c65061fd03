"""asv suite: penalties whose curvature moves along the path."""

from typing import ClassVar

import numpy as np

from fastsparse import lasso
from fastsparse.datasets import simulate

SHAPES = {
    "small": lambda: simulate(200, 60, 10, correlation=0.5),
    "wide": lambda: simulate(400, 8_000, 30, correlation=0.8),
    "square": lambda: simulate(800, 700, 40, correlation=0.9),
    "sparse": lambda: simulate(2_000, 30_000, 50, nonzeros_per_column=15),
}
PENALTIES = {
    "groups of 4": lambda p: {"groups": np.arange(p) // 4},
    "groups of 20": lambda p: {"groups": np.arange(p) // 20},
    "sparse groups": lambda p: {"groups": np.arange(p) // 4, "group_ratio": 0.2},
    "mostly ridge": lambda p: {"l1_ratio": 0.1},
}


class Curved:
    params: ClassVar = [list(PENALTIES), list(SHAPES)]
    param_names = ("penalty", "shape")

    def setup(self, penalty, shape):
        self.X, self.y, _ = SHAPES[shape]()
        self.options = PENALTIES[penalty](self.X.shape[1])

    def time_path(self, penalty, shape):
        lasso.path(self.X, self.y, **self.options)

    def peakmem_path(self, penalty, shape):
        lasso.path(self.X, self.y, **self.options)
