"""Which penalties to solve for, how far, and from where."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._checks.values import per_column, real_array, require
from fastsparse._inputs.call import Call
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Effort

DEFAULT_GRID_LENGTH = 100


@runtime_checkable
class Restartable(Protocol):
    """A result that can serve as a warm start."""

    @property
    def feature_names(self) -> tuple[str, ...] | None: ...

    def _coef_near(self, alpha: float) -> Floats: ...


def read_grid(alphas: ArrayLike | None, call: Call[Any]) -> Floats | DefaultGrid:
    count, ratio = call.options["n_alphas"], call.options["alpha_min_ratio"]
    if alphas is None:
        count = count or DEFAULT_GRID_LENGTH
        if ratio is not None:
            return DefaultGrid(count, ratio)
        wide = call.problem.data.n_rows < call.problem.n_features
        return DefaultGrid(count, 1e-2 if wide else 1e-3, is_open=True)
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


def read_effort(call: Call[Any], grid: Floats | DefaultGrid | None = None) -> Effort:
    """Of a Path that is the warm start, it takes the model nearest the grid's start, or 0."""
    options, start = call.options, call.options["warm_start"]
    if start is not None and isinstance(start, Restartable):
        first = np.inf if isinstance(grid, DefaultGrid) else 0 if grid is None else grid[0]
        start = _reordered(start._coef_near(first), start.feature_names, call.features.names)
    if call.features.is_labelled_series(start) and not call.problem.family.shape:
        start = call.features.per_column("warm_start", start, 0)
    if start is not None:
        start = _read_start(start, (*call.problem.family.shape, call.features.count))
    return Effort(options["tol"], options["max_iter"], options.get("max_features"), start)


def _reordered(coef: Floats, own: Sequence[str] | None, names: Sequence[str] | None) -> Floats:
    """A result's coefficients, in the order that X has its columns in."""
    if own is None or names is None or own == names or set(own) != set(names):
        return coef
    places = {name: j for j, name in enumerate(own)}
    return coef[..., [places[name] for name in names]]


def _read_start(start: Any, shape: tuple[int, ...]) -> Floats:
    if len(shape) > 1 and np.shape(start) not in ((), shape):
        raise ValueError(f"warm_start must have shape {shape}, not {np.shape(start)}")
    size = int(np.prod(shape))
    start = np.ravel(start) if np.shape(start) == shape else start
    coef = np.broadcast_to(per_column("warm_start", start, size), size)
    require("warm_start", coef, np.abs(coef) < 1e140, "finite")
    return coef
