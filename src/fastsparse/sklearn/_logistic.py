"""Logistic regression with an elastic net penalty, for two classes or more."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.model_selection import check_cv
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.multiclass import check_classification_targets

from fastsparse import lasso
from fastsparse._arrays import Floats
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._results.fit import Fit
from fastsparse.sklearn._arguments import (
    familiar_warnings,
    previous_coef,
    read_data,
    read_folds,
    read_grid,
    read_options,
    read_weights,
)
from fastsparse.sklearn._attributes import result_dtype, set_convergence
from fastsparse.sklearn._linear import LinearEstimator

REFIT_TOL = 1e-12  # one more Newton step makes the chosen model independent of the path to it


class _Classifier(ClassifierMixin, LinearEstimator):
    def decision_function(self, X: MatrixLike) -> Floats:
        """The log odds of the second class; with more than two, a score for each class."""
        scores = self._predict_linear(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_log_proba(self, X: MatrixLike) -> Floats:
        """The logarithm of `predict_proba`."""
        return log_softmax(self._class_scores(X), axis=1)

    def predict_proba(self, X: MatrixLike) -> Floats:
        """A column of probabilities for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self._class_scores(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _class_scores(self, X: MatrixLike) -> Floats:
        scores = self._predict_linear(X)
        return np.pad(scores, ((0, 0), (len(self.classes_) - scores.shape[1], 0)))

    def _read(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, dict[str, Any]]:
        """Also sets `classes_`: those that have any weight."""
        X, y = read_data(self, X, y)
        check_classification_targets(y)
        weights = read_weights(sample_weight, len(y))
        if self.class_weight is not None:
            weights = _weigh_classes(self.class_weight, y, weights)
        self.classes_ = np.unique(y if weights is None else y[weights > 0])
        options = read_options(vars(self)) | {
            "family": "multinomial" if len(self.classes_) > 2 else "binomial",
            "l1_ratio": self.l1_ratio,
            "standardize": self.standardize,
            "sample_weight": weights,
        }
        return X, y, options

    def _keep(self, fit: Fit, X: Any) -> Self:
        self.coef_ = np.array(fit.coef, result_dtype(X), ndmin=2)
        self.intercept_ = np.array(fit.intercept, result_dtype(X), ndmin=1)
        set_convergence(self, [fit], X)
        return self


def _weigh_classes(class_weight: Any, y: Any, weights: Floats | None) -> Floats:
    """As in ``LogisticRegression``, "balanced" gives each class the same total weight."""
    weights = np.ones(len(y)) if weights is None else weights
    if class_weight != "balanced":
        return weights * compute_sample_weight(class_weight, y)
    codes = np.unique(y, return_inverse=True)[1]
    totals = np.bincount(codes, weights)
    return weights / np.where(totals > 0, totals, 1)[codes]


class LogisticNet(_Classifier):
    """Penalised logistic regression, by `lasso.fit`; multinomial if there are over two classes.

    It minimises the mean log loss plus the elastic net's penalty. ``LogisticRegression(C=c)`` is
    ``alpha = 1 / (c * n)``, where n is the sum of the weights.

    Parameters
    ----------
    alpha : float, default 0.01
        The penalty.
    l1_ratio, fit_intercept, standardize, tol, max_iter
        As in `lasso.fit`.
    class_weight : dict or "balanced", optional
        Multiplies the weight of each class's rows.
    warm_start : bool, default False
        Start from the last fit.

    Attributes
    ----------
    classes_ : array of shape (K,)
    coef_ : array of shape (K, p), or (1, p) for two classes
    intercept_ : array of shape (K,), or (1,) for two classes
    dual_gap_ : float
        A proved bound on how far the objective is above its optimum.
    n_iter_ : int

    Examples
    --------
    >>> from fastsparse.sklearn import LogisticNet
    >>> LogisticNet(0.1).fit([[0], [1], [2], [3]], list("aabb")).predict([[0.5], [2.5]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        alpha: float = 0.01,
        *,
        l1_ratio: float = 1.0,
        fit_intercept: bool = True,
        standardize: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-6,
        max_iter: int = 10_000,
        warm_start: bool = False,
    ) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the labels y."""
        X, y, options = self._read(X, y, sample_weight)
        rows = self.classes_.shape if len(self.classes_) > 2 else ()
        start = previous_coef(self, (*rows, X.shape[1]))
        with familiar_warnings():
            return self._keep(lasso.fit(X, y, self.alpha, warm_start=start, **options), X)


class LogisticNetCV(_Classifier):
    """A `LogisticNet` whose penalty is chosen by `lasso.cv`.

    Parameters
    ----------
    l1_ratio : float or list of floats, default 1.0
        A list is tuned.
    alphas : int or array, default 100
        The penalties, or how many to try.
    eps : float, optional
        Where that grid ends, as a share of its start. By default, as in `lasso.cv`.
    cv : int, splitter or list of index pairs, optional
        As everywhere in scikit-learn: by default 5 stratified folds, not shuffled.
    metric : str or callable, optional
        The held-out loss, as in `lasso.cv`; by default, the deviance.
    fit_intercept, standardize, class_weight, tol, max_iter
        As in `LogisticNet`.
    n_jobs : int, optional
        Threads to use; by default, all usable cores.

    Attributes
    ----------
    alpha_, l1_ratio_ : float
        The choice. The other attributes of `LogisticNet` describe its fit on all rows.
    alphas_ : array of shape (m,)
        The grid for `l1_ratio_`.
    loss_path_ : array of shape (m, folds)
        Each fold's held-out loss along it; one column if they were too small for the metric.

    Examples
    --------
    >>> from fastsparse import datasets
    >>> from fastsparse.sklearn import LogisticNetCV
    >>> X, y, coef = datasets.simulate(200, 50, 3, snr=10)
    >>> LogisticNetCV().fit(X, y > 0).score(X, y > 0) > 0.8
    True
    """

    def __init__(
        self,
        *,
        l1_ratio: ArrayLike = 1.0,
        alphas: ArrayLike = 100,
        eps: float | None = None,
        cv: Any = None,
        metric: str | Callable[..., float] | None = None,
        fit_intercept: bool = True,
        standardize: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-6,
        max_iter: int = 10_000,
        n_jobs: int | None = None,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.alphas = alphas
        self.eps = eps
        self.cv = cv
        self.metric = metric
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Choose the penalty, and fit all rows. `params` are routed to the splitter."""
        X, y, options = self._read(X, y, sample_weight)
        folds = read_folds(self, X, y, sample_weight, params)
        with familiar_warnings():
            cv = lasso.cv(X, y, folds=folds, metric=self.metric, **read_grid(vars(self)), **options)
        self.alpha_, self.l1_ratio_ = cv.alpha_min, cv.params["l1_ratio"]
        self.alphas_ = np.array(cv.alphas)
        self.loss_path_ = np.array(cv.loss[:, None] if cv.fold_losses is None else cv.fold_losses)
        options |= {"l1_ratio": self.l1_ratio_, "tol": min(options["tol"], REFIT_TOL)}
        with familiar_warnings(unproved=None):  # cv has spoken for the tol that was asked for
            return self._keep(lasso.fit(X, y, self.alpha_, warm_start=cv.best, **options), X)

    def get_metadata_routing(self) -> Any:
        """Where `fit` sends its metadata: to this estimator, and to the splitter."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        mapping = MethodMapping().add(caller="fit", callee="split")
        return router.add(
            splitter=self.cv if hasattr(self.cv, "split") else check_cv(), method_mapping=mapping
        )
