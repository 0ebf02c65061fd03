"""Check an installed copy, which has only its required dependencies: its files and its main job."""

import sys
from importlib import import_module, metadata

import numpy as np
from scipy import sparse

from fastsparse import _kernels, concave, datasets, lasso, ridge, subset

files = [file for file in metadata.files("fastsparse-solvers") if file.parts[0] == "fastsparse"]
kinds = ".py", ".pyi", ".so", ".pyd", ".typed"
assert {file.suffix for file in files if "__pycache__" not in file.parts} <= set(kinds)
assert not [file for file in files if "__pycache__" in file.parts and file.hash]  # pip's have none
assert "py.typed" in {file.name for file in files}

X, y, _ = datasets.simulate(100, 500, 5)
for matrix in X, sparse.csc_array(X):
    fit = lasso.cv(matrix, y).best
    gradient = X.T @ (y - fit.predict(matrix)) / len(y)
    np.testing.assert_allclose(np.abs(gradient).max(), fit.alpha, rtol=1e-3)
assert lasso.path(X, y > 0, family="binomial").certified.all()
assert ridge.cv(X, y).best.certified
assert subset.fit(X[:, :20], y, k=3).certified
assert concave.path(X, y).sizes.any()

extras = {
    "matplotlib": lasso.path(X, y).plot,
    "scikit-learn": lambda: import_module("fastsparse.sklearn"),
}
for package, use in extras.items():
    message = ""
    try:
        use()
    except ImportError as error:
        message = str(error)
    assert f"pip install {package}" in message

print(f"Python {sys.version.split()[0]}: works, with the {', '.join(_kernels.BUILDS)} kernels")
