"""The files through which problems reach a worker and answers come back.

Arrays are raw binary, which NumPy and R both read at the speed of the disk.
"""

import json
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.problem import Problem

DESCRIPTION = "problem.json"


def write_problem(problem: Problem, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    X = problem.X
    problem.y.tofile(folder / "y.f64")
    if sparse.issparse(X):
        X.data.tofile(folder / "values.f64")
        X.indices.astype(np.int32).tofile(folder / "rows.i32")
        X.indptr.astype(np.int32).tofile(folder / "starts.i32")
    else:
        X.T.tofile(folder / "values.f64")
    description = {
        "shape": [int(size) for size in X.shape],
        "sparse": sparse.issparse(X),
        "family": problem.family,
        "alphas": problem.alphas.tolist(),
        "alpha_max": problem.alpha_max,
        "group_size": problem.group_size,
        "folds": None if problem.folds is None else problem.folds.tolist(),
    }
    # Written last: its presence says that the folder is complete.
    (folder / DESCRIPTION).write_text(json.dumps(description))


def read_problem(folder: Path) -> Problem:
    description = json.loads((folder / DESCRIPTION).read_text())
    shape, folds = tuple(description["shape"]), description["folds"]
    values = np.fromfile(folder / "values.f64")
    if description["sparse"]:
        rows = np.fromfile(folder / "rows.i32", np.int32)
        starts = np.fromfile(folder / "starts.i32", np.int32)
        X = sparse.csc_array((values, rows, starts), shape=shape)
    else:
        X = values.reshape(shape, order="F")
    return Problem(
        X,
        np.fromfile(folder / "y.f64"),
        description["family"],
        np.array(description["alphas"]),
        description["alpha_max"],
        None if folds is None else np.array(folds),
        description["group_size"],
    )


def write_coefs(coefs: np.ndarray | sparse.sparray, file: Path) -> None:
    """Store a row of coefficients for each penalty, as (penalty, column, value) triples."""
    entries = sparse.coo_array(coefs)
    np.column_stack([entries.row, entries.col, entries.data]).tofile(file)


def read_coefs(file: Path, problem: Problem) -> sparse.csr_array:
    """Penalties that the solver never reached get zeros, and so count as inaccurate."""
    penalties, columns, values = np.fromfile(file).reshape(-1, 3).T
    shape = len(problem.alphas), problem.n_outputs * problem.X.shape[1]
    coefs = sparse.csr_array((values, (penalties.astype(int), columns.astype(int))), shape=shape)
    coefs.eliminate_zeros()
    return coefs
