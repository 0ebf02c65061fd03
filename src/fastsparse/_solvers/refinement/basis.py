"""A well-conditioned basis for the span of some columns, however near to dependent they are.

A Gram matrix cannot tell what little the other columns leave of a nearly dependent one. So that
*remainder* is formed from the rows, in twice float64's precision, and takes the column's place.
If it is no more than the rounding of X's own values, the column is dependent.
"""

from copy import copy
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack, solve_triangular

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._design.rounding import DATA_ROUNDING
from fastsparse._memory import require_memory
from fastsparse._solvers.refinement.columns import RawColumns
from fastsparse._solvers.refinement.curvature import Curvature

# The least squared distance from the span that a Gram matrix is trusted with. A smaller one forms
# fewer remainders, but leaves fewer digits.
LEAST_PIVOT = 1e-4
MOST_ROUNDS = 24  # each gains that factor, and every other one may only sharpen the remainders
PROJECTIONS = 4  # each leaves the share of a move that the ridge term has of the curvature
PRECEDENCE = 30  # of the intercepts, in the pivoting


@dataclass(frozen=True)
class Remainders:
    """Some coefficients, each less its regression on a basis."""

    members: Indices
    directions: Floats
    moves: Floats  # of the linear predictor
    errors: Floats  # what is left out of the moves, as only rounding in X
    squares: Floats  # of their lengths, with the penalty's share
    rounding: Floats  # the length that rounding in X's values could give them
    are_null: Mask

    def __getitem__(self, chosen: Indices | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))


class Basis:
    """The `plain` columns, then the `combined` remainders. Their Gram matrix is LL' for `factor`.

    It spans the first count coefficients, of which the first `leading` are intercepts.
    """

    def __init__(
        self, curvature: Curvature, count: int, leading: int, gram: Floats | None = None
    ) -> None:
        self.curvature = curvature
        gram = curvature.gram(count) if gram is None else gram
        norms = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        norms[:leading] /= PRECEDENCE
        self.plain, self.factor = _pivoted_factor(gram, norms, LEAST_PIVOT)
        self.combined = self.dependent = self._measure(self.plain[:0], self._units(self.plain[:0]))
        rest = np.setdiff1d(np.arange(count), self.plain, assume_unique=True)
        require_memory(4 * len(rest) * curvature.metric.v.size, "resolving X's dependent columns")
        directions, products = self._units(rest), gram[np.ix_(rest, self.plain)]
        for _ in range(MOST_ROUNDS):
            if not len(rest):
                return
            left = self._measure(rest, directions - self.directions(self.solve(products)))
            self.dependent += left[left.are_null]
            left, products = self._take_in(left[~left.are_null], norms)
            rest, directions = left.members, left.directions
        raise ArithmeticError("X's columns could not be told from dependent ones")

    @property
    def members(self) -> Indices:
        """The coefficient that each vector of the basis stands for."""
        return np.append(self.plain, self.combined.members)

    def directions(self, coordinates: Floats) -> Floats:
        """The coefficients that make these combinations of the basis."""
        directions = coordinates[..., len(self.plain) :] @ self.combined.directions
        directions[..., self.plain] += coordinates[..., : len(self.plain)]
        return directions

    def moves(self, coordinates: Floats) -> Floats:
        """The move of the linear predictor that each row of coordinates makes."""
        plain = np.zeros((len(coordinates), len(self.curvature.places)))
        plain[:, self.plain] = coordinates[:, : len(self.plain)]
        combined = np.tensordot(coordinates[:, len(self.plain) :], self.combined.moves, 1)
        return self.curvature.moves(plain) + combined

    def correlate(self, duals: Floats, slopes: Floats) -> Floats:
        """X'r + slopes, along each vector of the basis; for one r or for several."""
        plain = (self.curvature.correlate(duals) + slopes)[..., self.plain]
        combined = np.tensordot(duals, self.combined.moves, ([-2, -1], [1, 2]))
        return np.concatenate([plain, combined + slopes @ self.combined.directions.T], axis=-1)

    def along(self, slopes: Floats) -> Floats:
        """A linear function of the coefficients, along each vector of the basis."""
        return np.append(slopes[self.plain], self.combined.directions @ slopes)

    def whiten(self, products: Floats) -> Floats:
        """From products with the basis to those with an orthonormal one."""
        if not products.size:
            return products
        return solve_triangular(self.factor, products.T, lower=True, check_finite=False).T

    def solve(self, products: Floats) -> Floats:
        """The coordinates of a projection, from its products with the basis."""
        return lapack.dpotrs(self.factor, products.T, lower=1)[0].T if products.size else products

    def terms(self, left: Remainders) -> Floats:
        """The length of each column's part in each remainder; 0 where it is only rounding error."""
        terms = np.abs(left.directions) * self.curvature.norms
        return terms * (terms > left.rounding[:, None])

    def widened(self, columns: RawColumns, outputs: Indices, places: Indices) -> Self:
        """The same basis, among further coefficients that follow its own and have no penalty."""
        old, wider = self.curvature, copy(self)
        padding = (0, len(places) - len(old.places))
        root = np.pad(old.penalty_root, [(0, 0)] * (old.penalty_root.ndim - 1) + [padding])
        wider.curvature = Curvature(columns, outputs, places, old.metric, root)
        directions = np.pad(self.combined.directions, [(0, 0), padding])
        wider.combined = replace(self.combined, directions=directions)
        return wider

    def remainders(self, members: Indices) -> Remainders:
        """Of coefficients outside the basis. The second round removes the first one's error."""
        left = self._measure(members, self._units(members))
        for _ in range(2):
            regression = self.directions(self.solve(self._products(left)))
            left = self._measure(members, left.directions - regression)
        return left

    def orthogonal(self, left: Remainders) -> Remainders:
        """Without what rounding their directions has left of them in the span."""
        coordinates = self.solve(self._products(left))
        directions = left.directions - self.directions(coordinates)
        return replace(left, directions=directions, moves=left.moves - self.moves(coordinates))

    def _units(self, members: Indices) -> Floats:
        return np.equal.outer(members, np.arange(len(self.curvature.places))).astype(float)

    def _measure(self, members: Indices, directions: Floats) -> Remainders:
        curvature, v = self.curvature, self.curvature.metric.v
        moves = curvature.moves(directions)
        squares, errors = np.einsum("dki,dki,ki->d", moves, moves, v), np.zeros(moves.shape)
        penalised = (curvature.root_times(directions) ** 2).sum(axis=1)
        rounding = DATA_ROUNDING * (np.abs(directions) @ curvature.norms)
        faint = squares <= rounding**2
        penalty_rounding = DATA_ROUNDING * curvature.penalty_length(directions)
        real = directions * (np.abs(directions) * curvature.norms > rounding[:, None])
        resisted = np.minimum(penalised, (curvature.root_times(real) ** 2).sum(axis=1))
        are_null = faint & (resisted <= squares + penalty_rounding**2)
        errors[faint], moves[faint] = moves[faint], 0
        # Its part in the span is real, however short it is.
        for _ in range(PROJECTIONS if penalised[faint].any() else int(faint.any())):
            products = self.correlate(errors[faint] * v, 0 * directions[faint])
            inside = self.moves(self.solve(products))
            errors[faint], moves[faint] = errors[faint] - inside, moves[faint] + inside
        squares[faint] = np.einsum("dki,dki,ki->d", moves[faint], moves[faint], v)
        return Remainders(
            members, directions, moves, errors, squares + penalised, rounding, are_null
        )

    def _products(self, left: Remainders) -> Floats:
        curvature = self.curvature
        slopes = curvature.root_transposed_times(curvature.root_times(left.directions))
        return self.correlate(left.moves * curvature.metric.v, slopes)

    def _take_in(self, left: Remainders, norms: Floats) -> tuple[Remainders, Floats]:
        """Add the longest remainders to the basis. Return the others, and their products."""
        products = self._products(left)
        if not len(left.members):
            return left, products
        moves = (left.moves * np.sqrt(self.curvature.metric.v)).reshape(len(left.members), -1)
        penalty_moves, known = self.curvature.root_times(left.directions), self.whiten(products)
        gram, norms = moves @ moves.T + penalty_moves @ penalty_moves.T, norms[left.members]
        least = LEAST_PIVOT * (left.squares / norms**2).max()
        taken, factor = _pivoted_factor(gram - known @ known.T, norms, least)
        above = np.zeros((len(self.factor), len(taken)))
        self.factor = np.block([[self.factor, above], [known[taken], factor]])
        self.combined += left[taken]
        rest = np.setdiff1d(np.arange(len(gram)), taken, assume_unique=True)
        return left[rest], np.hstack([products[rest], gram[np.ix_(rest, taken)]])


def _pivoted_factor(gram: Floats, norms: Floats, least: float) -> tuple[Indices, Floats]:
    """The columns with a pivot above least, in units of their norms, and their Cholesky factor."""
    scaled = gram / norms / norms[:, None]
    if not scaled.diagonal().max(initial=0) > least:  # LAPACK takes any first pivot
        return np.empty(0, np.intp), np.empty((0, 0))
    triangle, pivots, rank, _ = lapack.dpstrf(scaled.T, tol=least, lower=1, overwrite_a=True)
    taken = pivots[:rank].astype(np.intp) - 1
    return taken, np.tril(triangle[:rank, :rank]) * norms[taken, None]
