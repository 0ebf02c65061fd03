"""The refusal of work that cannot fit in memory, before the system has to end the process."""

import os
import sys
from functools import cache
from pathlib import Path
lazy import resource

CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def require_memory(numbers: float, what: str) -> None:
    """Refuse to hold this many float64 numbers if the process cannot. Windows says so itself."""
    if sys.platform != "win32":
        needed, total = 8 * numbers, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        limit = resource.getrlimit(resource.RLIMIT_DATA)[0]
        room = min(total if limit == resource.RLIM_INFINITY else limit, total, _container_limit())
        if needed > room:
            raise ValueError(
                f"{what} would need {needed / 1e9:,.1f} GB of memory, but this process can have "
                f"{room / 1e9:,.1f} GB; ask for fewer models or features, or use fewer columns of X"
            )


@cache
def _container_limit() -> float:
    limits = [
        Path(file).read_text().strip() for file in CONTAINER_LIMITS if os.access(file, os.R_OK)
    ]
    return min((int(limit) for limit in limits if limit.isdecimal()), default=float("inf"))
