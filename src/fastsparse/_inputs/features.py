"""What a result remembers of X's columns, so that it can read new rows the same way."""

from dataclasses import dataclass

from fastsparse._design.matrix import Matrix
from fastsparse._inputs.matrix import MatrixLike, read_matrix


@dataclass(frozen=True)
class Features:
    count: int
    names: tuple[str, ...] | None = None

    def read(self, X: MatrixLike) -> Matrix:
        """New rows, with the columns that the model was fitted on."""
        matrix = read_matrix(X)
        if matrix.shape[1] != self.count:
            raise ValueError(f"X has {matrix.shape[1]} columns, but the model has {self.count}")
        return matrix
