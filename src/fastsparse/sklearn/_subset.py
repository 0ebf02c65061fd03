"""Best subset selection."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from fastsparse import subset
from fastsparse._arrays import Floats
from fastsparse._checks.values import count
from fastsparse._inputs.matrix import MatrixLike
from fastsparse.sklearn._arguments import read_data, read_weights
from fastsparse.sklearn._attributes import set_coefficients
from fastsparse.sklearn._linear import LinearEstimator


class BestSubset(RegressorMixin, LinearEstimator):
    """Least squares on the best `k` columns, by `subset.fit`.

    Parameters
    ----------
    k : int, default 5
        The most columns to use. It may exceed the number that X has.
    alpha : float, optional
        The penalty on each non-zero coefficient. If it is given, `k` is not used.
    l2, keep, fit_intercept, standardize, time_limit, tol
        As in `subset.fit`; `keep` takes column numbers or a mask.

    Attributes
    ----------
    coef_ : array of shape (p,), or (m, p) for m targets
    intercept_ : float, or array of shape (m,)
    support_ : array
        The indices of the columns chosen for any target.
    gap_ : float
        How far the subset may be from the best, as in `Fit`; of several, the largest.
    certified_ : bool
        Whether it was proved best.

    Examples
    --------
    >>> from fastsparse.sklearn import BestSubset
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> model = BestSubset(k=1).fit(X, [11, 15, 5, 9])
    >>> model.coef_.round(6), model.certified_
    (array([3., 0.]), True)
    """

    def __init__(
        self,
        k: int | None = 5,
        *,
        alpha: float | None = None,
        l2: float = 0.0,
        keep: ArrayLike | None = None,
        fit_intercept: bool = True,
        standardize: bool = False,
        time_limit: float | None = None,
        tol: float = 1e-6,
    ) -> None:
        self.k = k
        self.alpha = alpha
        self.l2 = l2
        self.keep = keep
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.time_limit = time_limit
        self.tol = tol

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find and fit the subset for y, or one for each of its columns."""
        X, Y = read_data(self, X, y, multi_output=True)
        options: dict[str, Any] = self.get_params()
        options["k"] = min(count(0)("k", self.k), X.shape[1]) if self.alpha is None else None
        options |= {"sample_weight": read_weights(sample_weight, len(Y))}
        fits = [subset.fit(X, each, progress=False, **options) for each in Y.reshape(len(Y), -1).T]
        set_coefficients(self, fits, X, Y)
        self.support_ = np.unique(np.concatenate([fit.support for fit in fits]))
        self.gap_ = max(fit.gap for fit in fits)
        self.certified_ = all(fit.certified for fit in fits)
        return self

    def predict(self, X: MatrixLike) -> Floats:
        """The predicted response for each row of X."""
        return self._predict_linear(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
