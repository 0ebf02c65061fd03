"""Class labels of any type, as JSON. One of a type that is not known here is kept as its text."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from importlib import import_module
from typing import Any
from uuid import UUID

import numpy as np

# For each type's name: the parts of a label, and the label from its parts.
_KINDS: dict[str, tuple[Callable[[Any], tuple[Any, ...]], Callable[..., Any]]] = {
    "bytes": (lambda label: (label.hex(),), bytes.fromhex),
    "date": (lambda label: (label.isoformat(),), date.fromisoformat),
    "datetime": (lambda label: (label.isoformat(),), datetime.fromisoformat),
    "time": (lambda label: (label.isoformat(),), time.fromisoformat),
    "timedelta": (lambda label: (label.days, label.seconds, label.microseconds), timedelta),
    "Decimal": (lambda label: (str(label),), Decimal),
    "Fraction": (lambda label: (str(label),), Fraction),
    "UUID": (lambda label: (str(label),), UUID),
}
_PANDAS_PARTS: dict[str, Callable[[Any], tuple[Any, ...]]] = {
    "Interval": lambda label: (label.left, label.right, label.closed),
    "Period": lambda label: (str(label), label.freqstr),
    "Timedelta": lambda label: (label.isoformat(),),
    "Timestamp": lambda label: (label.isoformat(),),
}


def encode_label(label: Any) -> Any:
    label = label.value if isinstance(label, Enum) else label
    label = label.item() if isinstance(label, np.generic) else label
    kind, is_pandas = type(label).__name__, type(label).__module__.startswith("pandas")
    if isinstance(label, tuple):
        return [encode_label(part) for part in label]
    if is_pandas and kind in _PANDAS_PARTS:
        return {"label": kind, "parts": encode_label(_PANDAS_PARTS[kind](label))}
    if kind in _KINDS:
        return {"label": kind, "parts": encode_label(_KINDS[kind][0](label))}
    return label if isinstance(label, int | float | str) else str(label)


def decode_label(kind: str, parts: tuple[Any, ...]) -> Any:
    build = getattr(import_module("pandas"), kind) if kind in _PANDAS_PARTS else _KINDS[kind][1]
    return build(*parts)
