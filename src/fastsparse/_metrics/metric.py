"""Held-out losses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._checks.values import choice


@dataclass(frozen=True)
class Metric:
    name: str
    # From y, linear predictions with a column for each model, and any weights: each model's loss.
    score: Callable[[Floats, Floats, Floats | None], Floats]
    is_row_mean: bool = False  # if not, it needs rows of every kind at once

    def ignores_shift(self, y: Floats, weights: Floats | None) -> bool:
        """Whether it only compares predictions with each other, as AUC and correlation do."""
        linear = np.random.default_rng(0).normal(size=(len(y), 1, *y.shape[1:]))
        shift = np.linspace(3, 1, y[0].size).reshape(y.shape[1:])
        plain, shifted, opposed = (
            self.score(y, own, weights)[0] for own in (linear, linear + shift, -linear)
        )
        return bool(abs(shifted - plain) < 1e-9 * abs(opposed - plain))


def as_reported(name: str, losses: Floats) -> tuple[str, Floats]:
    """The score that a loss of this name was made from, or else the loss itself."""
    if name.startswith("1 - "):
        return name.removeprefix("1 - "), 1 - losses
    if name.startswith("negative "):
        return name.removeprefix("negative "), -losses
    return name, losses


def row_mean(name: str, loss: Callable[[Floats, Floats], Floats]) -> Metric:
    """The weighted mean of a loss of (y, linear predictions), summed over any outputs."""

    def score(y: Floats, linear: Floats, weights: Floats | None) -> Floats:
        means = np.average(loss(y[:, None], linear), 0, weights)
        return means.reshape(len(means), -1).sum(axis=1)

    return Metric(name, score, is_row_mean=True)


SQUARED_ERROR = row_mean("mean squared error", lambda y, linear: (y - linear) ** 2)
ABSOLUTE_ERROR = row_mean("mean absolute error", lambda y, linear: np.abs(y - linear))


@dataclass(frozen=True)
class Scoring:
    """The metrics that suit a kind of response, and its mean given a linear prediction."""

    metrics: Mapping[str, Metric]
    mean: Callable[[Floats], Floats]

    def metric(
        self, wanted: str | Callable[..., float] | None, y: Floats, weights: Floats | None
    ) -> Metric:
        if not callable(wanted):
            name = "deviance" if wanted is None else choice(*self.metrics)("metric", wanted)
            return self.metrics[name]
        is_score = _is_score(wanted, y, weights)

        def score(y: Floats, linear: Floats, weights: Floats | None) -> Floats:
            values = self.report(wanted, y, linear, weights)
            rated = values[~np.isnan(values)]
            if is_score and (len(rated) or not np.ptp(linear, axis=0).any()):
                values[np.isnan(values)] = rated.min(initial=0)  # a null model has no correlation
            if np.isnan(values).any():
                raise ValueError("metric returned NaN for a fold")
            return -values if is_score else values

        name = getattr(wanted, "__name__", "loss").strip("<>").replace("_", " ")
        return Metric(f"negative {name}" if is_score else name, score)

    def report(
        self, wanted: str | Callable[..., float] | None, y: Floats, linear: Floats,
        weights: Floats | None,
    ) -> Floats:  # fmt: skip
        """Each model's loss or, if the metric is a score, that score."""
        if callable(wanted):
            means = self.mean(linear).swapaxes(0, 1)
            return np.array([_apply(wanted, y, predicted, weights) for predicted in means])
        metric = self.metric(wanted, y, weights)
        return as_reported(metric.name, metric.score(y, linear, weights))[1]


def _apply(
    function: Callable[..., float], y: Floats, predicted: Floats, weights: Floats | None
) -> float:
    return float(function(y, predicted, **({} if weights is None else {"sample_weight": weights})))


def _is_score(function: Callable[..., float], y: Floats, weights: Floats | None) -> bool:
    """Whether it rates perfect predictions above constant ones or, if they tie, reversed ones.

    None is quite that, since logarithms and correlations could not rate them.
    """
    centre, low, high = y.mean(axis=0), y.min(axis=0), y.max(axis=0)
    shuffled = np.random.default_rng(0).permutation(y)
    constant = np.clip(centre + 1e-3 * (shuffled - y), (centre + low) / 2, (centre + high) / 2)
    nearly_y = centre + (1 - 1e-9) * (y - centre)
    try:
        good, poor = (_apply(function, y, own, weights) for own in (nearly_y, constant))
    except TypeError as error:
        more = "" if weights is None else ", sample_weight"
        raise TypeError(
            f"metric must be a function of (y_true, y_pred{more}) that returns one number: {error}"
        ) from error
    return good > (poor if poor != good else _apply(function, y, low + high - nearly_y, weights))


LEAST_SQUARES = Scoring(
    {"deviance": SQUARED_ERROR, "mse": SQUARED_ERROR, "mae": ABSOLUTE_ERROR}, lambda linear: linear
)
