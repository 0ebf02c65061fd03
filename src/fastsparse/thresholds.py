"""The solvers' own threshold operators, on arrays."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._checks.values import real_array, require
from fastsparse._kernels.penalties.penalty import apply_threshold

__all__ = ["hard", "soft"]


def soft(x: ArrayLike, t: ArrayLike) -> Floats:
    """Move each x toward zero by t, and no further than zero.

    Parameters
    ----------
    x : array or float
    t : array or float
        Non-negative thresholds, broadcast against x.

    Examples
    --------
    >>> from fastsparse import thresholds
    >>> thresholds.soft([-3, 0.5, 2], 1)
    array([-2.,  0.,  1.])
    """
    return _apply(x, t, hard=False)


def hard(x: ArrayLike, t: ArrayLike) -> Floats:
    """Keep each x where ``abs(x) > t``, and zero the rest.

    Parameters
    ----------
    x : array or float
    t : array or float
        Non-negative thresholds, broadcast against x.

    Examples
    --------
    >>> from fastsparse import thresholds
    >>> thresholds.hard([-3, 1, 2], 1)
    array([-3.,  0.,  2.])
    """
    return _apply(x, t, hard=True)


def _apply(x: ArrayLike, t: ArrayLike, *, hard: bool) -> Floats:
    values, thresholds = (
        np.asarray(real_array("x", x), float),
        np.asarray(real_array("t", t), float),
    )
    require("t", thresholds.ravel(), thresholds.ravel() >= 0, "non-negative")
    out = np.empty(np.broadcast_shapes(values.shape, thresholds.shape))
    values, thresholds = np.broadcast_to(values, out.shape), np.broadcast_to(thresholds, out.shape)
    apply_threshold(values.ravel(), thresholds.reshape(-1), hard, out.reshape(-1))
    return cast(Floats, out[()])  # a scalar for a scalar
