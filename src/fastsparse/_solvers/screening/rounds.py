"""Runs on one X, taking turns so that they share every pass over it."""

from collections.abc import Sequence

from fastsparse._arrays import Floats
from fastsparse._design.matrix import Scannable
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.screening.planner import Forecaster, Navigator
from fastsparse._solvers.screening.run import Run
from fastsparse._solvers.screening.scan import scan_together
from fastsparse._solvers.screening.screen import Screen
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._solvers.solutions import Solutions
from fastsparse._team import Team

# With less work than this in a pass, reviewing a scan is many short calls, and threads that share
# the reviews lose more by handing the GIL back and forth than they gain.
SHARED_REVIEW = 2e7


def solve_screened(
    sets: Sequence[ScreenedSet], grids: Sequence[Floats | DefaultGrid]
) -> list[Solutions]:
    matrix, team = sets[0].matrix, sets[0].team
    screens = {penalty: Screen(matrix, penalty, team) for penalty in {own.penalty for own in sets}}
    runs = []
    for own, grid in zip(sets, grids, strict=True):
        screen, planner = screens[own.penalty], Forecaster if own.penalty.is_convex else Navigator
        runs.append(Run(screen, planner(screen, own, len(sets)), own, grid))
    while going := [run for run in runs if not run.finished]:
        _take_turn(matrix, going, team)
    return [run.solutions() for run in runs]


def _take_turn(matrix: Scannable, runs: list[Run], team: Team) -> None:
    """Solve a batch of each run, and check them all in one pass."""
    work = matrix.pass_work * len(runs) / 4
    matrix.prefetch([run.columns() for run in runs], team)
    probes = [probe for probe in team.map(Run.advance, runs, work) if probe is not None]
    waiting = [run for run in runs if not run.finished]
    if waiting:
        scans = scan_together(matrix, probes, team)
        shared = work if matrix.pass_work > SHARED_REVIEW else 0
        team.map(lambda k: waiting[k].review(scans[k]), range(len(waiting)), shared)
