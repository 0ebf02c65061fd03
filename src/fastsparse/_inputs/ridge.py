"""The grid of a ridge path."""

from typing import Annotated, Any

from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._checks.values import number
from fastsparse._inputs.call import Call
from fastsparse._inputs.effort import read_grid
from fastsparse._inputs.options import GridLengthOptions, Option
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.linear.ridge import SpectralGrid

PER_DECADE = 6  # the fewest alphas for cross-validation to choose among, however wide the spectrum


class SpectralGridOptions(GridLengthOptions, total=False):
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
        is_free = "folds" in call.options and call.options["n_alphas"] is None
        return SpectralGrid(grid.count, call.options["alpha_min_ratio"], PER_DECADE * is_free)
    return grid
