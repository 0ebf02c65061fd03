"""Everything that gets timed. A new peer is an entry in PEERS and a function in calls.py."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from scipy.sparse import issparse

from benchmarks.peers.locations import ENVIRONMENTS, PACKAGE
from benchmarks.problem import Problem

_WORKER = "-m", "benchmarks.peers.worker"
OUR_WORKER = sys.executable, *_WORKER
PYTHON_WORKER = str(ENVIRONMENTS / "python/bin/python"), *_WORKER
ADELIE_WORKER = str(ENVIRONMENTS / "adelie/bin/python"), *_WORKER
R_WORKER = str(ENVIRONMENTS / "r/bin/Rscript"), "--vanilla", str(PACKAGE / "worker.R")


@dataclass(frozen=True)
class Solver:
    name: str
    worker: tuple[str, ...]  # the command that starts its process
    call: str  # the function that the worker times
    first_exponent: int | None = None  # the search starts at this power of ten, if it has a tol
    accepts: Callable[[Problem], bool] = lambda problem: True


def is_least_squares(problem: Problem) -> bool:
    return problem.family == "gaussian" and problem.group_size == 1


def fits(*families: str) -> Callable[[Problem], bool]:
    return lambda problem: problem.family in families


def is_ungrouped(problem: Problem) -> bool:
    return problem.group_size == 1


def is_plain_or_logistic(problem: Problem) -> bool:
    return is_least_squares(problem) or problem.family == "binomial"


def is_dense_least_squares(problem: Problem) -> bool:
    return is_least_squares(problem) and not issparse(problem.X)


def is_least_squares_cv(problem: Problem) -> bool:
    return is_least_squares(problem) and problem.folds is not None


def is_dense_and_tall(problem: Problem) -> bool:
    n, p = problem.X.shape
    return n >= p and not issparse(problem.X)


OURS = Solver("fastsparse", OUR_WORKER, "ours")
ONE_PASS = Solver("one pass", OUR_WORKER, "one_pass")
ONE_GRAM = Solver("one X'X", OUR_WORKER, "one_gram", accepts=is_dense_and_tall)

# Of the peers, only glmnet has a multinomial lasso that penalises each class's coefficients apart.
ONE_OUTPUT = fits("gaussian", "binomial", "poisson")

_PEERS = [
    Solver("adelie", ADELIE_WORKER, "adelie", -9, ONE_OUTPUT),
    Solver("glmnet", R_WORKER, "call_glmnet", -9, is_ungrouped),
    Solver("LARS", PYTHON_WORKER, "sklearn_lars", accepts=is_dense_least_squares),
    Solver("skglm", PYTHON_WORKER, "skglm", -4, ONE_OUTPUT),
    Solver("celer", PYTHON_WORKER, "celer", -4, is_plain_or_logistic),
    Solver("glum", PYTHON_WORKER, "glum", -4, fits("poisson")),
    Solver("scikit-learn", PYTHON_WORKER, "sklearn_descent", -4, is_least_squares),
    Solver("LassoCV", PYTHON_WORKER, "sklearn_cv", -4, is_least_squares_cv),
]
PEERS = {peer.name: peer for peer in _PEERS}

# What most people run today: timed at their default tolerance too, however inaccurate.
POPULAR = PEERS["glmnet"], PEERS["adelie"]
