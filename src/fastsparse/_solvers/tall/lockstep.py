"""Each task takes a step, and one pass then serves them all."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Mask
from fastsparse._kernels.solvers.chord import Chord
from fastsparse._kernels.solvers.meter import Meter
from fastsparse._kernels.solvers.row_blocks import DIVERGENCE, LOSS, LOSS_AHEAD
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.grid import DefaultGrid
from fastsparse._solvers.problem import Observations
from fastsparse._solvers.solutions import DenseSolutions, Solutions
from fastsparse._solvers.tall.blocks import RowBlocks
from fastsparse._solvers.task import Task, adapt
from fastsparse._team import Team

RESOLUTION = 1e-6  # of a column's square: what centring must leave of it


def could_share_rows(task: Task) -> bool:
    data, family = task.problem.data, task.problem.family
    if family.is_least_squares or family.shape or not family.is_sum_over_rows:
        return False
    assert isinstance(data, Observations)
    is_plain = task.penalty.is_convex and task.effort.max_features is None and not task.solver
    is_begun = bool(task.state and task.state.solutions)
    has_steps = len(task.grid) > isinstance(task.grid, DefaultGrid)  # past the start
    return is_plain and has_steps and strategy.shares_rows(data.matrix, len(task.grid), is_begun)


def solve_in_lockstep(tasks: Sequence[Task], team: Team) -> list[Solutions | None]:
    """As much of each one's grid, which is an array, as gives no trouble.

    The tasks differ only in their weights, penalties and efforts.
    """
    first, rows = tasks[0].problem, [task.problem.observations for task in tasks]
    p, centred = first.n_features, first.fit_intercept
    centres = rows[0].matrix.moments(rows[0].unit_weights()[None], team)[0][0] * centred
    if (blocks := RowBlocks.of(rows, centres, team)) is None:
        return [None] * len(tasks)
    penalties = adapt([(task.problem, task.penalty) for task in tasks], team)
    chords = [_open(*own, centres, team) for own in zip(tasks, penalties, strict=True)]
    going, wasted = np.arange(len(tasks)), np.full(len(tasks), np.inf)
    cost = strategy.steps_per_hessian(p)
    constants = cache(lambda k: _constants(rows[k], centred, team))
    while len(going):
        points = np.array([chords[k].points for k in going])
        scales = np.array([chords[k].dual_scale for k in going])
        renews = wasted[going] >= cost
        sums, hessians = blocks.sums(going, points, scales, renews)
        renewed = dict(zip(going[renews].tolist(), hessians, strict=True))
        for k, own in zip(going.tolist(), sums, strict=True):
            chord, solved = chords[k], chords[k].solved
            chord.review(own[LOSS], own[DIVERGENCE], blocks.saturated[k])
            team.progress.advance((chord.solved - solved) / len(chord.coefs))
            is_over = chord.has_given_up or chord.solved == len(chord.coefs)
            if is_over or (
                k in renewed and not _renew(chord, renewed[k], centred, partial(constants, k))
            ):
                going = going[going != k]
                continue
            wasted[k] = 0 if k in renewed else wasted[k] + chord.steps**2
            chord.step(own[: p + 1], own[LOSS_AHEAD])
            wasted[k] += (
                (chord.is_zigzagging and len(tasks) == 1) * cost / 2
            )  # a fold's is not seen
    return [_solutions(chord, task, centres) for chord, task in zip(chords, tasks, strict=True)]


def _open(task: Task, penalty: Penalty, centres: Floats, team: Team) -> Chord:
    data, effort, columns = task.problem.observations, task.effort, np.arange(len(centres))
    start = np.append(np.zeros(len(centres)) if effort.warm_start is None else effort.warm_start, 0)
    penalty.confine(columns, start[:-1])
    if task.problem.fit_intercept:
        offset = np.zeros(len(data.y)) if data.offset is None else data.offset
        if task.state and (done := task.state.solutions):
            start[-1] = done.intercepts[-1] + centres @ start[:-1]
        else:
            with np.errstate(divide="ignore"):
                start[-1] = data.family.null_intercepts(data.y, offset, data.unit_weights())
    assert isinstance(task.grid, np.ndarray)
    kernel, meter = penalty.kernel(columns), Meter(team.checkpoint)
    return Chord(kernel, task.grid, effort.tol, effort.max_iter, start, meter)


def _renew(
    chord: Chord, hessian: Floats, has_intercept: bool, constants: Callable[[], Mask]
) -> bool:
    """Eliminate the intercept. It fails if that loses a column which is not constant."""
    curvature = hessian[-1, -1] if has_intercept else np.inf
    if not (curvature > 0 and np.isfinite(hessian).all()):
        return False
    means = hessian[-1, :-1] / curvature
    gram = hessian[:-1, :-1] - np.outer(means, hessian[-1, :-1])
    is_flat = gram.diagonal() <= RESOLUTION * hessian.diagonal()[:-1]
    gram[is_flat] = gram[:, is_flat] = 0
    chord.take_hessian(gram, means, curvature)
    return not is_flat.any() or bool(constants()[is_flat].all())


def _constants(data: Observations, has_intercept: bool, team: Team) -> Mask:
    [means], [variances] = data.matrix.moments(data.unit_weights()[None], team)
    return (variances == 0) & (has_intercept | (means == 0))


def _solutions(chord: Chord, task: Task, centres: Floats) -> Solutions | None:
    if not (count := chord.solved):
        return None
    assert isinstance(task.grid, np.ndarray)
    coefs = chord.coefs[:count, :-1].copy()
    intercepts = chord.coefs[:count, -1] - np.einsum("kj,j->k", coefs, centres)
    columns = np.arange(len(centres))
    return DenseSolutions(
        task.grid[:count], columns, coefs, intercepts, chord.reports[:count]
    ).compressed()
