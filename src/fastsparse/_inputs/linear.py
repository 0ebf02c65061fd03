"""The arguments that only ridge, the constrained lasso and the theory's formulas take."""

from typing import Annotated, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._inputs.call import Call
from fastsparse._inputs.effort import read_grid
from fastsparse._inputs.features import read_features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import Option
from fastsparse._inputs.values import count, number, per_row, real_array
from fastsparse._solvers.constrained import Constraint, MaxL1, MaxLoss
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.linear.ridge import SpectralGrid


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


def read_spectral_grid(alphas: ArrayLike | None, call: Call[Any]) -> Floats | SpectralGrid:
    grid = read_grid(alphas, call)
    if isinstance(grid, DefaultGrid):
        return SpectralGrid(grid.count, call.options["alpha_min_ratio"])
    return grid


def read_target(
    alpha: float | None, max_l1: float | None, max_loss: float | None, l1_ratio: float
) -> Floats | Constraint:
    """What picks `lasso.fit`'s point on the path: a grid of one alpha, or a budget."""
    values = {"alpha": alpha, "max_l1": max_l1, "max_loss": max_loss}
    given = [name for name, value in values.items() if value is not None]
    if not given:
        raise TypeError("lasso.fit needs alpha, max_l1 or max_loss; lasso.cv chooses an alpha")
    if len(given) > 1:
        raise TypeError(f"{' and '.join(given)} cannot be given together; choose one")
    [name] = given
    value = number()(name, values[name])
    if name == "alpha":
        return np.array([value])
    if l1_ratio == 0:
        raise ValueError(f"{name} needs an L1 term, but l1_ratio is 0")
    return MaxL1(value) if name == "max_l1" else MaxLoss(value)


def zero_response(X: MatrixLike) -> Floats:
    """A y for the questions that are about X alone."""
    return np.zeros(read_features(X)[0].shape[0])


def finite_vector(name: str, value: Any) -> Floats:
    array = real_array(name, value)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a non-empty vector, but has shape {array.shape}")
    return per_row(name, array, len(array))
