"""Plots along a path: its coefficients, and its held-out loss."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats
from fastsparse._results.plots.canvas import canvas, legend_above
from fastsparse._results.summary import cell

MOST_LINES = 1000  # more are slow to draw, and hidden behind the others
LABEL_SPACING = 0.045  # of the axes' height
SIZE_TICKS = 8
MOST_ZOOM = 4  # times the chosen model's largest; later models can grow without limit, and hide it
CHOICES = {"best": "--", "one_se": ":"}  # and the style of the line that marks each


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
    ax: Axes, scale: Scale, coefs: Floats, name_of: Callable[[int], str], labels: int,
    chosen: tuple[int, ...],
) -> Axes:  # fmt: skip
    """A line for each column of coefs. The largest at the first choice, or the end, are named."""
    sizes = np.abs(coefs[chosen[0] if chosen and coefs[chosen[0]].any() else -1])
    ranked = np.lexsort([-np.abs(coefs).max(axis=0), -sizes])[:MOST_LINES]
    named, others = np.split(ranked, [min(labels, int(np.count_nonzero(sizes)))])
    marker = "o" if len(coefs) == 1 else None
    ax.plot(scale.positions, coefs[:, others], color="0.75", linewidth=0.7, marker=marker)
    lines = ax.plot(scale.positions, coefs[:, named], linewidth=1.5, marker=marker)
    reach = MOST_ZOOM * sizes.max(initial=0) if chosen else np.inf
    if np.abs(coefs).max(initial=0) > reach > 0:
        ax.set_ylim(*np.clip(ax.get_ylim(), -reach, reach))
    low, high = ax.get_ylim()
    is_shown = (low <= coefs[:, named]) & (coefs[:, named] <= high)
    ends = len(coefs) - 1 - is_shown[::-1].argmax(axis=0)
    if chosen:
        legend_above(ax, _mark(ax, scale, chosen))
    heights = _spread((coefs[ends, named] - low) / (ax.get_ylim()[1] - low))
    for j, end, line, height in zip(named, ends, lines, heights, strict=True):
        colour = line.get_color()
        line.set_label(name_of(j).replace("$", r"\$"))
        ax.annotate(
            cell(name_of(j)), (scale.positions[end], coefs[end, j]), (1.04, height),
            textcoords="axes fraction", va="center", color=colour, fontsize="small",
            parse_math=False, annotation_clip=False,
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 0.5, "relpos": (0, 0.5)},
        )  # fmt: skip
    return ax


def draw_curves(
    ax: Axes, scale: Scale, values: Floats, errors: Floats, label: str,
    rivals: Mapping[str, tuple[Floats, Floats]], chosen: tuple[int, ...],
) -> Axes:  # fmt: skip
    """The winner with its errors, and the alphas and values of any other candidates."""
    bars: dict[str, Any] = {"fmt": ".", "color": "C0", "ecolor": "0.8", "elinewidth": 1}
    handles: list[Any] = [ax.errorbar(scale.positions, values, errors, label=label, **bars)]
    marks = _mark(ax, scale, chosen)
    for k, (name, curve) in enumerate(rivals.items()):
        handles += ax.plot(*curve, "-" if k < 9 else "-.", color=f"C{k % 9 + 1}", label=name)
    legend_above(ax, marks + handles if rivals else marks)
    return ax


def _mark(ax: Axes, scale: Scale, chosen: tuple[int, ...]) -> list[Any]:
    return [
        ax.axvline(
            scale.positions[index], color="0.2", linestyle=style, linewidth=1,
            label=f"{name}: {scale.size(index)} {scale.unit}",
        )
        for (name, style), index in zip(CHOICES.items(), chosen, strict=True)
    ]  # fmt: skip


def along(ax: Axes | None, scale: Scale, title: str, quantity: str) -> Axes:
    """Axes with the models from left to right, and their sizes on top."""
    ax = canvas(ax, title, scale.name, quantity)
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
    # Ticks stay apart, however unevenly the models lie.
    logs = np.log(positions)
    ticks = [0]
    for index, log in enumerate(logs):
        if logs[ticks[-1]] - log > 0.99 * (logs[0] - logs[-1]) / SIZE_TICKS:
            ticks.append(index)
    top = ax.secondary_xaxis("top")
    top.set_xticks(positions[ticks], map(scale.size, ticks))
    top.tick_params(which="minor", top=False, labeltop=False)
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
