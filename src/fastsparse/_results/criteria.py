"""Information criteria: a model's misfit plus a price for its degrees of freedom."""

import numpy as np
from scipy.special import gammaln

from fastsparse._arrays import Floats

CRITERIA = "aic", "bic", "ebic", "cp"


def scores(
    criterion: str, losses: Floats, df: Floats, n: float, p: int, variance: float | None
) -> Floats:
    """Each model's criterion, up to a constant and a positive factor that all of them share."""
    price = df * (2 if criterion in ("aic", "cp") else np.log(n))
    if criterion == "ebic":
        k = np.minimum(df, p / 2)  # past which there are fewer models, but none is simpler
        price += 2 * (gammaln(p + 1) - gammaln(k + 1) - gammaln(p - k + 1))
    if variance is not None:
        return 2 * n * losses + variance * price
    if criterion == "cp":
        raise ValueError(
            f"criterion 'cp' needs the noise's variance, which this path has no estimate of, with "
            f"{n} rows and {p} columns; pass sigma= (with n well above p, ols.fit(X, y).sigma), "
            "or use 'ebic' or cross-validation"
        )
    return n * np.log(np.maximum(losses, np.finfo(float).tiny)) + price
