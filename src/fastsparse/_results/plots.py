"""Pictures of paths and of cross-validation. matplotlib is imported on use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats
from fastsparse._results.summary import cell

MOST_LINES = 1000  # more are slow to draw, and hidden behind the others
LABEL_SPACING = 0.045  # of the axes' height
SIZE_TICKS = 8


@dataclass(frozen=True)
class Scale:
    """Where a path's models lie along the horizontal axis, from simple to complex."""

    name: str
    positions: NDArray[Any]
    sizes: NDArray[Any]  # of the models; empty if they are not to be shown
    logarithmic: bool
    unit: str = "non-zero"  # of the sizes
    caption: str = "non-zero coefficients"

    def size(self, index: int) -> str:
        return f"{self.sizes[index]:.1f}".removesuffix(".0")


def draw_path(
    ax: Axes | None, scale: Scale, coefs: Floats, name_of: Callable[[int], str], labels: int
) -> Axes:
    """A line for each column of coefs. Those that end largest are coloured and named."""
    ax = prepare(ax, scale, "coefficient")
    ranked = np.argsort(-np.abs(coefs[-1]), kind="stable")[:MOST_LINES]
    named, others = ranked[:labels], ranked[labels:]
    ax.plot(scale.positions, coefs[:, others], color="0.75", linewidth=0.7)
    lines = ax.plot(scale.positions, coefs[:, named], linewidth=1.5)
    low, high = ax.get_ylim()
    heights = _spread((coefs[-1, named] - low) / (high - low))
    for j, line, height in zip(named, lines, heights, strict=True):
        colour = line.get_color()
        line.set_label(name_of(j).replace("$", r"\$"))
        ax.annotate(
            cell(name_of(j)), (scale.positions[-1], coefs[-1, j]), (1.04, height),
            textcoords="axes fraction", va="center", color=colour, fontsize="small",
            parse_math=False, annotation_clip=False,
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 0.5, "relpos": (0, 0.5)},
        )  # fmt: skip
    return ax


def draw_curve(
    ax: Axes | None, scale: Scale, loss: Floats, errors: Floats, metric: str,
    choices: Mapping[str, int],
) -> Axes:  # fmt: skip
    ax = prepare(ax, scale, f"held-out {metric}")
    ax.errorbar(scale.positions, loss, errors, fmt=".", color="C0", ecolor="0.75", elinewidth=1)
    for (name, index), style in zip(choices.items(), ("C3--", "C2:"), strict=True):
        label = f"{name}: {scale.size(index)} {scale.unit}"
        ax.axvline(scale.positions[index], color=style[:2], linestyle=style[2:], label=label)
    ax.legend(loc="upper center", framealpha=1)  # where a curve that dips leaves room
    return ax


def prepare(ax: Axes | None, scale: Scale, quantity: str) -> Axes:
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plot needs matplotlib: pip install matplotlib") from error
        ax = pyplot.subplots(layout="constrained")[1]
    ax.set(xlabel=scale.name, ylabel=quantity)
    positions = scale.positions
    if not scale.logarithmic:
        ax.locator_params("x", integer=True)
        return ax
    ax.xaxis.set_inverted(True)
    ax.margins(x=0.01)
    if positions.min() == 0:  # a secondary axis cannot follow this scale
        ax.set_xscale("symlog", linthresh=min(positions[positions > 0], default=1))
        return ax
    ax.set_xscale("log")
    if not len(scale.sizes):
        return ax
    ticks = np.unique(np.linspace(0, len(positions) - 1, SIZE_TICKS).round().astype(int))
    top = ax.secondary_xaxis("top")
    top.set_xticks(positions[ticks], map(scale.size, ticks))
    top.tick_params(which="minor", top=False)
    top.set_xlabel(scale.caption)
    return ax


def _spread(heights: Floats) -> Floats:
    """Move labels apart, keeping their order, until none overlaps its neighbour."""
    order = heights.argsort()
    steps = np.arange(len(order)) * min(LABEL_SPACING, 1 / max(len(order), 1))
    bases = heights[order] - steps  # they are far enough apart where these never fall
    pushed_up, pushed_down = np.maximum.accumulate(bases), np.minimum.accumulate(bases[::-1])[::-1]
    spread = ((pushed_up + pushed_down) / 2).clip(0, 1 - steps.max(initial=0)) + steps
    return spread[order.argsort()]
