"""X, read once for many fits."""

from collections.abc import Iterable
from copy import copy
from functools import partial
from typing import Any

from fastsparse._checks.values import count
from fastsparse._inputs.features import Prepared, as_given, is_frame, read_features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._team import Team


class Design(Prepared):
    """X, checked and measured once, to be passed as X to any number of fits from any thread.

    It refers to X, which must not change while the Design is in use.

    Parameters
    ----------
    X : matrix of shape (n, p)
        Anything that a fit takes as X, except a `Gram`.
    feature_names : sequence of str, optional
        A name for each column of an X that is not a data frame, such as a sparse matrix's words.
    threads : int, optional
        Threads to measure it with; by default, all usable cores.

    Attributes
    ----------
    shape : tuple of int
        With a frame's categories counted as their dummies.
    feature_names : tuple of str or None
        The columns' names, if they have any.

    Examples
    --------
    >>> from fastsparse import Design, lasso
    >>> design = Design([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    >>> [lasso.fit(design, [11, 15, 5, 9], alpha).support.tolist() for alpha in (2.5, 1.0)]
    [[0], [0, 1]]
    """

    def __init__(
        self,
        X: MatrixLike,
        *,
        feature_names: Iterable[Any] | None = None,
        threads: int | None = None,
    ) -> None:
        with Team(None if threads is None else count(1)("threads", threads)) as team:
            self._given = as_given(X)
            self._matrix, self._features = read_features(X)
            if feature_names is not None:
                self._features = self._features.named(feature_names)
                self._matrix = copy(self._matrix)  # which another Design may hold too
                self._matrix.names = self._features.names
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
        names = None if is_frame(self._given) else self.feature_names
        return partial(type(self), feature_names=names), (self._given,)
