"""From X, y and the options on their rows to the loss that the solvers take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats
from fastsparse._checks.values import require_moderate
from fastsparse._design.matrix import DesignMatrix
from fastsparse._inputs.alignment import require_aligned
from fastsparse._inputs.encoding import PLAIN, Encoding
from fastsparse._inputs.features import Features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import DataOptions
from fastsparse._inputs.reading import Summary, read_features
from fastsparse._inputs.response import family_of, read_offset, read_response
from fastsparse._inputs.rows import read_columns, read_weights, tally, with_trials
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._team import Team


def read_problem(
    X: MatrixLike, y: ArrayLike | None, options: DataOptions, team: Team
) -> tuple[Problem, Features]:
    if isinstance(X, Summary):
        return _read_summary(X, y, options), X._features
    _require_aligned(X, options, y=y)
    matrix, features = read_features(X, Encoding.of(options))
    weights = with_trials(options["sample_weight"], family_of(options), y, matrix.shape[0])
    [problem] = _read_rows(matrix, [y], weights, options, team)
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
    matrix, features = read_features(X, Encoding.of(options))
    responses = read_columns(Y, family, matrix.shape[0])
    return _read_rows(matrix, responses, options["sample_weight"], options, team), features


def zero_response(X: MatrixLike, encoding: Encoding = PLAIN) -> Floats:
    """A y for the questions that are about X alone."""
    return np.zeros(read_features(X, encoding)[0].shape[0])


def _read_rows(
    matrix: DesignMatrix, responses: list[Any], sample_weight: ArrayLike | None,
    options: DataOptions, team: Team,
) -> list[Problem]:  # fmt: skip
    """A problem on the rows of positive weight, for each response.

    For least squares, any offset is taken out of y.
    """
    n, problems, given = matrix.shape[0], [], options["offset"]
    matrix, weights, kept = read_weights(matrix, sample_weight, team)
    shares = None if weights is None else weights / weights.max()
    for y in responses:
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
    return problems


def _require_aligned(X: MatrixLike, options: DataOptions, **response: Any) -> None:
    by_row = {name: options.get(name) for name in ("sample_weight", "offset", "folds")}
    require_aligned(X, **response, **by_row)


def _read_summary(X: Summary, y: Any, options: DataOptions) -> Problem:
    if y is not None:
        raise TypeError("a Gram holds its own y, so pass none; give the penalty by name")
    if options["sample_weight"] is not None or options["offset"] is not None:
        raise ValueError("sample_weight and offset cannot apply to a Gram, which holds no rows")
    if Encoding.of(options).over(X._features.encoding) != X._features.encoding:
        raise ValueError("missing and baseline cannot apply to a Gram; pass them to Gram.from_data")
    if not (family := family_of(options)).is_linear_model:
        raise ValueError(f"a Gram serves only least squares, not family={family.name!r}")
    return Problem(X._statistics, options["fit_intercept"] and X._has_means, _standardizes(options))


def _standardizes(options: DataOptions) -> bool:
    """Least squares has no such option."""
    return bool(options.get("standardize"))
