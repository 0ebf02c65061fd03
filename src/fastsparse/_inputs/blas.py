"""A Team for the solvers that call BLAS, whose own threads then obey `threads` too."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

from fastsparse._inputs.options import DataOptions
from fastsparse._team import Team

_limiting = Lock()  # the limit is the process's; two calls at once would restore it out of order


@contextmanager
def blas_team(options: DataOptions) -> Iterator[Team]:
    threads = options["threads"]
    with ExitStack() as stack:
        if threads is not None and _limiting.acquire(blocking=False):
            stack.callback(_limiting.release)
            stack.enter_context(threadpool_limits(threads, "blas"))
        yield stack.enter_context(Team(threads, options["progress"]))
