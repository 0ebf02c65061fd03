"""The refusal of work that cannot fit in memory, before the system has to end the process."""

import os


def require_memory(numbers: float, what: str) -> None:
    """Refuse to hold this many float64 numbers if the machine has less. Windows says so itself."""
    if os.name == "posix":
        needed, installed = 8 * numbers, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if needed > installed:
            raise ValueError(
                f"{what} would need {needed / 1e9:,.1f} GB of memory, but this machine has "
                f"{installed / 1e9:,.1f} GB; ask for fewer models, or use fewer columns of X"
            )
