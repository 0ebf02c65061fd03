"""X on disk or on a cluster: each question is put to its tiles, and their answers are pooled."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Estimates, Floats, Indices
from fastsparse._design import on_tiles
from fastsparse._design.dense import DenseMatrix
from fastsparse._design.fetched import Fetched, GatheredFetched
from fastsparse._design.gathered import Gathered
from fastsparse._design.matrix import DesignMatrix, Survey
from fastsparse._design.rounding import constant_share
from fastsparse._design.sparse import GatheredSparse, SparseMatrix
from fastsparse._design.statistics import Statistics
from fastsparse._design.storage import Storage
from fastsparse._design.tiles import Action, Job, Tiles
from fastsparse._team import Team

FLOAT64_SLACK = 1e-15


class StreamedMatrix(Storage):
    """Nothing is kept but statistics, and for the length of a call the columns that it gathers."""

    is_streamed = True

    def __init__(self, tiles: Tiles, rows: Indices | None = None) -> None:
        self._tiles, self._rows = tiles, rows
        self.shape = (
            int(tiles.row_cuts[-1]) if rows is None else len(rows),
            int(tiles.column_cuts[-1]),
        )
        self.is_checked, self.is_sparse = tiles.dtype.kind in "biu", tiles.is_sparse
        self.constant_share = constant_share(tiles.dtype)
        self._fetched: WeakKeyDictionary[Team, Fetched] = WeakKeyDictionary()

    @property
    def pass_work(self) -> float:
        each = strategy.SPARSE_ENTRY if self.is_sparse else strategy.DENSE_ENTRY
        return self._tiles.entries * each

    def take_rows(self, rows: Indices) -> Self:
        taken = type(self)(self._tiles, rows if self._rows is None else self._rows[rows])
        taken.names, taken._fetched = self.names, self._fetched
        return taken

    def take_columns(self, columns: Indices) -> DesignMatrix:
        with Team() as team:
            matrix, positions = self.at_hand(columns, team)
        return matrix.take_columns(positions)

    def check(self, team: Team) -> None:
        if not self.is_checked and self._plain_moments is None:
            list(self._by_strip(self._actions(on_tiles.check, lambda rows: ()), None, team))

    def _make_survey(self, team: Team) -> Survey:
        survey = super()._make_survey(team)
        return replace(survey, slack=FLOAT64_SLACK * np.sign(survey.slack), exact=True)

    def estimate(self, residuals: Floats, team: Team) -> Estimates:
        """Exact, since looking at doubtful columns a second time could take another pass."""
        units = self.survey(team).units
        out = np.empty((len(residuals), self.shape[1]), np.float32)
        for places, products in self._products(residuals, None, team):
            out[:, places] = products / units[places]
        return out

    def correlate(self, residuals: Floats, columns: Indices, team: Team) -> Floats:
        out = np.empty((len(residuals), len(columns)))
        for places, products in self._products(residuals, columns, team):
            out[:, places] = products
        return out

    def _products(
        self, residuals: Floats, columns: Indices | None, team: Team
    ) -> Iterable[tuple[Indices, Floats]]:
        actions = self._actions(on_tiles.correlate, lambda rows: (residuals.take(rows, axis=1),))
        return self._by_strip(actions, columns, team)

    def _measure(self, weights: Floats, team: Team) -> tuple[Floats, Floats]:
        means, variances = np.empty((2, len(weights), self.shape[1]))
        actions = self._actions(on_tiles.moments, lambda rows: (weights.take(rows, axis=1),))
        for places, moments in self._by_strip(actions, None, team):
            means[:, places], variances[:, places] = moments.means, moments.variances
        return means, variances

    def statistics(self, responses: Floats, weights: Floats | None, team: Team) -> Statistics:
        return self.statistics_by_part([np.arange(self.shape[0])], responses, weights, team)[0]

    def statistics_by_part(
        self, parts: Sequence[Indices], responses: Floats, weights: Floats | None, team: Team
    ) -> list[Statistics]:
        """The parts must not overlap."""
        labels = np.full(self.shape[0], -1, np.int32)
        for label, rows in enumerate(parts):
            labels[rows] = label

        def arguments(rows: Indices) -> tuple[Any, ...]:
            return labels[rows], responses[rows], None if weights is None else weights[rows]

        strips = range(len(self._tiles.column_cuts) - 1)
        actions = self._actions(on_tiles.statistics, arguments)
        [total] = self._tiles.totals([[Job(a, band, strips) for band, a in actions.items()]], team)
        return [total.statistics[label] for label in range(len(parts))]

    def predict(self, columns: Indices, coefs: Floats, team: Team) -> Floats:
        out = np.zeros((self.shape[0], len(coefs)))
        if not len(columns):
            return out
        if np.isin(columns, self._fetched.get(team, Fetched(self._tiles)).columns).all():
            return super().predict(columns, coefs, team)
        bands = self._bands()
        strips = [(strip, (coefs[:, places],), own) for strip, places, own in self._strips(columns)]
        groups = [
            [
                Job(Action(on_tiles.predict, rows, part, None), band, strip, own)
                for strip, part, own in strips
            ]
            for band, _, rows in bands
        ]
        for (_, places, _), fitted in zip(bands, self._tiles.totals(groups, team), strict=True):
            out[places] = fitted
        return out

    def gather(self, weights: Floats, centred: bool) -> Gathered:
        return (GatheredSparse if self.is_sparse else GatheredFetched)(self, weights, centred)

    def prefetch(self, wanted: Sequence[Indices], team: Team) -> None:
        if len(columns := np.concatenate(wanted)):
            self._fetch(columns, team)

    def at_hand(self, columns: Indices, team: Team) -> tuple[DesignMatrix, Indices]:
        array, positions = self._fetch(columns, team)
        matrix: DesignMatrix = SparseMatrix(array) if self.is_sparse else DenseMatrix(array)
        return matrix if self._rows is None else matrix.take_rows(self._rows), positions

    def _fetch(self, columns: Indices, team: Team) -> tuple[Any, Indices]:
        def read(missing: Indices) -> list[list[Any]]:
            bands = range(len(self._tiles.row_cuts) - 1)
            actions = dict.fromkeys(bands, Action(on_tiles.copy, None, (), None))
            return [pieces for _, pieces in self._by_strip(actions, missing, team)]

        return self._fetched.setdefault(team, Fetched(self._tiles)).take(columns, read)

    def _bands(self) -> list[tuple[int, Indices, Indices | None]]:
        """Each band with any of our rows: their places here, and in it unless they are all."""
        cuts = self._tiles.row_cuts
        if self._rows is None:
            return [(k, np.arange(cuts[k], cuts[k + 1]), None) for k in range(len(cuts) - 1)]
        return list(_distribute(self._rows, cuts))

    def _strips(self, columns: Indices | None) -> list[tuple[range, Indices, Indices | None]]:
        """As `_bands`, for these columns or all."""
        cuts = self._tiles.column_cuts
        if columns is None:
            return [
                (range(k, k + 1), np.arange(*cuts[k : k + 2]), None) for k in range(len(cuts) - 1)
            ]
        return [(range(k, k + 1), places, own) for k, places, own in _distribute(columns, cuts)]

    def _actions(
        self, function: Callable[..., Any], arguments: Callable[[Indices], tuple[Any, ...]]
    ) -> dict[int, Action]:
        """For each band, with the arguments that go with its rows."""
        return {
            band: Action(function, rows, arguments(places), self.names)
            for band, places, rows in self._bands()
        }

    def _by_strip(
        self, actions: dict[int, Action], columns: Indices | None, team: Team
    ) -> Iterable[tuple[Indices, Any]]:
        """For each strip, the places of its columns among these, and its total over the bands."""
        strips = self._strips(columns)
        groups = [
            [Job(action, band, strip, own) for band, action in actions.items()]
            for strip, _, own in strips
        ]
        totals = self._tiles.totals(groups, team)
        return zip((places for _, places, _ in strips), totals, strict=True)


def _distribute(indices: Indices, cuts: Indices) -> Iterable[tuple[int, Indices, Indices]]:
    """For each interval between cuts that has any indices: their places, and offsets in it."""
    order = indices.argsort(kind="stable")
    for k, places in enumerate(np.split(order, indices[order].searchsorted(cuts[1:-1]))):
        if len(places):
            yield k, places, indices[places] - cuts[k]
