"""What a saved file holds: its records, and their fields. `docs/files.md` describes them for users.

These names belong to the format, so they stay when a class is renamed. A field is the attribute of
its name, with or without an underscore before it. One that is added later needs a default.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache
from math import isfinite
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fastsparse._families import FAMILIES
from fastsparse._families.family import Family
from fastsparse._inputs.columns import Column
from fastsparse._inputs.encoding import Encoding
from fastsparse._inputs.features import Features
from fastsparse._results.deferred import Deferred
from fastsparse._results.labels import decode_label, encode_label

FORMAT = 2

_FIT = "coef intercept alpha objective gap n_iter model loss spreads"
_PATH = (
    "alphas coefs intercepts losses objectives gaps n_iter model df variance notes spreads chosen"
)
RECORDS = {
    "fit": _FIT,
    "ols_fit": f"{_FIT} rank sigma std_errors intercept_std_error",
    "ridge_fit": f"{_FIT} df",
    "sqrt_fit": f"{_FIT} sigma",
    "path": _PATH,
    "ridge_path": _PATH,
    "subset_path": f"{_PATH} first_size",
    "cross_validation": (
        "path loss loss_se metric n_folds predictions fold_losses candidates notes parts curves"
    ),
    "comparison": "names loss difference_se metric",
    "bias_variance": "alphas bias_squared variance noise estimator n_simulations",
    "model": "estimator params features n_rows has_offset tol family count options",
    "spreads": "null_loss columns variances",
    "parts": "losses shares count checksum y_fingerprint",
    "features": "count columns encoding",
    "encoding": "missing baseline",
    "column": "name levels baseline mean has_indicator",
    "family": "name parameters shape classes",
}

_classes: dict[str, type] = {"features": Features, "encoding": Encoding, "column": Column}


def saved_as[Class: type](record: str) -> Callable[[Class], Class]:
    """Make a dataclass the one that this record is read into. Nothing else is built from a file."""

    def register(cls: Class) -> Class:
        _classes[record] = cls
        return cls

    return register


def encode(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """JSON for a value, whose arrays are moved to `arrays` under names that extend this one."""

    def each(items: Mapping[str, Any]) -> dict[str, Any]:
        return {key: encode(item, f"{name}.{key}", arrays) for key, item in items.items()}

    match value:
        case Family():
            if FAMILIES.get(value.name) is not type(value):
                raise TypeError(f"{value!r} is not in fastsparse.families, so it cannot be saved")
            own = {field: getattr(value, field) for field in RECORDS["family"].split()}
            return {"record": "family", "fields": each(own)}
        case np.generic():
            return encode(value.item(), name, arrays)
        case float() if not isfinite(value):
            return {"number": str(value)}
        case None | int() | float() | str():
            return value
        case Deferred():
            return encode(value.resolve(), name, arrays)
        case np.ndarray() if value.dtype.kind in "OT":
            return {"objects": [encode_label(label) for label in value]}
        case np.ndarray():
            arrays[name] = value
            return {"array": name}
        case csr_array():
            parts = value.data, value.indices, value.indptr, value.shape
            return {"csr": encode(parts, name, arrays)}
        case tuple() | list():
            return [encode(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]
        case Mapping():
            return {"dict": each(value)}
    for record, cls in _classes.items():
        if cls is type(value):
            own = {field: getattr(value, place) for field, place in _attributes(record).items()}
            return {"record": record, "fields": each(own)}
    raise TypeError(f"{name} is a {type(value).__name__}, which cannot be saved")


def decode(node: Any, arrays: Mapping[str, Any]) -> Any:
    match node:
        case list():
            return tuple(decode(item, arrays) for item in node)
        case {"number": text}:
            return float(text)
        case {"array": name}:
            return arrays[name]
        case {"objects": items}:
            return np.fromiter(decode(items, arrays), object, len(items))
        case {"label": kind, "parts": parts}:
            return decode_label(kind, decode(parts, arrays))
        case {"csr": parts}:
            data, indices, starts, shape = decode(parts, arrays)
            matrix = csr_array((data, indices, starts), shape)
            matrix.check_format(full_check=True)
            return matrix
        case {"dict": items}:
            return {key: decode(item, arrays) for key, item in items.items()}
        case dict():
            record, own = node["record"], decode({"dict": node["fields"]}, arrays)
            if record == "family":
                return FAMILIES[own.pop("name")](**own.pop("parameters", {}), **own)
            places = _attributes(record)
            return _classes[record](**{places[field]: value for field, value in own.items()})
    return node


@cache
def _attributes(record: str) -> dict[str, str]:
    own = {field.name.removeprefix("_"): field.name for field in fields(_classes[record])}
    return {field: own[field] for field in RECORDS[record].split()}
