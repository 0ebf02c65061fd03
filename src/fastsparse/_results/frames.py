"""Results as data frames. narwhals is imported on use."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy import narwhals.stable.v2 as nw

from fastsparse._arrays import Floats, Indices
from fastsparse._results.model import Model
from fastsparse._results.spreads import Spreads


def by_importance(model: Model, spreads: Spreads, indices: Indices, coefs: Floats) -> Floats:
    """Keys that sort the coefficients at these places in a path's `coefs`, the greatest first."""
    return -np.abs(coefs) * spreads.units(indices % model.features.count)


def coefficient_table(
    model: Model, spreads: Spreads, indices: Indices, coefs: Floats
) -> dict[str, Any]:
    """A row for each of the coefficients at these places in a path's `coefs`."""
    outputs, features = np.divmod(indices, model.features.count)
    used, places = np.unique(features, return_inverse=True)
    columns, levels = model.features.origins(used)
    texts = {
        "feature": [*map(model.features.label, used.tolist())],
        "column": columns,
        "level": levels,
    }
    table: dict[str, Any] = {name: np.array(own, object)[places] for name, own in texts.items()}
    table |= {"coef": coefs, "importance": np.abs(coefs) * spreads.deviations(features)}
    if model.family.has_ratios:
        with np.errstate(over="ignore"):
            table["ratio"] = np.exp(coefs)
    if model.family.shape:
        table["output"] = np.array(model.output_names, object)[outputs]
    return table


def as_frame(table: Mapping[str, Any], backend: Any) -> Any:
    """From arrays, of which those of objects hold text, even if they are empty or all None."""
    schema = {name: nw.String() if own.dtype == object else None for name, own in table.items()}
    columns = {name: own.tolist() if schema[name] else own.copy() for name, own in table.items()}
    return nw.from_dict(columns, schema, backend=backend).to_native()
