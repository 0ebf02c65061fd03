"""Estimates of the mean θ of one observation y ~ N(θ, σ²I).

This is regression with orthonormal columns, where shrinkage and selection have closed forms.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fastsparse import thresholds
from fastsparse._arrays import Floats
from fastsparse._checks.values import choice, finite_vector, flag, number

__all__ = ["james_stein", "threshold"]

_check_sigma = number()


def james_stein(y: ArrayLike, sigma: float = 1.0, positive_part: bool = True) -> Floats:
    """Shrink y toward zero by the factor ``1 − (d − 2) σ² / ‖y‖²``.

    Its expected squared error is below y's own, ``d σ²``, whatever the mean.

    Parameters
    ----------
    y : array of shape (d,)
        At least 3 values.
    sigma : float, default 1
        The standard deviation of each value.
    positive_part : bool, default True
        Stop the factor at 0, which lowers the risk further.

    Examples
    --------
    >>> from fastsparse import means
    >>> means.james_stein([2, 2, 0, 0])
    array([1.5, 1.5, 0. , 0. ])
    """
    values, sigma = finite_vector("y", y), _check_sigma("sigma", sigma)
    if len(values) < 3:
        raise ValueError(f"y must have at least 3 values for shrinking to help, not {len(values)}")
    length = np.hypot.reduce(values)
    factor = 1 - (len(values) - 2) * (sigma / length) ** 2 if length else 0.0
    return values * (max(factor, 0) if flag("positive_part", positive_part) else factor)


def threshold(
    y: ArrayLike,
    sigma: float = 1.0,
    rule: Literal["soft", "hard"] = "soft",
    level: Literal["universal", "sure"] | float = "universal",
) -> Floats:
    """Zero the values of y that could be noise.

    Parameters
    ----------
    y : array of shape (d,)
    sigma : float, default 1
        The standard deviation of each value.
    rule : {"soft", "hard"}, default "soft"
        Move the other values toward zero by the level, or keep them as they are.
    level : {"universal", "sure"} or float, default "universal"
        ``σ √(2 log d)``, which pure noise rarely exceeds; the level that minimises Stein's unbiased
        estimate of the soft rule's risk (the hard rule jumps, so it has no such estimate of its
        own); or a number in y's units.

    Examples
    --------
    >>> from fastsparse import means
    >>> means.threshold([5, -1, 0.5, -4], rule="hard")
    array([ 5.,  0.,  0., -4.])
    """
    values, sigma = finite_vector("y", y), _check_sigma("sigma", sigma)
    apply = thresholds.soft if choice("soft", "hard")("rule", rule) == "soft" else thresholds.hard
    if not isinstance(level, str):
        return apply(values, number()("level", level))
    if choice("universal", "sure")("level", level) == "universal":
        return apply(values, sigma * np.sqrt(2 * np.log(len(values))))
    return apply(values, _sure_level(values, sigma))


def _sure_level(values: Floats, sigma: float) -> float:
    """SURE(t) = dσ² - 2σ² #{|y| ≤ t} + Σ min(|y|, t)² rises between the |y|, so try 0 and those."""
    levels = np.append(0, np.sort(np.abs(values)))
    below, squares = np.arange(len(levels)), levels**2
    risks = squares.cumsum() + (len(values) - below) * squares - 2 * sigma**2 * below
    return float(levels[risks.argmin()])
