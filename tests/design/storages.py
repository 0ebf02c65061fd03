"""X in the storages that no plain array stands for."""

import numpy as np
from scipy import sparse

from fastsparse._design.dense import DenseMatrix
from fastsparse._design.side_by_side import SideBySide
from fastsparse._design.sparse import SparseMatrix
from fastsparse._design.storage import Storage
from fastsparse._inputs.features import Features
from fastsparse._inputs.reading import Prepared


class Doubled(Storage):
    """The least that a storage must supply. It holds 2X, so that nothing can bypass it."""

    def __init__(self, X):
        self._doubled, self.shape = 2 * X, X.shape

    def correlate(self, residuals, columns, team):
        return residuals @ self._doubled[:, columns] / 2

    def take_columns(self, columns):
        return DenseMatrix(self._doubled[:, columns] / 2)


def side_by_side(X):
    is_dense = np.arange(X.shape[1]) % 3 != 1
    compressed = SparseMatrix(sparse.csc_array(np.where(is_dense, 0.0, X)))
    return SideBySide(DenseMatrix(X[:, is_dense]), is_dense.nonzero()[0], compressed)


STORAGES = {"side by side": side_by_side, "a storage of two methods": Doubled}


def as_x(matrix, given):
    """In a form that the verbs take."""
    X = Prepared()
    X._given, X._matrix, X._features, X.shape = given, matrix, Features(given.shape[1]), given.shape
    return X
