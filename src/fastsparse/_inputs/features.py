"""What a result remembers of X's columns, so that it can read new rows the same way."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._checks.values import per_column, real_array
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.statistics import Statistics
from fastsparse._inputs.columns import Column, distinct
from fastsparse._inputs.matrix import MatrixLike, read_matrix
lazy from fastsparse._inputs.chunked import ChunkedFrame
lazy from fastsparse._inputs.frames import Frame


@dataclass(frozen=True)
class Features:
    count: int
    columns: tuple[Column, ...] | None = None  # of the data frame, if X was one

    @cached_property
    def names(self) -> tuple[str, ...] | None:
        if self.columns is None:
            return None
        taken = {column.name for column in self.columns}  # which a dummy must not be mistaken for
        return tuple(
            name
            for own in self.columns
            for name in ([own.name] if own.levels is None else distinct(own.feature_names, taken))
        )

    def named(self, given: Iterable[Any]) -> Features:
        if self.columns is not None:
            raise ValueError("feature_names cannot apply to an X whose columns have names")
        if isinstance(given, str) or not np.iterable(given):
            raise TypeError(f"feature_names must list a name for each column, not {given!r}")
        names = [str(name) for name in given]
        if len(names) != self.count:
            raise ValueError(f"X has {self.count} columns, but feature_names has {len(names)}")
        name, times = Counter(names).most_common(1)[0]
        if times > 1:
            raise ValueError(f"feature_names must be distinct, but has {name!r} {times} times")
        return Features(self.count, tuple(map(Column, names)))

    def label(self, index: int) -> str:
        return f"x{index}" if self.names is None else self.names[index]

    def has_no_rows(self, X: MatrixLike) -> bool:
        """Whether X is empty, but is a frame or has the right width."""
        shape: tuple[object, ...] = getattr(X, "shape", ())
        is_empty = len(shape) == 2 and isinstance(shape[0], int) and shape[0] == 0
        return is_empty and (is_frame(X) or shape[1] == self.count)

    def read(self, X: MatrixLike) -> DesignMatrix:
        """New rows, with the columns that the model was fitted on."""
        if isinstance(X, Prepared) and X._features == self:
            return X._matrix
        if isinstance(X, Prepared) and self.names and X._features.names and not is_frame(X._given):
            raise ValueError("X's feature_names are not those that the model was fitted on")
        X = as_given(X)
        frame = _as_frame(X)
        if frame is None:
            matrix = read_matrix(X)
        else:
            matrix = frame.read(self.columns or [Column(name) for name in frame.names])
        if matrix.shape[1] != self.count:
            raise ValueError(f"X has {matrix.shape[1]} columns, but the model has {self.count}")
        matrix.names = self.names
        return matrix

    def per_column(self, name: str, value: Any, default: float) -> float | Floats:
        """An option given as one number, one for each column, or some of them by name.

        The value for a frame's column reaches each of its dummies.
        """
        if value is None:
            return default
        if isinstance(value, Mapping) or self.is_labelled_series(value):
            return per_column(name, self._by_name(name, dict(value), default), self.count)
        values = real_array(name, value)
        if self.columns is not None and values.shape == (len(self.columns),):
            values = values.repeat([column.width for column in self.columns])
        return per_column(name, values, self.count)

    def is_labelled_series(self, value: Any) -> bool:
        if self.columns is None or not hasattr(value, "iloc"):
            return False
        names = {column.name for column in self.columns}
        labels = list(value.index)
        return labels != list(range(len(labels))) or names.issuperset(map(str, labels))

    def _by_name(self, name: str, given: Mapping[Any, Any], default: float) -> Floats:
        if self.columns is None or self.names is None:
            raise TypeError(f"{name} can name columns only if X is a data frame")
        places = {feature: slice(j, j + 1) for j, feature in enumerate(self.names)}
        first = 0
        for column in self.columns:
            places[column.name] = slice(first, first + column.width)
            first += column.width
        for key in given:
            if str(key) not in places:
                similar = get_close_matches(str(key), places, n=1)
                hint = f"; did you mean {similar[0]!r}?" if similar else ""
                raise ValueError(f"{name} names {key!r}, which is not a column of X{hint}")
        values = np.full(self.count, default, float)
        # A dummy's own value overrides its column's.
        for key in sorted(given, key=lambda key: -len(values[places[str(key)]])):
            value = real_array(f"{name}[{key!r}]", given[key])
            if value.ndim:
                raise TypeError(f"{name}[{key!r}] must be one number, not {given[key]!r}")
            values[places[str(key)]] = value
        return values


class Prepared:
    """What a `Design` holds: X as it was given, and as it was read."""

    _given: MatrixLike
    _matrix: DesignMatrix
    _features: Features


class Summary:
    """What a `Gram` holds."""

    _statistics: Statistics
    _features: Features
    _has_means: bool


def as_given(X: MatrixLike) -> MatrixLike:
    """The user's own rows."""
    if isinstance(X, Summary):
        raise TypeError("this needs the rows of X, which a Gram does not hold")
    return X._given if isinstance(X, Prepared) else X


def read_features(X: MatrixLike) -> tuple[DesignMatrix, Features]:
    """The rows to fit, and what to remember of their columns."""
    if isinstance(X, Prepared):
        return X._matrix, X._features
    frame = _as_frame(as_given(X))
    if frame is None:
        matrix = read_matrix(X)
        return matrix, Features(matrix.shape[1])
    columns = frame.columns()
    matrix = frame.read(columns)
    features = Features(matrix.shape[1], columns)
    matrix.names = features.names
    return matrix, features


def is_frame(X: MatrixLike) -> bool:
    return type(X) is not np.ndarray and hasattr(type(X), "columns")


def _as_frame(X: MatrixLike) -> Frame | ChunkedFrame | None:
    if not is_frame(X):
        if hasattr(type(X), "to_frame"):
            raise ValueError(
                "X must be 2-D, but is a Series; use frame[[name]] for one column of a frame, or "
                "frame.iloc[[i]] for one row"
            )
        return None
    if hasattr(type(X), "to_dask_array"):
        return ChunkedFrame(X)
    return Frame(X)
