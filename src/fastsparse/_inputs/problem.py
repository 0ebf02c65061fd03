"""From X, y and the options on their rows to the loss that the solvers take."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._checks.values import require_moderate
from fastsparse._inputs.alignment import require_aligned
from fastsparse._inputs.features import Features, Summary, read_features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import DataOptions
from fastsparse._inputs.response import family_of, read_offset, read_response
from fastsparse._inputs.rows import read_columns, read_weights, tally
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._team import Team


def read_problem(
    X: MatrixLike, y: ArrayLike | None, options: DataOptions, team: Team
) -> tuple[Problem, Features]:
    if isinstance(X, Summary):
        return _read_summary(X, y, options), X._features
    _require_aligned(X, options, y=y)
    [problem], features = _read_rows(X, lambda n: [y], options, team)
    return problem, features


def read_many_problems(
    X: MatrixLike, Y: ArrayLike, options: DataOptions, team: Team
) -> tuple[list[Problem], Features]:
    """One for each column of Y."""
    if (family := family_of(options)).has_several_outputs:
        raise ValueError(
            f"fit_many gives each column of Y its own fit, so not family={family.name!r}"
        )
    _require_aligned(X, options, Y=Y)
    return _read_rows(X, partial(read_columns, Y, family), options, team)


def zero_response(X: MatrixLike) -> Floats:
    """A y for the questions that are about X alone."""
    return np.zeros(read_features(X)[0].shape[0])


def _read_rows(
    X: MatrixLike, responses: Callable[[int], list[Any]], options: DataOptions, team: Team
) -> tuple[list[Problem], Features]:
    """A problem on the rows of positive weight, for each y that `responses` gives for n rows.

    For least squares, any offset is taken out of y.
    """
    matrix, features = read_features(X)
    n, problems, given = matrix.shape[0], [], options["offset"]
    matrix, weights, kept = read_weights(matrix, options["sample_weight"], team)
    shares = None if weights is None else weights / weights.max()
    for y in responses(n):
        response, kind = read_response(family_of(options), y, n, kept)
        offset = None if given is None else read_offset(given, n, kind, kept)
        if kind.is_least_squares and offset is not None:
            response, offset = response - offset, None
        require_moderate("y", response)
        data = Observations(matrix, response, shares, kind, offset)
        counted = tally(weights, response, kind)
        problems.append(
            Problem(data, options["fit_intercept"], _standardizes(options), None, counted)
        )
    return problems, features


def _require_aligned(X: MatrixLike, options: DataOptions, **response: Any) -> None:
    by_row = {name: options.get(name) for name in ("sample_weight", "offset", "folds")}
    require_aligned(X, **response, **by_row)


def _read_summary(X: Summary, y: Any, options: DataOptions) -> Problem:
    if y is not None:
        raise TypeError("a Gram holds its own y, so pass none; give the penalty by name")
    if options["sample_weight"] is not None or options["offset"] is not None:
        raise ValueError("sample_weight and offset cannot apply to a Gram, which holds no rows")
    if not (family := family_of(options)).is_linear_model:
        raise ValueError(f"a Gram serves only least squares, not family={family.name!r}")
    return Problem(X._statistics, options["fit_intercept"] and X._has_means, _standardizes(options))


def _standardizes(options: DataOptions) -> bool:
    """Least squares has no such option."""
    return bool(options.get("standardize"))
