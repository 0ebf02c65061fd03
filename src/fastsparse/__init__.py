"""Fast sparse regression, with a proof of optimality on every convex fit."""

from fastsparse import (
    concave,
    datasets,
    families,
    lasso,
    means,
    ols,
    ridge,
    risk,
    subset,
    thresholds,
)
from fastsparse._inputs.design import Design
from fastsparse._inputs.gram import Gram
from fastsparse._results.alerts import ConvergenceWarning, UnseenLevelWarning
from fastsparse._results.comparison import Comparison, compare
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.fit import Fit
from fastsparse._results.path import Path
from fastsparse._results.storage import load

__all__ = [
    "Comparison",
    "ConvergenceWarning",
    "CrossValidation",
    "Design",
    "Fit",
    "Gram",
    "Path",
    "UnseenLevelWarning",
    "compare",
    "concave",
    "datasets",
    "families",
    "lasso",
    "load",
    "means",
    "ols",
    "ridge",
    "risk",
    "subset",
    "thresholds",
]
