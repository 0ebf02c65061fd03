"""X, read once for many fits."""

from typing import Any

from fastsparse._inputs.features import Prepared, as_given, read_features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.values import count
from fastsparse._team import Team


class Design(Prepared):
    """X, checked and measured once, to be passed as X to any number of fits from any thread.

    It refers to X, which must not change while the Design is in use.

    Parameters
    ----------
    X : matrix of shape (n, p)
        Anything that a fit takes as X, except a `Gram`.
    threads : int, optional
        Threads to measure it with; by default, all usable cores.

    Attributes
    ----------
    shape : tuple of int
        With a frame's categories counted as their dummies.
    feature_names : tuple of str or None
        The columns' names, if X is a data frame.

    Examples
    --------
    >>> from fastsparse import Design, lasso
    >>> design = Design([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    >>> [lasso.fit(design, [11, 15, 5, 9], alpha).support.tolist() for alpha in (2.5, 1.0)]
    [[0], [0, 1]]
    """

    def __init__(self, X: MatrixLike, *, threads: int | None = None) -> None:
        with Team(None if threads is None else count(1)("threads", threads)) as team:
            self._given = as_given(X)
            self._matrix, self._features = read_features(X)
            self._matrix.prepare(team)

    @property
    def shape(self) -> tuple[int, int]:
        return self._matrix.shape

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        return self._features.names

    def __repr__(self) -> str:
        return f"Design({self.shape[0]:,} rows, {self.shape[1]:,} columns)"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._given,)
