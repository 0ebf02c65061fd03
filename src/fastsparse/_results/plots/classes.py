"""How well predicted probabilities rank the classes, and how well they match their rates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats
from fastsparse._results.model import Model
from fastsparse._results.plots.canvas import canvas, legend
from fastsparse._results.predictor import HeldOut
from fastsparse._results.summary import cell
from fastsparse._results.wording import title


class Tallies(NamedTuple):
    """One class against the rest: at each distinct probability, rising, the weight of both."""

    name: str
    probabilities: Floats
    positive: Floats
    negative: Floats


def draw_roc(ax: Axes | None, model: Model, rows: HeldOut) -> Axes:
    classes = [own for own in _tallies(model, rows) if own.positive.any() and own.negative.any()]
    if not classes:
        raise ValueError("a ROC curve needs at least two classes in y")
    ax, lines = canvas(ax, f"{title(model)}: ROC", "false positive rate", "true positive rate"), []
    for name, _, *weights in classes:
        hits, alarms = (np.append(0, own[::-1].cumsum()) / own.sum() for own in weights)
        lines += ax.plot(alarms, hits, label=f"{name}: AUC {np.trapezoid(hits, alarms):.3f}")
    ax.axline((0, 0), slope=1, color="0.6", linestyle=":", zorder=1)
    legend(ax, lines, loc="lower right")
    return ax


def draw_calibration(ax: Axes | None, model: Model, rows: HeldOut, bins: int) -> Axes:
    classes, lines = list(_tallies(model, rows)), []
    ax = canvas(ax, f"{title(model)}: calibration", "predicted probability", "observed rate")
    for name, probabilities, positive, negative in classes:
        weights = positive + negative
        middles = (weights.cumsum() - weights / 2) / weights.sum()
        labels = np.unique(np.minimum(bins * middles, bins - 1).astype(int), return_inverse=True)[1]
        predicted, observed, totals = (
            np.bincount(labels, own) for own in (probabilities * weights, positive, weights)
        )
        lines += ax.plot(predicted / totals, observed / totals, "o-", markersize=4, label=name)
    ends = min(*ax.dataLim.min), max(*ax.dataLim.max)
    lines += ax.plot(ends, ends, color="0.6", linestyle=":", zorder=1, label="perfect calibration")
    legend(ax, lines, loc="best")
    return ax


def _tallies(model: Model, rows: HeldOut) -> Iterator[Tallies]:
    """Of the positive class, or of each of several."""
    family, n = model.family, len(rows.y)
    if not family.classifies:
        raise TypeError(f"a model of the {family.name} family has no classes to plot")
    weights = np.ones(n) if rows.weights is None else rows.weights
    means, shares = family.mean(rows.linear[:, 0]).reshape(n, -1).T, rows.y.reshape(n, -1).T
    for name, predicted, y in zip(model.output_names[-len(means) :], means, shares, strict=True):
        probabilities, ranks = np.unique(predicted, return_inverse=True)
        positive, negative = (np.bincount(ranks, weights * own).astype(float) for own in (y, 1 - y))
        yield Tallies(f"class {cell(name)}", probabilities, positive, negative)
