"""A family's loss restricted to a working set. `_kernels/proximal.pyx` has the method."""

from copy import copy
from functools import partial
from typing import Self

import numpy as np

from fastsparse._arrays import Floats, Indices, aligned_zeros
from fastsparse._design.stacked import stacked
from fastsparse._kernels.hessian import Hessian
from fastsparse._kernels.newton import Meter
from fastsparse._kernels.penalties import Penalty as CompiledPenalty
from fastsparse._kernels.proximal import ProximalNewton
from fastsparse._kernels.quadratics import Quadratic
from fastsparse._solvers.families import Likelihood
from fastsparse._solvers.penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations
from fastsparse._solvers.sets.screened import MOST_STRANDS, ScreenedSet
from fastsparse._solvers.sets.separation import Separation, SeparationError
from fastsparse._solvers.sets.working_set import WORST_START
from fastsparse._solvers.solutions import Stretch
from fastsparse._team import Team

# The gap is of second order in the coefficients' error, so they still gain from iterations after
# the proof. A single fit always gets those; a path shares out this much work.
POLISH_WORK = 2e6
LARGEST_LOSS = 1e100  # at the start; with more, the squares of gradients could overflow

# A long path on so few coefficients costs no more with all of them in than with screening. Threads
# can then each take a part of the grid, if it has enough alphas to repay the way down to its first.
FEW_MEMBERS, LEAST_PART = 128, 16
APPROACH_STEP, APPROACH_TOL = 12, 1e-2  # that way stops at every so many alphas, and roughly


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
        assert isinstance(data.family, Likelihood)
        self._family, self._separation = data.family, Separation(data.matrix, data.family)
        self._admit_forced()
        offset = np.zeros(data.y.shape) if data.offset is None else data.offset
        # The kernel's intercepts are measured from these, and so start at 0.
        self._base = np.zeros(self._family.shape)
        if fit_intercept:
            self._base = self._null_intercepts(data, offset)
        self._rows = self._padded(data.y, offset + self._base)
        self._saturated = self._family.saturated_loss(data.y, self.gathered.weights)
        self._polish = np.inf if n_alphas == 1 else POLISH_WORK / n_alphas
        self._open_kernels()

        self._start_loss = self._current_loss()
        if not self._start_loss < LARGEST_LOSS:
            raise ValueError(
                "offset or bounds make the expected counts too large to compute with; an offset "
                "is the logarithm of an exposure, and fit_intercept=True absorbs its level"
            )
        plain_loss = self._family.plain_loss(data.y, self.gathered.weights)
        if fit_intercept and (data.offset is not None or len(self.columns)):
            self._start_loss = float(self.solve_start().losses[0])
        self.null_loss = min(self._start_loss, plain_loss)

    def admit_few(self) -> None:
        """Before a long path, take every column if there are few."""
        if self.largest_size <= FEW_MEMBERS and not self.effort.max_features:
            self.admit(np.setdiff1d(np.arange(self.largest_size), self.columns))

    def _open_kernels(self) -> None:
        compiled = self._family.kernel(*self._rows, self._saturated)
        self._hessian = Hessian(compiled, self.gathered.centred, self.team.split)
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

    def solver(self, penalty: CompiledPenalty) -> ProximalNewton:
        gram = self._gram_storage()
        if self._attached is not self.columns or self._hessian.explicit != (gram is not None):
            sources, outputs = self.outputs.sources, self.outputs.outputs
            self._hessian.attach(
                self.gathered.reweighable(sources, outputs, self._gram_work()), gram
            )
            self._attached = self.columns
        refuse = partial(self._separation.refuse, self.columns)
        self._newton.attach(penalty, self.factor, self.coef, refuse)
        return self._newton

    def solve(
        self, alphas: Floats, tols: Floats, penalty: CompiledPenalty | None = None
    ) -> Stretch:
        """Once every column is in, threads share out the grid. This set takes its last part."""
        threads = self.team.threads_for(len(alphas) * self._pass_work() / 2)
        count = min(threads, len(alphas) // LEAST_PART, MOST_STRANDS)
        unlimited = penalty is None and self.effort.max_features is None and self._uses_gram()
        if count < 2 or len(self.columns) < self.largest_size or not unlimited:
            return super().solve(alphas, tols, penalty)
        strands = [*(self._twin() for _ in range(count - 1)), self]
        # The later parts are shorter, since their models are larger.
        cuts = (len(alphas) * np.linspace(0, 1, count + 1) ** 0.8).astype(int)

        def follow(k: int) -> Stretch:
            way, part = alphas[: cuts[k]][::-APPROACH_STEP][::-1], slice(cuts[k], cuts[k + 1])
            route = np.append(way, alphas[part])
            route_tols = np.append(np.full(len(way), APPROACH_TOL), tols[part])
            return ScreenedSet.solve(strands[k], route, route_tols)[len(way) :]

        parts = self.team.map(follow, range(count), np.inf)
        coefs, intercepts, reports = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("coefs", "intercepts", "reports")
        )
        return Stretch(alphas, self.columns, coefs, intercepts, reports)

    def _twin(self) -> Self:
        """A set at the same solution, on the same gathered columns, for another thread."""
        twin = copy(self)
        twin.coef, twin.earlier = self.coef.copy(), self.coef.copy()
        twin.meter, twin.factor = Meter(self.team.checkpoint), None
        twin._gram = aligned_zeros(0, 0)
        twin._open_kernels()
        twin._newton.intercept[:] = self._newton.intercept
        twin.restart(self.coef)
        return twin

    def _follow(
        self,
        alphas: Floats,
        tols: Floats,
        penalty: CompiledPenalty | None,
        coefs: Floats,
        reports: Floats,
    ) -> int:
        scanned = len(self.columns) < self.largest_size
        self._newton.make_room(len(alphas), len(alphas) if scanned else 1)
        return super()._follow(alphas, tols, penalty, coefs, reports)

    def quadratic(self) -> Quadratic:
        return self.solver(self.penalty.on(self.columns)).quadratic()

    def residuals(self, coefs: Floats) -> Floats:
        """The dual points of the latest solutions."""
        return self._newton.found_duals[: len(coefs)]

    def intercepts(self, coefs: Floats) -> Floats:
        found = self._newton.found_intercepts[: len(coefs)].reshape(-1, *self._family.shape)
        found = found + self._base - self._subtracted(coefs)
        return found - found.mean(axis=1, keepdims=True) if self._family.coupled else found

    def _current_loss(self) -> float:
        return self.solver(self.penalty.on(self.columns)).current_loss()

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
            coefs, matrix = self.coef[None], stacked(data.matrix, self._family.shape)
            forced = matrix.predict(self.columns, coefs, self.team) - self._subtracted(coefs)
            offset = offset + forced[:, 0]
        with np.errstate(divide="ignore"):
            intercepts = self._family.null_intercepts(data.y, offset, self.gathered.weights)
        if not np.isfinite(intercepts).all():
            raise SeparationError(
                "y is too rare for the folds: one of them trains on no counts, or on no rows of "
                "some class. Choose other folds"
            )
        return intercepts

    def _padded(self, y: Floats, offset: Floats) -> tuple[Floats, Floats, Floats]:
        """These, with a row for each output, and the weights' roots, as long as the columns are."""
        n, count = len(y), self._family.n_outputs
        rows = aligned_zeros(2 * count + 1, n)
        rows[:count, :n], rows[count:-1, :n], rows[-1, :n] = y.T, offset.T, self.gathered.roots
        return rows[:count], rows[count:-1], rows[-1]
