"""From the options of a `cv` verb to folds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Annotated, Any
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._checks.responses import read_labels
from fastsparse._checks.values import as_array, count, flag, optional
from fastsparse._design.statistics import Statistics
from fastsparse._inputs.call import Call
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import DataOptions, Option
from fastsparse._inputs.reading import as_given
from fastsparse._inputs.response import read_offset
from fastsparse._inputs.rows import with_trials

DEFAULT_FOLDS = 10
PAIR = list, tuple, np.ndarray


class ValidationOptions(DataOptions, total=False):
    folds: Annotated[
        Any,
        Option(
            DEFAULT_FOLDS,
            "int, array of shape (n,), splitter or list of index pairs",
            "A count of shuffled folds (stratified, for classes and counts), a fold label for each "
            "row, a scikit-learn splitter, or (train, test) pairs of row numbers.",
        ),
    ]
    seed: Annotated[
        int | None,
        Option(
            0,
            "int or None",
            "Shuffles the rows, if folds is a count; None does so afresh each time.",
            optional(count(0)),
        ),
    ]
    metric: Annotated[
        str | Callable[..., float] | None,
        Option(
            None,
            "str or callable",
            "The held-out loss: 'deviance' (the default), 'mse', 'mae', for classes "
            "'misclassification', for two classes 'auc' (whose `loss` is 1 - AUC), or a function "
            "of (y_true, y_pred), which is also passed sample_weight= if there are any. One that "
            "rates perfect predictions above constant ones is a score, and is maximised.",
        ),
    ]
    keep_predictions: Annotated[
        bool, Option(False, "bool", "Keep each row's held-out predictions in the result.", flag)
    ]


@dataclass(frozen=True)
class Fold:
    test: Indices
    train: Indices | None = None  # None for all other rows, so that many folds stay small

    @cached_property
    def checksum(self) -> int:
        """The same for the same rows. Those that it trains on are negated, to tell them apart."""
        rows = [self.test] if self.train is None else [self.test, ~np.sort(self.train)]
        return crc32(np.concatenate(rows).astype("<i8"))

    def training_counts(self, n: int) -> Floats:
        """How many times each row is trained on."""
        if self.train is not None:
            return np.bincount(self.train, minlength=n).astype(float)
        counts = np.ones(n)
        counts[self.test] = 0
        return counts


@dataclass(frozen=True)
class Validation:
    """How to cross-validate. Rows are numbered as in the observations, after dropping some."""

    folds: Sequence[Fold]
    metric: str | Callable[..., float] | None
    keep_predictions: bool
    kept: Mask  # which of the user's rows the observations are
    offset: Floats | None  # that least squares took out of y

    @property
    def times_held_out(self) -> Indices:
        tests = np.concatenate([fold.test for fold in self.folds])
        return np.bincount(tests, minlength=int(self.kept.sum()))

    @cached_property
    def is_partition(self) -> bool:
        """Whether each row is held out once, and trained on in every other fold."""
        plain = all(fold.train is None for fold in self.folds)
        return plain and bool((self.times_held_out == 1).all())


def read_validation(
    X: MatrixLike,
    y: ArrayLike | None,
    call: Call[ValidationOptions],
    may_leave_one_out: bool = False,
) -> Validation:
    """X and y are as the user gave them. Folds are stratified by the observations' classes."""
    data, options = call.problem.data, call.options
    if isinstance(data, Statistics):
        raise TypeError("cross-validation needs the rows of X, which a Gram does not hold")
    weights, offset = options["sample_weight"], options["offset"]
    if data.weights is not None:
        weights = with_trials(weights, data.family, y, len(as_array(y)))
    kept = np.ones(len(data.y), bool) if weights is None else np.ravel(weights) > 0
    classes = data.family.labels(data.y)
    folds = []  # which stands for leave-one-out in closed form
    if options["folds"] is not None or not may_leave_one_out:
        folds = _read_folds(
            options["folds"], options["seed"], X, y, kept, data.family.strata(data.y)
        )
    if classes is not None:
        _refuse_rare_classes(folds, classes)
    if offset is not None:
        offset = read_offset(offset, len(kept), data.family, kept.nonzero()[0])
        offset = offset if data.offset is None else None
    validation = Validation(folds, options["metric"], options["keep_predictions"], kept, offset)
    if folds and validation.keep_predictions and validation.times_held_out.max() > 1:
        raise ValueError("keep_predictions needs folds that hold no row out more than once")
    return validation


def _read_folds(
    value: Any, seed: int | None, X: MatrixLike, y: Any, kept: Mask, classes: NDArray[Any] | None
) -> list[Fold]:
    if isinstance(value, Integral):
        return _by_label(deal(count(2)("folds", value), int(kept.sum()), seed, classes))
    if hasattr(value, "get_n_splits"):
        kind = type(value).__name__
        if type(value).__module__.startswith("sklearn.") and "Group" in kind:
            raise ValueError(
                f"{kind} needs the rows' groups: pass folds=splitter.split(X, y, groups)"
            )
        value = value.split(as_given(X), y)
    elif isinstance(value, str) or not isinstance(value, Iterable):
        raise TypeError(
            f"folds must be a count, a label for each row, a splitter or index pairs, not {value!r}"
        )
    if isinstance(value, Iterator) or isinstance(next(iter(value), ()), PAIR):
        if not (pairs := list(value)):
            raise ValueError(
                "folds is empty: a generator such as split(...) serves one call; make it a list"
            )
        folds = [fold for pair in pairs if len((fold := _read_pair(pair, kept)).test)]
        if not folds:
            raise ValueError("folds holds out no rows of positive weight")
        return folds
    folds = _by_label(_read_labels(value, len(kept))[kept])
    if len(folds) < 2:
        raise ValueError("folds must label at least 2 sets of rows of positive weight")
    return folds


def deal(n_folds: int, n: int, seed: int | None, classes: NDArray[Any] | None) -> Indices:
    """Deal the shuffled rows out like cards, one class after another."""
    if n_folds > n:
        raise ValueError(f"folds is {n_folds}, but there are only {n} rows to hold out")
    order = np.random.default_rng(seed).permutation(n)
    if classes is not None:
        order = order[classes[order].argsort(kind="stable")]
    labels = np.empty(n, np.intp)
    labels[order] = np.arange(n) % n_folds
    return labels


def _read_labels(value: Any, n: int) -> NDArray[Any]:
    labels = read_labels("folds", value, n)
    return labels.astype(str) if labels.dtype == object else labels


def _by_label(labels: NDArray[Any]) -> list[Fold]:
    order = labels.argsort(kind="stable")
    changes = np.flatnonzero(labels[order[1:]] != labels[order[:-1]]) + 1
    return [Fold(test) for test in np.split(order, changes)]


def _read_pair(pair: Any, kept: Mask) -> Fold:
    if not isinstance(pair, PAIR) or len(pair) != 2:
        raise TypeError("each of folds must be a (train, test) pair of row numbers")
    renumbered = kept.cumsum() - 1
    train, test = (
        renumbered[rows[kept[rows]]] for rows in (_read_rows(r, len(kept)) for r in pair)
    )
    if not len(train):
        raise ValueError("folds has a pair with no rows of positive weight to train on")
    uses = np.bincount(np.concatenate([train, test]), minlength=renumbered[-1] + 1)
    return Fold(np.sort(test), None if (uses == 1).all() else train)


def _read_rows(value: Any, n: int) -> Indices:
    rows = np.asarray(value)
    if rows.dtype == bool and rows.shape == (n,):
        return rows.nonzero()[0]
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise TypeError("each of folds must be a (train, test) pair of row numbers")
    outside = (rows < 0) | (rows >= n)
    if outside.any():
        raise ValueError(f"folds names row {rows[outside][0]}, but X has rows 0 to {n - 1}")
    return rows.astype(np.intp)


def _refuse_rare_classes(folds: Sequence[Fold], classes: NDArray[Any]) -> None:
    names, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    for fold in folds:
        trained = np.bincount(codes, fold.training_counts(len(codes)))
        if not trained.all():
            rare = trained.argmin()
            raise ValueError(
                f"class {names.tolist()[rare]!r} of y is too rare for the folds: one of them "
                f"trains on none of its {sizes[rare]} rows. Merge or drop it, or choose other folds"
            )
