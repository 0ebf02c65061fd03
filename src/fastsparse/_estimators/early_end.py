"""Where `cv` ends its default grid early, because the held-out loss has turned up for good.

That is only on a wide X. Once its models fit the noise, their residual shrinks along with alpha,
and no column that is still outside can gain on it. On a tall X, a contrast may yet enter late.
The end depends on the losses alone, and not on how far ahead the grid happened to be solved.
"""

from collections.abc import Sequence

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._solvers.solutions import Solutions

OVERFITTING_PER_ROW = 0.15  # a model with fewer columns than this may only be on a plateau
RISE, RISE_ERRORS = 0.02, 3.0  # of the least loss; and in standard errors of the folds' own rises
CLIMB = 0.15  # powers of ten of alpha over which the loss must have risen at every step
LEAST_FOLDS = 3
FIRST_STAGE = 0.2  # of the grid


def early_end(solved: Solutions, n: float, loss: Floats, fold_losses: Floats | None) -> float:
    """The number of models to keep, or infinity if the grid should go on."""
    if fold_losses is None or (n_folds := fold_losses.shape[1]) < LEAST_FOLDS:
        return np.inf
    steps, alphas = np.arange(len(loss)), solved.alphas[: len(loss)]
    least = np.maximum.accumulate(steps * (loss == np.minimum.accumulate(loss)))
    last_fall = np.maximum.accumulate(steps * (np.diff(loss, prepend=np.inf) <= 0))
    errors = (fold_losses - fold_losses[least]).std(axis=1, ddof=1) / np.sqrt(n_folds)
    has_turned = (
        (solved.sizes[: len(loss)] >= OVERFITTING_PER_ROW * n)
        & (loss - loss[least] > np.maximum(RISE * np.abs(loss[least]), RISE_ERRORS * errors))
        & (alphas[last_fall] >= 10**CLIMB * alphas)
    )
    return int(has_turned.argmax()) + 1 if has_turned.any() else np.inf


def stage_length(solved: Solutions, n: float, losses: Sequence[Floats]) -> int:
    """The alphas to solve before asking again: about the fewest after which the grid could end."""
    climb = int(CLIMB / np.log10(solved.alphas[0] / solved.alphas[1])) + 1
    if solved.sizes[-1] < OVERFITTING_PER_ROW * n / 2:
        return 2 * climb
    has_risen = all(len(loss) > 1 and loss[-1] > loss[-2] for loss in losses)
    return climb // 2 + 1 if has_risen else climb + 1
