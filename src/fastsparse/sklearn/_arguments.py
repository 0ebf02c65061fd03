"""From scikit-learn's arguments to the verbs'."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import exceptions, get_config
from sklearn.base import is_classifier, is_regressor
from sklearn.model_selection import check_cv
from sklearn.utils import check_array
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import validate_data

from fastsparse._arrays import Floats
from fastsparse._checks.values import choice, flag, number, per_row
from fastsparse._results import alerts

LOOSEST_TOL = 1e-6  # a looser proof saves little time, so scikit-learn's 1e-4 is tightened to this
TIGHTEST_TOL = 1e-15  # stands for tol=0


def read_data(estimator: Any, X: Any, y: Any, **checks: Any) -> tuple[Any, Any]:
    """X keeps its dtype and layout, and the verbs' own first pass finds any NaN in it."""
    checks |= {"accept_sparse": True, "ensure_all_finite": False}
    return validate_data(estimator, X, y, y_numeric=is_regressor(estimator), **checks)


def read_weights(sample_weight: Any, n: int) -> Floats | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    return per_row("sample_weight", weights, n)


def read_threads(n_jobs: int | None = None) -> int | None:
    return None if n_jobs is None else effective_n_jobs(n_jobs)


def read_options(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a convex verb, from whichever of these parameters an estimator has."""
    choice("cyclic", "random")("selection", parameters.get("selection", "cyclic"))
    tol = number()("tol", parameters.get("tol", LOOSEST_TOL))
    options = {
        "tol": min(max(tol, TIGHTEST_TOL), LOOSEST_TOL),
        "threads": read_threads(parameters.get("n_jobs")),
        "progress": bool(parameters.get("verbose")),
        "fit_intercept": parameters["fit_intercept"],
    }
    if parameters.get("max_iter") is not None:
        options["max_iter"] = parameters["max_iter"]
    if flag("positive", parameters.get("positive", False)):
        options["lower"] = 0.0
    return options


def read_grid(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Before scikit-learn 1.9 a count may come as n_alphas, and text stands for a default."""
    alphas, eps = parameters["alphas"], parameters["eps"]
    if not isinstance(alphas, Integral | str | None):
        return {"alphas": alphas}
    counts = [
        count for count in (alphas, parameters.get("n_alphas")) if isinstance(count, Integral)
    ]
    ratio = None if eps is None else min(number(np.finfo(float).tiny, 1)("eps", eps), 1 - 1e-16)
    return {"n_alphas": counts[0] if counts else None, "alpha_min_ratio": ratio}


def is_routing(metadata: dict[str, Any]) -> bool:
    """Whether metadata routing is on. If not, there may be none."""
    enabled = get_config()["enable_metadata_routing"]
    if metadata and not enabled:
        raise ValueError(
            f"fit takes {', '.join(metadata)} only after set_config(enable_metadata_routing=True)"
        )
    return enabled


def read_folds(
    estimator: Any, X: Any, y: Any, sample_weight: Any, metadata: dict[str, Any]
) -> list[Any]:
    # First, since routing would use up a generator.
    splitter, routed = check_cv(estimator.cv, y, classifier=is_classifier(estimator)), {}
    if is_routing(metadata):
        routed = process_routing(estimator, "fit", sample_weight=sample_weight, **metadata)
        routed = routed.splitter.split
    return list(splitter.split(X, y, **routed))


def previous_coef(estimator: Any, shape: tuple[int, ...]) -> Floats | None:
    """The last fit's coefficients, if warm_start asks for them and they suit the new data."""
    coef = getattr(estimator, "coef_", None) if flag("warm_start", estimator.warm_start) else None
    return np.reshape(coef, shape) if coef is not None and coef.size == np.prod(shape) else None


class ConvergenceWarning(alerts.ConvergenceWarning, exceptions.ConvergenceWarning):
    """One that the filters of either library catch."""


@contextmanager
def familiar_warnings(unproved: type[Warning] | None = ConvergenceWarning) -> Iterator[None]:
    """scikit-learn does not warn when the least loss is at an end of the grid."""
    token = alerts.substitutes.set(
        {alerts.ConvergenceWarning: unproved, alerts.GridEndWarning: None}
    )
    try:
        yield
    finally:
        alerts.substitutes.reset(token)
