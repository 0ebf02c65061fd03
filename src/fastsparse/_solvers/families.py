"""The kinds of response. Each family names its compiled loss, and gives its link and deviance.

With several outputs, they are the last axis of y and of a linear predictor.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fastsparse._arrays import Floats
from fastsparse._kernels import families as kernels

SATURATION = 1e-3  # of the null loss; past it, coefficients only grow to sharpen the same fit
LARGEST_NULL_LOSS = 10  # beyond it, huge counts could look saturated before their noise is reached
LEAST_PLAIN_LOSS = 1e-10  # of the mean count: what a constant y's null loss is taken for


@dataclass(frozen=True, eq=False)
class Family:
    """Least squares, and the base of every other family."""

    name: ClassVar[str] = "gaussian"
    is_least_squares: ClassVar[bool] = True
    has_scale: ClassVar[bool] = True  # whether the noise has a variance of its own to estimate
    classifies: ClassVar[bool] = False
    kernel: ClassVar[type[kernels.Family]] = kernels.Gaussian
    coupled: ClassVar[bool] = False  # whether only the differences between its outputs count

    shape: tuple[int, ...] = ()  # of one row's linear predictor
    classes: NDArray[Any] | None = None  # the labels, or the names of several responses

    @property
    def n_outputs(self) -> int:
        return self.shape[0] if self.shape else 1

    def mean(self, linear: Floats) -> Floats:
        return linear

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        """Each row's, which is twice its loss."""
        return (y - linear) ** 2

    def variance(self, means: Floats) -> Floats:
        """That of y, for a dispersion of 1. It is also the loss's curvature."""
        return np.ones(np.shape(means))

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        """The best intercepts with no columns: exactly if there is no offset, and else roughly."""
        return _mean(y - offset, weights)

    def strata(self, y: Floats) -> NDArray[Any] | None:
        """Kinds of row that every fold should have its share of."""
        return None

    def spread(self, y: Floats, weights: Floats, centred: bool) -> float:
        """About the loss of a model with no columns."""
        return float(_mean((y - _mean(y, weights) * centred) ** 2, weights).sum()) / 2

    def saturated_loss(self, y: Floats, weights: Floats) -> float:
        """What the kernel's loss comes to at a perfect fit."""
        return 0.0

    def saturates(self, losses: Floats) -> NDArray[np.bool_]:
        """Along a path from its start, whether each model reproduces y all but exactly."""
        return np.zeros(len(losses), bool)

    def classify(self, linear: Floats) -> NDArray[Any]:
        if not self.classifies or self.classes is None:
            raise TypeError(f"a model of the {self.name} family has no classes; use predict")
        return self.classes[linear.argmax(axis=-1) if self.shape else (linear > 0).astype(np.intp)]

    def labels(self, y: Floats) -> NDArray[Any] | None:
        """Each row's class, if each has just one."""
        if not self.classifies or ((y > 0) & (y < 1)).any():
            return None
        return self.classify(y)


class Multigaussian(Family):
    name = "multigaussian"

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        return super().deviance(y, linear).sum(axis=-1)


class Likelihood(Family):
    """A family with a compiled loss, which `LikelihoodSet` fits."""

    is_least_squares = has_scale = False
    unbounded: ClassVar[str]  # how columns can drive the coefficients to infinity

    def spread(self, y: Floats, weights: Floats, centred: bool) -> float:
        return float(np.nan_to_num(self.plain_loss(y, weights), posinf=1))

    def plain_loss(self, y: Floats, weights: Floats) -> float:
        """A cap on the null loss as the measure of rounding error, however bad an offset is."""
        return np.inf

    def saturates(self, losses: Floats) -> NDArray[np.bool_]:
        return losses < SATURATION * min(losses[0], LARGEST_NULL_LOSS)


class Binomial(Likelihood):
    name, kernel, unbounded = "binomial", kernels.Binomial, "separate y's classes"
    classifies = True

    def mean(self, linear: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -linear))

    def variance(self, means: Floats) -> Floats:
        return means * (1 - means)

    def strata(self, y: Floats) -> NDArray[Any] | None:
        return np.add(y > 0, y == 1, dtype=np.intp)

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        loss = np.log1p(np.exp(-np.abs(linear))) + np.where(linear > 0, 1 - y, -y) * linear
        return 2 * (loss + _x_log_x(y) + _x_log_x(1 - y))

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        return np.log(_mean(y, weights) / _mean(1 - y, weights)) - _mean(offset, weights)

    def saturated_loss(self, y: Floats, weights: Floats) -> float:
        return -float(_mean(_x_log_x(y) + _x_log_x(1 - y), weights))


class Poisson(Likelihood):
    name, kernel, unbounded = "poisson", kernels.Poisson, "single out rows whose counts are all 0"

    def mean(self, linear: Floats) -> Floats:
        return np.exp(linear)

    def variance(self, means: Floats) -> Floats:
        return means

    def strata(self, y: Floats) -> NDArray[Any] | None:
        return y > 0

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        t = np.minimum(linear - np.log(np.where(y > 0, y, 1)), 300)  # its square stays finite
        return 2 * np.where(y > 0, y * (np.expm1(t) - t), np.exp(t))

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        exposure = np.exp(np.minimum(offset - (top := offset[weights > 0].max()), 0))
        return np.log(_mean(y, weights) / _mean(exposure, weights)) - top

    def plain_loss(self, y: Floats, weights: Floats) -> float:
        mean = float(_mean(y, weights))
        return max(float(_mean(_x_log_x(y / (mean or 1)), weights)), LEAST_PLAIN_LOSS) * mean


class Multinomial(Likelihood):
    name, kernel, unbounded = "multinomial", kernels.Multinomial, Binomial.unbounded
    classifies = coupled = True

    def mean(self, linear: Floats) -> Floats:
        return np.exp(_log_softmax(linear))

    def variance(self, means: Floats) -> Floats:
        return means * (1 - means)

    def strata(self, y: Floats) -> NDArray[Any] | None:
        return y.argmax(axis=1)

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        return 2 * (_x_log_x(y) - y * _log_softmax(linear)).sum(axis=-1)

    def null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        return np.log(_mean(y, weights)) - _mean(offset, weights)

    def saturated_loss(self, y: Floats, weights: Floats) -> float:
        return -float(_mean(_x_log_x(y), weights).sum())


GAUSSIAN = Family()
FAMILIES = Family, Binomial, Poisson, Multinomial, Multigaussian


def _mean(values: Floats, weights: Floats) -> Floats:
    return np.einsum("i,i...->...", weights, values)


def _x_log_x(x: Floats) -> Floats:
    return x * np.log(np.where(x > 0, x, 1))


def _log_softmax(linear: Floats) -> Floats:
    shifted = linear - linear.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
