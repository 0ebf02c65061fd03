"""Where `cv` ends its default grid early, because the held-out loss has turned up for good.

That is only on a wide X. Once its models fit the noise, their residual shrinks along with alpha,
and no column that is still outside can gain on it. On a tall X, a contrast may yet enter late.
The end depends on the losses alone, and not on how far ahead the grid happened to be solved.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._solvers.solutions import Solutions


class Rise(NamedTuple):
    share: float
    errors: float
    decades: float


OVERFITTING_PER_ROW = 0.15  # a model with fewer columns than this may only be on a plateau

# The loss must be above its least by a share of that, and by so many standard errors of the folds'
# own rises, and have risen at every step for so many powers of ten of alpha. Either way will do.
PLAIN_RISE = Rise(share=0.02, errors=3, decades=0.15)
SURE_RISE = Rise(share=0.004, errors=6, decades=0.075)
LEAST_FOLDS = 3
DEAR_SUPPORT = 1000  # from which an alpha costs far more than a stage does
FIRST_STAGE = 0.2  # of the grid


def early_end(solved: Solutions, n: float, loss: Floats, fold_losses: Floats | None) -> float:
    """The number of models to keep, or infinity if the grid should go on."""
    if fold_losses is None or (n_folds := fold_losses.shape[1]) < LEAST_FOLDS:
        return np.inf
    steps, alphas = np.arange(len(loss)), solved.alphas[: len(loss)]
    least = np.maximum.accumulate(steps * (loss == np.minimum.accumulate(loss)))
    last_fall = np.maximum.accumulate(steps * (np.diff(loss, prepend=np.inf) <= 0))
    errors = (fold_losses - fold_losses[least]).std(axis=1, ddof=1) / np.sqrt(n_folds)
    plainly, surely = (
        (loss - loss[least] > np.maximum(rise.share * np.abs(loss[least]), rise.errors * errors))
        & (alphas[last_fall] >= 10**rise.decades * alphas)
        for rise in (PLAIN_RISE, SURE_RISE)
    )
    has_turned = (plainly | surely) & (solved.sizes[: len(loss)] >= OVERFITTING_PER_ROW * n)
    return int(has_turned.argmax()) + 1 if has_turned.any() else np.inf


def stage_length(solved: Solutions, n: float, losses: Sequence[Floats]) -> int:
    """The alphas to solve before asking again: about the fewest after which the grid could end."""
    climb = int(SURE_RISE.decades / np.log10(solved.alphas[0] / solved.alphas[1])) + 1
    if solved.sizes[-1] < OVERFITTING_PER_ROW * n / 2:
        return 4 * climb
    if solved.sizes[-1] < DEAR_SUPPORT:
        return 2 * climb
    risen = min(len(loss) - 1 - int(loss.argmin()) for loss in losses if len(loss))
    return max(climb - risen, 2)
