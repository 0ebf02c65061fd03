"""Each column's penalty factor and bounds."""

from typing import Any

import numpy as np

from fastsparse._checks.values import require
from fastsparse._inputs.features import Features
from fastsparse._penalties.penalty import PerColumn


def read_factors(value: Any, features: Features) -> PerColumn:
    if value is None:
        return 1.0
    factors = features.per_column("penalty_factor", value, 1.0)
    require("penalty_factor", np.ravel(factors), np.ravel(factors) >= 0, "non-negative")
    return factors


def read_limits(
    factor: Any, lower: Any, upper: Any, features: Features
) -> tuple[PerColumn, PerColumn, PerColumn]:
    """Finite penalty factors, and bounds. An infinite factor becomes bounds of 0."""
    if factor is None and lower is None and upper is None:
        return 1.0, -np.inf, np.inf
    factors, lows, highs = np.broadcast_arrays(
        read_factors(factor, features),
        features.per_column("lower", lower, -np.inf),
        features.per_column("upper", upper, np.inf),
        np.empty(features.count),
    )[:3]
    require("lower", lows, (lows <= highs) & (lows < np.inf), "at most upper, and below inf")
    require("upper", highs, highs > -np.inf, "above -inf")
    excluded = factors == np.inf
    allowed = ~excluded | ((lows <= 0) & (highs >= 0))
    require("penalty_factor", factors, allowed, "finite where lower and upper rule out 0")
    return np.where(excluded, 1, factors), np.where(excluded, 0, lows), np.where(excluded, 0, highs)
