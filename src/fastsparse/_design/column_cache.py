"""Columns of an X that is stored by row, kept by column so that only one task pays to pick them."""

from functools import partial
from threading import Lock

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.design.dense import gather
from fastsparse._kernels.design.reader import Reader
from fastsparse._team import Team

BUDGET_SHARE = 1 / 8


class ColumnCache:
    def __init__(self, reader: Reader, n: int, p: int) -> None:
        self._reader, self._lock, self._places = reader, Lock(), np.full(p, -1)
        self._most = min(int(BUDGET_SHARE * strategy.memory_budget() / (8 * n)), p)
        self._rows, self._count = np.empty((self._most, n)), 0  # untouched pages take no memory

    def take(self, columns: Indices, team: Team) -> tuple[Floats, Indices] | None:
        """An array that holds these distinct columns, and their places; or None if it is full."""
        with self._lock:
            missing = columns[self._places[columns] < 0]
            if (count := self._count + len(missing)) > self._most:
                return None
            if len(missing):
                new = self._rows[self._count : count]
                team.split(partial(self._copy, missing, new), new.shape[1], 8 * new.size)
                self._places[missing], self._count = np.arange(self._count, count), count
            return self._rows.T, self._places[columns]

    def _copy(self, columns: Indices, out: Floats, start: int, stop: int) -> None:
        gather(self._reader, columns, start, out[:, start:stop])
