"""What every model of one call has in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from fastsparse._arrays import Floats
from fastsparse._families.family import Family
from fastsparse._families.gaussian import GAUSSIAN
from fastsparse._inputs.call import Call
from fastsparse._inputs.columns import distinct
from fastsparse._inputs.features import Features
from fastsparse._inputs.refit import refit_options
from fastsparse._results.schema import saved_as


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
    options: Mapping[str, Any] = frozendict()  # what a refit needs besides params; none in format 1

    @classmethod
    def of(cls, call: Call[Any], estimator: str, **params: Any) -> Self:
        problem, options = call.problem, call.options
        n_rows, has_offset = problem.data.n_rows, options["offset"] is not None
        count = None if call.problem.count == n_rows else call.problem.count
        return cls(
            estimator, params, call.features, n_rows, has_offset, options["tol"], problem.family,
            count, options["threads"], refit_options(options, call.features),
        )  # fmt: skip

    @property
    def n_coefs(self) -> int:
        return self.family.n_outputs * self.features.count

    @property
    def output_names(self) -> list[str]:
        """Of the classes or responses."""
        classes = self.family.classes
        return [] if classes is None else distinct([str(name) for name in classes], set())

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
