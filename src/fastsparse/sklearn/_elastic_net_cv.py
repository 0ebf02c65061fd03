"""The lasso and the elastic net, with the penalty chosen by cross-validation."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import linear_model

from fastsparse import lasso
from fastsparse._checks.values import number, several
from fastsparse._inputs.effort import DEFAULT_GRID_LENGTH
from fastsparse._inputs.matrix import MatrixLike
from fastsparse.sklearn._arguments import (
    familiar_warnings,
    read_data,
    read_folds,
    read_grid,
    read_options,
    read_weights,
)
from fastsparse.sklearn._attributes import by_target, set_coefficients, set_convergence
from fastsparse.sklearn._elastic_net import enet_path, lasso_path


def _search(
    estimator: Any,
    l1_ratios: list[float],
    X: Any,
    y: Any,
    sample_weight: Any,
    metadata: dict[str, Any],
) -> float:
    """Set the fitted attributes, and return the best l1_ratio."""
    X, y = read_data(estimator, X, y)
    grid, options = read_grid(vars(estimator)), read_options(vars(estimator))
    shared = "alphas" in grid  # by every l1_ratio
    options["sample_weight"] = read_weights(sample_weight, len(y))
    options["folds"] = read_folds(estimator, X, y, sample_weight, metadata)
    if "alphas" not in grid and not (y != y[0] * estimator.fit_intercept).any():  # nothing to fit
        grid = {
            "alphas": np.full(grid["n_alphas"] or DEFAULT_GRID_LENGTH, np.finfo(float).resolution)
        }
    with familiar_warnings():
        results = [lasso.cv(X, y, l1_ratio=ratio, **grid, **options) for ratio in l1_ratios]

    # Each fold counts the same here, whatever its size.
    errors = np.array([result.fold_losses for result in results])
    winner, index = np.unravel_index(errors.mean(axis=2).argmin(), errors.shape[:2])
    best = results[winner].path[index]
    grids = [result.alphas for result in results]
    estimator.alphas_ = by_target(grids[:1] if shared else grids, float)
    estimator.alpha_, estimator.mse_path_ = np.float64(best.alpha), errors.squeeze()
    set_coefficients(estimator, [best], X, y)
    set_convergence(estimator, [best], X)
    return np.float64(l1_ratios[winner])


class ElasticNetCV(linear_model.ElasticNetCV):
    """scikit-learn's ``ElasticNetCV``, solved by `lasso.cv`.

    It has the same parameters, grid, folds and fitted attributes, and treats `tol` as `ElasticNet`
    does. `n_jobs` is the number of threads, which is all usable cores by default.

    Examples
    --------
    >>> from fastsparse import datasets
    >>> from fastsparse.sklearn import ElasticNetCV
    >>> X, y, coef = datasets.simulate(100, 200, 3)
    >>> ElasticNetCV(l1_ratio=[0.5, 1.0]).fit(X, y).mse_path_.shape
    (2, 100, 5)
    """

    path = staticmethod(enet_path)

    def fit(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Choose the penalty, and fit all rows. `params` are routed to the splitter."""
        several(number(0, 1))("l1_ratio", self.l1_ratio)
        self.l1_ratio_ = _search(
            self, np.ravel(self.l1_ratio).tolist(), X, y, sample_weight, params
        )
        return self


class LassoCV(linear_model.LassoCV):
    """scikit-learn's ``LassoCV``: as `ElasticNetCV` with ``l1_ratio=1``.

    Examples
    --------
    >>> from fastsparse import datasets
    >>> from fastsparse.sklearn import LassoCV
    >>> X, y, coef = datasets.simulate(100, 200, 3, snr=100)
    >>> bool(LassoCV().fit(X, y).coef_[coef != 0].all())
    True
    """

    path = staticmethod(lasso_path)

    def fit(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Choose `alpha_`, and fit all rows. `params` are routed to the splitter."""
        _search(self, [1.0], X, y, sample_weight, params)
        return self
