"""How well solutions fit some rows, which need not be those that they were fitted to."""

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.stacked import stacked
from fastsparse._design.sums import Sums
from fastsparse._solvers.problem import Observations
from fastsparse._solvers.sets.outputs import Outputs
from fastsparse._solvers.solutions import Stretch
from fastsparse._team import Team


def linear_predictions(data: Observations, models: Stretch, team: Team) -> Floats:
    """A column for each model."""
    matrix = stacked(data.matrix, data.family.shape)
    linear = matrix.predict(models.columns, models.coefs, team) + models.intercepts
    return linear if data.offset is None else linear + data.offset[:, None]


def mean_squared_errors(data: Observations | Sums, models: Stretch, team: Team) -> Floats:
    """For a family other than least squares, the mean deviances."""
    if isinstance(data, Observations):
        deviances = data.family.deviance(data.y[:, None], linear_predictions(data, models, team))
        return np.einsum("i,ij->j", data.unit_weights(), deviances)
    # An error is [x, y]·v + intercept, for v = [coef, -1]: its variance plus its squared mean.
    p, count = data.n_features, len(data.anchors) - data.n_features
    outputs = Outputs(p, data.shape)
    columns = np.append(outputs.admit(models.columns), p + np.arange(count))
    minus_y = -np.eye(count)[:, None].repeat(len(models.coefs), axis=1)
    v = np.concatenate([outputs.split(models.coefs), minus_y], axis=2).reshape(-1, len(columns))
    products = DenseMatrix(data.products.T).predict(columns, v, team)[columns]
    variances = np.einsum("ij,ji->i", v, products) / data.weight
    means = np.einsum("ij,j->i", v, data.means[columns]) + models.intercepts.T.ravel()
    return (np.maximum(variances, 0) + means**2).reshape(count, -1).sum(axis=0)
