"""Summary statistics in place of X and y."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from fastsparse._arrays import Floats
from fastsparse._checks.values import number, per_column, real_array, require
from fastsparse._design.responses import find_statistics
from fastsparse._design.statistics import Statistics
from fastsparse._families.gaussian import GAUSSIAN
from fastsparse._inputs.alignment import is_reordered, require_aligned
from fastsparse._inputs.encoding import Baseline, Encoding
from fastsparse._inputs.features import Features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.reading import Summary, read_features
from fastsparse._inputs.response import read_response
from fastsparse._inputs.rows import LARGEST_COUNT, is_whole, read_weights
from fastsparse._memory import require_memory
from fastsparse._team import Team

# How far given sums may be from those of any data, as correlations: at least this, and else what
# rounding to their dtype could do.
LEAST_ROUNDING = 1e-9


class Gram(Summary):
    """The sums of products of X and y, to be passed in place of both to a least-squares fit.

    With means, the sums are about those means, and ``+`` pools the rows of two Grams. Without, the
    sums are taken as they are: there is no intercept to fit, and ``+`` is refused.

    Parameters
    ----------
    xtx : array of shape (p, p)
    xty : array of shape (p,)
    yty : float
        Sums over the rows, not divided by n. They are copied.
    n : float
        The number of rows, or the sum of their weights.
    x_mean : array of shape (p,), optional
    y_mean : float, optional
        Both or neither.

    Examples
    --------
    >>> from fastsparse import Gram, lasso
    >>> gram = Gram.from_data([[1, 1], [1, -1]], [11, 15])
    >>> gram += Gram.from_data([[-1, 1], [-1, -1]], [5, 9])
    >>> gram.xty, gram.n
    (array([12., -8.]), 4.0)
    >>> lasso.fit(gram, alpha=1.0).coef.round(6)
    array([ 2., -1.])
    """

    def __init__(
        self, xtx: ArrayLike, xty: ArrayLike, yty: float, n: float,
        x_mean: ArrayLike | None = None, y_mean: float | None = None,
    ) -> None:  # fmt: skip
        if (x_mean is None) != (y_mean is None):
            raise ValueError("x_mean and y_mean go together: give both, or neither")
        if hasattr(xtx, "iat") and hasattr(xtx, "columns"):
            _require_one_order(xtx.columns, xtx=xtx, xty=xty, x_mean=x_mean)
        products, n = _read_products(xtx, xty, yty), number(0, strict=True)("n", n)
        p, means = len(products) - 1, np.zeros(len(products))
        if x_mean is not None:
            means[:p] = _finite_vector("x_mean", x_mean, p)
            means[p:] = _finite_vector("y_mean", y_mean, 1)
        self._statistics = Statistics(products, means, np.zeros(p + 1), n, max(round(n), 1))
        self._features, self._has_means = Features(p), x_mean is not None
        self._n_rows, self._has_repeats = self._statistics.n_rows, float(n).is_integer()

    @classmethod
    def from_data(
        cls, X: MatrixLike, y: ArrayLike, *, sample_weight: ArrayLike | None = None,
        missing: str = "refuse", baseline: Baseline = None,
    ) -> Self:  # fmt: skip
        """The sums of these rows, about their means, from one pass over X.

        Parameters
        ----------
        X : matrix of shape (n, p)
            Anything that a fit takes as X. A frame's column names are kept.
        y : array of shape (n,)
        sample_weight : array of shape (n,), optional
            Non-negative weights, on the same scale in all chunks that will be pooled.
        missing, baseline
            As in `lasso.fit`. Chunks that are filled with means of their own cannot be pooled.
        """
        matrix, features = read_features(X, Encoding.read(missing, baseline))
        require_aligned(X, y=y, sample_weight=sample_weight)
        n, p = matrix.shape
        require_memory(2 * (p + 1) ** 2, f"the sums of products of {p:,} columns")
        with Team() as team:
            matrix, weights, kept = read_weights(matrix, sample_weight, team)
            response, _ = read_response(GAUSSIAN, y, n, kept)
            statistics = find_statistics(matrix, response[:, None], weights, team)
        are_repeats = weights is None or is_whole(weights)
        return cls._of(statistics, features, len(response), are_repeats)

    @classmethod
    def _of(
        cls, statistics: Statistics, features: Features, n_rows: int, has_repeats: bool
    ) -> Self:
        """Weights count as repeated rows only if those of every pooled chunk could be."""
        gram, has_repeats = cls.__new__(cls), has_repeats and statistics.weight < LARGEST_COUNT
        gram._statistics = replace(
            statistics, n_rows=round(statistics.weight) if has_repeats else n_rows
        )
        gram._features, gram._has_means = features, True
        gram._n_rows, gram._has_repeats = n_rows, has_repeats
        return gram

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Gram):
            return NotImplemented
        if not (self._has_means and other._has_means):
            raise ValueError("a Gram without x_mean and y_mean cannot be pooled; give the means")
        ours, theirs = self._features, other._features
        if ours.count != theirs.count:
            raise ValueError(f"Grams of {ours.count} and {theirs.count} columns cannot be pooled")
        for one, another in zip(ours.names or (), theirs.names or (), strict=False):
            if one != another:
                raise ValueError(
                    f"to be pooled, Grams need the same columns in the same order, but one has "
                    f"{one!r} where the other has {another!r}"
                )
        for column, other_column in zip(ours.columns or (), theirs.columns or (), strict=False):
            if column != other_column:
                raise ValueError(
                    f"Grams cannot be pooled if they encode column {column.name!r} differently, "
                    "with other baselines or means; fill missing numbers alike in every chunk first"
                )
        counts = self._n_rows + other._n_rows, self._has_repeats and other._has_repeats
        return self._of(
            self._statistics + other._statistics, ours if ours.names else theirs, *counts
        )

    def __radd__(self, other: int) -> Self:
        """Lets the built-in `sum` start from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    @property
    def xtx(self) -> Floats:
        return _read_only(self._statistics.products[:-1, :-1])

    @property
    def xty(self) -> Floats:
        return _read_only(self._statistics.products[-1, :-1])

    @property
    def yty(self) -> float:
        return float(self._statistics.products[-1, -1])

    @property
    def n(self) -> float:
        return float(self._statistics.weight)

    @property
    def x_mean(self) -> Floats | None:
        return self._statistics.means[:-1] if self._has_means else None

    @property
    def y_mean(self) -> float | None:
        return float(self._statistics.means[-1]) if self._has_means else None

    def __repr__(self) -> str:
        means = "with" if self._has_means else "without"
        n, p = self._statistics.n_rows, self._features.count
        return f"Gram({n:,} rows, {p:,} columns, {means} means)"


def _require_one_order(columns: Any, **labelled: Any) -> None:
    for name, value in labelled.items():
        if hasattr(value, "iat") and is_reordered(value.index, columns):
            raise ValueError(f"{name}'s index is xtx's columns in another order; reorder it")


def _read_only(view: Floats) -> Floats:
    view.flags.writeable = False
    return view


def _finite_vector(name: str, value: Any, size: int) -> Floats:
    values = np.ravel(per_column(name, np.ravel(real_array(name, value)), size))
    require(name, values, np.isfinite(values), "finite")
    return values


def _read_products(xtx: Any, xty: Any, yty: Any) -> Floats:
    """The sums for [X, y], if they could be those of some data. Else no fit has a minimum."""
    square = real_array("xtx", xtx.toarray() if hasattr(xtx, "toarray") else xtx)
    if square.ndim != 2 or not 0 < len(square) == square.shape[1]:
        raise ValueError(f"xtx must be a square matrix, but has shape {square.shape}")
    if not np.isfinite(square).all():
        row, column = np.argwhere(~np.isfinite(square))[0].tolist()
        raise ValueError(f"xtx must be finite, but has {square[row, column]} at [{row}, {column}]")
    p = len(square)
    products = np.empty((p + 1, p + 1))
    products[:p, :p] = square
    products[p, :p] = products[:p, p] = _finite_vector("xty", xty, p)
    products[p, p] = number()("yty", yty)
    squares = products.diagonal()
    require("the diagonal of xtx", squares, squares >= 0, "non-negative")

    dtypes = [part.dtype for part in map(np.asarray, (square, xty, yty)) if part.dtype.kind == "f"]
    rounding = max([LEAST_ROUNDING, *(4 * p * float(np.finfo(dtype).eps) for dtype in dtypes)])
    units = np.sqrt(np.where(squares > 0, squares, 1))
    scaled = products / units / units[:, None]
    if (asymmetry := np.abs(scaled - scaled.T)).max() > rounding:
        row, column = divmod(int(asymmetry.argmax()), p + 1)
        raise ValueError(f"xtx must be symmetric, but [{row}, {column}] is not [{column}, {row}]")
    scaled[np.diag_indices(p + 1)] += rounding
    failed = linalg.lapack.dpotrf(scaled.T, overwrite_a=True)[1]
    if failed > p:
        raise ValueError(
            "xty is too large for xtx and yty: some fit would have a negative sum of squares. All "
            "three must be sums over the same rows, about the same means, and not divided by n"
        )
    if failed:
        raise ValueError(f"xtx must be positive semidefinite, but is not from column {failed - 1}")
    return (products + products.T) / 2
