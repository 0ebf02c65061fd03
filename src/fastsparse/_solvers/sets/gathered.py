"""Least squares on the columns that screening has gathered."""

from copy import copy

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.newton import Meter
from fastsparse._kernels.penalties import Penalty as CompiledPenalty
from fastsparse._kernels.quadratics import GramQuadratic, Quadratic
from fastsparse._solvers.penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations
from fastsparse._solvers.sets.screened import MOST_STRANDS, ScreenedSet
from fastsparse._solvers.sets.working_set import WorkingSet
from fastsparse._team import Team


class GatheredSet(ScreenedSet):
    """Least squares on screened columns."""

    shares_gram = True

    def __init__(
        self, data: Observations, fit_intercept: bool, penalty: Penalty, effort: Effort, team: Team
    ) -> None:
        super().__init__(data, fit_intercept, penalty, effort, team)
        centred = [data.centred_response(fit_intercept, k) for k in range(self.outputs.count)]
        self._ys = np.array([y for y, _ in centred])
        self._y_means = np.reshape([mean for _, mean in centred], data.family.shape)
        self._squares = [float((y * y).sum()) for y in self._ys]
        self.null_loss = sum(self._squares) / 2
        self._linear = np.empty((len(centred), 0))  # for the columns that are held

    def _keep_held(self, kept: Indices) -> None:
        super()._keep_held(kept)
        self._linear = self._linear.take(kept[: self.held], axis=1)

    def residuals(self, coefs: Floats) -> Floats:
        shape = len(coefs) * len(self._ys), len(self.gathered)
        lanes = np.ascontiguousarray(self.outputs.split(coefs).swapaxes(0, 1)).reshape(shape)
        ys = np.tile(self._ys, (len(coefs), 1)) if len(self._ys) > 1 else self._ys
        residuals = self.gathered.residuals(ys, lanes, self.team)
        residuals *= self.gathered.roots
        self.gathered.rest()
        return residuals.reshape(len(coefs), -1)

    def intercepts(self, coefs: Floats) -> Floats:
        return self._y_means - self.outputs.at_point(coefs, self.gathered.means)

    def quadratic(self) -> Quadratic:
        gram = self._gram_storage()
        if gram is None:
            return self.outputs.stack([self.gathered.quadratic(y) for y in self._ys])
        size, held = len(self.gathered), self.held
        if size > held:
            self.gathered.extend_gram(gram, held, self.team)
            zeros = np.zeros(size - held)
            new = [self.gathered.quadratic(y, held).gradient_at(zeros) for y in self._ys]
            self._linear, self.held = np.concatenate([self._linear[:, :held], new], axis=1), size
        ys = zip(self._linear[:, :size], self._squares, strict=True)
        return self.outputs.stack([GramQuadratic(gram[:size, :size], *y) for y in ys])

    def _follow(
        self,
        alphas: Floats,
        tols: Floats,
        penalty: CompiledPenalty | None,
        coefs: Floats,
        reports: Floats,
    ) -> int:
        threads = self.team.threads_for(30 * self._pass_work() * len(alphas))
        strands = min(threads, len(alphas), MOST_STRANDS)
        plain = penalty is None and self.effort.max_features is None
        if strands > 1 and plain and not self._uses_gram():
            return self._follow_in_strands(strands, alphas, tols, coefs, reports)
        return super()._follow(alphas, tols, penalty, coefs, reports)

    def _follow_in_strands(
        self, count: int, alphas: Floats, tols: Floats, coefs: Floats, reports: Floats
    ) -> int:
        """With no factor to share, threads take turns along the grid, each from its own copy."""

        def follow(first: int) -> int:
            strand, rows = copy(self), slice(first, None, count)
            strand.coef, strand.earlier = self.coef.copy(), self.earlier.copy()
            strand.meter = Meter(self.team.checkpoint)
            solved = WorkingSet._follow(
                strand, alphas[rows], tols[rows], None, coefs[rows], reports[rows]
            )
            return first + count * solved

        self._gram_storage()  # which frees it, and the factor
        solved = min(len(alphas), *self.team.map(follow, range(count), np.inf))
        if solved:
            self.earlier[:] = coefs[solved - 2] if solved > 1 else self.coef
            self.coef[:] = coefs[solved - 1]
        return solved
