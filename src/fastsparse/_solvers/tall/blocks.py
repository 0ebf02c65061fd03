"""One copy of X, in blocks of rows that the same tasks train on."""

from collections.abc import Sequence
from functools import reduce
from operator import iadd
from typing import Self

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices, Mask, aligned_zeros
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._kernels.solvers.row_blocks import RowBlock, add_up
from fastsparse._solvers.problem import Observations
from fastsparse._team import Team

BLOCK_NUMBERS = 16_000  # which stay in the L2 cache beside the loss's vectors
FEWEST_ROWS, MOST_ROWS = 128, 512
BLOCKS_AT_ONCE = 16  # that are read from X
MOST_TASKS = 32  # each holds a number for every row, and a bit of a pattern


class RowBlocks:
    """X less `centres`, with a last column for the intercept."""

    @classmethod
    def of(cls, rows: Sequence[Observations], centres: Floats, team: Team) -> Self | None:
        """None unless the tasks weigh their rows alike, and hold out few different sets of them."""
        n = len(rows[0].y)
        weights, codes = np.zeros(n), np.zeros(n, np.int64)
        for k, data in enumerate(rows):
            own = np.ones(n) if data.weights is None else data.weights
            if ((own != weights) & (own * weights > 0)).any():
                return None
            np.maximum(weights, own, out=weights)
            codes += (own > 0) << k
        patterns = np.setdiff1d(codes, 0)
        if len(patterns) > 2 * len(rows):
            return None
        parts = [np.flatnonzero(codes == pattern) for pattern in patterns]
        is_trained = patterns[:, None] >> np.arange(len(rows)) & 1 == 1
        return cls(rows[0], weights / weights.sum(), parts, is_trained, centres, team)

    def __init__(
        self, data: Observations, weights: Floats, parts: list[Indices], is_trained: Mask,
        centres: Floats, team: Team,
    ) -> None:  # fmt: skip
        self._data, self._weights, self._centres, self._team = data, weights, centres, team
        self._size = len(centres) + 1
        # An odd number of cache lines keeps the columns from competing for the same sets.
        self._height = 8 * (
            int(np.clip(BLOCK_NUMBERS // self._size, FEWEST_ROWS, MOST_ROWS)) // 8 | 1
        )
        totals = np.array([weights[part].sum() for part in parts])
        self._gains = 1 / (totals @ is_trained)  # from these weights to each task's own
        self._work, step = len(weights) * (self._size + 60), BLOCKS_AT_ONCE * self._height
        pieces = [
            (part[at : at + step], own)
            for part, own in zip(parts, is_trained, strict=True)
            for at in range(0, len(part), step)
        ]
        made = team.map(lambda piece: self._make(*piece), pieces, 5 * self._work)
        self._blocks = [block for blocks, _ in made for block in blocks]
        self.saturated = sum(own for _, own in made) * self._gains

    def sums(
        self, tasks: Indices, points: Floats, dual_scales: Floats, renews: Mask
    ) -> tuple[Floats, Floats]:
        """What `row_blocks.pyx` sums for these tasks, and the Hessians of those that renew."""
        team, blocks = self._team, self._blocks
        work = self._work * (len(tasks) + renews.sum() * self._size * strategy.PRODUCT_ENTRY)
        count = min(team.threads_for(work), len(blocks))
        parts = team.map(
            lambda k: add_up(
                blocks[k::count], tasks, points, dual_scales, renews, Meter(team.checkpoint)
            ),
            range(count),
            work,
        )
        sums, lower = (reduce(iadd, own) for own in zip(*parts, strict=True))
        gains = self._gains[tasks, None]
        if renews.any():
            lower = (np.tril(lower) + np.tril(lower, -1).swapaxes(1, 2)) * gains[renews, None]
        return sums * gains, lower

    def _make(self, rows: Indices, is_trained: Mask) -> tuple[list[RowBlock], Floats]:
        """Also returns what they add to each task's saturated loss."""
        data, blocks, saturated = self._data.take_rows(rows), [], 0.0
        values = data.matrix.columns(np.arange(self._size - 1), self._team)
        values = (values if isinstance(values, np.ndarray) else values.toarray()) - self._centres[
            :, None
        ]
        roots = np.sqrt(self._weights[rows])
        offset = np.zeros(len(rows)) if data.offset is None else data.offset
        for start in range(0, len(rows), self._height):
            at, count = slice(start, start + self._height), min(self._height, len(rows) - start)
            stored = aligned_zeros(self._size + 2, count)
            np.multiply(values[:, at], roots[at], out=stored[:-3, :count])
            stored[-3:, :count] = roots[at], data.y[at], offset[at]
            loss = data.family.kernel(stored[-2:-1], stored[-1:], stored[-3])
            blocks.append(RowBlock(loss, stored[:-2], is_trained))
            saturated += loss.saturated
        return blocks, saturated * is_trained
