"""Check the properties on many problems: ``python -m tests.guarantees.long_run [FIRST STOP]``.

Each seed decides an estimator, a property and a problem. A range of one seed shows its traceback.
"""

import argparse
import traceback
import warnings
from itertools import product

from threadpoolctl import threadpool_limits

from tests.guarantees.estimators import ESTIMATORS
from tests.guarantees.problems import PROPERTIES, check

CASES = list(product(PROPERTIES, ESTIMATORS))


def count_failures(seeds):
    failures = 0
    for seed in seeds:
        holds, name = CASES[seed % len(CASES)]
        try:
            check(ESTIMATORS[name], holds, seed)
        except Exception as error:
            if len(seeds) == 1:
                raise
            reason = str(error) or traceback.extract_tb(error.__traceback__)[-1].line
            print(f"{seed} {name}, {holds.__name__}: {reason}", flush=True)
            failures += 1
    return failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, nargs="?", default=0)
    parser.add_argument("stop", type=int, nargs="?", default=20_000)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.stop)
    warnings.simplefilter("error")
    with threadpool_limits(1):  # the judges' matrices are too small to share
        failures = count_failures(seeds)
    print(f"{failures} of {len(seeds)} problems failed")
    raise SystemExit(bool(failures))
