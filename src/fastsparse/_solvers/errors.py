"""How well solutions fit some rows, which need not be those that they were fitted to."""

from collections.abc import Callable

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.stacked import stacked
from fastsparse._design.statistics import Statistics
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.sets.outputs import Outputs
from fastsparse._solvers.solutions import DenseSolutions
from fastsparse._team import Team

LEAST_SHARE = 1e-7  # of the squares of its terms: an error from statistics then has eight digits


def linear_predictions(data: Observations, models: DenseSolutions, team: Team) -> Floats:
    """A column for each model."""
    matrix = stacked(data.matrix, data.family.shape)
    linear = matrix.predict(models.columns, models.coefs, team) + models.intercepts
    return linear if data.offset is None else linear + data.offset[:, None]


def mean_deviances(
    rows: Callable[[], Observations] | None,
    statistics: Statistics | None,
    models: DenseSolutions,
    team: Team,
) -> Floats:
    """For least squares they come from statistics, unless those have too few digits."""
    if statistics is not None:
        errors, energies = _from_statistics(statistics, models, team)
        if rows is None or (errors >= LEAST_SHARE * energies).all():
            return errors
    assert rows is not None
    data = rows()
    deviances = data.family.deviance(data.y[:, None], linear_predictions(data, models, team))
    return np.einsum("i,ij->j", data.unit_weights(), deviances)


def training_losses(problem: Problem, models: DenseSolutions, team: Team) -> Floats:
    data = problem.data
    if isinstance(data, Statistics):
        return mean_deviances(problem.rows, data, models, team) / 2
    return mean_deviances(lambda: data, None, models, team) / 2


def _from_statistics(data: Statistics, models: DenseSolutions, team: Team) -> tuple[Floats, Floats]:
    """Also returns the sums of the squares of the terms that cancelled."""
    # An error is [x, y]·v + intercept, for v = [coef, -1]: its variance plus its squared mean.
    p, count = data.n_features, len(data.anchors) - data.n_features
    outputs = Outputs(p, data.shape)
    columns = np.append(outputs.admit(models.columns), p + np.arange(count))
    minus_y = -np.eye(count)[:, None].repeat(len(models.coefs), axis=1)
    v = np.concatenate([outputs.split(models.coefs), minus_y], axis=2).reshape(-1, len(columns))
    products = DenseMatrix(data.products.T).predict(columns, v, team)[columns]
    variances = np.einsum("ij,ji->i", v, products) / data.weight
    means = np.einsum("ij,j->i", v, data.means[columns]) + models.intercepts.T.ravel()
    energies = np.einsum("ij,j->i", v * v, data.products.diagonal()[columns] / data.weight)
    errors = np.maximum(variances, 0) + means**2
    return errors.reshape(count, -1).sum(axis=0), energies.reshape(count, -1).sum(axis=0)
