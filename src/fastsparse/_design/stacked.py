"""X repeated down a diagonal, which is how screening sees a model with several outputs."""

from collections.abc import Sequence

import numpy as np

from fastsparse._arrays import Estimates, Floats, Indices, Mask
from fastsparse._design.matrix import DesignMatrix, Scannable, Survey
from fastsparse._team import Team


class Stacked(Scannable):
    """Its column k * p + j is X's column j, in the rows of output k. X itself is read only once."""

    def __init__(self, matrix: DesignMatrix, n_outputs: int) -> None:
        self._matrix, self._n_outputs = matrix, n_outputs
        self._n, self._p = matrix.shape
        self.shape = n_outputs * self._n, n_outputs * self._p

    @property
    def pass_work(self) -> float:
        return self._n_outputs * self._matrix.pass_work

    @property
    def scan_work(self) -> float:
        return self._n_outputs * self._matrix.scan_work

    def survey(self, team: Team) -> Survey:
        survey = self._matrix.survey(team)
        parts = survey.units, survey.slack, survey.spreads
        units, slack, spreads = (np.tile(part, self._n_outputs) for part in parts)
        return Survey(units, slack, spreads, survey.height, survey.exact)

    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        return self._matrix.estimate(residuals.reshape(-1, self._n), team).reshape(
            -1, self.shape[1]
        )

    def correlate(self, residuals: Floats, columns: Indices, team: Team) -> Floats:
        outputs, columns = np.divmod(columns, self._p)
        used, positions = np.unique(columns, return_inverse=True)
        products = self._matrix.correlate(residuals.reshape(-1, self._n), used, team)
        return products.reshape(len(residuals), self._n_outputs, -1)[:, outputs, positions]

    def dominated(self, weights: Floats, gains: Floats) -> Mask | None:
        """Every output has the same gains."""
        own = self._matrix.dominated(weights, gains[: self._p])
        return None if own is None else np.tile(own, self._n_outputs)

    def prefetch(self, wanted: Sequence[Indices], team: Team) -> None:
        self._matrix.prefetch([columns % self._p for columns in wanted], team)

    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        """As `DesignMatrix.predict`, with the outputs on a last axis."""
        outputs, columns = np.divmod(columns, self._p)
        used, positions = np.unique(columns, return_inverse=True)
        by_output = np.zeros((len(coefs), self._n_outputs, len(used)))
        by_output[:, outputs, positions] = coefs
        rows = by_output.reshape(len(coefs) * self._n_outputs, len(used))
        return self._matrix.predict(used, rows, team).reshape(self._n, -1, self._n_outputs)


def stacked(matrix: DesignMatrix, shape: tuple[int, ...]) -> DesignMatrix | Stacked:
    """X, for a model whose linear predictor has this shape in each row."""
    return Stacked(matrix, *shape) if shape else matrix
