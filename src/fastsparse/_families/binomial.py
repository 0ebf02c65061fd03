"""Logistic regression."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats
from fastsparse._checks.responses import (
    Rows,
    are_fractional,
    find_classes,
    find_shares,
    is_table,
    known_codes,
    read_labels,
    read_like,
    read_shares,
)
from fastsparse._checks.values import per_row, require
from fastsparse._families.family import Family, weighted_mean, x_log_x
from fastsparse._kernels.losses.binomial import BinomialLoss


class Binomial(Family):
    """Two classes, their counts or proportions, with a logit link."""

    name, loss, unbounded = "binomial", BinomialLoss, "separate y's classes"
    adjective, classifies, has_scale, has_ratios = "logistic", True, False, True

    def read(self, y: Any, n: int, kept: Rows) -> tuple[Floats, Self]:
        if is_table(y):
            classes, shares = find_shares(y, n, kept)
            if len(classes) > 2:
                raise ValueError(
                    f"y has {len(classes)} columns, but the binomial family takes two, (failures, "
                    "successes); for more classes use family='multinomial'"
                )
            return shares[:, 1].copy(), replace(self, classes=classes)
        labels = read_labels("y", y, n)
        if (proportions := _proportions(labels, kept)) is not None:
            return proportions, replace(self, classes=np.arange(2))
        classes, codes = find_classes(y, labels[kept])
        if len(classes) > 2:
            raise ValueError(
                f"y has {len(classes)} distinct values, but the binomial family takes two labels "
                "or proportions in [0, 1]; for more classes use family='multinomial'"
            )
        return codes.astype(float), replace(self, classes=classes)

    def read_held_out(self, y: Any, n: int, kept: Rows) -> Floats:
        assert self.classes is not None
        if is_table(y):
            return read_like(y, read_shares(y, n)[0], self.classes)[kept, 1]
        labels = read_labels("y", y, n)
        if (proportions := _proportions(labels, kept)) is not None:
            return proportions
        return known_codes(labels[kept], self.classes).astype(float)

    def mean(self, linear: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -linear))

    def variance(self, means: Floats) -> Floats:
        return means * (1 - means)

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        loss = np.log1p(np.exp(-np.abs(linear))) + np.where(linear > 0, 1 - y, -y) * linear
        return 2 * (loss + x_log_x(y) + x_log_x(1 - y))

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        odds = weighted_mean(y, weights) / weighted_mean(1 - y, weights)
        return np.log(odds) - weighted_mean(offset, weights)

    def strata(self, y: Floats) -> NDArray[Any] | None:
        return np.add(y > 0, y == 1, dtype=np.intp)


def _proportions(labels: NDArray[Any], kept: Rows) -> Floats | None:
    """The kept rows, if any lies strictly between 0 and 1."""
    if not are_fractional(labels):
        return None
    values = per_row("y", labels, len(labels))
    if not ((values > 0) & (values < 1))[kept].any():
        return None
    require("y", values, (values >= 0) & (values <= 1), "two labels, or proportions in [0, 1]")
    return values[kept]
