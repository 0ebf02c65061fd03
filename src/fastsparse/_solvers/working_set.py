"""A loss restricted to a working set of columns, with the solver's state between calls."""

from abc import ABC, abstractmethod
from copy import copy

import numpy as np

from fastsparse._arrays import Floats, Indices, aligned_zeros
from fastsparse._design.matrix import capacity_for
from fastsparse._design.sums import Sums
from fastsparse._kernels.dense import keep_rows
from fastsparse._kernels.factor import Factor
from fastsparse._kernels.newton import Meter
from fastsparse._kernels.penalties import Penalty as CompiledPenalty
from fastsparse._kernels.quadratics import GramQuadratic, Quadratic
from fastsparse._kernels.solver import Descent, Solver
from fastsparse._solvers.outputs import Outputs
from fastsparse._solvers.penalties import Penalty
from fastsparse._solvers.problem import Effort, Observations, Stretch
from fastsparse._team import Team

SMALL_GRAM = 500  # columns whose Gram matrix is always affordable
LARGEST_GRAM = 16_000  # columns; 2 GB
WORST_START = 2  # times the null loss
MOST_STRANDS = 4  # with more, each strand's steps are too long to extrapolate


class WorkingSet(ABC):
    """Some columns of a problem, and the latest two solutions on them."""

    null_loss: float

    def __init__(self, columns: Indices, penalty: Penalty, effort: Effort, team: Team) -> None:
        self.columns, self.penalty, self.effort, self.team = columns, penalty, effort, team
        self.coef, self.earlier = np.zeros((2, len(columns)))
        self.alpha = self.earlier_alpha = np.nan
        self.factor: Factor | None = Factor()
        self.meter = Meter(team.checkpoint)

    @abstractmethod
    def quadratic(self) -> Quadratic: ...

    @abstractmethod
    def intercepts(self, coefs: Floats) -> Floats: ...

    def solver(self, penalty: CompiledPenalty) -> Descent:
        return Solver(self.quadratic(), penalty, self.factor, self.coef, self.meter)

    def patience(self) -> float:
        """The work after which `solve` should give way, so that a better form can take over."""
        return np.inf

    def restart(self, coef: Floats) -> None:
        """Go on from these coefficients."""
        self.coef[:] = self.earlier[:] = coef
        self.alpha = self.earlier_alpha = np.nan

    def start_from(self, coef: Floats) -> None:
        """Take up a warm start, unless it is so wild that rounding would swamp the way back."""
        gradient_at = self.quadratic().gradient_at
        self.restart(np.zeros(len(coef)))
        with np.errstate(all="ignore"):
            gain = (coef * (gradient_at(self.coef) + gradient_at(coef.copy()))).sum() / 2
        if self.null_loss - gain <= WORST_START * self.null_loss:
            self.restart(coef)

    def solve_start(self) -> Stretch:
        """Fit what no alpha can remove."""
        stretch = self.solve(np.zeros(1), np.zeros(1), self.penalty.at_start(self.columns))
        self.restart(self.coef)
        return stretch

    def start_alpha(self) -> float:
        """After `solve_start`: the least alpha at which none of these columns would move."""
        return self.penalty.start(self.columns, self.quadratic().gradient_at(self.coef))

    def solve(
        self, alphas: Floats, tols: Floats, penalty: CompiledPenalty | None = None
    ) -> Stretch:
        """Solve for each alpha in turn, stopping after a solution with too many features."""
        coefs, reports = np.empty((len(alphas), len(self.columns))), np.empty((len(alphas), 4))
        self.penalty.confine(self.columns, self.coef)
        solved = self._follow(alphas, tols, penalty, coefs, reports)
        if solved:
            self.earlier_alpha = alphas[solved - 2] if solved > 1 else self.alpha
            self.alpha = alphas[solved - 1]
        coefs = coefs[:solved]
        return Stretch(
            alphas[:solved], self.columns, coefs, self.intercepts(coefs), reports[:solved]
        )

    def _follow(
        self,
        alphas: Floats,
        tols: Floats,
        penalty: CompiledPenalty | None,
        coefs: Floats,
        reports: Floats,
    ) -> int:
        """Fill in rows of coefs and reports, and return how many."""
        limit = self.effort.max_features
        return self.solver(penalty or self.penalty.on(self.columns)).follow(
            alphas, tols, self.earlier, self.earlier_alpha, self.alpha, self.effort.max_iter,
            len(self.columns) if limit is None else limit, self.meter.work + self.patience(),
            coefs, reports,
        )  # fmt: skip


class SummedSet(WorkingSet):
    """Every column, or the given members, from their sums of products. Nothing is screened."""

    def __init__(
        self, sums: Sums, fit_intercept: bool, penalty: Penalty, effort: Effort, team: Team,
        members: Indices | None = None,
    ) -> None:  # fmt: skip
        self._outputs = Outputs(sums.n_features, sums.shape)
        if members is None:
            self._outputs.admit(members := np.arange(sums.n_features * self._outputs.count))
        else:
            sums = sums.take_columns(self._outputs.admit(members))
        super().__init__(members, penalty, effort, team)
        p, products = sums.n_features, sums.mean_products(fit_intercept)
        means = sums.means if fit_intercept else np.zeros(len(products))
        self._gram, self._means = products[:p, :p], means[:p]
        self._aim(products[p:], means[p:].reshape(sums.shape))

    def retargeted(self, products: Floats, mean: float) -> "SummedSet":
        """A fresh set on the same Gram matrix, for a y with these mean products with [X, y]."""
        other = copy(self)
        WorkingSet.__init__(other, self.columns, self.penalty, self.effort, self.team)
        other._aim(products[None], mean)
        return other

    def _aim(self, products: Floats, y_means: Floats | float) -> None:
        p = len(self._gram)
        squares = products.diagonal(p)
        self._quadratic = self._outputs.stack(
            [GramQuadratic(self._gram, products[k, :p], squares[k]) for k in range(len(squares))]
        )
        self.null_loss, self._y_means = squares.sum() / 2, y_means

    def quadratic(self) -> Quadratic:
        return self._quadratic

    def intercepts(self, coefs: Floats) -> Floats:
        return self._y_means - self._outputs.at_point(coefs, self._means)


class ScreenedSet(WorkingSet):
    """Columns copied from X as screening admits them, with their Gram matrix while that pays."""

    shares_gram = False  # between the outputs, so that it is on the columns and not the members
    held = 0  # the first of those, which the Gram matrix covers so far

    def __init__(
        self, data: Observations, fit_intercept: bool, penalty: Penalty, effort: Effort, team: Team
    ) -> None:
        super().__init__(np.empty(0, np.intp), penalty, effort, team)
        self.gathered = data.matrix.gather(data.unit_weights(), fit_intercept)
        self.n_features = data.matrix.shape[1]
        self.largest_size = self.n_features * data.family.n_outputs
        self.outputs = Outputs(self.n_features, data.family.shape)
        self._gram = aligned_zeros(0, 0)
        self._needs_gram = False
        self._n_rows = data.matrix.shape[0] * data.family.n_outputs
        self._gather_work = 10 * data.matrix.pass_work / self.n_features + 1e5

    @abstractmethod
    def residuals(self, coefs: Floats) -> Floats:
        """The vectors r, a row for each solution, whose X'r are the gradients of all columns."""

    def admit(self, columns: Indices) -> None:
        if len(columns):
            if len(new := self.outputs.admit(columns)):
                self.gathered.append(new, self.team)
            self.columns = np.concatenate([self.columns, columns])
            zeros = np.zeros(len(columns))
            self.coef = np.concatenate([self.coef, zeros])
            self.earlier = np.concatenate([self.earlier, zeros])

    def keep(self, kept: Indices) -> None:
        """Drop all but the columns at these increasing positions."""
        self.gathered.keep(used := self.outputs.keep(kept))
        self.columns, self.coef, self.earlier = (
            self.columns[kept],
            self.coef[kept],
            self.earlier[kept],
        )
        if self.factor is not None:
            self.factor.renumber(kept)
            self._keep_held(used if self.shares_gram else kept)

    def _keep_held(self, kept: Indices) -> None:
        self.held = int(kept.searchsorted(self.held))
        keep_rows(self._gram, kept[: self.held], True)

    def _gram_size(self) -> int:
        return len(self.gathered if self.shares_gram else self.columns)

    def _pass_work(self) -> float:
        return self.gathered.pass_work * len(self.columns) / max(len(self.gathered), 1)

    def _gram_work(self) -> float:
        return self.gathered.gram_work() * (self._gram_size() / max(len(self.gathered), 1)) ** 2

    def column_work(self) -> float:
        """About what one more member would cost over a stretch."""
        gram = 2 * self._gram_work() if self.factor is not None else 0
        return gram / max(len(self.columns), 1) + self._gather_work

    def _uses_gram(self) -> bool:
        size = self._gram_size()
        cheap = size <= SMALL_GRAM or size**2 <= self.penalty.gram_preference * self._pass_work()
        return size <= LARGEST_GRAM and (cheap or self._needs_gram)

    def _gram_storage(self) -> Floats | None:
        """Room for the Gram matrix, with what is held of it; or None if it would not pay."""
        if not self._uses_gram():
            self._gram, self.held, self.factor = aligned_zeros(0, 0), 0, None
            return None
        size, held = self._gram_size(), self.held
        self.factor = self.factor or Factor()
        if size > len(self._gram):
            most = self.n_features if self.shares_gram else self.largest_size
            capacity = capacity_for(size, self._n_rows, most)
            capacity = min(capacity, 3 * size if size < 1000 else int(1.4 * size))
            grown, old = aligned_zeros(capacity, capacity), self._gram[:held, :held]
            self.team.split(lambda a, b: np.copyto(grown[a:b, :held], old[a:b]), held, 8 * held**2)
            self._gram = grown
        return self._gram

    def patience(self) -> float:
        size = self._gram_size()
        if self.factor is not None or size > LARGEST_GRAM:
            return np.inf
        return self._gram_work() + size**3 / 12 + 100 * size**2

    def solve(
        self, alphas: Floats, tols: Floats, penalty: CompiledPenalty | None = None
    ) -> Stretch:
        stretch = super().solve(alphas, tols, penalty)
        if len(stretch.alphas):
            return stretch
        # One alpha has cost more without a Gram matrix than forming and factoring one would.
        self._needs_gram = True
        self.restart(self.coef)
        return super().solve(alphas, tols, penalty)


class GatheredSet(ScreenedSet):
    """Least squares on screened columns."""

    shares_gram = True

    def __init__(
        self, data: Observations, fit_intercept: bool, penalty: Penalty, effort: Effort, team: Team
    ) -> None:
        super().__init__(data, fit_intercept, penalty, effort, team)
        centred = [data.centred_response(fit_intercept, k) for k in range(self.outputs.count)]
        self._ys = [y for y, _ in centred]
        self._y_means = np.reshape([mean for _, mean in centred], data.family.shape)
        self._squares = [float((y * y).sum()) for y in self._ys]
        self.null_loss = sum(self._squares) / 2
        self._linear = np.empty((len(centred), 0))  # for the columns that are held

    def _keep_held(self, kept: Indices) -> None:
        super()._keep_held(kept)
        self._linear = self._linear.take(kept[: self.held], axis=1)

    def residuals(self, coefs: Floats) -> Floats:
        residuals = np.empty((len(coefs), len(self._ys), len(self._ys[0])))
        for k, own in enumerate(self.outputs.split(coefs)):
            own = self.gathered.residuals(self._ys[k], own, self.team)
            np.multiply(own, self.gathered.roots, out=residuals[:, k])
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
