"""The options that a result keeps so that it can be refitted. None has a value for each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsparse._checks.values import as_array
from fastsparse._inputs.features import Features

_SINGLE = "family", "fit_intercept", "standardize", "group_ratio", "tol", "max_iter", "time_limit"
_BY_COLUMN = "penalty_factor", "lower", "upper", "groups", "keep"


def refit_options(options: Mapping[str, Any], features: Features) -> dict[str, Any]:
    """As copies that can be saved. Those that were left at None are left out."""
    kept = {name: options[name] for name in _SINGLE if options.get(name) is not None}
    for name in _BY_COLUMN:
        if (value := options.get(name)) is not None:
            kept[name] = _plain(dict(value) if _is_by_name(name, options, features) else value)
    kept["missing"] = features.encoding.missing
    if features.encoding.baseline is not None:
        kept["baseline"] = features.encoding.baseline
    return kept


def _is_by_name(name: str, options: Mapping[str, Any], features: Features) -> bool:
    """Whether the option is a Series that was read by its labels."""
    value, groups = options[name], options.get("groups")
    if not hasattr(value, "iloc") or (name == "keep" and value.dtype != bool):
        return False
    could_be_by_group = name == "penalty_factor" and groups is not None
    is_by_group = could_be_by_group and set(value.index) == set(as_array(groups).ravel().tolist())
    return is_by_group or features.is_labelled_series(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    array = as_array(sorted(value) if isinstance(value, set) else value)
    if array.ndim:
        return np.array(array)
    item = array.item()
    return item if isinstance(item, int | float | str) else str(value)
