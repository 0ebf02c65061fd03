"""`threads` for the solvers that call BLAS, which has threads of its own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

from fastsparse._inputs.options import DataOptions

_limiting = Lock()  # the limit is the process's; two calls at once would restore it out of order


@contextmanager
def limit_blas(options: DataOptions) -> Iterator[None]:
    with ExitStack() as stack:
        if options["threads"] is not None and _limiting.acquire(blocking=False):
            stack.callback(_limiting.release)
            stack.enter_context(threadpool_limits(options["threads"], "blas"))
        yield
