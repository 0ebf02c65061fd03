"""The one rule by which cross-validation's default grid goes on, for every estimator.

It goes on until every column has had its turn, and the held-out loss has turned up or levelled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats

# The loss is done falling if so many more windows like its last would not take it this share
# below its least. A window is so many powers of ten of alpha.
WINDOWS_AHEAD, LEAST_FALL, WINDOW = 4, 2e-3, 0.5
CLEAR_RISE = 0.25  # of the least loss

# An extension is as long as all before it, within these powers of ten. The smallest alphas cost by
# far the most, so the first goes only a little further.
SHORTEST, LONGEST = 1 / 3, 2

# While shrinkage is nearly all of the loss, no model is worth choosing, and a few steps will do.
SHRINKAGE_SHARE, COARSE_STEP, LONGEST_LEAP = 0.99, 0.25, 3
EXHAUSTED = 1e-24  # of the first model's loss: what is left of y is rounding error
SEPARATED = 1e-10  # the same for classes that a model separates, whose loss falls for ever


@dataclass(frozen=True)
class Curves:
    """The held-out losses of each variant of an estimator. Some may have ended early."""

    losses: Sequence[Floats] = ()  # none, before any fold has been solved
    by_fold: Sequence[Floats | None] = ()  # for each variant, a row for each model

    def may_fall(self, count: int, window: int) -> bool:
        """Of count models, going by the last window of them."""
        least = min((loss.min() for loss in self.losses if len(loss)), default=0.0)
        tails = [loss[-max(window, 2) :] for loss in self.losses if len(loss) == count > 1]
        return bool(least) and any(
            tail[-1] - WINDOWS_AHEAD * _fall(tail) < least - LEAST_FALL * abs(least)
            for tail in tails
        )

    def has_risen(self, count: int) -> bool:
        """Whether it ends far above its least."""
        whole = [loss for loss in self.losses if len(loss) == count]
        return all(loss[-1] >= loss.min() + CLEAR_RISE * abs(loss.min()) for loss in whole)


def _fall(losses: Floats) -> float:
    """Over a window, at the pace of its end; or of all of it, for a count that moves in jumps."""
    recent = max(len(losses) // 4, 1) if np.diff(losses).all() else len(losses) - 1
    pace = max((losses[-1 - recent] - losses[-1]) / recent, losses[-2] - losses[-1], 0)
    return pace * (len(losses) - 1)


def extension(
    alphas: Floats, losses: Floats, curves: Curves, first_count: int, end: float = np.inf,
    most: float = np.inf, is_saturated: bool = False,
) -> Floats:  # fmt: skip
    """The alphas to add to a grid whose models have these losses on their own rows.

    It had first_count of them at first, must reach end, and may gain at most so many powers of ten.
    """
    if len(alphas) < 2 or losses[-1] <= (SEPARATED if is_saturated else EXHAUSTED) * losses[0]:
        return np.empty(0)
    step, decades = np.log10(alphas[0] / alphas[1]), np.log10(alphas / alphas[-1])
    wanted = np.log10(alphas[-1] / end) if 0 < end < alphas[-1] * 10 ** (-step / 2) else 0
    if curves.may_fall(len(alphas), int(np.count_nonzero(decades <= WINDOW))):
        wanted = max(wanted, np.clip(decades[first_count - 1], SHORTEST, LONGEST))
    if is_saturated:  # coefficients then grow only with the logarithm of alpha
        wanted = min(wanted, np.log10(2 * losses[-1] / (SEPARATED * losses[0])))
        step = max(step, COARSE_STEP)
    # Where the loss is a + b alpha², go straight to where the two terms meet.
    shrinkage = (losses[-2] - losses[-1]) / ((alphas[-2] / alphas[-1]) ** 2 - 1)
    rest = max(abs(losses[-1] - shrinkage), losses[-1] * 100.0**-LONGEST_LEAP)
    if wanted and rest < (1 - SHRINKAGE_SHARE) * losses[-1]:
        wanted, step = np.log10(losses[-1] / rest) / 2, max(step, COARSE_STEP)
    return alphas[-1] * 10 ** (-step * np.arange(1, 1 + np.ceil(min(wanted, most) / step - 1e-9)))
