"""Values that cost more than most callers want to pay."""

from collections.abc import Callable
from typing import Any


class Deferred[Value]:
    """A value that is computed on first use."""

    def __init__(self, compute: Callable[[], Value]) -> None:
        self._compute = compute

    def resolve(self) -> Value:
        value = self._compute()
        self._compute = lambda: value  # which also frees what it was computed from
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the value, and never the columns of X that it comes from."""
        return resolved, (self.resolve(),)


def resolved[Value](value: Value | Deferred[Value]) -> Value:
    return value.resolve() if isinstance(value, Deferred) else value
