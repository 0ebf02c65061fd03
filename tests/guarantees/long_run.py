"""Check many random problems: ``python -m tests.guarantees.long_run [FIRST STOP]``.

Each seed decides an estimator and a problem, with a property to check or a kind of trouble for
float64. A range of one seed shows its traceback.
"""

import argparse
import traceback
import warnings
from itertools import product

from threadpoolctl import threadpool_limits

from tests.guarantees import ill_posed, problems
from tests.guarantees.estimators import ESTIMATORS

CASES = [
    *product([problems.check], problems.PROPERTIES, ESTIMATORS),
    *product([ill_posed.check], 2 * ill_posed.TROUBLES, ESTIMATORS),
]


def count_outcomes(seeds):
    """The failures, and the fits that truthfully said that they were not proved."""
    failures = unproved = 0
    for seed in seeds:
        check, kind, name = CASES[seed % len(CASES)]
        try:
            unproved += check(ESTIMATORS[name], kind, seed) is False
        except Exception as error:
            if len(seeds) == 1:
                raise
            reason = str(error) or traceback.extract_tb(error.__traceback__)[-1].line
            print(f"{seed} {name}, {kind.__name__}: {reason}", flush=True)
            failures += 1
    return failures, unproved


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, nargs="?", default=0)
    parser.add_argument("stop", type=int, nargs="?", default=20_000)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.stop)
    warnings.simplefilter("error")
    with threadpool_limits(1):  # the judges' matrices are too small to share
        failures, unproved = count_outcomes(seeds)
    print(f"{failures} of {len(seeds)} problems failed, and {unproved} said they were unproved")
    raise SystemExit(bool(failures))
