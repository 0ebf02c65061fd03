"""Logistic regression for several classes."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats, Indices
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
from fastsparse._kernels.losses.multinomial import MultinomialLoss
from fastsparse._memory import require_memory

# More than a few classes are a mistake if most have at most so many rows, or if they are very many
# numbers.
FEW_CLASSES, RARE_ROWS, MOST_NUMBERED_CLASSES = 50, 2, 1000
WORKING_COPIES = 16  # that a fit holds of a number for each row and class


class Multinomial(Family):
    """Several classes, their counts or shares, with a softmax link."""

    name, loss, unbounded = "multinomial", MultinomialLoss, "separate y's classes"
    classifies = coupled = has_several_outputs = has_ratios = True
    has_scale = False

    def read(self, y: Any, n: int, kept: Rows) -> tuple[Floats, Self]:
        if is_table(y):
            classes, shares = find_shares(y, n, kept)
        else:
            labels = read_labels("y", y, n)
            if are_fractional(labels):
                values = per_row("y", labels, n)
                require("y", values, values == values.round(), "labels for the multinomial family")
            classes, codes = find_classes(y, labels[kept])
            _refuse_continuous(classes, codes)
            shares = _indicators(codes, len(classes))
        return shares, replace(self, shape=(len(classes),), classes=classes)

    def read_held_out(self, y: Any, n: int, kept: Rows) -> Floats:
        assert self.classes is not None
        if is_table(y):
            return read_like(y, read_shares(y, n)[0], self.classes)[kept]
        return _indicators(known_codes(read_labels("y", y, n)[kept], self.classes), self.n_outputs)

    def mean(self, linear: Floats) -> Floats:
        return np.exp(_log_softmax(linear))

    def variance(self, means: Floats) -> Floats:
        return means

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        return 2 * (x_log_x(y) - y * _log_softmax(linear)).sum(axis=-1)

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        return np.log(weighted_mean(y, weights)) - weighted_mean(offset, weights)

    def strata(self, y: Floats) -> NDArray[Any] | None:
        return y.argmax(axis=1)


def _indicators(codes: Indices, count: int) -> Floats:
    return (codes[:, None] == np.arange(count)).astype(float)


def _log_softmax(linear: Floats) -> Floats:
    shifted = linear - linear.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _refuse_continuous(classes: NDArray[Any], codes: Indices) -> None:
    count, are_numbers = len(classes), classes.dtype.kind in "iuf"
    are_rare = count > FEW_CLASSES and np.median(np.bincount(codes)) <= RARE_ROWS
    if are_rare or (are_numbers and count > MOST_NUMBERED_CLASSES):
        raise ValueError(
            f"y has {count:,} distinct values in {len(codes):,} rows, so it looks continuous; "
            "for numbers use family='gaussian' or 'poisson', or else merge classes"
        )
    require_memory(WORKING_COPIES * len(codes) * count, f"{count:,} classes of y")
