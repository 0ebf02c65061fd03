"""What every model of one call has in common, and prediction from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats, Indices
from fastsparse._design.stacked import stacked
from fastsparse._families.family import Family
from fastsparse._families.gaussian import GAUSSIAN
from fastsparse._inputs.alignment import require_aligned
from fastsparse._inputs.call import Call
from fastsparse._inputs.columns import distinct
from fastsparse._inputs.features import Features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.response import read_offset
from fastsparse._results.schema import saved_as
from fastsparse._team import Team


@saved_as("model")
@dataclass(frozen=True)
class Model:
    """The estimator and its data's description: everything but the numbers that it fitted."""

    estimator: str
    params: Mapping[str, Any]
    features: Features
    n_rows: int
    has_offset: bool
    tol: float
    family: Family = GAUSSIAN
    count: float | None = None  # of the observations that the rows stand for, if not one each
    threads: int | None = None  # the fit's limit, which is not saved

    @classmethod
    def of(cls, call: Call[Any], estimator: str, **params: Any) -> Self:
        problem, options = call.problem, call.options
        n_rows, has_offset = problem.data.n_rows, options["offset"] is not None
        count = None if call.problem.count == n_rows else call.problem.count
        return cls(
            estimator, params, call.features, n_rows, has_offset, options["tol"], problem.family,
            count, options["threads"],
        )  # fmt: skip

    @property
    def title(self) -> str:
        name = self.family.name
        return self.estimator if name == GAUSSIAN.name else f"{name} {self.estimator}"

    @property
    def n_coefs(self) -> int:
        return self.family.n_outputs * self.features.count

    @property
    def output_names(self) -> list[str]:
        """For a family with several outputs."""
        classes = self.family.classes
        return [] if classes is None else distinct([str(name) for name in classes], {""})

    def label(self, index: int) -> str:
        """The name of a coefficient, numbered as in a path's `coefs`."""
        output, column = divmod(index, self.features.count)
        name = self.features.label(column)
        return f"{name} ({self.output_names[output]})" if self.family.shape else name

    def split_row(self, coef: Floats, intercept: Any) -> tuple[Floats, Any]:
        """A Fit's coef and intercept, from one row of a path's."""
        if self.family.shape:
            return coef.reshape(self.family.n_outputs, -1), intercept.copy()
        return coef, float(intercept)

    def predict_linear(
        self, X: MatrixLike, offset: ArrayLike | None, columns: Indices, coefs: Floats,
        intercepts: Floats | float,
    ) -> Floats:  # fmt: skip
        """A column of predictions for each row of coefs, which cover the given columns."""
        if self.has_offset and offset is None:
            raise ValueError(
                "the model was fitted with an offset, so predict needs offset= too; 0 leaves it out"
            )
        if offset is not None and not self.has_offset:
            raise ValueError("the model was fitted without an offset, so offset= cannot apply")
        if columns.max(initial=-1) >= self.n_coefs:
            raise ValueError("the model is damaged: it has more coefficients than columns")
        if self.features.has_no_rows(X):
            return np.empty((0, len(coefs), *self.family.shape))
        matrix = self.features.read(X)
        require_aligned(X, offset=offset)
        with Team(self.threads) as team:
            matrix.check(team)
            predictions = stacked(matrix, self.family.shape).predict(columns, coefs, team)
        predictions += intercepts
        if offset is not None:
            n = matrix.shape[0]
            offset = np.full(n, offset) if np.isscalar(offset) else offset
            predictions += read_offset(offset, n, self.family)[:, None]
        return predictions
