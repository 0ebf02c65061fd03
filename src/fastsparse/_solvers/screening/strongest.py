"""The columns most correlated with a residual, exactly: estimates only rule out the others."""

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._design.matrix import Scannable
from fastsparse._solvers.screening.scan import Scan
from fastsparse._team import Team

ESTIMATE_ROUNDING = 1e-6  # float32's, with room for the ties below


def strongest(
    matrix: Scannable, scan: Scan, row: int, scales: Floats, count: int, team: Team
) -> Indices:
    """Of the columns with a positive scale, the count of largest scaleⱼ |xⱼ'r|, largest first.

    Those that agree to float32's digits, as copies of a column do, keep their order in X.
    """
    survey, count = matrix.survey(team), min(count, len(scales))
    reach, sizes = scales * survey.units, np.abs(scan.correlation(row, 1).estimates)
    errors = scan.slack(row, survey) + ESTIMATE_ROUNDING
    least = np.partition((sizes - errors) * reach, -count)[-count]
    rivals = (((sizes + errors) * reach >= least) & (scales > 0)).nonzero()[0]
    [products] = matrix.correlate(scan.probe.residuals[row][None], rivals, team)
    digits, exponents = np.frexp(np.abs(products) * scales[rivals])
    rounded = np.ldexp(digits.astype(np.float32).astype(float), exponents)
    return rivals[np.argsort(-rounded, kind="stable")[:count]]
