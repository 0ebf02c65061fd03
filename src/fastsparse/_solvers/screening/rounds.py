"""Runs on one X, taking turns so that they share every pass over it."""

from collections.abc import Sequence

from fastsparse._arrays import Floats
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.screening.planner import Forecaster, Navigator
from fastsparse._solvers.screening.run import Run
from fastsparse._solvers.screening.scan import scan_together
from fastsparse._solvers.screening.screen import Screen
from fastsparse._solvers.sets.screened import ScreenedSet

# With less work than this in a pass, reviewing a scan is many short calls, and threads that share
# the reviews lose more by handing the GIL back and forth than they gain.
SHARED_REVIEW = 2e7


def open_runs(
    sets: Sequence[ScreenedSet], grids: Sequence[Floats | DefaultGrid], n_runs: int
) -> list[Run]:
    """There will be n_runs in all, with those that are resumed."""
    matrix, team = sets[0].matrix, sets[0].team
    screens = {penalty: Screen(matrix, penalty, team) for penalty in {own.penalty for own in sets}}

    def open_run(k: int) -> Run:
        own, planner = sets[k], Forecaster if sets[k].penalty.is_convex else Navigator
        screen = screens[own.penalty].without_copies(own.gathered.weights)
        return Run(screen, planner(screen, own, n_runs), own, grids[k])

    return team.map(open_run, range(len(sets)), 40 * matrix.shape[1] * len(sets) - 4e6)


def take_turn(runs: list[Run]) -> None:
    """Solve a batch of each run, and check them all in one pass."""
    matrix, team = runs[0].working_set.matrix, runs[0].working_set.team
    work = matrix.pass_work * len(runs) / 4
    solving = sum(run.batch_work for run in runs)
    matrix.prefetch([run.columns() for run in runs], team)
    probes = [
        probe for probe in team.map(Run.advance, runs, max(work, solving)) if probe is not None
    ]
    waiting = [run for run in runs if not run.finished]
    if waiting:
        scans = scan_together(matrix, probes, team)
        shared = work if matrix.pass_work > SHARED_REVIEW else 0
        team.map(lambda k: waiting[k].review(scans[k]), range(len(waiting)), shared)
