"""A dense X handed to BLAS as it is: a copy would cost as much as several iterations on it."""

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.operators import DenseOperator, Operator, Projected
from fastsparse._design.statistics import Statistics
from fastsparse._team import Team

MOST_OFFSET = 16  # a column's squared mean over its variance: centring late loses a digit by here


def borrow(
    matrix: DesignMatrix, centred: bool, team: Team
) -> tuple[Operator, Floats, Floats] | None:
    """X under equal weights, not to be changed; what was subtracted; and the columns' squares.

    None if BLAS cannot read X as it is, or if it needs centring first.
    """
    n, p = matrix.shape
    if (
        not isinstance(matrix, DenseMatrix)
        or matrix.rows is not None
        or not strategy.borrows(matrix, False)
    ):
        return None
    columns = matrix.array.T
    if columns.dtype != np.float64 or not (columns.flags.forc and columns.flags.aligned):
        return None
    [means], [variances] = matrix.moments(np.full((1, n), 1 / n), team)
    columns.flags.writeable = False
    operator = DenseOperator(columns, team, n**-0.5)
    if not centred:
        return operator, np.zeros(p), variances + means**2
    if (means**2 > MOST_OFFSET * variances).any():
        return None
    return Projected(operator, means[None], np.full((1, n), n**-0.5)), means, variances


def sum_by_blas(matrix: DesignMatrix, y: Floats, team: Team) -> Statistics | None:
    """`DesignMatrix.statistics` under equal weights, if X can be borrowed."""
    n, p = matrix.shape
    if not (strategy.borrows(matrix, True) and (found := borrow(matrix, True, team))):
        return None
    assert isinstance(matrix, DenseMatrix)
    operator, means, _ = found
    shift = (y - y[0]).mean()
    centred, products = (y - y[0]) - shift, np.empty((p + 1, p + 1))
    np.multiply.outer(-n * means, means, out=products[:p, :p])
    products[:p, :p] += DenseOperator(matrix.array, team).row_products()
    products[p] = products[:, p] = np.append(
        operator.correlate(centred) * n**0.5, centred @ centred
    )
    return Statistics(products, np.append(means, y[0]), np.append(np.zeros(p), shift), n, n)
