"""Scoring models on the rows that were held out from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from zlib import crc32

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._families.family import weighted_mean
from fastsparse._inputs.validation import Fold, Validation, deal
from fastsparse._metrics.by_family import scoring_for
from fastsparse._metrics.metric import SQUARED_ERROR
from fastsparse._results.paired import Parts
from fastsparse._selection.folds import Split
from fastsparse._solvers.errors import linear_predictions, mean_deviances
from fastsparse._solvers.problem import Problem
from fastsparse._solvers.solutions import DenseSolutions
from fastsparse._team import Team

# A metric such as AUC or R² needs a fold to have so many rows, and every class. Else it is applied
# to all held-out rows at once, and its error comes from the spread of so many groups of them.
LEAST_ROWS, GROUPS = 3, 10

PREDICTIONS_AT_ONCE = 1 << 18
SAME_SHIFT = 1e-12  # predictions this near the null model's, relative to it and to y, tie with it


@dataclass(frozen=True)
class Score:
    """One fold's results, for each model that it could fit."""

    fold: Fold
    losses: Floats  # 0 if they are left to be found from all folds at once
    gaps: Floats
    linear: Floats | None  # the predictions, with a column for each model, if they are needed

    def __getitem__(self, models: slice) -> Score:
        linear = None if self.linear is None else self.linear[:, models]
        return Score(self.fold, self.losses[models], self.gaps[models], linear)

    def __add__(self, later: Score) -> Score:
        parts = [own.linear for own in (self, later) if own.linear is not None]
        linear = np.concatenate(parts, 1) if parts else None
        losses, gaps = np.append(self.losses, later.losses), np.append(self.gaps, later.gaps)
        return Score(self.fold, losses, gaps, linear)


@dataclass(frozen=True)
class Curve:
    loss: Floats
    errors: Floats
    fold_losses: Floats | None
    parts: Parts | None = None


class Judge:
    def __init__(self, problem: Problem, validation: Validation, team: Team) -> None:
        data, scoring = problem.observations, scoring_for(problem.family)
        self._data, self._validation, self._scoring, self._team = data, validation, scoring, team
        self._y = data.y if validation.offset is None else data.y + validation.offset
        self.metric = scoring.metric(validation.metric, self._y, data.weights)
        self._weights, self._kinds = data.unit_weights(), None
        self._pools = not self.metric.is_row_mean
        if self._pools:
            self._kinds = data.family.labels(data.y)
            self._pools = not all(self._suffices(fold.test) for fold in validation.folds)
        self._unshifts_folds = (
            self._pools
            and problem.fit_intercept
            and self.metric.ignores_shift(self._y, data.weights)
        )

    def score(self, split: Split, models: DenseSolutions) -> Score:
        fold, keep = split.fold, self._validation.keep_predictions or self._pools
        rows = partial(self._data.take_rows, fold.test)
        if not len(models.alphas):
            shape = len(fold.test), 0, *self._data.family.shape
            return Score(fold, np.empty(0), np.empty(0), np.empty(shape) if keep else None)
        if split.held_out is not None and self.metric is SQUARED_ERROR and not keep:
            return Score(
                fold, mean_deviances(rows, split.held_out, models, self._team), models.gaps, None
            )
        held_out, count = rows(), len(models.alphas)

        def predict(some: DenseSolutions) -> Floats:
            linear, offset = linear_predictions(held_out, some, self._team), self._validation.offset
            return linear if offset is None else linear + offset[fold.test, None]

        if keep or not self.metric.is_row_mean:
            linear = predict(models)
            losses = np.zeros(count) if self._pools else self._apply(fold.test, linear)
            return Score(fold, losses, models.gaps, linear if keep else None)
        step = max(PREDICTIONS_AT_ONCE // held_out.y.size, 4)
        parts = self._team.map(
            lambda first: self._apply(fold.test, predict(models[first : first + step])),
            range(0, count, step),
            100 * count * held_out.y.size,
        )
        return Score(fold, np.concatenate(parts), models.gaps, None)

    def curve(self, scores: Sequence[Score], count: int) -> Curve:
        """For the first count models, which all these folds have fitted."""
        tests = np.concatenate([score.fold.test for score in scores])
        if self._pools:
            linear = np.concatenate([self._unshifted(score)[:, :count] for score in scores])
            loss, parts = self._apply(tests, linear), self._pooled(tests, linear)
            return Curve(loss, parts.errors(), None, self._identified(parts, scores))
        losses = np.array([score.losses[:count] for score in scores])
        shares = np.array([self._weights[score.fold.test].sum() for score in scores])
        order = _canonical_order(scores)
        # Holding the same rows out again brings no new ones.
        parts = Parts(losses[order], shares[order], len(scores) / max(len(tests) / len(self._y), 1))
        loss = np.average(losses, 0, shares)
        return Curve(loss, parts.errors(), losses.T.copy(), self._identified(parts, scores))

    def _identified(self, parts: Parts, scores: Sequence[Score]) -> Parts:
        checksum = crc32(np.packbits(self._validation.kept))
        for k in _canonical_order(scores):
            checksum = crc32(scores[k].fold.checksum.to_bytes(4), checksum)
        return replace(parts, checksum=checksum, y_fingerprint=self._y_fingerprint)

    @cached_property
    def _y_fingerprint(self) -> float:
        return fingerprint(self._y, self._weights)

    def predictions(self, scores: Sequence[Score], count: int) -> Floats | None:
        """A row for each of the user's rows; NaN for one that was never held out."""
        parts = [score.linear[:, :count] for score in scores if score.linear is not None]
        if not self._validation.keep_predictions:
            return None
        kept, tests = self._validation.kept, np.concatenate([own.fold.test for own in scores])
        predictions = np.full((len(kept), *parts[0].shape[1:]), np.nan)
        predictions[kept.nonzero()[0][tests]] = self._scoring.mean(np.concatenate(parts))
        return predictions

    def _apply(self, rows: Indices, linear: Floats) -> Floats:
        weights = self._data.weights
        return self.metric.score(self._y[rows], linear, None if weights is None else weights[rows])

    def in_sample(self, model: DenseSolutions) -> float:
        """One model's loss on all the rows."""
        linear = linear_predictions(self._data, model, self._team)
        if (offset := self._validation.offset) is not None:
            linear += offset[:, None]
        return float(self.metric.score(self._y, linear, self._data.weights)[0])

    def _unshifted(self, score: Score) -> Floats:
        """A fold's intercept moves against its held-out y, which would rank those rows wrongly."""
        assert score.linear is not None
        if not self._unshifts_folds:
            return score.linear
        data, weights = self._data, self._weights * score.fold.training_counts(len(self._y))
        offset = np.zeros(data.y.shape) if data.offset is None else data.offset
        shift = data.family.null_intercepts(data.y, offset, weights / weights.sum())
        linear = score.linear - shift
        return linear * (np.abs(linear) > SAME_SHIFT * (np.abs(shift) + np.abs(data.y).max()))

    def _suffices(self, rows: Indices) -> bool:
        if self._kinds is None:
            return len(rows) >= LEAST_ROWS
        return len(np.unique(self._kinds[rows])) == max(self._y[0].size, 2)

    def _pooled(self, tests: Indices, linear: Floats) -> Parts:
        rows, places = np.unique(tests, return_inverse=True)
        kinds = None if self._kinds is None else self._kinds[rows]
        most = (
            len(rows) // LEAST_ROWS
            if kinds is None
            else np.unique(kinds, return_counts=True)[1].min()
        )
        count = int(np.clip(most, 1, GROUPS))
        labels = deal(count, len(rows), 0, kinds)[places]
        losses = np.array(
            [self._apply(tests[labels == k], linear[labels == k]) for k in range(count)]
        )
        shares = np.bincount(labels, self._weights[tests]).astype(float)
        return Parts(losses, shares, count)


def fingerprint(y: Floats, weights: Floats) -> float:
    """A number that changes with y's size, sign or order, and with the weights."""
    size, wave = np.abs(y).max(), np.cos(np.arange(y.size)).reshape(y.shape)
    return float(np.sqrt(weighted_mean((y + size * wave) ** 2, weights).sum()))


def _canonical_order(scores: Sequence[Score]) -> list[int]:
    """One that the same folds have however they were labelled."""
    return sorted(range(len(scores)), key=lambda k: scores[k].fold.checksum)
