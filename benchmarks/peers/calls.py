"""The timed Python calls. Each takes a problem and a tolerance (None for the default), and
returns a row of coefficients for each penalty.

Imports are local because each call runs in an environment that holds only its own library.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

import numpy as np
from scipy import sparse

from benchmarks.problem import LOSSES, Problem

Coefs = np.ndarray | sparse.sparray
Call = Callable[[Problem, float | None], Coefs | None]

THREADS = 2
MANY = 1_000_000  # an iteration cap that leaves the stopping to the tolerance
STEPS_TO_ONE_PENALTY = 10  # path solvers reach a single penalty fastest by a short path
LARS_STEPS_PER_RANK = 4  # LARS allocates a row of p numbers for every step that it may take


def ours(problem: Problem, _: None) -> Coefs:
    from fastsparse import lasso

    X, y, alphas = problem.X, problem.y, problem.alphas
    options = {"fit_intercept": False}
    if problem.family != "gaussian":
        options["family"] = problem.family
    if problem.group_size > 1:
        options["groups"] = np.arange(X.shape[1]) // problem.group_size
    if problem.folds is not None:
        return lasso.cv(X, y, alphas, folds=problem.folds, **options).path.coefs
    if len(alphas) == 1:
        return lasso.fit(X, y, alpha=alphas[0], **options).coef[None]
    return lasso.path(X, y, alphas, **options).coefs


def one_pass(problem: Problem, _: None) -> None:
    problem.X.T @ problem.y


def one_gram(problem: Problem, _: None) -> None:
    problem.X.T @ problem.X


def looped_over_folds(solve: Call) -> Call:
    """Extend a path solver to cross-validation, by the loop that a user would write."""

    @wraps(solve)
    def cross_validate(problem: Problem, tol: float | None) -> Coefs:
        X, y, folds = problem.X, problem.y, problem.folds
        for label in [] if folds is None else np.unique(folds):
            train, test = np.flatnonzero(folds != label), np.flatnonzero(folds == label)
            X_train = X[train] if sparse.issparse(X) else X.T.take(train, axis=1).T  # stays Fortran
            coefs = solve(replace(problem, X=X_train, y=y[train]), tol)
            LOSSES[problem.family](y[test, None], X[test] @ coefs.T).mean(axis=0)
        return solve(problem, tol)

    return cross_validate


@looped_over_folds
def adelie(problem: Problem, tol: float | None) -> Coefs:
    import adelie as ad

    alphas = problem.alphas
    if len(alphas) == 1:
        alphas = np.geomspace(problem.alpha_max, alphas[0], STEPS_TO_ONE_PENALTY)
    if sparse.issparse(problem.X):
        X = ad.matrix.sparse(sparse.csc_matrix(problem.X), n_threads=THREADS)
    else:
        X = ad.matrix.dense(problem.X, n_threads=THREADS)
    tolerances = {} if tol is None else {"tol": tol, "irls_tol": tol, "max_iters": 100 * MANY}
    state = ad.grpnet(
        X,
        getattr(ad.glm, problem.family)(problem.y),
        groups=np.arange(0, problem.X.shape[1], problem.group_size),
        lmda_path=alphas,
        intercept=False,
        early_exit=False,
        n_threads=THREADS,
        progress_bar=False,
        **tolerances,
    )
    return state.betas[-len(problem.alphas) :]


@looped_over_folds
def sklearn_descent(problem: Problem, tol: float) -> Coefs:
    from sklearn.linear_model import lasso_path

    X, y, alphas = problem.X, problem.y, problem.alphas
    return lasso_path(X, y, alphas=alphas, tol=tol, max_iter=MANY, copy_X=False)[1].T


def sklearn_cv(problem: Problem, tol: float) -> Coefs:
    from sklearn.linear_model import LassoCV
    from sklearn.model_selection import PredefinedSplit

    folds = PredefinedSplit(problem.folds)
    LassoCV(
        alphas=problem.alphas, cv=folds, fit_intercept=False, tol=tol, max_iter=MANY, n_jobs=THREADS
    ).fit(problem.X, problem.y)
    return sklearn_descent(replace(problem, folds=None), tol)  # LassoCV keeps no full path


@looped_over_folds
def sklearn_lars(problem: Problem, _: None) -> Coefs:
    from sklearn.linear_model import lars_path

    X, y, alphas = problem.X, problem.y, problem.alphas
    knots, _, coefs = lars_path(
        X,
        y,
        Gram="auto",
        method="lasso",
        alpha_min=alphas[-1],
        max_iter=LARS_STEPS_PER_RANK * min(X.shape),
        return_path=len(alphas) > 1,
    )
    if len(alphas) == 1:
        return coefs[None]
    # The path is linear between knots, so interpolating it onto the grid is exact.
    position = np.interp(-alphas, -knots, np.arange(len(knots)))
    before, after = np.floor(position).astype(int), np.ceil(position).astype(int)
    share = (position - before)[:, None]
    return (1 - share) * coefs.T[before] + share * coefs.T[after]


@looped_over_folds
def celer(problem: Problem, tol: float) -> Coefs:
    from celer import celer_path

    X, y, alphas, loss = _as_legacy_matrix(problem.X), problem.y, problem.alphas, "lasso"
    if problem.family == "binomial":  # its logistic loss is a sum, over labels of -1 and 1
        y, alphas, loss = 2 * y - 1, len(y) * alphas, "logreg"
    return celer_path(X, y, loss, alphas=alphas, tol=tol, max_iter=100, prune=True)[1].T


@looped_over_folds
def skglm(problem: Problem, tol: float) -> Coefs:
    from skglm import GroupLasso, Lasso, SparseLogisticRegression

    X, y, alphas = _as_legacy_matrix(problem.X), problem.y, problem.alphas
    options = {"tol": tol * problem.alpha_max, "max_iter": 1000, "fit_intercept": False}
    if problem.group_size > 1:
        size = problem.group_size
        weights = np.full(X.shape[1] // size, np.sqrt(size))
        model = GroupLasso(size, weights=weights, warm_start=True, **options)
        return np.vstack([model.set_params(alpha=a).fit(X, y).coef_.copy() for a in alphas])
    if problem.family == "binomial":
        model = SparseLogisticRegression(warm_start=True, **options)
        return np.vstack([model.set_params(alpha=a).fit(X, y).coef_.copy() for a in alphas])
    if problem.family == "poisson":
        return _skglm_poisson(X, y, alphas, options)
    if len(alphas) == 1:
        return Lasso(alphas[0], **options).fit(X, y).coef_[None]
    return Lasso(**options).path(X, y, alphas)[1].T


def _skglm_poisson(X, y: np.ndarray, alphas: np.ndarray, options: dict) -> Coefs:
    from skglm import GeneralizedLinearEstimator, datafits, penalties, solvers

    solver = solvers.ProxNewton(warm_start=True, **options)
    model = GeneralizedLinearEstimator(datafits.Poisson(), solver=solver)
    fits = (model.set_params(penalty=penalties.L1(alpha)).fit(X, y) for alpha in alphas)
    return np.vstack([fit.coef_.copy() for fit in fits])


def glum(problem: Problem, tol: float) -> Coefs:
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family=problem.family,
        alpha=list(problem.alphas),
        alpha_search=True,
        l1_ratio=1,
        fit_intercept=False,
        gradient_tol=tol * problem.alpha_max,
    )
    return model.fit(_as_legacy_matrix(problem.X), problem.y).coef_path_


def ours_mcp(problem: Problem, _: None) -> Coefs:
    from fastsparse import concave

    return concave.path(problem.X, problem.y, problem.alphas, fit_intercept=False).coefs


def skglm_mcp(problem: Problem, tol: float) -> Coefs:
    from skglm import MCPRegression

    model = MCPRegression(gamma=3, tol=tol * problem.alpha_max, fit_intercept=False)
    return model.path(problem.X, problem.y, problem.alphas)[1].T


# For best subsets, row i is the model of size i, and only the number of alphas matters.


def ours_subsets(problem: Problem, time_limit: float | None) -> Coefs:
    from fastsparse import subset

    return subset.path(problem.X, problem.y, len(problem.alphas) - 1, time_limit=time_limit).coefs


def abess_path(problem: Problem, _: None) -> None:
    """It fits every size, but keeps only the one that it selects."""
    _abess(problem, range(1, len(problem.alphas)))


def abess_some_sizes(problem: Problem, step: float) -> Coefs:
    coefs = np.zeros((len(problem.alphas), problem.X.shape[1]))
    for size in range(0, len(coefs), max(int(step), 1))[1:]:
        coefs[size] = _abess(problem, size)
    return coefs


def _abess(problem: Problem, sizes: int | range) -> np.ndarray:
    from abess import LinearRegression

    return LinearRegression(support_size=sizes, thread=THREADS).fit(problem.X, problem.y).coef_


def l0learn(problem: Problem, _: None, algorithm: str = "CD") -> Coefs:
    import fastsparsegams

    largest = len(problem.alphas) - 1
    model = fastsparsegams.fit(problem.X, problem.y, algorithm=algorithm, max_support_size=largest)
    found = model.coeffs[0].T.tocsr()
    sizes = found.getnnz(axis=1)
    rows = np.unique(sizes[: np.argmax(np.append(sizes, largest + 1) > largest)], True)[1]
    return (
        sparse.csr_array((np.ones(len(rows)), (sizes[rows], rows)), (largest + 1, len(sizes)))
        @ found
    )


def l0learn_swaps(problem: Problem, _: None) -> Coefs:
    return l0learn(problem, None, "CDPSI")


def _as_legacy_matrix(X):
    """For libraries that know SciPy's sparse matrices but not its sparse arrays. No copy."""
    return sparse.csc_matrix(X) if sparse.issparse(X) else X
