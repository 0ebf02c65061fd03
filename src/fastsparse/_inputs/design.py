"""X, read once for many fits."""

from collections.abc import Iterable
from copy import copy
from functools import partial
from typing import Any

from fastsparse._checks.values import count
from fastsparse._inputs.encoding import Baseline, Encoding
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.reading import Prepared, as_given, is_frame, read_features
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
    missing, baseline
        As in `lasso.fit`. They then hold for every fit on it.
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
        missing: str = "refuse",
        baseline: Baseline = None,
        threads: int | None = None,
    ) -> None:
        with Team(None if threads is None else count(1)("threads", threads)) as team:
            encoding, self._given = Encoding.read(missing, baseline), as_given(X)
            if feature_names is not None:
                if is_frame(self._given):
                    raise ValueError("feature_names cannot apply to an X whose columns have names")
                matrix, features = read_features(X)
                self._features = features.named(feature_names)
                self._matrix = copy(matrix)  # which another Design may hold too
                self._matrix.names, X = self._features.names, self
            self._matrix, self._features = read_features(X, encoding)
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
        columns = None if is_frame(self._given) else self._features.columns
        names = columns and [column.name for column in columns]
        again = partial(type(self), feature_names=names, **vars(self._features.encoding))
        return again, (self._given,)
