"""Where `cv` ends its default grid early, because the held-out loss has turned up for good.

That is only on a wide X, whose models come to fit the noise, and whose last ones cost the most. A
contrast of correlated columns can still enter after the noise, and bring the loss down again. So
two folds first scout the rest of the grid, in long steps and roughly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._solvers.solutions import Solutions


class Rise(NamedTuple):
    share: float  # of the least loss
    errors: float  # standard errors of the folds' own rises
    decades: float  # of alpha, over which it has risen at every step


PLAIN_RISE, SURE_RISE = Rise(0.02, 3, 0.15), Rise(0.004, 6, 0.075)  # either will do
OVERFITTING_PER_ROW = 0.15  # a model with fewer columns than this may only be on a plateau
LEAST_ROWS, LEAST_FOLDS = 200, 3  # with fewer, little would be saved; or known

FIRST_STAGE = 0.2  # of the grid
DEAR_SUPPORT = 300  # from which an alpha costs far more than a stage does

SCOUTS, SCOUT_RATIO, SCOUT_TOL = 2, 0.5, 0.1
SCOUT_REACH, LARGEST_SHARE = 0.7, 0.45  # alpha falls by the first times the support per row


def has_turned_up(solved: Solutions, n: float, loss: Floats, fold_losses: Floats | None) -> bool:
    if fold_losses is None or fold_losses.shape[1] < LEAST_FOLDS or len(loss) < len(solved.alphas):
        return False
    least, alphas = loss.argmin(), solved.alphas
    last_fall = np.flatnonzero(np.diff(loss, prepend=np.inf) <= 0)[-1]
    error = (fold_losses[-1] - fold_losses[least]).std(ddof=1) / np.sqrt(fold_losses.shape[1])
    return solved.sizes[-1] >= OVERFITTING_PER_ROW * n and any(
        loss[-1] - loss[least] > max(rise.share * abs(loss[least]), rise.errors * error)
        and alphas[last_fall] >= 10**rise.decades * alphas[-1]
        for rise in (PLAIN_RISE, SURE_RISE)
    )


def scouted_alphas(solved: Solutions, n: float, end: float) -> Floats:
    """Columns that are still outside gain on alpha only until the support has neared the rows."""
    latest, share = solved.alphas[-1], min(solved.sizes[-1] / n, LARGEST_SHARE)
    end = max(end, latest * share * SCOUT_REACH)
    count = int(np.ceil(np.log(end / latest) / np.log(SCOUT_RATIO)))
    return np.geomspace(latest, end, max(count, 1) + 1)[1:]


def falls_again(losses: Floats, least: int, scouted: Floats) -> bool:
    """For one fold: whether it comes half way back to its loss at the best model so far."""
    return bool(scouted.min() < (losses[least] + losses[-1]) / 2)


def stage_length(solved: Solutions, n: float, losses: Sequence[Floats]) -> int:
    """The alphas to solve before asking again: about the fewest after which the grid could end."""
    climb = int(SURE_RISE.decades / np.log10(solved.alphas[0] / solved.alphas[1])) + 1
    if solved.sizes[-1] < OVERFITTING_PER_ROW * n / 2:
        return 4 * climb
    if solved.sizes[-1] < DEAR_SUPPORT:
        return 2 * climb
    risen = min(len(loss) - 1 - int(loss.argmin()) for loss in losses if len(loss))
    return max(climb - risen, 2)
