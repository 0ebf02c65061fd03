"""Tiles that are the chunks of a Dask array. Importing this module imports Dask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any
from uuid import uuid4

import numpy as np
from dask.delayed import Delayed
from dask.task_spec import DataNode, List, Task, TaskRef

from fastsparse._arrays import Indices
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.tiles import Action, Job, Tiles
from fastsparse._team import Team

FAN_IN = 4  # outcomes added by one task; more make fewer tasks, but each holds more


@dataclass(frozen=True)
class DaskTiles(Tiles):
    """Each pass is one graph of pure tasks, so Dask can repeat whatever a lost worker held."""

    graph: dict[Any, Any]
    keys: list[list[Any]]  # of the chunks, by band and strip
    load: Callable[[list[Any]], DesignMatrix]  # from chunks side by side

    def totals(self, groups: Sequence[Sequence[Job]], team: Team) -> list[Any]:
        graph, token = dict(self.graph), uuid4().hex
        heights, all_widths = np.diff(self.row_cuts), np.diff(self.column_cuts)
        actions: dict[int, TaskRef] = {}  # each travels once, however many strips it serves

        def new_key(name: str) -> tuple[str, int]:
            return f"fastsparse-{name}-{token}", len(graph)

        def task(name: str, function: Callable[..., Any], *arguments: Any) -> TaskRef:
            key = new_key(name)
            graph[key] = Task(key, function, *arguments)
            return TaskRef(key)

        def perform(job: Job) -> TaskRef:
            if id(job.action) not in actions:
                key = new_key("arguments")
                graph[key], actions[id(job.action)] = DataNode(key, job.action), TaskRef(key)
            chunks = List(*(TaskRef(self.keys[job.band][strip]) for strip in job.strips))
            first = int(self.column_cuts[job.strips.start])
            action = actions[id(job.action)]
            height, widths = heights[job.band], all_widths[job.strips.start : job.strips.stop]
            shapes = np.column_stack(np.broadcast_arrays(height, widths))
            return task("tile", _perform, self.load, chunks, shapes, action, first, job.columns)

        def total(parts: list[TaskRef]) -> TaskRef:
            while len(parts) > 1:
                starts = range(0, len(parts), FAN_IN)
                parts = [task("add", reduce, add, List(*parts[k : k + FAN_IN])) for k in starts]
            return parts[0]

        outcomes = List(*(total([perform(job) for job in group]) for group in groups))
        key = task("collect", list, outcomes).key
        return Delayed(key, graph).compute() if groups else []  # type: ignore[no-untyped-call]


def _perform(
    load: Callable[[list[Any]], DesignMatrix], chunks: list[Any], shapes: Indices, action: Action,
    first_column: int, columns: Indices | None,
) -> Any:  # fmt: skip
    for chunk, shape in zip(chunks, map(tuple, shapes.tolist()), strict=True):
        if np.shape(chunk) != shape:
            raise ValueError(
                f"a chunk of X has shape {np.shape(chunk)}, but its Dask array says {shape}; give "
                "the true sizes, or call compute_chunk_sizes()"
            )
    with Team(1) as team:  # Dask keeps the cores busy
        return action(load(chunks), first_column, columns, team)
