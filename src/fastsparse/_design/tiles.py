"""X cut into tiles: bands of rows by strips of columns, each small enough to hold in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from fastsparse._arrays import Indices
from fastsparse._design.matrix import DesignMatrix
from fastsparse._team import Team


@dataclass(frozen=True)
class Action:
    """What to do with each tile of a band: function(tile, *arguments, columns, team)."""

    function: Callable[..., Any]
    rows: Indices | None  # of the band; None for all
    arguments: tuple[Any, ...]
    names: tuple[str, ...] | None

    def __call__(
        self, tile: DesignMatrix, first_column: int, columns: Indices | None, team: Team
    ) -> Any:
        tile.names, tile.first_column = self.names, first_column
        tile = tile if self.rows is None else tile.take_rows(self.rows)
        columns = np.arange(tile.shape[1]) if columns is None else columns
        return self.function(tile, *self.arguments, columns, team)


@dataclass(frozen=True)
class Job:
    """An action on the tile made of some neighbouring strips of one band."""

    action: Action
    band: int
    strips: range
    columns: Indices | None = None  # of the tile; None for all


@dataclass(frozen=True)
class Tiles(ABC):
    row_cuts: Indices  # from 0 to n, strictly increasing
    column_cuts: Indices
    dtype: np.dtype[Any]
    is_sparse: bool
    entries: float  # stored values, or a guess

    @abstractmethod
    def totals(self, groups: Sequence[Sequence[Job]], team: Team) -> Iterable[Any]:
        """For each group of jobs, their outcomes added in order. This is one pass, at most."""


@dataclass(frozen=True)
class LocalTiles(Tiles):
    """Tiles that this process reads one after another, sharing each among its threads."""

    load: Callable[[slice, slice], DesignMatrix]

    def totals(self, groups: Sequence[Sequence[Job]], team: Team) -> Iterable[Any]:
        def perform(job: Job) -> Any:
            team.checkpoint()
            rows = slice(*self.row_cuts[job.band : job.band + 2].tolist())
            columns = slice(*self.column_cuts[[job.strips.start, job.strips.stop]].tolist())
            return job.action(self.load(rows, columns), columns.start, job.columns, team)

        return (reduce(add, map(perform, group)) for group in groups)
