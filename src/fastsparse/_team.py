"""The threads of one call. They end with it, so a fork never inherits a half-alive pool."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any, Self, TypeVar

from fastsparse._progress import Progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Work is counted in numbers read, of which one thread does about 1e10 a second.
MIN_SHARED_WORK = 2e6  # below this, waking a thread costs more than it saves
MAX_PIECE_WORK = 5e7  # longer pieces balance worse, and delay Ctrl-C


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Team:
    """Runs kernels that release the GIL, on the calling thread and on helpers started on demand."""

    def __init__(self, threads: int | None = None, progress: bool | None = False) -> None:
        self.progress = Progress(progress)
        self.size = threads or usable_cores()
        self._pool: ThreadPoolExecutor | None = None
        self._busy = False
        self._failed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        self._failed = kind is not None  # Ctrl-C may have come while work was being handed out
        self.progress.close()
        if self._pool is not None:
            self._pool.shutdown()

    def checkpoint(self) -> None:
        """Long kernels call this: it lets Python deliver Ctrl-C, and ends a failed call's work."""
        if self._failed:
            raise CancelledError

    def threads_for(self, work: float) -> int:
        """How many threads should share this much work. Work within shared work is not split."""
        return 1 if self._busy else int(max(1, min(self.size, 2 * work / MIN_SHARED_WORK)))

    def map(
        self, function: Callable[[Item], Outcome], items: Sequence[Item], work: float
    ) -> list[Outcome]:
        """Apply a function to each item, where all of them together take about this much work."""
        outcomes: list[Any] = [None] * len(items)
        remaining = iter(range(len(items)))

        def take_items() -> None:
            for index in remaining:
                self.checkpoint()
                outcomes[index] = function(items[index])

        helpers = min(self.threads_for(work), len(items)) - 1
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

    def _share(self, task: Callable[[], None], helpers: int) -> None:
        errors: list[BaseException] = []

        def attempt(action: Callable[[], object]) -> None:
            try:
                action()
            except BaseException as error:
                errors.append(error)
                self._failed = True

        self._pool = self._pool or ThreadPoolExecutor(self.size - 1, "fastsparse")
        self._busy = True
        futures = [self._pool.submit(attempt, task) for _ in range(helpers)]
        attempt(task)
        attempt(lambda: wait(futures))
        self._busy = False
        if errors:
            raise errors[0]
