"""The compiled kernels, from the fastest build that this processor runs.

Each kernel is built once for each instruction set, in a folder of that name. It is imported by the
place of its source, so neither Python nor Cython code knows which build it uses.
``FASTSPARSE_KERNELS`` names another build, for tests and comparisons.
"""

import os
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, spec_from_file_location

from fastsparse._kernels.processor import instruction_sets

BUILDS = [name for name in instruction_sets() if find_spec(f"{__name__}.{name}")]
BUILD = os.environ.get("FASTSPARSE_KERNELS", BUILDS[0])
if BUILD not in BUILDS:
    raise ImportError(f"FASTSPARSE_KERNELS is {BUILD!r}, but the builds that run here are {BUILDS}")


class _Finder:
    """Finds ``_kernels.<subject>.<name>`` at ``_kernels.<BUILD>.<name>``."""

    def find_spec(self, fullname: str, path: object, target: object = None) -> ModuleSpec | None:
        folder, _, name = fullname.rpartition(".")
        parent, _, subject = folder.rpartition(".")
        if parent != __name__ or subject in BUILDS:
            return None
        built = find_spec(f"{__name__}.{BUILD}.{name}")
        return built and spec_from_file_location(fullname, built.origin)


sys.meta_path.insert(0, _Finder())
