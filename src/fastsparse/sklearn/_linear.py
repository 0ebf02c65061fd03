"""What the estimators that scikit-learn lacks have in common."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from fastsparse._arrays import Floats
from fastsparse._inputs.matrix import MatrixLike


class LinearEstimator(BaseEstimator):
    coef_: Floats
    intercept_: Any

    def _predict_linear(self, X: MatrixLike) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse=["csr", "csc"], reset=False)
        return X @ self.coef_.T + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
