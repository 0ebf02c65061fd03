"""A progress bar that costs nothing until a run turns out to be long."""

import sys
from functools import cache
from threading import Lock, RLock
from time import monotonic
from typing import Any

lazy from tqdm import tqdm

PATIENCE = 2.0  # seconds before a bar appears unasked
FORMAT = "fastsparse: {percentage:3.0f}%|{bar}| {elapsed}"


class Progress:
    """Counts the paths that have been solved, in fractions and from any thread."""

    def __init__(self, wanted: bool | None) -> None:
        self._wanted, self._started = wanted, monotonic()
        self._done = self._total = 0.0
        self._bar: Any = None
        self._lock = Lock()

    def expect(self, paths: int) -> None:
        """Announce more paths to come. Without this, there is one."""
        self._total += paths

    def advance(self, paths: float) -> None:
        with self._lock:
            self._done += paths
            if self._bar is None and self._is_due():
                self._bar = _bar_class()(total=1, bar_format=FORMAT, leave=bool(self._wanted))
            if self._bar is not None:
                self._bar.update(min(self._done / (self._total or 1), 1) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _is_due(self) -> bool:
        if self._wanted is not None:
            return self._wanted
        return monotonic() - self._started > PATIENCE and _is_watched()


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()


@cache
def _bar_class() -> Any:
    """tqdm's own starts a monitor thread, and its lock fixes multiprocessing's start method."""
    return type("Bar", (tqdm,), {"monitor_interval": 0, "_lock": RLock()})
