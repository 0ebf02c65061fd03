"""Race `lasso.cv(X, y, family=..., standardize=True)` against R's `cv.glmnet`, on raw real data.

Both are at their defaults, with an intercept, on the same ten folds.
"""

import argparse
import json
import resource
import signal
import subprocess
import tempfile
import time
import tracemalloc
import warnings
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import datasets

from benchmarks.cases import FOLD_COUNT, read_real, real_arrays
from benchmarks.peers.locations import ENVIRONMENTS, PACKAGE
from benchmarks.peers.runner import MEMORY_LIMIT
from fastsparse import ConvergenceWarning, lasso

LEAST_SECONDS = 1.0  # of repeated runs, for the best of them
LONG_RUN = 10.0  # seconds; such a run is not repeated


@dataclass(frozen=True)
class Race:
    data_set: str
    family: str = "gaussian"
    l1_ratio: float = 1.0

    @property
    def name(self) -> str:
        ratio = "" if self.l1_ratio == 1 else f"/{self.l1_ratio:g}"
        return f"{self.data_set}/{self.family}{ratio}"

    def call(self) -> tuple[Any, np.ndarray, dict[str, Any]]:
        """X as users hold it, in C order or CSR; y; and the options."""
        options = {"family": self.family, "l1_ratio": self.l1_ratio, "standardize": True}
        if load := getattr(datasets, f"load_{self.data_set}", None):
            X, y = load(return_X_y=True)
        else:
            X, y = read_real(self.data_set)
        if self.family == "multigaussian":
            y = real_arrays(self.data_set)["Y"]
        elif self.family == "binomial" and len(np.unique(y)) > 2:
            y = y > np.median(y)
        elif self.data_set == "car_claims":
            options["offset"] = np.log(real_arrays(self.data_set)["exposure"].astype(float))
        options["folds"] = np.random.default_rng(0).permutation(len(y)) % FOLD_COUNT
        X = X.tocsr() if sparse.issparse(X) else np.ascontiguousarray(X)
        return X, y.astype(float), options


RACES = [
    *map(Race, ["prostate", "hitters", "diabetes", "diabetes64", "riboflavin", "cookie", "mice"]),
    *map(Race, ["flights", "flights_sparse", "rotten", "imdb"]),
    Race("riboflavin", l1_ratio=0.5),
    Race("riboflavin", l1_ratio=0),
    *(Race(name, "binomial") for name in ("breast_cancer", "spam", "leukemia", "mice")),
    *(Race(name, "binomial") for name in ("flights", "rotten", "imdb")),
    Race("leukemia", "binomial", 0.5),
    Race("leukemia", "binomial", 0),
    Race("car_claims", "poisson"),
    *(Race(name, "multinomial") for name in ("wine", "digits", "khan")),
    Race("cookie", "multigaussian"),
]


def time_ours(X: Any, y: np.ndarray, options: dict[str, Any], limit: float) -> tuple[float, float]:
    """The best time, or the limit if it is over that; and the peak of memory beyond X."""

    def run() -> float:
        start = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, limit)
        try:
            lasso.cv(X, y, **options)
        except KeyboardInterrupt:
            return limit
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return time.perf_counter() - start

    tracemalloc.start()  # for the first run alone, since it slows a small problem
    times, peak = [run()], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    while sum(times) < LEAST_SECONDS or (len(times) == 1 and times[0] < LONG_RUN):
        times.append(run())
    return min(times), peak


def time_glmnet(X: Any, y: np.ndarray, options: dict[str, Any], limit: float) -> float:
    """The best time, or the limit if it is over that."""
    arrays = {"y": y.T, "folds": options["folds"].astype(float)}
    if "offset" in options:
        arrays["offset"] = options["offset"]
    if is_sparse := sparse.issparse(X):
        X = X.tocsc()
        arrays |= {"rows": X.indices.astype(np.int32), "starts": X.indptr.astype(np.int32)}
    arrays["values"] = X.data if is_sparse else X.T
    call = {"shape": X.shape, "sparse": is_sparse, "least_seconds": LEAST_SECONDS}
    call |= {"family": options["family"].replace("multig", "mg"), "l1_ratio": options["l1_ratio"]}
    with tempfile.TemporaryDirectory() as folder:
        for name, values in arrays.items():
            values.tofile(Path(folder, name))
        Path(folder, "call.json").write_text(json.dumps(call))
        command = ENVIRONMENTS / "r/bin/Rscript", PACKAGE / "as_called.R", folder
        try:
            return float(subprocess.check_output(command, timeout=limit + 3 * LEAST_SECONDS))
        except subprocess.TimeoutExpired:
            return limit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the cases' names; default: all")
    parser.add_argument("--time-limit", type=float, default=90, help="for one run, in seconds")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
    print(
        "| case | n × p | fastsparse | cv.glmnet | lead | peak MB | X, MB |",
        "|---" * 7 + "|",
        sep="\n",
    )
    leads, limit = [], arguments.time_limit
    for race in RACES:
        if not any(part in race.name for part in arguments.names or [""]):
            continue
        X, y, options = race.call()
        (ours, peak), theirs = time_ours(X, y, options, limit), time_glmnet(X, y, options, limit)
        times = [f"{'over ' * (seconds == limit)}{seconds:.3g}" for seconds in (ours, theirs)]
        lead = "-"
        if min(ours, theirs) < limit:
            leads.append(theirs / ours)
            lead = f"{'over ' * (theirs == limit)}{'under ' * (ours == limit)}{leads[-1]:.1f}×"
        size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
        cells = race.name, "{:,} × {:,}".format(*X.shape), *times, lead
        print(f"| {' | '.join(cells)} | {peak / 1e6:.0f} | {size / 1e6:.1f} |", flush=True)
    print(f"\nGeometric mean lead: {geometric_mean(leads):.1f}×, least {min(leads):.1f}×.")


if __name__ == "__main__":
    warnings.simplefilter("error", ConvergenceWarning)  # so every fit that is timed is certified
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    main()
