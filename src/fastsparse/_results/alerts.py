"""Warnings, which point at the user's line however deep they arise."""

import inspect
import warnings

REMEDIES = (
    "Raise max_iter if it was reached. Else rounding is the cause: centre or drop columns that are "
    "nearly dependent, or raise tol."
)


class ConvergenceWarning(UserWarning):
    """A convex fit ended without proving the `tol` that was asked for."""


class GridEndWarning(UserWarning):
    """The least held-out loss is at an end of the grid that was given."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("fastsparse."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, level)
