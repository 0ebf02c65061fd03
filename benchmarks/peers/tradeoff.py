"""Plot time against accuracy, for fastsparse and each peer over a range of its tolerances."""

import argparse
from contextlib import closing

from matplotlib.figure import Figure

from benchmarks.cases import CASES
from benchmarks.peers.referee import ACCURACY, Referee
from benchmarks.peers.roster import OURS, PEERS, Solver
from benchmarks.peers.runner import Budget, Runner

LEAST_ERROR = 1e-14  # anything below is rounding, and is drawn here
STEPS = 4  # each a hundred times tighter than the last


def trace(referee: Referee, solver: Solver, time_limit: float) -> list[tuple[float, float]]:
    """Seconds and errors at ever tighter settings, until one is too slow."""
    first, points = solver.first_exponent, []
    for setting in [None] if first is None else [10.0 ** (first + 2 - 2 * k) for k in range(STEPS)]:
        budget = Budget(time_limit, 3 if solver is OURS else 1)
        if (trial := referee.run(solver, setting, budget)) is None:
            break
        points.append((trial.seconds, max(referee.error(trial), LEAST_ERROR)))
    return points


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers.tradeoff", description=__doc__
    )
    parser.add_argument("case", choices=CASES, metavar="CASE", help="such as path/wide")
    parser.add_argument("file", help="the picture to write")
    parser.add_argument("--time-limit", type=float, default=10, metavar="SECONDS")
    arguments = parser.parse_args()

    figure = Figure((7, 3.8), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log")
    with closing(Runner()) as runner:
        referee = Referee(CASES[arguments.case], runner)
        for solver in (OURS, *PEERS.values()):
            if solver.accepts(referee.problem) and (
                points := trace(referee, solver, arguments.time_limit)
            ):
                style = {"marker": "*", "markersize": 16} if solver is OURS else {"marker": "o"}
                axes.plot(*zip(*points, strict=True), label=solver.name, **style)
    axes.axhline(ACCURACY, color="grey", linestyle=":", label="accurate")
    axes.set(
        title="{} penalties on {:,} × {:,}".format(
            len(referee.problem.alphas), *referee.problem.X.shape
        ),
        xlabel="seconds",
        ylabel="worst relative excess over the optimum",
    )
    axes.xaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(arguments.file, dpi=130)


if __name__ == "__main__":
    main()
