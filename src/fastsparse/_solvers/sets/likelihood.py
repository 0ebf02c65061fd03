"""A family's loss restricted to a working set. `proximal_newton.pyx` has the method."""

from functools import partial
from typing import Self

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices, aligned_zeros
from fastsparse._kernels.penalties.penalty import PenaltyKernel
from fastsparse._kernels.solvers.hessian import Hessian
from fastsparse._kernels.solvers.proximal_newton import ProximalNewton
from fastsparse._kernels.solvers.quadratics import Quadratic
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._solvers.sets.separation import Separation, SeparationError
from fastsparse._solvers.sets.working_set import WORST_START
from fastsparse._solvers.solutions import DenseSolutions
from fastsparse._team import Team

# The gap is of second order in the coefficients' error, so they still gain from iterations after
# the proof. A single fit always gets those; a path shares out this much work.
POLISH_WORK = 2e6
LARGEST_LOSS = 1e100  # at the start; with more, the squares of correlations could overflow
HESSIANS = 4  # that an alpha takes, when they are what it lacks
LEAST_TURNS = 16  # alphas for each thread, to repay its own Hessians


class LikelihoodSet(ScreenedSet):
    """Any other loss on screened columns. n_alphas is the length of the whole grid."""

    def __init__(
        self,
        data: Observations,
        fit_intercept: bool,
        penalty: Penalty,
        effort: Effort,
        team: Team,
        n_alphas: int,
    ) -> None:
        super().__init__(data, fit_intercept, penalty, effort, team)
        self._separation = Separation(data.matrix, data.family)
        self._admit_forced()
        offset = np.zeros(data.y.shape) if data.offset is None else data.offset
        # The kernel's intercepts are measured from these, and so start at 0.
        self._base = np.zeros(self.family.shape)
        if fit_intercept:
            self._base = self._null_intercepts(data, offset)
        self._rows = self._padded(data.y, offset + self._base)
        self._n_alphas = n_alphas
        self._polish = np.inf if n_alphas == 1 else POLISH_WORK / n_alphas
        self._open_kernels()

        self._start_loss = self._current_loss()
        if not self._start_loss < LARGEST_LOSS:
            raise ValueError(
                "offset or bounds make the means too large to compute with; an offset "
                "is the logarithm of an exposure, and fit_intercept=True absorbs its level"
            )
        spread = self.family.spread(data.y, self.gathered.weights, fit_intercept)
        if fit_intercept and (data.offset is not None or len(self.columns)):
            self._start_loss = float(self.solve_start().losses[0])
        self.null_loss = min(self._start_loss, spread)

    def _open_kernels(self) -> None:
        compiled = self.family.kernel(*self._rows)
        self._hessian = Hessian(compiled, self.gathered.centred)
        self._newton = ProximalNewton(
            self._hessian, len(self.gathered.weights), self.meter, self._polish
        )
        self._attached: Indices | None = None

    @property
    def held(self) -> int:
        return self._hessian.held

    @held.setter
    def held(self, count: int) -> None:
        self._hessian.held = count

    def start_from(self, coef: Floats) -> None:
        if np.array_equal(coef, self.coef):  # the solution before it still shows the way on
            self._current_loss()
        else:
            self.restart(coef)

    def restart(self, coef: Floats) -> None:
        """Go on from these coefficients, unless they fit so badly that Newton would crawl."""
        coef, intercepts = coef.copy(), self._newton.intercept
        self.penalty.confine(self.columns, coef)
        # Keep the mean of the linear predictor as it is, though sparse columns are not centred.
        intercepts -= self.outputs.at_point((coef - self.coef)[None], self.gathered.shifts)[0]
        super().restart(coef)
        if not self._current_loss() <= WORST_START * self._start_loss:
            intercepts[:] = coef[:] = 0
            self.penalty.confine(self.columns, coef)
            super().restart(coef)
            self._current_loss()

    def solver(self, penalty: PenaltyKernel) -> ProximalNewton:
        gram = self._gram_storage()
        if self._attached is not self.columns or self._hessian.explicit != (gram is not None):
            sources, outputs = self.outputs.sources, self.outputs.outputs
            columns = self.gathered.kernel(sources, outputs, self.team)
            unshared = self.gathered.kernel(sources, outputs, None) if gram is None else None
            self._hessian.attach(columns, gram, self._gram_work(), unshared)
            self._attached = self.columns
        refuse = partial(self._separation.refuse, self.columns)
        self._newton.attach(penalty, self.factor, self.coef, refuse)
        return self._newton

    def go_back(self, models: DenseSolutions, k: int) -> None:
        if self.gathered.centred:
            own = models.intercepts[k] - self._base + self._subtracted(models.coefs[k][None])[0]
            self._newton.intercept[:] = own - own[-1] if self.family.coupled else own
        super().restart(models.coefs[k])

    def _gram_worth(self) -> float:
        is_dear = strategy.hessian_is_dear(self._gram_work(), self._pass_work(), self._n_alphas)
        return 0 if is_dear and self.outputs.count > 1 else super()._gram_worth()

    def patience(self) -> float:
        return HESSIANS * super().patience()

    def _grid_workers(self, n_alphas: int) -> int:
        """Only once every column is in, since each thread keeps its dual points to itself."""
        if len(self.columns) < self.largest_size or not self._uses_gram():
            return 1
        threads = self.team.threads_for(n_alphas * self._pass_work() / 2)
        return strategy.grid_workers(threads, n_alphas, LEAST_TURNS)

    def _twin(self) -> Self:
        twin = super()._twin()
        twin._open_kernels()
        twin._newton.intercept[:] = self._newton.intercept
        twin.restart(self.coef)
        return twin

    def _solve_alone(
        self, alphas: Floats, tols: Floats, penalty: PenaltyKernel | None = None
    ) -> DenseSolutions:
        scanned = len(self.columns) < self.largest_size
        self._newton.make_room(len(alphas), len(alphas) if scanned else 1)
        return super()._solve_alone(alphas, tols, penalty)

    def quadratic(self) -> Quadratic:
        return self.solver(self.penalty.kernel(self.columns)).quadratic()

    def residuals(self, coefs: Floats) -> Floats:
        """The dual points of the latest solutions."""
        return self._newton.found_duals[: len(coefs)]

    def intercepts(self, coefs: Floats) -> Floats:
        found = self._newton.found_intercepts[: len(coefs)].reshape(-1, *self.family.shape)
        found = found + self._base - self._subtracted(coefs)
        return found - found.mean(axis=1, keepdims=True) if self.family.coupled else found

    def _current_loss(self) -> float:
        return self.solver(self.penalty.kernel(self.columns)).current_loss()

    def _subtracted(self, coefs: Floats) -> Floats:
        """What centring the gathered columns has taken from the linear predictor."""
        return self.outputs.at_point(coefs, self.gathered.means - self.gathered.shifts)

    def _admit_forced(self) -> None:
        """Start on the bounds that exclude 0."""
        if np.any(required := self.penalty.required()):
            columns = np.broadcast_to(required, self.largest_size).nonzero()[0]
            self.penalty.confine(columns, coef := np.zeros(len(columns)))
            self.admit(columns[coef != 0])
            self.coef[:] = coef[coef != 0]

    def _null_intercepts(self, data: Observations, offset: Floats) -> Floats:
        if len(self.columns):
            coefs = self.coef[None]
            forced = self.matrix.predict(self.columns, coefs, self.team) - self._subtracted(coefs)
            offset = offset + forced[:, 0]
        with np.errstate(divide="ignore"):
            intercepts = self.family.null_intercepts(data.y, offset, self.gathered.weights)
        if not np.isfinite(intercepts).all():
            raise SeparationError(
                "y is too rare for the folds: one of them trains on no counts, or on no rows of "
                "some class. Choose other folds"
            )
        return intercepts

    def _padded(self, y: Floats, offset: Floats) -> tuple[Floats, Floats, Floats]:
        """These, with a row for each output, and the weights' roots, as long as the columns are."""
        n, count = len(y), self.family.n_outputs
        rows = aligned_zeros(2 * count + 1, n)
        rows[:count, :n], rows[count:-1, :n], rows[-1, :n] = y.T, offset.T, self.gathered.roots
        return rows[:count], rows[count:-1], rows[-1]
