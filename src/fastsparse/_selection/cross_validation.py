"""Cross-validation of any estimator."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._estimators.early_end import SCOUTS, falls_again
from fastsparse._estimators.estimator import Estimator
from fastsparse._estimators.extension import Curves
from fastsparse._inputs.validation import Validation
from fastsparse._results.alerts import REMEDIES, ConvergenceWarning, GridEndWarning, warn
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._selection.folds import Folds, arrange
from fastsparse._selection.judge import Curve, Judge, Score
from fastsparse._solvers.problem import Problem
from fastsparse._solvers.sets.separation import SeparationError
from fastsparse._solvers.solutions import Solutions
from fastsparse._solvers.task import PathState
from fastsparse._team import Team

DROPPED_MODELS = "some candidates are dropped: they separate y on some rows, so no fit is finite"


def cross_validate(
    problem: Problem, estimators: Sequence[Estimator[Any]], validation: Validation, team: Team
) -> CrossValidation:
    """The curve of whichever estimator, and variant of it, reaches the least held-out loss."""
    with strategy.budgeted(problem.observations.matrix.nbytes):
        return _cross_validate(problem, estimators, validation, team)


def _cross_validate(
    problem: Problem, estimators: Sequence[Estimator[Any]], validation: Validation, team: Team
) -> CrossValidation:
    data = problem.observations
    judge = Judge(problem, validation, team)
    folds = arrange(data, validation, estimators[0].uses_gram(data, for_folds=True), team)
    problem = replace(problem, data=folds.whole, rows=lambda: data)

    team.progress.expect(len(estimators) * (1 + len(validation.folds)))
    results, gaps = [], []
    notes: dict[str, None] = {}
    for estimator in estimators:
        trial = Trial(estimator.staged(problem), problem, folds, len(validation.folds), judge)
        while trial.extend():
            team.progress.expect(1 + len(validation.folds))
        trial.rise()
        results += [(result, trial.estimator.limit(trial.whole)) for result in trial.results()]
        gaps += [score.gaps for score in trial.scores[0]]
        notes |= dict.fromkeys(trial.notes)

    best, limit = min(results, key=lambda result: result[0].loss.min())
    if estimators[0].is_convex:
        _warn_of_uncertified_folds(np.concatenate(gaps), best.path._model.tol)
    warn_if_at_an_end(best, None if DROPPED_MODELS in notes else limit)
    candidates = [result.params | {"loss": float(result.loss.min())} for result, _ in results]
    if len(results) > 1:
        curves = tuple((result.alphas, result.loss) for result, _ in results)
        best = replace(best, _candidates=tuple(candidates), _curves=curves)
    return replace(best, _notes=tuple(notes))


class Trial:
    """One estimator's models on all rows, and each of its variants' scores in each fold."""

    whole: Any
    _curves: list[Curve]

    def __init__(
        self, estimator: Estimator[Any], problem: Problem, folds: Folds, n_folds: int, judge: Judge
    ) -> None:
        self.estimator, self._problem, self._folds, self._judge = estimator, problem, folds, judge
        self._states = [PathState() for _ in range((1 + n_folds) * estimator.resumes)]
        self._separating: dict[int, SeparationError] = {}  # the folds that can fit nothing
        self._n_folds, self._n_scored = n_folds, 0
        self._by_fold: dict[int, list[Score]] = {}
        self.scores: list[list[Score]] = []
        self.notes: list[str] = []
        self._run()

    def extend(self) -> bool:
        """Go on along the grid, if it should."""
        curves = Curves(*zip(*((own.loss, own.fold_losses) for own in self._curves), strict=True))
        if not self.estimator.could_end(self._problem, self.whole, curves):
            longer = self.estimator.extended(self._problem, self.whole, curves)
        else:
            longer = self.estimator.unstaged() if self._scouts_find_a_fall() else None
        if longer is not None:
            self.estimator = longer
            self._run()
        return longer is not None

    def _scouts_find_a_fall(self) -> bool:
        for state in self._states:  # which makes room for theirs
            state.solver = None
        splits = {k: own for k, own in enumerate(next(self._folds.batches())) if k in self._by_fold}
        scouts = [*splits][:SCOUTS]
        done = [own for k in scouts if (own := self._states[1 + k].solutions)]
        if not done:
            return True
        found = self.estimator.scout([splits[k].of(self._problem) for k in scouts], done)
        least = int(self._curves[0].loss.argmin())
        return any(
            falls_again(
                self._by_fold[k][0].losses,
                least,
                self._judge.score(splits[k], own.expanded()).losses,
            )
            for k, own in zip(scouts, found, strict=True)
        )

    def rise(self) -> None:
        """Put a larger alpha first if that does best: at the grid's start, folds are not empty."""
        least = min((curve.loss.min() for curve in self._curves if len(curve.loss)), default=0)
        higher = self.estimator.above(self.whole)
        if higher is None or least < self._judge.in_sample(self.whole.head(1).expanded()):
            return
        above = Trial(higher, self._problem, self._folds, self._n_folds, self._judge)
        losses = above._curves[0].loss
        if above._by_fold.keys() != self._by_fold.keys() or not losses.min(initial=np.inf) < least:
            return
        k = int(np.flatnonzero(losses == losses.min())[-1])
        self.whole = Solutions.join([above.whole.tail(k).head(1), self.whole])
        self._take({
            fold: [new[k : k + 1] + old for new, old in zip(above._by_fold[fold], own, strict=True)]
            for fold, own in self._by_fold.items()
        })  # fmt: skip

    def results(self) -> list[CrossValidation]:
        judge, results = self._judge, []
        paths = self.estimator.paths(self._problem, self.whole)
        for path, scores, curve in zip(paths, self.scores, self._curves, strict=True):
            count = 0 if path is None else min(len(path), len(curve.loss))
            if count < len(self.whole.alphas):
                self.notes.append(DROPPED_MODELS)
            if path is not None and count:
                own = curve if count == len(curve.loss) else judge.curve(scores, count)
                by_fold = len(scores), judge.predictions(scores, count), own.fold_losses
                path = replace(path._head(count), _notes=())
                results.append(
                    CrossValidation(
                        path, own.loss, own.errors, judge.metric.name, *by_fold, _parts=own.parts
                    )
                )
        if not results:
            raise SeparationError("every relaxed refit separates y in some fold; add 0 to relax")
        if dropped := len(self._separating):
            self.notes.append(
                f"{dropped} of the {self._n_folds} folds {'is' if dropped == 1 else 'are'} "
                "dropped: unpenalised columns separate y in the training rows, so no fit is finite"
            )
        return results

    def _run(self) -> None:
        self._solve_whole()
        estimator, first = self.estimator, self._n_scored * self.estimator.resumes
        by_fold, start = {}, 0
        for batch in self._folds.batches():
            places = range(start, start := start + len(batch))
            splits = {
                k: own for k, own in zip(places, batch, strict=True) if k not in self._separating
            }
            problems = {k: split.of(self._problem) for k, split in splits.items()}
            solved = self._solve(problems)
            if len(batch) < self._n_folds:  # there is only room for one batch's working sets
                for state in self._states[1:]:
                    state.solver = None
            variants = estimator.variants(
                [problems[k] for k in solved], [own.tail(first) for own in solved.values()]
            )
            for k, own in zip(solved, variants, strict=True):
                by_fold[k] = [self._judge.score(splits[k], variant.expanded()) for variant in own]
        if not by_fold:
            raise SeparationError(f"in every fold, {next(iter(self._separating.values()))}")
        if first:  # a variant that has ended stays so
            by_fold = {
                k: [
                    old + new if len(old.losses) == first else old
                    for old, new in zip(self._by_fold[k], own, strict=True)
                ]
                for k, own in by_fold.items()
            }
        self._take(by_fold)

    def _solve_whole(self) -> None:
        """As far as the grid must go whatever the held-out losses are."""
        try:
            self.whole = self.estimator.solve(self._problem, self._states[:1])
        except SeparationError:
            if (other := self.estimator.without_zero()) is None:
                raise
            self.notes = [DROPPED_MODELS]
        else:
            other = (
                self.estimator.extended(self._problem, self.whole, Curves())
                if self._states
                else None
            )
        if other is not None:
            self.estimator = other
            self._solve_whole()

    def _take(self, by_fold: dict[int, list[Score]]) -> None:
        self._by_fold = by_fold
        self.scores = list(map(list, zip(*by_fold.values(), strict=True)))
        self._n_scored = len(self.whole.alphas)
        self._curves = [self._curve(scores) for scores in self.scores]

    def _curve(self, scores: Sequence[Score]) -> Curve:
        count = min(len(score.losses) for score in scores)
        return self._judge.curve(scores, count) if count else Curve(np.empty(0), np.empty(0), None)

    def _solve(self, problems: dict[int, Problem]) -> dict[int, Any]:
        """A fold that separates loses its alpha of 0 or, if that is not enough, every model."""
        states = [self._states[1 + k] for k in problems if self._states]
        if not problems:
            return {}
        try:
            solved = self.estimator.solve_folds([*problems.values()], self.whole, states)
            return dict(zip(problems, solved, strict=True))
        except SeparationError as error:
            for state in states:
                state.solver = None
            if len(problems) > 1:
                return {
                    k: own
                    for item in problems.items()
                    for k, own in self._solve(dict([item])).items()
                }
            [(k, problem)], count = problems.items(), int(np.count_nonzero(self.whole.alphas))
            if 0 < count < len(self.whole.alphas):
                with suppress(SeparationError):
                    return {k: self.estimator.solve_folds([problem], self.whole.head(count), ())[0]}
            self._separating[k] = error
            return {}


def _warn_of_uncertified_folds(gaps: Floats, tol: float) -> None:
    if (gaps > tol).any():
        warn(
            f"{(gaps > tol).sum()} of the folds' {len(gaps)} fits are not certified: the largest "
            f"gap is {gaps.max():.2g}, above tol={tol:g}. {REMEDIES}",
            ConvergenceWarning,
        )


def warn_if_at_an_end(result: CrossValidation, limit: str | None) -> None:
    """limit is the option by which the user chose where the models end, if any."""
    alphas, index = result.alphas, result.index_min
    is_last = 0 < index == len(alphas) - 1 and alphas[index] != 0
    if limit != "alphas":
        if limit and is_last:
            message = f"the least loss is at the last model that {limit} allows, so raise it"
            warn(message, GridEndWarning)
        return
    if is_last:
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
