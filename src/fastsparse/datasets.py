"""Simulated regression problems whose true coefficients are known."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

__all__ = ["Simulation", "simulate"]


class Simulation(NamedTuple):
    """A regression problem, ``y = X @ coef + noise``.

    Attributes
    ----------
    X : ndarray or scipy.sparse.csc_array of shape (n, p)
        The design, in float64; Fortran-ordered if dense.
    y : ndarray of shape (n,)
        The response.
    coef : ndarray of shape (p,)
        The true coefficients.
    """

    X: NDArray[np.float64] | sparse.csc_array
    y: NDArray[np.float64]
    coef: NDArray[np.float64]


def simulate(
    n: int,
    p: int,
    k: int,
    *,
    correlation: float = 0.0,
    structure: Literal["ar", "all_pairs"] = "ar",
    snr: float = 3.0,
    nonzeros_per_column: int | None = None,
    seed: int | np.random.Generator | None = 0,
) -> Simulation:
    """Draw a Gaussian regression problem with `k` non-zero coefficients.

    The stored entries of X, and the non-zero coefficients, are standard normal. The support
    is uniformly random, and there is no intercept. Time and memory are linear in the size of X.

    Parameters
    ----------
    n, p : int
        The numbers of rows and columns.
    k : int
        The number of non-zero coefficients, from 0 to `p`.
    correlation : float, default 0
        The correlation between columns, in [0, 1). Dense X only.
    structure : {"ar", "all_pairs"}, default "ar"
        Columns i and j have correlation ``correlation ** abs(i - j)`` under ``"ar"``, and
        ``correlation`` under ``"all_pairs"``.
    snr : float, default 3
        The sample variance of ``X @ coef`` over the variance of the noise; ``inf`` gives no
        noise. If the signal is constant, as when `k` is 0, it counts as having variance 1.
    nonzeros_per_column : int, optional
        Make X sparse, with exactly this many entries in each column, at random rows.
    seed : int, numpy.random.Generator or None, default 0
        The source of randomness. None gives a new problem at each call.

    Returns
    -------
    Simulation
        The named tuple ``(X, y, coef)``.

    Examples
    --------
    >>> from fastsparse.datasets import simulate
    >>> X, y, coef = simulate(100, 1000, 5, correlation=0.5)
    >>> X.shape, y.shape, int((coef != 0).sum())
    ((100, 1000), (100,), 5)
    >>> simulate(100, 1000, 5, nonzeros_per_column=3).X.nnz
    3000
    """
    _check_count("n", n, least=1)
    _check_count("p", p, least=1)
    _check_count("k", k, least=0, most=p)
    if not (isinstance(correlation, Real) and 0 <= correlation < 1):
        raise ValueError(f"correlation must be a number in [0, 1), got {correlation!r}")
    if structure not in ("ar", "all_pairs"):
        raise ValueError(f"structure must be 'ar' or 'all_pairs', got {structure!r}")
    if not (isinstance(snr, Real) and snr > 0):
        raise ValueError(f"snr must be a positive number (inf for no noise), got {snr!r}")
    if nonzeros_per_column is not None:
        _check_count("nonzeros_per_column", nonzeros_per_column, least=1, most=n)
        if correlation:
            raise ValueError(
                f"correlation={correlation!r} needs a dense X: "
                "leave out either correlation or nonzeros_per_column"
            )
    rng = _read_seed(seed)

    if nonzeros_per_column is None:
        X = _dense_design(rng, n, p, correlation, structure)
    else:
        X = _sparse_design(rng, n, p, nonzeros_per_column)
    coef = np.zeros(p)
    coef[rng.choice(p, k, replace=False)] = rng.standard_normal(k)
    signal = X @ coef
    noise_sd = np.sqrt((signal.var() or 1.0) / snr)
    return Simulation(X, signal + noise_sd * rng.standard_normal(n), coef)


def _check_count(name: str, value: int, *, least: int, most: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if value < least or (most is not None and value > most):
        allowed = f"at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be {allowed}, got {value}")


def _read_seed(seed: int | np.random.Generator | None) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        message = f"seed must be a non-negative integer, a Generator or None, got {seed!r}"
        raise ValueError(message) from error


def _dense_design(
    rng: np.random.Generator, n: int, p: int, correlation: float, structure: str
) -> NDArray[np.float64]:
    """Correlate independent columns in place, so that no p by p covariance is ever formed."""
    columns = rng.standard_normal((p, n))
    if correlation and structure == "ar":
        columns[1:] *= np.sqrt(1 - correlation**2)
        for j in range(1, p):
            columns[j] += correlation * columns[j - 1]
    elif correlation:
        columns *= np.sqrt(1 - correlation)
        columns += np.sqrt(correlation) * rng.standard_normal(n)
    return columns.T


def _sparse_design(rng: np.random.Generator, n: int, p: int, count: int) -> sparse.csc_array:
    n, p, count = int(n), int(p), int(count)  # NumPy's narrow integers would overflow below
    index_type = np.int32 if max(n, p * count) <= np.iinfo(np.int32).max else np.int64
    rows = np.empty((p, count), dtype=index_type)
    for column in rows:
        column[:] = rng.choice(n, count, replace=False, shuffle=False)
    rows.sort(axis=1)
    starts = np.arange(0, count * p + 1, count).astype(rows.dtype)
    return sparse.csc_array((rng.standard_normal(p * count), rows.ravel(), starts), shape=(n, p))
