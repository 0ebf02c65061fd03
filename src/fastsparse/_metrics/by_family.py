"""The held-out losses that suit each family."""

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._families.family import Family
from fastsparse._metrics.metric import LEAST_SQUARES, Metric, Scoring, row_mean

DEVIANCE = "mean deviance"


def scoring_for(family: Family) -> Scoring:
    if family.is_least_squares:
        return LEAST_SQUARES

    def of_errors(name: str, size: np.ufunc) -> Metric:
        return row_mean(name, lambda y, linear: size(y - family.mean(linear)))

    metrics = {
        "deviance": row_mean(DEVIANCE, family.deviance),
        "mse": of_errors("mean squared error", np.square),
        "mae": of_errors("mean absolute error", np.absolute),
    }
    if family.classifies:
        wrong = row_mean("misclassification rate", _share_of_others if family.shape else _missed)
        metrics |= {"misclassification": wrong, "class": wrong}
        if not family.shape:
            metrics["auc"] = Metric("1 - AUC", _misranked)
    return Scoring(metrics, family.mean)


def _missed(y: Floats, linear: Floats) -> Floats:
    return np.where(linear > 0, 1 - y, y)


def _share_of_others(y: Floats, linear: Floats) -> Floats:
    return 1 - np.take_along_axis(y[:, 0], linear.argmax(axis=-1), axis=1)


def _misranked(y: Floats, linear: Floats, weights: Floats | None) -> Floats:
    """The weighted share of (positive, negative) pairs that are out of order; a tie is half."""
    positive, negative = (y, 1 - y) if weights is None else (weights * y, weights * (1 - y))
    if not (positive.any() and negative.any()):
        raise ValueError("metric 'auc' needs both classes among the held-out rows")

    def misranked(scores: Floats) -> float:
        ranks = np.unique(scores, return_inverse=True)[1]
        tied = np.bincount(ranks, positive)
        return float((negative * (tied.cumsum() - tied / 2)[ranks]).sum())

    return np.array([misranked(scores) for scores in linear.T]) / (positive.sum() * negative.sum())
