"""From fits to scikit-learn's fitted attributes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastsparse._results.fit import Fit


def result_dtype(X: Any) -> type:
    return np.float32 if X.dtype == np.float32 else np.float64


def by_target(values: Sequence[Any], dtype: type) -> Any:
    """A row for each target, or just the row if there is one."""
    array: Any = np.array(values, dtype)
    return array[0] if len(array) == 1 else array


def set_coefficients(estimator: Any, fits: Sequence[Fit], X: Any, y: Any) -> None:
    """From a fit for each column of y."""
    estimator.coef_ = by_target([fit.coef for fit in fits], result_dtype(X))
    intercepts: Any = np.array([fit.intercept for fit in fits], result_dtype(X))
    estimator.intercept_ = intercepts.reshape(y.shape[1:])[()] if estimator.fit_intercept else 0.0


def set_convergence(estimator: Any, fits: Sequence[Fit], X: Any) -> None:
    """scikit-learn's gap is absolute, and it counts the pass that finds nothing to do."""
    estimator.dual_gap_ = by_target([fit.gap * fit.objective for fit in fits], result_dtype(X))
    estimator.n_iter_ = by_target([max(fit.n_iter, 1) for fit in fits], int).tolist()
