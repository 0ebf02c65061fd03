"""Held-out losses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._inputs.values import choice


@dataclass(frozen=True)
class Metric:
    name: str
    # From y, linear predictions with a column for each model, and any weights: each model's loss.
    score: Callable[[Floats, Floats, Floats | None], Floats]


def row_mean(name: str, loss: Callable[[Floats, Floats], Floats]) -> Metric:
    """The weighted mean of a loss of (y, linear predictions), summed over any outputs."""

    def score(y: Floats, linear: Floats, weights: Floats | None) -> Floats:
        means = np.average(loss(y[:, None], linear), 0, weights)
        return means.reshape(len(means), -1).sum(axis=1)

    return Metric(name, score)


SQUARED_ERROR = row_mean("mean squared error", lambda y, linear: (y - linear) ** 2)
ABSOLUTE_ERROR = row_mean("mean absolute error", lambda y, linear: np.abs(y - linear))


@dataclass(frozen=True)
class Scoring:
    """The metrics that suit a kind of response, and its mean given a linear prediction."""

    metrics: Mapping[str, Metric]
    mean: Callable[[Floats], Floats]

    def metric(self, wanted: str | Callable[..., float] | None) -> Metric:
        if not callable(wanted):
            name = "deviance" if wanted is None else choice(*self.metrics)("metric", wanted)
            return self.metrics[name]

        def score(y: Floats, linear: Floats, weights: Floats | None) -> Floats:
            extra: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
            means = self.mean(linear).swapaxes(0, 1)
            losses = np.array([float(wanted(y, predicted, **extra)) for predicted in means])
            if np.isnan(losses).any():
                raise ValueError("metric returned NaN for a fold")
            return losses

        return Metric(getattr(wanted, "__name__", "loss").strip("<>").replace("_", " "), score)


LEAST_SQUARES = Scoring(
    {"deviance": SQUARED_ERROR, "mse": SQUARED_ERROR, "mae": ABSOLUTE_ERROR}, lambda linear: linear
)
