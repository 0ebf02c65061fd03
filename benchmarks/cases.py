"""The benchmark cases: each is a task on a data set. ``CASES["path/wide"].problem()`` builds one.

Real data sets are read from the folder that the variable FASTSPARSE_DATA names.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.problem import Matrix, Problem
from fastsparse.datasets import simulate

Data = tuple[Matrix, np.ndarray]

PATH_LENGTH = 100
FOLD_COUNT = 10
CLASS_COUNT = 5


class MissingDataError(FileNotFoundError):
    """A real data set is not on this machine."""


def real_arrays(name: str) -> dict[str, np.ndarray]:
    folder = os.environ.get("FASTSPARSE_DATA")
    if not folder or not (file := Path(folder, f"{name}.npz")).exists():
        raise MissingDataError(f"set FASTSPARSE_DATA to a folder that holds {name}.npz")
    with np.load(file) as arrays:
        return dict(arrays)


def read_real(name: str) -> Data:
    arrays = real_arrays(name)
    if "X" in arrays:
        return np.asfortranarray(arrays["X"], dtype=float), arrays["y"]
    parts = arrays["data"].astype(float), arrays["indices"], arrays["indptr"]
    return sparse.csc_array(parts, shape=tuple(arrays["shape"])), arrays["y"]


def read_text(name: str) -> Data:
    """Word counts as tf-idf, with rows of unit length."""
    X, y = read_real(name)
    documents = np.diff(X.indptr)
    X.data *= np.repeat(1 + np.log((1 + len(y)) / (1 + documents)), documents)
    X.data /= np.sqrt(np.bincount(X.indices, X.data**2))[X.indices]
    return X, y


DATA_SETS: dict[str, Callable[[], Data]] = {
    "wide": lambda: simulate(1_000, 50_000, 50)[:2],
    "wide-ar": lambda: simulate(1_000, 20_000, 50, correlation=0.9)[:2],
    "wide-equi": lambda: simulate(500, 20_000, 30, correlation=0.5, structure="all_pairs")[:2],
    "square": lambda: simulate(4_000, 3_000, 100, correlation=0.5)[:2],
    "small": lambda: simulate(200, 50, 10, correlation=0.5)[:2],
    "sparse": lambda: simulate(20_000, 500_000, 200, nonzeros_per_column=20)[:2],
    "tall": lambda: simulate(100_000, 400, 40, correlation=0.5)[:2],
    "narrow": lambda: simulate(20_000, 100, 30, correlation=0.5)[:2],
    "riboflavin": lambda: read_real("riboflavin"),
    "flights": lambda: read_real("flights"),
    "mice": lambda: read_real("mice"),
    "spam": lambda: read_real("spam"),
    "leukemia": lambda: read_real("leukemia"),
    "khan": lambda: read_real("khan"),
    "car_claims": lambda: read_real("car_claims"),
    "imdb": lambda: read_text("imdb"),
}


@dataclass(frozen=True)
class Case:
    """A task on a data set."""

    task: str
    data_set: str
    family: str = "gaussian"
    divisor: int | None = None  # solve only at alpha_max / divisor, in place of a path
    cross_validate: bool = False
    group_size: int = 1
    in_mean: bool = True  # whether it counts towards its task's geometric mean

    @property
    def name(self) -> str:
        return f"{self.task}/{self.data_set}" + (f"@{self.divisor}" if self.divisor else "")

    def problem(self) -> Problem:
        """Build the problem, with dense columns standardised and y made to suit the family."""
        X, y = DATA_SETS[self.data_set]()
        n, p = X.shape
        if not sparse.issparse(X):
            X -= X.mean(axis=0)
            X /= X.std(axis=0)
        if self.family == "binomial":
            y = (y > 0).astype(float)
            null_residual = y - 0.5
        elif self.family == "poisson":
            y = _as_counts(y)
            y = y / y.mean()  # which stands in for an intercept
            null_residual = y - 1
        elif self.family == "multinomial":
            y = _as_classes(y)
            indicators = y[:, None] == np.unique(y)
            null_residual = indicators - 1 / indicators.shape[1]
        else:
            y = null_residual = y - y.mean()

        gradients = (X.T @ null_residual / n).reshape(-1, self.group_size)
        alpha_max = float(np.sqrt((gradients**2).mean(axis=1).max()))
        if self.divisor:
            alphas = np.array([alpha_max / self.divisor])
        else:
            alphas = alpha_max * np.geomspace(1, 1e-2 if n < p else 1e-3, PATH_LENGTH)
        folds = None
        if self.cross_validate:
            folds = np.random.default_rng(0).permutation(n) % FOLD_COUNT
        return Problem(X, y, self.family, alphas, alpha_max, folds, self.group_size)


def _as_counts(y: np.ndarray) -> np.ndarray:
    if y.min() >= 0:
        return y.astype(float)
    return np.random.default_rng(0).poisson(np.exp(y / y.std())).astype(float)


def _as_classes(y: np.ndarray) -> np.ndarray:
    """Labels from 0: y's own if it has few values, and else its quantiles."""
    values, codes = np.unique(y, return_inverse=True)
    if len(values) > 2 * CLASS_COUNT:
        codes = codes * CLASS_COUNT // len(values)
    return codes.astype(float)


_CASES = [
    *(
        Case("path", name)
        for name in ("wide", "wide-ar", "wide-equi", "square", "small", "sparse", "riboflavin")
    ),
    Case("path", "imdb"),
    # One Gram matrix bounds every solver on the first two; no peer is accurate on the third.
    *(Case("path", name, in_mean=False) for name in ("tall", "flights", "mice")),
    Case("fit", "wide", divisor=10),
    *(Case("fit", name, divisor=100) for name in ("wide", "wide-ar", "tall", "imdb", "sparse")),
    *(Case("cv", name, cross_validate=True) for name in ("riboflavin", "wide-equi", "tall")),
    *(Case("logistic", name, "binomial") for name in ("spam", "leukemia", "wide-equi", "imdb")),
    *(Case("logistic", name, "binomial", in_mean=False) for name in ("narrow", "tall")),
    *(Case("poisson", name, "poisson") for name in ("car_claims", "wide-equi", "small", "narrow")),
    *(
        Case("multinomial", name, "multinomial")
        for name in ("khan", "wide-equi", "small", "narrow")
    ),
    *(
        Case("groups", name, group_size=size)
        for name, size in (("small", 5), ("riboflavin", 4), ("wide-equi", 10), ("wide-ar", 5))
    ),
]
CASES = {case.name: case for case in _CASES}
