"""The compiled kernels, from the fastest build that this processor runs.

Each kernel is built once for each instruction set, in a folder of that name. The chosen build is
registered here under the plain names, so neither Python nor Cython code knows which one it uses.
``FASTSPARSE_KERNELS`` names another build, for tests and comparisons.
"""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

from fastsparse._kernels.processor import instruction_sets

# Each comes after those that it cimports.
_MODULES = (
    "source",
    "dense",
    "sketch",
    "sparse",
    "compensated",
    "screening",
    "penalties",
    "groups",
    "quadratics",
    "factor",
    "newton",
    "levels",
    "blocks",
    "families",
    "certificate",
    "solver",
    "columns",
    "hessian",
    "proximal",
    "concave",
    "tableau",
    "swaps",
    "nodes",
    "tree",
)

BUILDS = [name for name in instruction_sets() if find_spec(f"{__name__}.{name}")]
BUILD = os.environ.get("FASTSPARSE_KERNELS", BUILDS[0])
if BUILD not in BUILDS:
    raise ImportError(f"FASTSPARSE_KERNELS is {BUILD!r}, but the builds that run here are {BUILDS}")

for _name in _MODULES:
    globals()[_name] = sys.modules[f"{__name__}.{_name}"] = import_module(
        f"{__name__}.{BUILD}.{_name}"
    )
