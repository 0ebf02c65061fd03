"""Choosing ridge's penalty by exact leave-one-out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from zlib import crc32

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices
from fastsparse._estimators.extension import Curves
from fastsparse._estimators.ridge import RidgeEstimator
from fastsparse._inputs.validation import Validation
from fastsparse._metrics.metric import LEAST_SQUARES, SQUARED_ERROR, Metric
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.paired import Parts
from fastsparse._selection.cross_validation import warn_if_at_an_end
from fastsparse._selection.judge import fingerprint
from fastsparse._solvers.linear.leave_one_out import leave_one_out
from fastsparse._solvers.problem import Observations, Problem

# So many groups of rows, of at least so many each, give the standard errors of differences and of
# any metric but the MSE. Smaller ones would put single rows' errors into the result.
ERROR_GROUPS, LEAST_ROWS = 20, 3


def validate_by_row(
    estimator: RidgeEstimator, problem: Problem, validation: Validation
) -> CrossValidation:
    ridge = estimator.solver(problem)
    data = ridge.system.observations
    if ridge.system.order > strategy.LARGEST_ORDER:
        raise ValueError(
            f"X is too large for leave-one-out: it would factorise a matrix of order "
            f"{ridge.system.order:,}, in {40e-9 * ridge.system.order**2:,.0f} GB; pass folds=5"
        )
    if data.n_rows < 2:
        raise ValueError("leave-one-out needs at least 2 rows of positive weight")
    y = data.y if validation.offset is None else data.y + validation.offset
    metric = LEAST_SQUARES.metric(validation.metric, y, data.weights)
    standard, spectrum = ridge.factorise()

    def curve(alphas: Floats) -> tuple[Floats, Floats, Parts, Floats | None]:
        errors = leave_one_out(ridge, standard, spectrum, alphas)
        if metric is SQUARED_ERROR and not validation.keep_predictions:
            return *_squared_error_curve(errors, data), None
        if metric.is_row_mean and not validation.keep_predictions:
            return *_row_mean_curve(errors, y, data.unit_weights(), metric), None
        whole = np.hstack([part for _, part in errors])
        return _any_curve(whole, data, validation, metric, problem.fit_intercept)

    own = estimator
    while True:
        solved = ridge.follow(standard, spectrum, own.grid)
        loss, errors, parts, predictions = curve(solved.alphas)
        if (longer := own.extended(problem, solved, Curves([loss]))) is None:
            break
        own = longer
    path = estimator.as_path(problem, solved)
    checksum, size = crc32(np.packbits(validation.kept)), fingerprint(y, data.unit_weights())
    parts = replace(parts, checksum=checksum, y_fingerprint=size)
    result = CrossValidation(
        path, loss, errors, metric.name, data.n_rows, predictions, _parts=parts
    )
    warn_if_at_an_end(result, own.limit(solved))
    return result


def _groups(n: int) -> Indices:
    return np.arange(n) % np.clip(n // LEAST_ROWS, 2, ERROR_GROUPS)


def _squared_error_curve(
    errors: Iterator[tuple[slice, Floats]], data: Observations
) -> tuple[Floats, Floats, Parts]:
    """The mean, its standard error and its parts, without holding every row's errors."""
    weights, unit = data.unit_weights(), float(np.abs(data.y).max()) or 1.0
    shares = np.bincount(groups := _groups(len(weights)), weights).astype(float)
    sums: Floats = np.zeros(1)
    second = np.zeros(1)
    for rows, part in errors:
        part /= unit  # keeps fourth powers finite
        part *= part
        sums = sums + part @ np.eye(len(shares))[groups[rows]]
        second = second + (part * part) @ (1 / weights[rows])
    mean = np.einsum("ij->i", sums)
    spread = np.sqrt(np.maximum(second - mean**2, 0) / (len(weights) - 1))
    return unit**2 * mean, unit**2 * spread, Parts(unit**2 * (sums / shares).T, shares, len(shares))


def _row_mean_curve(
    errors: Iterator[tuple[slice, Floats]], y: Floats, weights: Floats, metric: Metric
) -> tuple[Floats, Floats, Parts]:
    """As `_any_curve`, a few rows at a time."""
    shares = np.bincount(groups := _groups(len(y)), weights).astype(float)
    sums: dict[int, Floats] = defaultdict(lambda: np.zeros(1))
    for rows, part in errors:
        predicted = (y[rows] - part / np.sqrt(weights[rows])).T
        for k in np.unique(groups[rows]).tolist():
            own = groups[rows] == k
            own_weights = weights[rows][own]
            sums[k] = sums[k] + own_weights.sum() * metric.score(
                y[rows][own], predicted[own], own_weights
            )
    totals = np.array([sums[k] for k in range(len(shares))])
    parts = Parts(totals / shares[:, None], shares, len(shares))
    return totals.sum(axis=0), parts.errors(), parts


def _any_curve(
    errors: Floats, data: Observations, validation: Validation, metric: Metric, fit_intercept: bool
) -> tuple[Floats, Floats, Parts, Floats | None]:
    weights = data.unit_weights()
    y = data.y if validation.offset is None else data.y + validation.offset
    predicted = (y - errors / np.sqrt(weights)).T
    if metric is SQUARED_ERROR:
        loss, spread, parts = _squared_error_curve(iter([(slice(None), errors)]), data)
    else:
        labels, scored = _groups(len(y)), predicted
        if fit_intercept and metric.ignores_shift(y, data.weights):  # as `Judge` does
            scored = predicted - ((weights @ data.y - weights * data.y) / (1 - weights))[:, None]
        groups = [np.flatnonzero(labels == k) for k in range(labels.max() + 1)]
        loss, *by_group = (
            metric.score(y[rows], scored[rows], None if data.weights is None else weights[rows])
            for rows in [np.arange(len(y)), *groups]
        )
        parts = Parts(np.array(by_group), np.bincount(labels, weights).astype(float), len(groups))
        spread = parts.errors()
    if not validation.keep_predictions:
        return loss, spread, parts, None
    predictions = np.full((len(validation.kept), len(loss)), np.nan)
    predictions[validation.kept] = predicted
    return loss, spread, parts, predictions
