"""Older formats, as manifests of the current one."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from fastsparse._arrays import Floats
from fastsparse._design.sparse import SparseMatrix
from fastsparse._results.deferred import Deferred
from fastsparse._results.paired import Parts
from fastsparse._results.schema import decode
from fastsparse._solvers.linear.trace import ActiveSets, find_traces
from fastsparse._solvers.problem import Observations, Problem

# Format 1 called its records by the names of version 0.1.0's classes.
_RECORDS = {
    "Fit": "fit",
    "OlsFit": "ols_fit",
    "RidgeFit": "ridge_fit",
    "SquareRootFit": "sqrt_fit",
    "Path": "path",
    "RidgePath": "ridge_path",
    "SubsetPath": "subset_path",
    "CrossValidation": "cross_validation",
    "BiasVariance": "bias_variance",
    "Model": "model",
    "Features": "features",
    "Column": "column",
}


def from_format_1(node: Any, arrays: Mapping[str, Any]) -> Any:
    match node:
        case list():
            return [from_format_1(item, arrays) for item in node]
        case {"dict": items}:
            return {"dict": {key: from_format_1(item, arrays) for key, item in items.items()}}
        case {"class": "SlowDf", "fields": fields}:  # which has no other records in it
            own = decode({"dict": fields | {"faces": {"dict": fields["faces"]["fields"]}}}, arrays)
            return _df_from_columns(**own | {"faces": ActiveSets(**own["faces"])})
        case {"class": name, "fields": fields}:
            own = {
                key.removeprefix("_"): from_format_1(item, arrays) for key, item in fields.items()
            }
            if own.get("fold_losses"):  # which stand for parts of equal weight
                losses = decode(own["fold_losses"], arrays).T
                own["parts"] = Parts(losses, np.ones(len(losses)), len(losses))
            if name in _RECORDS:
                return {"record": _RECORDS[name], "fields": own}
            family = "gaussian" if name == "Family" else name.lower()
            return {"record": "family", "fields": own | {"name": family}}
    return node


def _df_from_columns(
    columns: Any, weights: Floats | None, fit_intercept: bool, faces: ActiveSets
) -> Deferred[Floats]:
    """A path of version 0.1.0 could hold the columns that it used, in place of a slow df."""
    matrix = SparseMatrix(csc_array(columns.T))
    data = Observations(matrix, np.zeros(matrix.shape[0]), weights)
    return Deferred(lambda: find_traces(Problem(data, fit_intercept, standardize=False), faces))
