"""What every model of one call has in common, and prediction from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from fastsparse._arrays import Floats, Indices
from fastsparse._inputs.features import Features, require_aligned
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.values import per_row
from fastsparse._results.storage import storable
from fastsparse._team import Team


@storable
@dataclass(frozen=True)
class Model:
    """The estimator and its data's description: everything but the numbers that it fitted."""

    estimator: str
    params: Mapping[str, Any]
    features: Features
    n_rows: int
    has_offset: bool
    tol: float

    def predict_linear(
        self, X: MatrixLike, offset: ArrayLike | None, columns: Indices, coefs: Floats,
        intercepts: Floats | float,
    ) -> Floats:  # fmt: skip
        """A column of predictions for each row of coefs, which cover the given columns."""
        if self.has_offset and offset is None:
            raise ValueError("the model was fitted with an offset, so predict needs offset= too")
        if offset is not None and not self.has_offset:
            raise ValueError("the model was fitted without an offset, so offset= cannot apply")
        matrix = self.features.read(X)
        require_aligned(X, offset=offset)
        with Team() as team:
            matrix.check(team)
            predictions = matrix.predict(columns, coefs, team)
        predictions += intercepts
        if offset is not None:
            predictions += per_row("offset", offset, matrix.shape[0])[:, None]
        return predictions
