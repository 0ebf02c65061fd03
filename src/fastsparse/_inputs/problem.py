"""From a verb's arguments to what the solvers take."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._inputs.features import Features, Summary, read_features, require_aligned
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import DataOptions, GridOptions, SolverOptions
from fastsparse._inputs.response import read_offset, read_response
from fastsparse._inputs.rows import read_columns, read_weights
from fastsparse._inputs.values import per_column, real_array, require, require_moderate
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.penalties import PerColumn
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._team import Team

DEFAULT_GRID_LENGTH = 100


@runtime_checkable
class Restartable(Protocol):
    """A result that can serve as a warm start."""

    def _coef_near(self, alpha: float) -> Floats: ...


def read_problem(
    X: MatrixLike,
    y: ArrayLike | None,
    options: DataOptions,
    team: Team,
    family: str = "gaussian",
) -> tuple[Problem, Features]:
    if isinstance(X, Summary):
        return _read_summary(X, y, options, family), X._features
    require_aligned(X, y=y)
    [problem], features = _read_rows(X, lambda n: [y], options, team, family)
    return problem, features


def read_many_problems(
    X: MatrixLike, Y: ArrayLike, options: DataOptions, team: Team, family: str
) -> tuple[list[Problem], Features]:
    """One for each column of Y."""
    if family.startswith("multi"):
        raise ValueError(f"fit_many gives each column of Y its own fit, so not family={family!r}")
    require_aligned(X, Y=Y)
    return _read_rows(X, partial(read_columns, Y, family), options, team, family)


def _read_rows(
    X: MatrixLike, responses: Callable[[int], list[Any]], options: DataOptions, team: Team,
    family: str,
) -> tuple[list[Problem], Features]:  # fmt: skip
    """A problem on the rows of positive weight, for each y that `responses` gives for n rows.

    For least squares, any offset is taken out of y.
    """
    matrix, features = read_features(X)
    require_aligned(X, sample_weight=options["sample_weight"], offset=options["offset"])
    n, problems, given = matrix.shape[0], [], options["offset"]
    matrix, weights, kept = read_weights(matrix, options["sample_weight"], team)
    weights = None if weights is None else weights / weights.max()
    for y in responses(n):
        response, kind = read_response(family, y, n, kept)
        offset = None if given is None else read_offset(given, n, kind)[kept]
        if kind.is_least_squares and offset is not None:
            response, offset = response - offset, None
        require_moderate("y", response)
        data = Observations(matrix, response, weights, kind, offset)
        problems.append(Problem(data, options["fit_intercept"], _standardizes(options)))
    return problems, features


def _read_summary(X: Summary, y: Any, options: DataOptions, family: str) -> Problem:
    if y is not None:
        raise TypeError("a Gram holds its own y, so pass none; give the penalty by name")
    if options["sample_weight"] is not None or options["offset"] is not None:
        raise ValueError("sample_weight and offset cannot apply to a Gram, which holds no rows")
    if family != "gaussian":
        raise ValueError(f"a Gram serves only least squares, not family={family!r}")
    return Problem(X._sums, options["fit_intercept"] and X._has_means, _standardizes(options))


def _standardizes(options: DataOptions) -> bool:
    """Least squares has no such option."""
    return bool(options.get("standardize"))


def read_factors(value: Any, features: Features) -> PerColumn:
    if value is None:
        return 1.0
    factors = features.per_column("penalty_factor", value, 1.0)
    require("penalty_factor", np.ravel(factors), np.ravel(factors) >= 0, "non-negative")
    return factors


def read_limits(
    factor: Any, lower: Any, upper: Any, features: Features
) -> tuple[PerColumn, PerColumn, PerColumn]:
    """Finite penalty factors, and bounds. An infinite factor becomes bounds of 0."""
    if factor is None and lower is None and upper is None:
        return 1.0, -np.inf, np.inf
    factors, lows, highs = np.broadcast_arrays(
        read_factors(factor, features),
        features.per_column("lower", lower, -np.inf),
        features.per_column("upper", upper, np.inf),
        np.empty(features.count),
    )[:3]
    require("lower", lows, (lows <= highs) & (lows < np.inf), "at most upper, and below inf")
    require("upper", highs, highs > -np.inf, "above -inf")
    excluded = factors == np.inf
    allowed = ~excluded | ((lows <= 0) & (highs >= 0))
    require("penalty_factor", factors, allowed, "finite where lower and upper rule out 0")
    return np.where(excluded, 1, factors), np.where(excluded, 0, lows), np.where(excluded, 0, highs)


def read_grid(
    alphas: ArrayLike | None, options: GridOptions, problem: Problem
) -> Floats | DefaultGrid:
    count, ratio = options["n_alphas"], options["alpha_min_ratio"]
    if alphas is None:
        wide = problem.data.n_rows < problem.n_features
        return DefaultGrid(count or DEFAULT_GRID_LENGTH, ratio or (1e-2 if wide else 1e-3))
    if count is not None or ratio is not None:
        raise ValueError("n_alphas and alpha_min_ratio shape the default grid; omit them or alphas")
    grid = real_array("alphas", alphas).astype(float)
    if grid.ndim != 1 or not len(grid):
        raise ValueError(
            f"alphas must be a non-empty list of penalties, but has shape {grid.shape}; for a "
            "count of them, use n_alphas"
        )
    require("alphas", grid, (grid >= 0) & (grid < np.inf), "finite and non-negative")
    return -np.sort(-grid)


def read_effort(
    options: SolverOptions,
    grid: Floats | DefaultGrid,
    features: Features,
    max_features: int | None = None,
    outputs: tuple[int, ...] = (),
) -> Effort:
    start = options["warm_start"]
    if start is not None:
        if isinstance(start, Restartable):
            start = start._coef_near(np.inf if isinstance(grid, DefaultGrid) else grid[0])
        shape = *outputs, features.count
        if outputs and np.shape(start) not in ((), shape):
            raise ValueError(f"warm_start must have shape {shape}, not {np.shape(start)}")
        size = int(np.prod(shape))
        start = np.ravel(start) if np.shape(start) == shape else start
        start = np.broadcast_to(per_column("warm_start", start, size), size)
        require("warm_start", start, np.abs(start) < 1e140, "finite")
    return Effort(options["tol"], options["max_iter"], max_features, start)
