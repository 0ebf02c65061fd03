"""The lasso and the elastic net at one penalty."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn import linear_model

from fastsparse import lasso
from fastsparse._inputs.matrix import MatrixLike
from fastsparse.sklearn._arguments import (
    familiar_warnings,
    previous_coef,
    read_data,
    read_grid,
    read_options,
    read_weights,
)
from fastsparse.sklearn._attributes import result_dtype, set_coefficients, set_convergence

# What scikit-learn's path functions take beside ours, and those that the solver has no use for.
PATH_PARAMETERS = {"max_iter", "positive", "selection", "tol", "verbose"}
UNUSED = {"Xy", "check_input", "coef_init", "copy_X", "do_screening", "precompute", "random_state"}


@familiar_warnings()
def enet_path(
    X: MatrixLike,
    y: ArrayLike,
    *,
    l1_ratio: float = 0.5,
    eps: float = 1e-3,
    n_alphas: int | None = None,
    alphas: ArrayLike | None = None,
    return_n_iter: bool = False,
    sample_weight: ArrayLike | None = None,
    **parameters: Any,
) -> tuple[Any, ...]:
    """As scikit-learn's ``enet_path``: alphas, coefficients with a column for each, and gaps."""
    if unknown := sorted(parameters.keys() - PATH_PARAMETERS - UNUSED):
        raise ValueError(f"Unexpected parameters in params: {', '.join(unknown)}")
    parameters |= {"eps": eps, "n_alphas": n_alphas, "alphas": alphas, "fit_intercept": False}
    (n, *targets), options = np.shape(y), read_grid(parameters) | read_options(parameters)
    options["family"] = "multigaussian" if targets else "gaussian"
    options["sample_weight"] = read_weights(sample_weight, n)
    path = lasso.path(X, y, l1_ratio=l1_ratio, **options)
    dtype = result_dtype(X if hasattr(X, "dtype") else path.alphas)
    coefs: Any = csr_array(path.coefs).toarray().T.reshape(*targets, -1, len(path)).astype(dtype)
    result: Any = path.alphas.copy(), coefs, (path.gaps * path.objectives).astype(dtype)
    return (*result, path.n_iter.tolist()) if return_n_iter else result


lasso_path = partial(enet_path, l1_ratio=1.0)


class ElasticNet(linear_model.ElasticNet):
    """scikit-learn's ``ElasticNet``, solved by `lasso.fit`.

    It has the same parameters and fitted attributes. `tol` is relative to the fit's own objective,
    and is at most 1e-6 whatever is given. `precompute`, `copy_X`, `selection` and `random_state`
    have no effect: the solver chooses its own method, and never changes X.

    Examples
    --------
    >>> from fastsparse.sklearn import ElasticNet
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> ElasticNet(alpha=1.0).fit(X, [11, 15, 5, 9]).coef_.round(4)
    array([ 1.6667, -1.    ])
    """

    path = staticmethod(enet_path)

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        check_input: bool = True,
    ) -> Self:
        """Fit y, or each of its columns. The input is checked whatever `check_input` says."""
        X, Y = read_data(self, X, y, multi_output=True)
        options = read_options(vars(self))
        options |= {"l1_ratio": self.l1_ratio, "sample_weight": read_weights(sample_weight, len(Y))}
        with familiar_warnings():
            if Y.size == len(Y):
                start = previous_coef(self, X.shape[1:])
                fits = [lasso.fit(X, Y, self.alpha, warm_start=start, **options)]
            else:
                fits = lasso.fit_many(X, Y, self.alpha, **options)
        set_coefficients(self, fits, X, Y)
        set_convergence(self, fits, X)
        return self


class Lasso(ElasticNet, linear_model.Lasso):
    """scikit-learn's ``Lasso``: an `ElasticNet` with ``l1_ratio=1``.

    Examples
    --------
    >>> from fastsparse.sklearn import Lasso
    >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    >>> Lasso(alpha=1.0).fit(X, [11, 15, 5, 9]).predict([[1, 0]]).round(6)
    array([12.])
    """
