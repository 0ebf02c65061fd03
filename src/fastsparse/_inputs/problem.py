"""From a verb's arguments to what the solvers take."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._inputs.features import Features, read_features, require_aligned
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import DataOptions, GridOptions, ScaleOptions, SolverOptions
from fastsparse._inputs.response import Rows, read_offset, read_response
from fastsparse._inputs.values import per_column, per_row, real_array, require
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.penalties import PerColumn
from fastsparse._solvers.problem import Effort, Observations, Problem
from fastsparse._team import Team

DEFAULT_GRID_LENGTH = 100


@runtime_checkable
class Restartable(Protocol):
    """A result that can serve as a warm start."""

    def _coef_near(self, alpha: float) -> Floats: ...


def read_observations(
    X: MatrixLike, y: ArrayLike | None, options: DataOptions, team: Team, family: str = "gaussian"
) -> tuple[Observations, Features]:
    """The rows of positive weight. For least squares, any offset is taken out of y."""
    matrix, features = read_features(X)
    require_aligned(X, y=y, sample_weight=options["sample_weight"], offset=options["offset"])
    n, weights = matrix.shape[0], None
    kept: Rows = slice(None)
    if options["sample_weight"] is not None:
        weights = per_row("sample_weight", options["sample_weight"], n)
        require("sample_weight", weights, weights >= 0, "non-negative")
        if not weights.any():
            raise ValueError("sample_weight is 0 for every row")
        if not weights.all():  # dropped outright, so that their values cannot cost any precision
            kept = weights.nonzero()[0]
            matrix.take_rows((weights == 0).nonzero()[0]).check(team)
            matrix = matrix.take_rows(kept)
        weights = weights[kept] / weights.max()

    response, kind = read_response(family, y, n, kept)
    offset = None if options["offset"] is None else read_offset(options["offset"], n, kind)[kept]
    if kind.is_least_squares and offset is not None:
        response, offset = response - offset, None
    return Observations(matrix, response, weights, kind, offset), features


def read_problem(
    X: MatrixLike,
    y: ArrayLike | None,
    options: ScaleOptions,
    team: Team,
    family: str = "gaussian",
) -> tuple[Problem, Features]:
    data, features = read_observations(X, y, options, team, family)
    return Problem(data, options["fit_intercept"], options["standardize"]), features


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
