"""Warnings, which point at the user's line however deep they arise."""

import inspect
import warnings
from collections.abc import Mapping
from contextvars import ContextVar

REMEDIES = (
    "Raise max_iter if it was reached. Else rounding is the cause: drop or centre columns that are "
    "nearly dependent, or raise tol. A Gram's sums cannot resolve a close fit, where X's rows can."
)


class ConvergenceWarning(UserWarning):
    """A convex fit ended without proving the `tol` that was asked for."""


class UnseenLevelWarning(UserWarning):
    """New rows have a level that the model was not fitted on. It contributes 0."""


class GridEndWarning(UserWarning):
    """The least held-out loss is at a limit that the user set."""


# Other classes to warn with, or None for silence. Unlike a filter, it is the thread's own.
substitutes: ContextVar[Mapping[type[Warning], type[Warning] | None]] = ContextVar(
    "substitutes", default=frozendict()
)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("fastsparse."):
        frame, level = frame.f_back, level + 1
    if (used := substitutes.get().get(category, category)) is not None:
        warnings.warn(message, used, level)
