"""The data that each fold trains and is tested on. X is never copied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from math import isqrt
from operator import add

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Indices
from fastsparse._design.statistics import Statistics
from fastsparse._inputs.validation import Fold, Validation
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._team import Team

BATCH = 16  # folds at a time, each of which holds a weight for every row, or a Gram matrix
GRAMS_PER_FOLD = 4  # of its own rows and of the others, as its solver takes that, and its factor
GRAMS_FOR_POOLING = 18  # that two folds at a time need


@dataclass(frozen=True)
class Split:
    fold: Fold
    training: Observations | Statistics
    held_out: Statistics | None = None  # if they are at hand anyway

    def of(self, whole: Problem) -> Problem:
        """The problem on the training rows."""

        def rows() -> Observations:
            return _training(whole.observations, self.fold)

        return replace(whole, data=self.training, rows=rows)


class WeightedFolds:
    """Each fold is the whole matrix, with a weight of 0 on the rows that it does not train on."""

    def __init__(self, data: Observations, folds: Sequence[Fold]) -> None:
        self.whole, self._folds = data, folds

    def batches(self) -> Iterator[list[Split]]:
        for batch in _batched(self._folds, BATCH):
            yield [Split(fold, _training(self.whole, fold)) for fold in batch]


class OverlappingFolds:
    """Any folds, as sums of products. Each takes a pass of its own, but gathers no columns."""

    def __init__(self, data: Observations, folds: Sequence[Fold], size: int, team: Team) -> None:
        self._data, self._folds, self._size, self._team = data, folds, size, team
        self.whole = data.statistics(team)

    def batches(self) -> Iterator[list[Split]]:
        for batch in _batched(self._folds, self._size):
            yield [Split(fold, self._sum(_training(self._data, fold))) for fold in batch]

    def _sum(self, training: Observations) -> Statistics:
        return training.without_idle_rows().statistics(self._team)


class PartitionedFolds:
    """Folds that partition the rows, as sums of products: one Gram matrix's work serves them all.

    Statistics are only ever pooled, since subtracting a fold's from the total could lose every
    digit.
    """

    def __init__(self, data: Observations, folds: Sequence[Fold], size: int, team: Team) -> None:
        self._data, self._team = data, team
        self._batches = _batched(folds, max(size, isqrt(len(folds) // 2)))
        # Of several batches only the totals are kept, which bounds memory but costs a second pass.
        first = self._sum_each(self._batches[0])
        self._totals = [reduce(add, first)]
        for batch in self._batches[1:]:
            self._totals.append(self._sum(np.concatenate([fold.test for fold in batch])))
        self.whole, self._first = reduce(add, self._totals), self._split(0, first)

    def batches(self) -> Iterator[list[Split]]:
        yield self._first
        for index, batch in enumerate(self._batches[1:], 1):
            yield self._split(index, self._sum_each(batch))

    def _split(self, index: int, held_out: list[Statistics]) -> list[Split]:
        training = _leave_each_out(held_out, self._totals[:index] + self._totals[index + 1 :])
        return list(map(Split, self._batches[index], training, held_out, strict=False))

    def _sum(self, rows: Indices) -> Statistics:
        return self._data.take_rows(rows).statistics(self._team)

    def _sum_each(self, batch: Sequence[Fold]) -> list[Statistics]:
        return self._data.statistics_by_part([fold.test for fold in batch], self._team)


type Folds = WeightedFolds | OverlappingFolds | PartitionedFolds


def arrange(data: Observations, validation: Validation, on_gram: bool, team: Team) -> Folds:
    if not on_gram:
        return WeightedFolds(replace(data, matrix=data.matrix.for_many_tasks()), validation.folds)
    grams, folds = strategy.grams_held(data.matrix.shape[1]), validation.folds
    size = BATCH if grams >= GRAMS_PER_FOLD * min(len(folds), BATCH) else 2
    pools = validation.is_partition and (size == BATCH or grams >= GRAMS_FOR_POOLING)
    return (PartitionedFolds if pools else OverlappingFolds)(data, folds, size, team)


def _training(data: Observations, fold: Fold) -> Observations:
    counts = fold.training_counts(len(data.y))
    return replace(data, weights=counts if data.weights is None else counts * data.weights)


def _batched(folds: Sequence[Fold], size: int) -> list[Sequence[Fold]]:
    return [folds[start : start + size] for start in range(0, len(folds), size)]


def _leave_each_out(parts: list[Statistics], outside: list[Statistics]) -> list[Statistics]:
    """For each part, all the others pooled with those outside."""
    after = list(accumulate(parts[:0:-1], add))
    before = [reduce(add, outside)] if outside else []
    pooled = []
    for part in parts:
        pooled.append(reduce(add, before + after[-1:]))
        del after[-1:]
        before = [reduce(add, [*before, part])]
    return pooled
