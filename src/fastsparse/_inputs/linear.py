"""The arguments that only ridge, the constrained lasso and the theory's formulas take."""

from typing import Annotated, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._inputs.features import Features, read_features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import Option, PenaltyOptions
from fastsparse._inputs.problem import read_grid, read_problem
from fastsparse._inputs.values import count, number, per_row, real_array
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.linear.ridge import SpectralGrid
from fastsparse._solvers.problem import Problem
from fastsparse._team import Team


class SpectralGridOptions(TypedDict, total=False):
    n_alphas: Annotated[
        int | None,
        Option(None, "int", "The length of the default grid: 100 if not given.", count(1)),
    ]
    alpha_min_ratio: Annotated[
        float | None,
        Option(
            None,
            "float",
            "Where the default grid ends, as a share of its start; if not given, where the fit is "
            "all but least squares.",
            number(0, 1, strict=True),
        ),
    ]


def read_spectral_grid(
    alphas: ArrayLike | None, options: SpectralGridOptions, problem: Problem
) -> Floats | SpectralGrid:
    grid = read_grid(alphas, {**options}, problem)
    if isinstance(grid, DefaultGrid):
        return SpectralGrid(grid.count, options["alpha_min_ratio"])
    return grid


def read_design(X: MatrixLike, options: PenaltyOptions, team: Team) -> tuple[Problem, Features]:
    """A problem whose y does not matter."""
    return read_problem(X, np.zeros(read_features(X)[0].shape[0]), options, team)


def finite_vector(name: str, value: Any) -> Floats:
    array = real_array(name, value)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a non-empty vector, but has shape {array.shape}")
    return per_row(name, array, len(array))
