"""The columns of a streamed X that a call has brought into memory."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
from scipy import sparse

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices, aligned_zeros
from fastsparse._design.dense import GatheredDense
from fastsparse._design.tiles import Tiles
from fastsparse._memory import require_memory
from fastsparse._team import Team

# Columns that were fetched earlier in a call are kept, in X's own dtype, in this share of the
# memory budget. They spare folds, refits and held-out predictions from reading X again.
KEPT_SHARE = 1 / 16

SPARSE_BYTES = 12  # for a value and its row


class Fetched:
    """Some columns of X, with all of its rows."""

    def __init__(self, tiles: Tiles) -> None:
        self._tiles, self._lock = tiles, Lock()
        self.columns: Indices = np.empty(0, np.intp)
        self._array: Any = None

    def take(
        self, columns: Indices, read: Callable[[Indices], list[list[Any]]]
    ) -> tuple[Any, Indices]:
        """An array that holds these columns, and their positions in it.

        Any that it lacks come from read, as strips that are each a list of pieces.
        """
        wanted = np.unique(columns) if len(columns) else np.zeros(1, np.intp)
        with self._lock:
            if len(missing := np.setdiff1d(wanted, self.columns, assume_unique=True)):
                self._make_room(wanted, len(missing))
                earlier = [[self._array]] if len(self.columns) else []
                self._array = self._join(earlier + read(missing))
                self.columns = np.concatenate([self.columns, missing])
            order = self.columns.argsort()
            return self._array, order[self.columns.searchsorted(columns, sorter=order)]

    def _make_room(self, wanted: Indices, n_missing: int) -> None:
        tiles, held = self._tiles, 0
        entry_bytes = SPARSE_BYTES if tiles.is_sparse else tiles.dtype.itemsize
        column_bytes = entry_bytes * tiles.entries / tiles.column_cuts[-1]
        require_memory(
            len(wanted) * column_bytes / 4,  # twice over, while the pieces are joined
            f"a working set of {len(wanted):,} columns and {tiles.row_cuts[-1]:,} rows",
        )
        if self._array is not None:
            held = entry_bytes * self._array.size  # which counts a sparse array's stored values
        if held + n_missing * column_bytes > KEPT_SHARE * strategy.memory_budget():
            kept = np.flatnonzero(np.isin(self.columns, wanted))
            self._array = self._array[:, kept] if len(kept) else None
            self.columns = self.columns[kept]

    def _join(self, strips: list[list[Any]]) -> Any:
        """Strips side by side, each made of its pieces one below another; stored by column."""
        if self._tiles.is_sparse:
            return sparse.hstack([sparse.vstack(pieces, "csc") for pieces in strips], "csc")
        return np.block([[piece.T for piece in pieces] for pieces in strips]).T


class GatheredFetched(GatheredDense):
    """At rest, all folds share the fetched columns instead of each holding them in float64."""

    _columns: Indices = np.empty(0, np.intp)
    _team: Team

    @property
    def block(self) -> Floats:
        if self._is_resting():
            self.append(np.empty(0, np.intp), self._team)
        return super().block

    def append(self, columns: Indices, team: Team) -> None:
        self._columns, self._team = np.concatenate([self._columns, columns]), team
        if self._is_resting():
            self.means, columns = np.empty(0), self._columns
        super().append(columns, team)

    def keep(self, kept: Indices) -> None:
        self._columns = self._columns[kept]
        if self._is_resting():
            self.means, self.shifts = self.means[kept], self.shifts[kept]
        else:
            super().keep(kept)

    def rest(self) -> None:
        self._buffer = aligned_zeros(0, len(self.weights))

    def _is_resting(self) -> bool:
        return len(self._buffer) < len(self)
