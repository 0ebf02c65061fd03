"""Held-out losses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._inputs.values import choice


@dataclass(frozen=True)
class Metric:
    name: str
    # From y, linear predictions with a column for each model, and any weights: each model's loss.
    score: Callable[[Floats, Floats, Floats | None], Floats]
    is_row_mean: bool = False  # if not, it needs rows of every kind at once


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
            means = self.mean(linear).swapaxes(0, 1)
            values = np.array([_apply(wanted, y, predicted, weights) for predicted in means])
            if is_score and not np.isnan(values).all():  # as a correlation is for the null model
                values[np.isnan(values)] = min(np.nanmin(values), 0)
            if np.isnan(values).any():
                raise ValueError("metric returned NaN for a fold")
            return -values if is_score else values

        name = getattr(wanted, "__name__", "loss").strip("<>").replace("_", " ")
        return Metric(f"negative {name}" if is_score else name, score)


def _apply(
    function: Callable[..., float], y: Floats, predicted: Floats, weights: Floats | None
) -> float:
    return float(function(y, predicted, **({} if weights is None else {"sample_weight": weights})))


def _is_score(function: Callable[..., float], y: Floats, weights: Floats | None) -> bool:
    """Whether it rates perfect predictions above constant ones.

    Neither is quite that, since logarithms and correlations could not rate them.
    """
    centre = y.mean(axis=0)
    shuffled = np.random.default_rng(0).permutation(y)
    good, poor = centre + 0.999 * (y - centre), centre + 0.001 * (shuffled - y)
    poor = np.clip(poor, (centre + y.min(axis=0)) / 2, (centre + y.max(axis=0)) / 2)
    return _apply(function, y, good, weights) > _apply(function, y, poor, weights)


LEAST_SQUARES = Scoring(
    {"deviance": SQUARED_ERROR, "mse": SQUARED_ERROR, "mae": ABSOLUTE_ERROR}, lambda linear: linear
)
