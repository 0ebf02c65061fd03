"""Predictions for new rows, and their scores."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastsparse._arrays import Floats, Indices
from fastsparse._checks.responses import Rows
from fastsparse._design.stacked import stacked
from fastsparse._inputs.alignment import require_aligned
from fastsparse._inputs.features import Features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.reading import NewRows, read_new_rows
from fastsparse._inputs.response import read_offset
from fastsparse._inputs.rows import positive_weights, with_trials
from fastsparse._metrics.by_family import scoring_for
from fastsparse._results.alerts import UnseenLevelWarning, warn
from fastsparse._results.model import Model
from fastsparse._team import Team

MOST_LEVELS = 10  # of each column, in a warning

type MetricLike = str | Callable[..., float] | None


class HeldOut(NamedTuple):
    """The rows of positive weight."""

    y: Floats
    linear: Floats  # with a column for each model
    weights: Floats | None


@dataclass(frozen=True)
class Predictor:
    """One or more models, on the coefficients that any of them uses."""

    model: Model
    used: Indices  # numbered as in a path's `coefs`
    coefs: Floats  # a row for each model
    intercepts: Floats | float

    def linear(self, X: MatrixLike, offset: ArrayLike | None) -> Floats:
        """A column of predictions for each model."""
        self._check_offset(offset)
        require_aligned(X, offset=offset)
        linear = self._without_offset(X)
        return self._with_offset(linear, offset, slice(None)) if len(linear) else linear

    def held_out(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None, offset: ArrayLike | None
    ) -> HeldOut:
        self._check_offset(offset)
        require_aligned(X, y=y, sample_weight=sample_weight, offset=offset)
        linear, family = self._without_offset(X), self.model.family
        if not (n := len(linear)):
            raise ValueError("X has no rows to score")
        weights, kept = positive_weights(with_trials(sample_weight, family, y, n), n)
        response = family.read_held_out(y, n, kept)
        return HeldOut(response, self._with_offset(linear, offset, kept), weights)

    def score(self, rows: HeldOut, metric: MetricLike) -> Floats:
        return scoring_for(self.model.family).report(metric, *rows)

    def _check_offset(self, offset: ArrayLike | None) -> None:
        if self.model.has_offset and offset is None:
            raise ValueError(
                "the model was fitted with an offset, so it needs offset= here too; 0 leaves it out"
            )
        if offset is not None and not self.model.has_offset:
            raise ValueError("the model was fitted without an offset, so offset= cannot apply")

    def _without_offset(self, X: MatrixLike) -> Floats:
        model, shape = self.model, self.model.family.shape
        if self.used.max(initial=-1) >= model.n_coefs:
            raise ValueError("the model is damaged: it has more coefficients than columns")
        outputs, features = np.divmod(self.used, model.features.count)
        if (rows := new_rows(X, model.features, features)) is None:
            return np.empty((0, len(self.coefs), *shape))
        places = outputs * rows.matrix.shape[1] + rows.places
        with Team(model.threads) as team:
            rows.matrix.check(team)
            linear = stacked(rows.matrix, shape).predict(places, self.coefs, team)
        linear += self.intercepts
        return linear

    def _with_offset(self, linear: Floats, offset: ArrayLike | None, kept: Rows) -> Floats:
        n, linear = len(linear), linear[kept]
        if offset is not None:
            offset = np.full(n, offset) if np.isscalar(offset) else offset
            linear += read_offset(offset, n, self.model.family, kept)[:, None]
        return linear


def new_rows(X: MatrixLike, features: Features, used: Indices) -> NewRows | None:
    """`read_new_rows`, with one warning for all the levels that the model never saw."""
    rows = read_new_rows(X, features, used)
    if rows is not None and rows.unseen:
        listed = "; ".join(f"in {name!r}, {_listed(own)}" for name, own in rows.unseen.items())
        message = f"X has levels that the model never saw, which contribute 0: {listed}"
        warn(message, UnseenLevelWarning)
    return rows


def _listed(levels: Counter[str | None]) -> str:
    shown = dict(levels.most_common(MOST_LEVELS))
    parts = {"null" if level is None else repr(level): count for level, count in shown.items()}
    if hidden := len(levels) - len(shown):
        parts[f"and {hidden:,} more"] = levels.total() - sum(shown.values())
    return ", ".join(f"{name} ({count:,} row{'s' * (count > 1)})" for name, count in parts.items())
