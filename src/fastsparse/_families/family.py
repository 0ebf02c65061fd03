"""What a family supplies. With several outputs, they are the last axis of y and of a predictor."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats
from fastsparse._checks.responses import Rows, is_table, read_shares
from fastsparse._kernels.losses.loss import Loss

SATURATION = 1e-3  # of the null loss; past it, coefficients only grow to sharpen the same fit
LARGEST_NULL_LOSS = 10  # beyond it, huge counts could look saturated before their noise is reached


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Family(str, ABC):
    """The base of every family: how y is read, fitted, predicted and scored.

    It is also the text of its name, so that a result's family can be compared with one.
    """

    name: ClassVar[str]
    adjective: ClassVar[str | None] = None  # before an estimator's name, if not its own name
    loss: ClassVar[type[Loss]]  # which is given the subclass's own fields, by keyword
    is_least_squares: ClassVar[bool] = False
    has_scale: ClassVar[bool] = True  # whether the noise has a variance of its own to estimate
    classifies: ClassVar[bool] = False
    has_ratios: ClassVar[bool] = False  # whether exp(coef) multiplies the mean or the odds
    has_several_outputs: ClassVar[bool] = False
    is_sum_over_rows: ClassVar[bool] = True  # so that its loss can be taken a block at a time
    coupled: ClassVar[bool] = False  # whether only the differences between its outputs count
    unbounded: ClassVar[str] = "let the loss fall for ever"  # what unpenalised columns might do

    # What `read` learns from y.
    shape: tuple[int, ...] = ()  # of one row's linear predictor
    classes: NDArray[Any] | None = None  # the labels, or the names of several responses

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if missing := sorted(cls.__abstractmethods__):
            raise TypeError(f"{cls.__name__} must define {', '.join(missing)}")
        return super().__new__(cls, cls.name)

    def __eq__(self, other: object) -> bool:
        are_alike = not isinstance(other, Family) or self.parameters == other.parameters
        return are_alike and self.name == (other.name if isinstance(other, Family) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __repr__(self) -> str:
        given = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({given})"

    @abstractmethod
    def read(self, y: Any, n: int, kept: Rows) -> tuple[Floats, Self]:
        """The kept rows of y as numbers, and this family with what it has learnt from them."""

    @abstractmethod
    def mean(self, linear: Floats) -> Floats:
        """The inverse of the link."""

    @abstractmethod
    def variance(self, means: Floats) -> Floats:
        """What Pearson's statistic divides a squared error by."""

    @abstractmethod
    def deviance(self, y: Floats, linear: Floats) -> Floats:
        """Each row's, which is twice its loss."""

    @abstractmethod
    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        """About the best intercepts with no columns; exactly, for a loss with no offset."""

    def read_held_out(self, y: Any, n: int, kept: Rows) -> Floats:
        """As `read`, but by what has been learnt, and of rows that need not have a fit."""
        return self.read(y, n, kept)[0]

    def trials(self, y: Any, n: int) -> Floats | None:
        """Each row's total, if y has a column of counts for each class. They weigh the rows."""
        return read_shares(y, n)[1] if self.classifies and is_table(y) else None

    def strata(self, y: Floats) -> NDArray[Any] | None:
        """Kinds of row that every fold should have its share of."""
        return None

    def spread(self, y: Floats, weights: Floats, centred: bool) -> float:
        """The order of the null loss, however bad an offset is. Rounding is measured against it."""
        return 1.0

    @property
    def parameters(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(self)[len(fields(Family)) :]}

    @property
    def n_outputs(self) -> int:
        return self.shape[0] if self.shape else 1

    @property
    def is_linear_model(self) -> bool:
        return self.is_least_squares and not self.has_several_outputs

    def kernel(self, y: Floats, offset: Floats, roots: Floats) -> Loss:
        """On these arrays, which have a row for each output, and the roots of the weights."""
        return self.loss(y, offset, roots, **self.parameters)

    def saturates(self, losses: Floats) -> NDArray[np.bool_]:
        """Along a path from its start, whether each model reproduces y's classes or counts."""
        return (losses < SATURATION * min(losses[0], LARGEST_NULL_LOSS)) & (not self.has_scale)

    def classify(self, linear: Floats) -> NDArray[Any]:
        if not self.classifies or self.classes is None:
            raise TypeError(f"a model of the {self.name} family has no classes; use predict")
        return self.classes[linear.argmax(axis=-1) if self.shape else (linear > 0).astype(np.intp)]

    def labels(self, y: Floats) -> NDArray[Any] | None:
        """Each row's class, if each has just one."""
        if not self.classifies or ((y > 0) & (y < 1)).any():
            return None
        return self.classify(y)


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """Over the rows, whose weights sum to 1."""
    return np.einsum("i,i...->...", weights, values)


def log_mean_exp(logs: Floats, weights: Floats) -> Floats:
    top = logs[weights > 0].max()
    return top + np.log(weighted_mean(np.exp(np.minimum(logs - top, 0)), weights))


def x_log_x(x: Floats) -> Floats:
    return x * np.log(np.where(x > 0, x, 1))
