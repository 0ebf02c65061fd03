"""Ridge regression, with the penalty on the scale of the residual sum of squares."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV

from fastsparse import lasso, ridge
from fastsparse._arrays import Floats
from fastsparse._checks.values import finite_vector, require
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._results.fit import Fit
from fastsparse.sklearn._arguments import (
    familiar_warnings,
    is_routing,
    read_data,
    read_options,
    read_weights,
)
from fastsparse.sklearn._attributes import result_dtype, set_coefficients

MOST_SQUARE = 1e12  # times alpha, which leaves the coefficients at least four digits


class Ridge(linear_model.Ridge):
    """scikit-learn's ``Ridge``, solved by `ridge.fit` at ``alpha / n``.

    It has the same parameters and fitted attributes. Several targets on a dense X are left to
    scikit-learn, which shares one factorisation among them, if rounding cannot harm it. Otherwise
    `solver`, `copy_X` and `random_state` have no effect, and `tol` is treated as by `ElasticNet`.

    Examples
    --------
    >>> from fastsparse.sklearn import Ridge
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> Ridge(alpha=4.0).fit(X, [11, 15, 5, 9]).coef_.round(6)
    array([ 1.5, -1. ])
    """

    coef_: Any
    intercept_: Any

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit y, or each of its columns."""
        given, (X, Y) = X, read_data(self, X, y, multi_output=True)
        targets, weights = Y.reshape(len(Y), -1).T, read_weights(sample_weight, len(Y))
        alphas = _read_alphas("alpha", self.alpha, weights, len(Y))
        if len(targets) > 1 and not (issparse(X) or self.positive) and _can_square(self, X, alphas):
            super().fit(X.astype(float, copy=False), Y, sample_weight)
            read_data(self, given, y, multi_output=True)  # for the columns' names
            self.coef_ = self.coef_.astype(result_dtype(X), copy=False)
            self.intercept_ = result_dtype(X)(self.intercept_) if self.fit_intercept else 0.0
            return self
        if len(alphas) not in (1, len(targets)):
            raise ValueError(f"alpha has {len(alphas)} values, but y has {len(targets)} columns")
        options = read_options(vars(self))
        options["sample_weight"] = weights
        with familiar_warnings():
            fits: list[Fit] = [
                lasso.fit(X, target, alpha, l1_ratio=0, **options)
                if self.positive
                else ridge.fit(X, target, alpha, **options)
                for target, alpha in zip(targets, np.resize(alphas, len(targets)), strict=True)
            ]
        set_coefficients(self, fits, X, Y)
        self.n_iter_ = np.array([max(fit.n_iter, 1) for fit in fits])
        self.solver_ = "fastsparse"
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support, tags.input_tags.sparse = False, True
        return tags


class RidgeCV(linear_model.RidgeCV):
    """scikit-learn's ``RidgeCV``, solved by `ridge.cv`, or given `cv` by a search over `Ridge`.

    It has the same parameters and fitted attributes. Leave-one-out with several targets, a
    `scoring` or `store_cv_results` is left to scikit-learn, with an SVD where rounding could harm
    a Gram matrix. Otherwise `gcv_mode` has no effect.

    Examples
    --------
    >>> from fastsparse import datasets
    >>> from fastsparse.sklearn import RidgeCV
    >>> X, y, coef = datasets.simulate(50, 20, 20)
    >>> float(RidgeCV(alphas=[0.001, 5.0, 1000.0]).fit(X, y).alpha_)
    5.0
    """

    def fit(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Choose `alpha_`, and fit all rows. `params` are routed to the splitter and the scorer."""
        by_row = self.store_cv_results or self.alpha_per_target
        if self.cv is not None and not by_row:
            self._search(X, y, sample_weight, params)
        elif by_row or params or self.scoring is not None or _has_several_targets(y):
            self._leave_to_scikit_learn(X, y, sample_weight, params)
        else:
            self._leave_one_out(X, y, sample_weight)
        return self

    def _leave_to_scikit_learn(self, X: Any, y: Any, weights: Any, params: dict[str, Any]) -> None:
        values, mode = read_data(self, X, y, multi_output=True)[0], vars(self)["gcv_mode"]
        alphas = _read_alphas("alphas", self.alphas, None, values.shape[0])
        self.gcv_mode = None if issparse(values) or _can_square(self, values, alphas) else "svd"
        try:
            super().fit(X, y, weights, **params)
        finally:
            self.gcv_mode = mode

    def _leave_one_out(self, X: Any, y: Any, sample_weight: Any) -> None:
        X, y = read_data(self, X, y, multi_output=True, ensure_min_samples=2)
        weights = read_weights(sample_weight, len(y))
        alphas = _read_alphas("alphas", self.alphas, weights, len(y))
        with familiar_warnings():
            result = ridge.cv(X, y, alphas, sample_weight=weights, **read_options(vars(self)))
        self.alpha_ = float(np.ravel(self.alphas)[alphas.tolist().index(result.alpha_min)])
        self.best_score_ = -result.loss.min() * (1 if weights is None else weights.mean())
        set_coefficients(self, [result.best], X, y)

    def _search(self, X: Any, y: Any, sample_weight: Any, metadata: dict[str, Any]) -> None:
        n = len(read_data(self, X, y, multi_output=True)[1])  # the scorer gets X as it was given
        model = Ridge(fit_intercept=self.fit_intercept)
        if is_routing(metadata):
            model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        if sample_weight is not None:
            metadata["sample_weight"] = read_weights(sample_weight, n)
        grid = {"alpha": np.ravel(self.alphas)}
        search = GridSearchCV(model, grid, cv=self.cv, scoring=self.scoring, error_score="raise")
        best = search.fit(X, y, **metadata).best_estimator_
        self.alpha_, self.best_score_ = best.alpha, search.best_score_
        self.coef_, self.intercept_ = best.coef_, best.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags


def _can_square(estimator: Any, X: Any, alphas: Floats) -> bool:
    """Whether the penalty dwarfs the rounding of a dense X's Gram matrix."""
    low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
    spans = high - low if estimator.fit_intercept else np.maximum(high, -low)
    return bool(spans.max() ** 2 <= MOST_SQUARE * alphas.min())


def _has_several_targets(y: Any) -> bool:
    return (y if hasattr(y, "shape") else np.asarray(y)).shape[1:] > (1,)


def _read_alphas(name: str, value: Any, weights: Floats | None, n: int) -> Floats:
    """On the verbs' scale. They refuse weights that have no positive sum."""
    alphas = finite_vector(name, np.ravel(value))
    require(name, alphas, alphas >= 0, "non-negative")
    return alphas / (n if weights is None or weights.sum() <= 0 else weights.sum())
