from typing import Any

from numpy.typing import NDArray

from fastsparse._arrays import Floats, Indices

type _Array = NDArray[Any]

ESTIMATE_WIDTH: int
FITTED_WIDTH: int

def inspect(starts: _Array, indices: _Array, limit: int) -> tuple[int, bool]: ...
def squared_norms(starts: _Array, values: _Array, out: Floats, start: int, stop: int) -> None: ...
def moments(
    starts: _Array,
    rows: _Array,
    values: _Array,
    weights: Floats,
    means: Floats,
    variances: Floats,
    start: int,
    stop: int,
) -> None: ...
def estimate(
    starts: _Array,
    rows: _Array,
    values: _Array,
    units: Floats,
    residuals: _Array,
    out: _Array,
    start: int,
    stop: int,
) -> None: ...
def correlate(
    starts: _Array,
    rows: _Array,
    values: _Array,
    columns: Indices,
    residuals: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None: ...
def measure_columns(
    starts: _Array,
    rows: _Array,
    values: _Array,
    columns: Indices,
    weights: Floats,
    centred: bool,
    constant_share: float,
    means: Floats,
    shifts: Floats,
    lengths: _Array,
) -> None: ...
def gather(
    starts: _Array,
    rows: _Array,
    values: _Array,
    columns: Indices,
    roots: Floats,
    means: Floats,
    shifts: Floats,
    out_starts: _Array,
    out_rows: _Array,
    out_values: Floats,
) -> None: ...
def keep_columns(starts: _Array, rows: _Array, values: Floats, kept: Indices) -> _Array: ...
def add_fitted(
    starts: _Array, rows: _Array, values: Floats, coefs: Floats, out: Floats
) -> None: ...
def add_row_products(
    starts: _Array, rows: _Array, values: Floats, vector: Floats, out: Floats
) -> None: ...
def compress(
    coefs: Floats, order: Indices, columns: Indices
) -> tuple[Indices, Indices, Floats]: ...
