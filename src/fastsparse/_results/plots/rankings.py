"""Plots with a row for each name: coefficients, and compared models."""

from collections.abc import Sequence

import numpy as np
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats
from fastsparse._results.plots.canvas import canvas
from fastsparse._results.summary import cell

ROW_HEIGHT, MARGINS, MOST_HEIGHT = 0.25, 1.6, 60  # in inches


def draw_coefficients(
    ax: Axes | None, title: str, quantity: str, names: Sequence[str], values: Floats
) -> Axes:
    ax = _rows(ax, title, quantity, names)
    ax.barh(np.arange(len(names)), values, 0.7, color=np.where(values < 0, "C3", "C0").tolist())
    ax.use_sticky_edges = False
    return ax


def draw_differences(
    ax: Axes | None, names: Sequence[str], differences: Floats, errors: Floats, metric: str
) -> Axes:
    quantity = f"difference in {metric}, ± standard error"
    ax = _rows(ax, "behind the best, on the same folds", quantity, names)
    ax.errorbar(differences, np.arange(len(names)), xerr=errors, fmt="o", capsize=3)
    return ax


def _rows(ax: Axes | None, title: str, quantity: str, names: Sequence[str]) -> Axes:
    ax = canvas(ax, title, quantity, "", min(MARGINS + ROW_HEIGHT * len(names), MOST_HEIGHT))
    ax.set_yticks(np.arange(len(names)), list(map(cell, names)), parse_math=False)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.locator_params("x", nbins=6)
    ax.axvline(0, color="0.3", linewidth=0.8, zorder=1)
    return ax
