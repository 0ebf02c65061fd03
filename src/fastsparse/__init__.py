"""Fast sparse regression, with a proof of optimality on every convex fit."""

from fastsparse import datasets, lasso, thresholds
from fastsparse._results.assemble import ConvergenceWarning
from fastsparse._results.fit import Fit
from fastsparse._results.path import Path

__all__ = ["ConvergenceWarning", "Fit", "Path", "datasets", "lasso", "thresholds"]
