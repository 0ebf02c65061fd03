"""Ridge's held-out error for every row, from one spectrum."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._solvers.errors import linear_predictions
from fastsparse._solvers.linear.ridge import Ridge
from fastsparse._solvers.linear.spectrum import Spectrum
from fastsparse._solvers.linear.standard import Standard
from fastsparse._solvers.linear.system import System

# A leverage closer to 1 than this has lost the digits that the formula divides by.
LEAST_ROOM = 1e-6


def leave_one_out(
    ridge: Ridge, standard: Standard, spectrum: Spectrum, alphas: Floats
) -> Iterator[tuple[slice, Floats]]:
    """A few rows at a time, their held-out errors times the roots of their weights, by alpha.

    Row i's error is rᵢ / (1 - hᵢ). Both are their value at an alpha of 0 plus alpha times a sum
    over the spectrum. If X can fit any y they start from 0, and alpha cancels, which gives the
    limit at 0 too. A row that all but decides a coefficient alone is really left out.
    """
    system, free = standard.system, len(standard.free_basis)
    weights, intercept = system.observations.unit_weights(), system.problem.fit_intercept
    inverses = 1 / (spectrum.squares + alphas[:, None])
    vectors = np.concatenate([standard.free_basis, spectrum.left])
    targets = vectors @ (system.target if standard.qr is None else standard.qr.target)
    fits_any_y = len(vectors) + intercept >= system.n
    multiply, slopes = system.team.multiply, 1 if fits_any_y else alphas[:, None]
    for rows, basis in standard.in_rows(vectors, 4 * len(alphas)):
        squares = basis * basis
        room = 1 - intercept * weights[rows] - squares[:free].sum(axis=0)
        errors = multiply(inverses * targets[free:] * slopes, basis[free:])
        rooms = multiply(inverses * slopes, squares[free:])
        if not fits_any_y:
            errors += system.target[rows] - targets @ basis
            rooms += room - squares[free:].sum(axis=0)
        doubtful = (room if fits_any_y else rooms[-1]) < LEAST_ROOM
        rooms[:, doubtful] = 1
        errors /= rooms
        for place in doubtful.nonzero()[0].tolist():
            errors[:, place] = _refitted(ridge, rows.start + place, alphas)
        yield rows, errors


def _refitted(ridge: Ridge, row: int, alphas: Floats) -> Floats:
    system, data = ridge.system, ridge.system.observations
    weight, own = data.unit_weights()[row], data.take_rows(np.array([row]))
    others = data.take_rows(np.delete(np.arange(system.n), row))
    problem = replace(system.problem, data=others, standardize=False)
    solver = Ridge(System(problem, system.team), ridge.weights, len(alphas))
    models = solver.solve_exactly(alphas / (1 - weight))
    return (own.y - linear_predictions(own, models, system.team)[0]) * np.sqrt(weight)
