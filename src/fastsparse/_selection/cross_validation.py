"""Cross-validation of any estimator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._inputs.validation import Validation
from fastsparse._results.alerts import REMEDIES, ConvergenceWarning, GridEndWarning, warn
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._selection.estimator import Estimator
from fastsparse._selection.folds import Folds, Split, arrange
from fastsparse._selection.metrics import SQUARED_ERROR, Scoring
from fastsparse._solvers.errors import linear_predictions, mean_deviances
from fastsparse._solvers.path import Trail
from fastsparse._solvers.problem import Observations, Problem
from fastsparse._solvers.solutions import Stretch
from fastsparse._team import Team


@dataclass(frozen=True)
class Score:
    """One fold's results, for each model."""

    losses: Floats
    gaps: Floats
    predictions: Floats | None


class Judge:
    """Scores models on the rows that were held out from them."""

    def __init__(
        self, data: Observations, validation: Validation, scoring: Scoring, team: Team
    ) -> None:
        self._data, self._validation, self._scoring, self._team = data, validation, scoring, team
        self.metric = scoring.metric(validation.metric)
        weights = data.unit_weights()
        self._shares = np.array([weights[fold.test].sum() for fold in validation.folds])

    def score(self, split: Split, models: Stretch) -> Score:
        keep, offset = self._validation.keep_predictions, self._validation.offset
        if split.held_out is not None and self.metric is SQUARED_ERROR and not keep:
            rows = partial(self._data.take_rows, split.fold.test)
            return Score(
                mean_deviances(rows, split.held_out, models, self._team), models.gaps, None
            )
        test = self._data.take_rows(split.fold.test)
        y, linear = test.y, linear_predictions(test, models, self._team)
        if offset is not None:
            y, linear = y + offset[split.fold.test], linear + offset[split.fold.test, None]
        predictions = self._scoring.mean(linear) if keep else None
        return Score(self.metric.score(y, linear, test.weights), models.gaps, predictions)

    def curve(self, scores: Sequence[Score]) -> tuple[Floats, Floats]:
        """The mean loss over all held-out rows, and its standard error from the folds' spread."""
        losses = np.array([score.losses for score in scores])
        loss = np.average(losses, 0, self._shares)
        if len(scores) == 1:
            return loss, np.full_like(loss, np.nan)
        shares = self._shares[:, None] / (self._shares.sum() * (len(scores) - 1))
        return loss, np.hypot.reduce((losses - loss) * np.sqrt(shares))  # squares could overflow

    def wants_more(self, variants: Sequence[Sequence[Score]]) -> bool:
        """Whether the least loss of any variant is at the grid's end."""
        loss = min((self.curve(scores)[0] for scores in variants), key=np.min)
        return bool(0 < loss.argmin() == len(loss) - 1)

    def predictions(self, scores: Sequence[Score]) -> Floats | None:
        """A row for each of the user's rows; NaN for one that was never held out."""
        parts = [score.predictions for score in scores if score.predictions is not None]
        if not parts:
            return None
        kept = self._validation.kept
        tests = np.concatenate([fold.test for fold in self._validation.folds])
        predictions = np.full((len(kept), *parts[0].shape[1:]), np.nan)
        predictions[kept.nonzero()[0][tests]] = np.concatenate(parts)
        return predictions


def cross_validate(
    problem: Problem, estimators: Sequence[Estimator[Any]], validation: Validation, team: Team
) -> CrossValidation:
    """The curve of whichever estimator, and variant of it, reaches the least held-out loss."""
    data = problem.data
    assert isinstance(data, Observations)
    judge = Judge(data, validation, estimators[0].scoring(), team)
    folds = arrange(data, validation, estimators[0].prefers_summed_folds(data), team)
    problem = replace(problem, data=folds.whole, rows=lambda: data)

    team.progress.expect(len(estimators) * (1 + len(validation.folds)))
    results, gaps = [], []
    for estimator in estimators:
        count = 0 if estimator.has_given_grid() else 1 + len(validation.folds)
        trails = [Trail() for _ in range(count)]
        whole, scores = _score_folds(estimator, problem, folds, judge, trails)
        while judge.wants_more(scores) and (longer := estimator.extended(whole)):
            team.progress.expect(1 + len(validation.folds))
            estimator = longer
            whole, scores = _score_folds(estimator, problem, folds, judge, trails)
        for path, own in zip(estimator.paths(problem, whole), scores, strict=True):
            by_fold = judge.predictions(own), np.column_stack([score.losses for score in own])
            results.append(
                CrossValidation(path, *judge.curve(own), judge.metric.name, len(own), *by_fold)
            )
        gaps += [score.gaps for score in scores[0]]

    best = min(results, key=lambda result: result.loss.min())
    if estimators[0].is_convex:
        _warn_of_uncertified_folds(np.concatenate(gaps), best.path._model.tol)
    if estimators[0].has_given_grid():
        warn_if_at_an_end(best)
    if len(results) == 1:
        return best
    candidates = [result.params | {"loss": float(result.loss.min())} for result in results]
    return replace(best, _candidates=tuple(candidates))


def _score_folds(
    estimator: Estimator[Any], problem: Problem, folds: Folds, judge: Judge, trails: list[Trail]
) -> tuple[Any, list[tuple[Score, ...]]]:
    """The models on all rows, and each variant's scores in each fold. Trails are in that order."""
    whole = estimator.solve(problem, trails[:1])
    by_fold: list[list[Score]] = []
    for splits in folds.batches():
        problems = [split.of(problem) for split in splits]
        own = trails[1 + len(by_fold) :][: len(splits)]
        solved = estimator.solve_folds(problems, whole, own)
        if 1 + len(own) < len(trails):  # there is only room for one batch's working sets
            for trail in own:
                trail.working_set = None
        for split, variants in zip(splits, estimator.variants(problems, solved), strict=True):
            by_fold.append([judge.score(split, variant.expanded()) for variant in variants])
    return whole, list(zip(*by_fold, strict=True))


def _warn_of_uncertified_folds(gaps: Floats, tol: float) -> None:
    if (gaps > tol).any():
        warn(
            f"{(gaps > tol).sum()} of the folds' {len(gaps)} fits are not certified: the largest "
            f"gap is {gaps.max():.2g}, above tol={tol:g}. {REMEDIES}",
            ConvergenceWarning,
        )


def warn_if_at_an_end(result: CrossValidation) -> None:
    alphas, index = result.alphas, result.index_min
    if 0 < index == len(alphas) - 1 and alphas[index] > 0:
        end, beyond = "smallest", "smaller"
    elif index == 0 and result.loss[0] < result.loss[-1] and result.path.sizes[0]:
        end, beyond = "largest", "larger"
    else:
        return
    warn(
        f"the least loss is at the grid's {end} alpha, {alphas[index]:.4g}; a {beyond} one may "
        "do better, so extend the grid",
        GridEndWarning,
    )
