"""A family's loss restricted to a working set. `_kernels/proximal.pyx` has the method."""

import numpy as np

from fastsparse._arrays import Floats, Indices, aligned_zeros
from fastsparse._kernels.hessian import Hessian
from fastsparse._kernels.penalties import Penalty as CompiledPenalty
from fastsparse._kernels.proximal import ProximalNewton, UnboundedError
from fastsparse._kernels.quadratics import Quadratic
from fastsparse._solvers.penalties import Penalty
from fastsparse._solvers.problem import Effort, Observations
from fastsparse._solvers.working_set import WORST_START, ScreenedSet
from fastsparse._team import Team

# The gap is of second order in the coefficients' error, so they still gain from iterations after
# the proof. A single fit always gets those; a path shares out this much work.
POLISH_WORK = 2e6


class LikelihoodSet(ScreenedSet):
    """Any other loss on screened columns. n_alphas is the length of the whole grid."""

    def __init__(
        self, data: Observations, fit_intercept: bool, penalty: Penalty, effort: Effort, team: Team,
        n_alphas: int,
    ) -> None:  # fmt: skip
        super().__init__(data, fit_intercept, penalty, effort, team)
        self._family, self._n = data.family, len(data.y)
        self._polish = np.inf if n_alphas == 1 else POLISH_WORK / n_alphas
        weights = self.gathered.weights
        offset = np.zeros(data.y.shape) if data.offset is None else data.offset
        # The kernel's intercepts are measured from these, and so start at 0.
        self._base = np.zeros(self._family.shape)
        if fit_intercept:
            self._base = self._null_intercepts(data.y, offset, weights)
        assert self._family.kernel is not None
        compiled = self._family.kernel(
            self._by_output(data.y), self._by_output(offset + self._base),
            self._by_output(self.gathered.roots)[0], self._family.saturated_loss(data.y, weights),
        )  # fmt: skip
        self._hessian = Hessian(compiled, fit_intercept, team.split)
        self._intercepts = np.zeros((2, self._family.n_outputs))  # the latest, and the one before
        # Each latest solution's intercepts, and its dual point, unless no column is left to check.
        self._found = np.empty((0, compiled.n_outputs))
        self._duals = np.empty((1, compiled.n_outputs * compiled.n))
        self._attached: Indices | None = None
        self.null_loss = 0.0
        self.null_loss = self.solver(self.penalty.on(self.columns)).current_loss()
        self.null_loss = float(self.solve_start().reports[0, 0])

    @property
    def held(self) -> int:
        return self._hessian.held

    @held.setter
    def held(self, count: int) -> None:
        self._hessian.held = count

    def start_from(self, coef: Floats) -> None:
        self.restart(coef)

    def restart(self, coef: Floats) -> None:
        """Go on from these coefficients, unless they fit so badly that Newton would crawl."""
        coef = coef.copy()
        self.penalty.confine(self.columns, coef)
        # Keep the mean of the linear predictor as it is, though sparse columns are not centred.
        moved = self.outputs.at_point((coef - self.coef)[None], self.gathered.shifts).ravel()
        count = self._hessian.n_intercepts
        self._intercepts[:, :count] = (self._intercepts[0] - moved + moved[count:].sum())[:count]
        super().restart(coef)
        solver = self.solver(self.penalty.on(self.columns))
        if not solver.current_loss() <= WORST_START * self.null_loss:
            self._intercepts[:] = 0
            super().restart(np.zeros(len(coef)))
            solver.current_loss()

    def solver(self, penalty: CompiledPenalty) -> ProximalNewton:
        gram = self._gram_storage()
        if self._attached is not self.columns or self._hessian.explicit != (gram is not None):
            sources, outputs = self.outputs.sources, self.outputs.outputs
            columns = self.gathered.reweighable(sources, outputs, self._work()[1])
            self._hessian.attach(columns, gram)
            self._attached = self.columns
        return ProximalNewton(
            self._hessian, penalty, self.factor, self.coef, self._intercepts, self.null_loss,
            self._polish, self.meter, self._found, self._duals,
        )  # fmt: skip

    def _follow(
        self, alphas: Floats, tols: Floats, penalty: CompiledPenalty | None, coefs: Floats,
        reports: Floats,
    ) -> int:  # fmt: skip
        scanned = len(self.columns) < self.largest_size
        self._found = np.empty((len(alphas), self._family.n_outputs))
        self._duals = np.empty((len(alphas) if scanned else 1, self._duals.shape[1]))
        try:
            return super()._follow(alphas, tols, penalty, coefs, reports)
        except UnboundedError:
            raise ValueError(
                f"columns of X that have no penalty {self._family.unbounded}, so no finite "
                "coefficients are best; give them a penalty (by alpha and penalty_factor, without "
                "relax) or bounds"
            ) from None

    def quadratic(self) -> Quadratic:
        return self.solver(self.penalty.on(self.columns)).quadratic()

    def residuals(self, coefs: Floats) -> Floats:
        """The dual points of the latest solutions."""
        duals = self._duals[: len(coefs)].reshape(len(coefs), self._family.n_outputs, -1)
        residuals = duals[..., : self._n] * self.gathered.roots
        if self.gathered.centred:  # X's means, however large, then play no part in a scan
            residuals -= residuals.sum(axis=2, keepdims=True) * self.gathered.weights
        return residuals.reshape(len(coefs), -1)

    def intercepts(self, coefs: Floats) -> Floats:
        found = self._found[: len(coefs)] + self._base
        subtracted = self.gathered.means - self.gathered.shifts
        found -= self.outputs.at_point(coefs, subtracted).reshape(found.shape)
        if self._hessian.n_intercepts in range(1, self._family.n_outputs):  # only differences count
            found -= found.mean(axis=1, keepdims=True)
        return found.reshape(len(coefs), *self._family.shape)

    def _null_intercepts(self, y: Floats, offset: Floats, weights: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            intercepts = self._family.null_intercepts(y, offset, weights)
        if not np.isfinite(intercepts).all():
            raise ValueError(
                "y is too rare for the folds: one of them trains on no counts, or on no rows of "
                "some class. Choose other folds"
            )
        return intercepts

    def _by_output(self, values: Floats) -> Floats:
        """A row for each output, padded as gathered columns are."""
        rows = values.reshape(self._n, -1).T
        padded = aligned_zeros(*rows.shape)
        padded[:, : self._n] = rows
        return padded
