"""Estimators for scikit-learn's pipelines, searches and meta-estimators.

`Lasso`, `ElasticNet`, `Ridge` and their ``CV`` forms are subclasses of scikit-learn's, with its
parameters, scaling and fitted attributes: only the solver differs.
"""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "fastsparse.sklearn needs scikit-learn: pip install scikit-learn", name="sklearn"
    )

from fastsparse.sklearn._elastic_net import ElasticNet, Lasso
from fastsparse.sklearn._elastic_net_cv import ElasticNetCV, LassoCV
from fastsparse.sklearn._logistic import LogisticNet, LogisticNetCV
from fastsparse.sklearn._ridge import Ridge, RidgeCV
from fastsparse.sklearn._subset import BestSubset

__all__ = [
    "BestSubset",
    "ElasticNet",
    "ElasticNetCV",
    "Lasso",
    "LassoCV",
    "LogisticNet",
    "LogisticNetCV",
    "Ridge",
    "RidgeCV",
]
