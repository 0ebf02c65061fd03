"""Least squares on the columns that screening has gathered."""

from typing import Self

import numpy as np

from fastsparse import _strategy as strategy
from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.solvers.quadratics import GramQuadratic, Quadratic
from fastsparse._penalties.penalty import Penalty
from fastsparse._solvers.problem import Effort, Observations
from fastsparse._solvers.sets.screened import ScreenedSet
from fastsparse._team import Team


class LeastSquaresSet(ScreenedSet):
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
        by_output = np.ascontiguousarray(self.outputs.split(coefs).swapaxes(0, 1)).reshape(shape)
        ys = np.tile(self._ys, (len(coefs), 1)) if len(self._ys) > 1 else self._ys
        residuals = self.gathered.residuals(ys, by_output, self.team)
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
            new = [self.gathered.correlate(y, held) for y in self._ys]
            self._linear, self.held = np.concatenate([self._linear[:, :held], new], axis=1), size
        ys = zip(self._linear[:, :size], self._squares, strict=True)
        return self.outputs.stack([GramQuadratic(gram[:size, :size], *y) for y in ys])

    def _grid_workers(self, n_alphas: int) -> int:
        """With a factor, each solution costs too little beside the first."""
        threads = self.team.threads_for(30 * self._pass_work() * n_alphas)
        return 1 if self._uses_gram() else strategy.grid_workers(threads, n_alphas, 1)

    def _twin(self) -> Self:
        self.quadratic()  # so that no two threads bring in columns that are at rest
        return super()._twin()
