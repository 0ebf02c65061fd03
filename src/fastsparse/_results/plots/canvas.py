"""What all plots share. Users' text is never read as a formula."""

from collections.abc import Sequence
from typing import Any

lazy from matplotlib.axes import Axes

MOST_LEGEND_SHARE = 0.6  # of the axes' height


def canvas(
    ax: Axes | None, title: str, xlabel: str, ylabel: str, height: float | None = None
) -> Axes:
    """Labelled axes. The height in inches is for a new figure."""
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plot needs matplotlib: pip install matplotlib") from error
        figure, ax = pyplot.subplots(layout="constrained")
        figure.set_figheight(height or figure.get_figheight())
    ax.set_title(title, parse_math=False)
    ax.set_xlabel(xlabel, parse_math=False)
    ax.set_ylabel(ylabel, parse_math=False)
    return ax


def legend(ax: Axes, handles: Sequence[Any], **placing: Any) -> Any:
    """Given its labels outright, it keeps those that start with an underscore."""
    labels = [handle.get_label() for handle in handles]
    drawn = ax.legend(handles, labels, fontsize="small", framealpha=1, **placing)
    for text in drawn.get_texts():
        text.set_parse_math(False)
    return drawn


def legend_above(ax: Axes, handles: Sequence[Any]) -> None:
    """In a band that is cleared for it above all that has been drawn."""
    drawn = legend(ax, handles, loc="upper center", ncols=1 + (len(handles) > 3))
    # A layout may yet shrink the axes, so there is room to spare.
    share = min(1.25 * drawn.get_window_extent().height / ax.bbox.height + 0.02, MOST_LEGEND_SHARE)
    low, high = ax.get_ylim()
    ax.set_ylim(low, low + (high - low) / (1 - share))
