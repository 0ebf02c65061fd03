"""The threads of one call. They end with it, so a fork never inherits a half-alive pool."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextvars import copy_context
from functools import cache, cached_property, partial, reduce
from itertools import pairwise
from operator import add
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self

import numpy as np
from joblib import cpu_count

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats
from fastsparse._blas import blas_limits
from fastsparse._progress import Progress

MAX_PIECE_WORK = 5e7  # longer pieces balance worse, and delay Ctrl-C


@cache
def _usable_cores(affinity: int) -> int:
    """Within a container's limit too. Reading that takes longer than a small fit, so it is kept."""
    return cpu_count()


def default_threads() -> int:
    """The cores that the process may use, within any limit that it has set on threads."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    limits = [_usable_cores(affinity), int(asked) if asked.isdecimal() else 0, *blas_limits()]
    return min(filter(None, limits))


class Team:
    """Runs kernels that release the GIL, on the calling thread and on helpers started on demand.

    The helpers are plain threads, since an executor takes no work once the main thread has ended.
    """

    def __init__(self, threads: int | None = None, progress: bool | None = False) -> None:
        self.progress, self._threads = Progress(progress), threads
        self._helpers: list[Thread] = []
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._busy = False
        self._failed = False

    @cached_property
    def size(self) -> int:
        return self._threads or default_threads()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        self._failed = kind is not None  # Ctrl-C may have come while work was being handed out
        self.progress.close()
        for _ in self._helpers:
            self._tasks.put(None)
        for helper in self._helpers:
            if helper.is_alive():
                helper.join()

    def checkpoint(self) -> None:
        """Long kernels call this: it lets Python deliver Ctrl-C, and ends a failed call's work."""
        if self._failed:
            raise CancelledError

    def threads_for(self, work: float) -> int:
        """How many threads should share this much work. Work within shared work is not split."""
        wanted = 1 if self._busy else strategy.threads_worth(work)
        return 1 if wanted == 1 else min(self.size, wanted)

    def map[Item, Outcome](
        self, function: Callable[[Item], Outcome], items: Sequence[Item], work: float
    ) -> list[Outcome]:
        """Apply a function to each item, where all of them together take about this much work."""
        outcomes: list[Any] = [None] * len(items)
        remaining = iter(range(len(items)))

        def take_items() -> None:
            for index in remaining:
                self.checkpoint()
                outcomes[index] = function(items[index])

        helpers = min(self.threads_for(work), len(items)) - 1 if len(items) > 1 else 0
        if helpers > 0:
            self._share(take_items, helpers)
        else:
            take_items()
        return outcomes

    def split(
        self, kernel: Callable[[int, int], object], count: int, work: float, uneven: bool = False
    ) -> None:
        """Call kernel(start, stop) on ranges that cover count items, finely if they are uneven."""
        threads = self.threads_for(work)
        if threads == 1 and work < MAX_PIECE_WORK:
            if count:
                kernel(0, count)
            return
        pieces = threads * int((4 if uneven else 1) + work // (threads * MAX_PIECE_WORK))
        step = max(1, -(-count // pieces))
        step += -step % 16 if step > 16 else 0
        ranges = list(pairwise([*range(0, count, step), count]))
        self.map(lambda bounds: kernel(*bounds), ranges, work)

    def multiply(self, first: Floats, second: Floats) -> Floats:
        """first @ second, for a vector or a matrix and a matrix, cut along its longest side."""
        rows, (inner, width) = first.size // max(len(second), 1), second.shape
        work = second.size * (1 + strategy.PRODUCT_ENTRY * rows)
        if (count := self.threads_for(work)) == 1:
            return first @ second
        longest = max(rows, inner, width)
        parts = [slice(longest * k // count, longest * (k + 1) // count) for k in range(count)]
        if longest == inner > max(rows, width):
            return reduce(add, self.map(lambda part: first[..., part] @ second[part], parts, work))
        out = np.empty((*first.shape[:-1], width))
        if longest == width:
            self.map(
                lambda part: np.matmul(first, second[:, part], out=out[..., part]), parts, work
            )
        else:
            self.map(lambda part: np.matmul(first[part], second, out=out[part]), parts, work)
        return out

    def _share(self, task: Callable[[], None], helpers: int) -> None:
        errors: list[BaseException] = []
        finished: SimpleQueue[None] = SimpleQueue()

        def attempt() -> None:
            try:
                task()
            except BaseException as error:
                errors.append(error)
                self._failed = True
            finished.put(None)

        while len(self._helpers) < helpers:
            self._helpers.append(Thread(target=self._serve, name="fastsparse"))
            self._helpers[-1].start()
        self._busy = True
        for _ in range(helpers):
            self._tasks.put(partial(copy_context().run, attempt))
        attempt()
        for _ in range(helpers + 1):
            finished.get()
        self._busy = self._failed = False
        if errors:
            raise errors[0]

    def _serve(self) -> None:
        while task := self._tasks.get():
            task()
            del task  # which may hold large arrays
