"""Data for the tests: a small orthogonal problem, public data sets, and the forms X can take."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

# Orthogonal columns with mean 0 and variance 1, on which every estimator has a closed form.
H = np.array([[1.0, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
Y = 10 + H @ [3, -2, 0.5]


def data_file(name):
    """The path of a public data set, skipping the test if they are not at hand."""
    if "FASTSPARSE_DATA" not in os.environ:
        pytest.skip("FASTSPARSE_DATA is not set")
    return Path(os.environ["FASTSPARSE_DATA"]) / name


def load(name):
    """A public data set's arrays, with X dense or CSC in its stored dtype."""
    with np.load(data_file(f"{name}.npz")) as file:
        arrays = dict(file)
    if "X" not in arrays:
        parts = arrays["data"], arrays["indices"], arrays["indptr"]
        arrays["X"] = sparse.csc_array(parts, tuple(arrays["shape"]))
    return arrays


def with_int64_indices(X):
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


# Each keeps small integers exactly.
FORMS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "float32 Fortran": lambda X: np.asfortranarray(X, np.float32),
    "int8": lambda X: X.astype(np.int8),
    "int8 Fortran": lambda X: np.asfortranarray(X, np.int8),
    "CSC": sparse.csc_array,
    "CSR": sparse.csr_array,
    "CSC int64": lambda X: with_int64_indices(sparse.csc_array(X)),
    "CSR int64": lambda X: with_int64_indices(sparse.csr_array(X)),
    "CSC float32": lambda X: sparse.csc_array(X.astype(np.float32)),
}
