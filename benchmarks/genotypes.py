"""A path and its cross-validation on a file of genotypes larger than the memory allowed.

    python -m benchmarks.genotypes FILE [--order F] [--cv]

FILE is written if it does not exist: 4 GB at the default size. Every read of it counts as a whole
pass, even one that only picks out a few columns. The cap needs Linux.
"""

import argparse
import re
import resource
import time
from pathlib import Path
from unittest import mock

import numpy as np

from fastsparse import lasso
from fastsparse._design.tiles import LocalTiles

CAUSAL, HERITABILITY = 100, 0.5
SLAB = 1 << 26  # genotypes drawn at a time


def write_genotypes(file, n, p, order):
    """Independent variants, with allele frequencies from 5% to 50%."""
    rng = np.random.default_rng(0)
    X = np.lib.format.open_memmap(file, "w+", np.int8, (n, p), fortran_order=order == "F")
    levels, width = rng.integers(13, 128, p, np.uint8), SLAB // n
    for first in range(0, p, width):
        own = levels[first : first + width]
        shape = (n, len(own)) if order == "C" else (len(own), n)
        draws = [np.frombuffer(rng.bytes(n * len(own)), np.uint8).reshape(shape) for _ in range(2)]
        mother, father = ((draw if order == "C" else draw.T) < own for draw in draws)
        X[:, first : first + width] = mother.view(np.int8) + father.view(np.int8)
    X.flush()


def phenotype(X):
    rng = np.random.default_rng(1)
    causal = X[:, rng.choice(X.shape[1], CAUSAL, replace=False)]
    signal = (causal / causal.std(axis=0)) @ rng.normal(size=CAUSAL)
    return signal + signal.std() * np.sqrt(1 / HERITABILITY - 1) * rng.normal(size=len(X))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--shape", type=int, nargs=2, default=(5_000, 800_000))
    parser.add_argument("--order", choices="CF", default="C")
    parser.add_argument("--cap", type=float, default=1.5, help="on the data segment, in GB")
    parser.add_argument("--cv", action="store_true")
    arguments = parser.parse_args()
    if not arguments.file.exists():
        write_genotypes(arguments.file, *arguments.shape, arguments.order)
    resource.setrlimit(resource.RLIMIT_DATA, (int(arguments.cap * 1e9),) * 2)

    X = np.load(arguments.file, mmap_mode="r")
    y, totals, held = phenotype(X), LocalTiles.totals, []

    def counted(*given):
        held.append(int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]))
        return totals(*given)

    start = time.perf_counter()
    with mock.patch.object(LocalTiles, "totals", counted):
        result = (lasso.cv if arguments.cv else lasso.path)(
            X, y, standardize=True, max_features=500
        )
    path = result.path if arguments.cv else result
    print(
        f"{len(held)} passes in {time.perf_counter() - start:.1f} s; {len(path.alphas)} models, up "
        f"to {path.sizes[-1]} features; largest gap {path.gaps.max():.1e}; data segment up to "
        f"{max(held) * 1024e-9:.2f} GB as a pass begins"
    )


if __name__ == "__main__":
    main()
