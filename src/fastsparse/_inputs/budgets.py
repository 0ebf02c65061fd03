"""What picks `lasso.fit`'s point on the path."""

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._checks.values import number
from fastsparse._solvers.constrained import Constraint, MaxL1, MaxLoss

_check_target = number()


def read_target(
    alpha: float | None, max_l1: float | None, max_loss: float | None, l1_ratio: float
) -> Floats | Constraint:
    """A grid of one alpha, or a budget."""
    values = {"alpha": alpha, "max_l1": max_l1, "max_loss": max_loss}
    given = [name for name, value in values.items() if value is not None]
    if not given:
        raise TypeError(
            "lasso.fit needs alpha (by name, after a Gram), max_l1 or max_loss; lasso.cv "
            "chooses an alpha"
        )
    if len(given) > 1:
        raise TypeError(f"{' and '.join(given)} cannot be given together; choose one")
    [name] = given
    value = _check_target(name, values[name])
    if name == "alpha":
        return np.array([value])
    if l1_ratio == 0:
        raise ValueError(f"{name} needs an L1 term, but l1_ratio is 0")
    return MaxL1(value) if name == "max_l1" else MaxLoss(value)
