"""Values that cost more than most callers want to pay."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """A value that is computed on first use. Pickles and files hold only the value itself.

    One that is too slow to compute unasked has a stand-in, which they hold until it has been used.
    """

    def __init__(self, compute: Callable[[], Value], stand_in: Value | None = None) -> None:
        self._compute, self._stand_in = compute, stand_in

    def resolve(self) -> Value:
        value = self._compute()
        self._compute = lambda: value  # which also frees what it was computed from
        self._stand_in = None
        return value

    def stored(self) -> Value:
        return self.resolve() if self._stand_in is None else self._stand_in

    def __reduce__(self) -> tuple[Any, ...]:
        return resolved, (self.stored(),)


def resolved(value: Value | Deferred[Value]) -> Value:
    return value.resolve() if isinstance(value, Deferred) else value
