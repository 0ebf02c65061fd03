"""From any X to a matrix: the rows to fit, and new rows with the columns that a model uses."""

from dataclasses import dataclass, field

import numpy as np

from fastsparse._arrays import Indices
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.statistics import Statistics
from fastsparse._inputs.columns import Column
from fastsparse._inputs.encoding import PLAIN, Encoding
from fastsparse._inputs.features import Features
from fastsparse._inputs.matrix import MatrixLike, read_matrix
from fastsparse._inputs.plain_tables import ArrayTable, Records, are_records
from fastsparse._inputs.table import Table, Unseen
lazy from fastsparse._inputs.chunked_frames import ChunkedFrame
lazy from fastsparse._inputs.frames import Frame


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


@dataclass(frozen=True)
class NewRows:
    matrix: DesignMatrix
    places: Indices  # of the features that were asked for, among its columns
    unseen: Unseen = field(default_factory=dict)


def as_given(X: MatrixLike) -> MatrixLike:
    """The user's own rows."""
    if isinstance(X, Summary):
        raise TypeError("this needs the rows of X, which a Gram does not hold")
    return X._given if isinstance(X, Prepared) else X


def is_frame(X: MatrixLike) -> bool:
    return type(X) is not np.ndarray and hasattr(type(X), "columns")


def read_features(X: MatrixLike, encoding: Encoding = PLAIN) -> tuple[DesignMatrix, Features]:
    """The rows to fit, and what to remember of their columns."""
    names = None
    if isinstance(X, Prepared):
        if (encoding := encoding.over(X._features.encoding)) == X._features.encoding:
            return X._matrix, X._features
        names = _column_names(X._features)
    table = _as_frame(X := as_given(X))
    if table is None and (encoding.fills or names):
        table = ArrayTable(X, names)
    if table is None:
        if isinstance(encoding.baseline, dict):
            raise TypeError("baseline can name columns only if X is a data frame")
        matrix = read_matrix(X)
        return matrix, Features(matrix.shape[1])
    if not table.names:
        raise ValueError("X has no columns")
    columns = encoding.with_baselines(table.columns(encoding.fills))
    matrix = table.read(columns)[0]
    features = Features(matrix.shape[1], columns, encoding)
    matrix.names = features.names
    return matrix, features


def read_new_rows(X: MatrixLike, features: Features, used: Indices) -> NewRows | None:
    """Of a table, only the columns that the used features come from. None if X has no rows."""
    if isinstance(X, Prepared):
        if X._features == features:
            return NewRows(X._matrix, used)
        names, own = _column_names(features), _column_names(X._features)
        if names and own and own != names and not is_frame(X._given):
            raise ValueError("X's feature_names are not those that the model was fitted on")
    if _has_no_rows(X := as_given(X), features):
        return None
    table = Records(X) if are_records(X) else _as_frame(X)
    if table is None and features.encoding.fills and not _is_encoded(X, features):
        table = ArrayTable(X, _column_names(features))
    if isinstance(table, Records) and not len(table):
        return None
    if table is None or features.columns is None:
        return NewRows(_by_position(X, table, features), used)
    if not len(used):
        return NewRows(read_matrix(np.zeros((len(table), 1))), used)
    columns, own_names, places = features.narrowed(used)
    matrix, unseen = table.read(columns)
    matrix.names = own_names
    return NewRows(matrix, places, unseen)


def _by_position(X: MatrixLike, table: Table | None, features: Features) -> DesignMatrix:
    if isinstance(table, Records):
        raise TypeError("the model's columns have no names, so X must be an array and not dicts")
    matrix = read_matrix(X) if table is None else table.read([*map(Column, table.names)])[0]
    if matrix.shape[1] != features.count:
        raise ValueError(f"X has {matrix.shape[1]} columns, but the model has {features.count}")
    matrix.names = features.names
    return matrix


def _column_names(features: Features) -> list[str] | None:
    return None if features.columns is None else [column.name for column in features.columns]


def _is_encoded(X: MatrixLike, features: Features) -> bool:
    """Whether an array has the model's dummies and indicators already."""
    return np.shape(X)[1:] == (features.count,) != (len(features.columns or ()),)


def _has_no_rows(X: MatrixLike, features: Features) -> bool:
    """Whether X is empty, but is a frame or has the right width."""
    shape: tuple[object, ...] = getattr(X, "shape", ())
    is_empty = len(shape) == 2 and isinstance(shape[0], int) and shape[0] == 0
    return is_empty and (is_frame(X) or shape[1] in (features.count, len(features.columns or ())))


def _as_frame(X: MatrixLike) -> Table | None:
    if not is_frame(X):
        if type(X) is not np.ndarray and hasattr(type(X), "to_frame"):
            raise ValueError(
                "X must be 2-D, but is a Series; use frame[[name]] for one column of a frame, or "
                "frame.iloc[[i]] for one row"
            )
        return None
    if hasattr(type(X), "to_dask_array"):
        return ChunkedFrame(X)
    return Frame(X)
