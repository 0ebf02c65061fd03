"""The quadratic that stands in for a likelihood: its exact gradient, and a Hessian that may be old.

The intercepts are eliminated from it, as centring does for least squares. With A for their columns
and R'R = A'WA, the *loadings* are S = R⁻ᵀA'WX, and the Hessian that remains is X'WX - S'S.
"""

from libc.math cimport sqrt
from libc.string cimport memset

from fastsparse._kernels.design.columns cimport Columns, Weights
from fastsparse._kernels.elementary cimport add_multiplied, multiply
from fastsparse._kernels.losses.loss cimport Loss
from fastsparse._kernels.solvers.active_set_newton cimport Newton
from fastsparse._kernels.solvers.quadratics cimport GramQuadratic, Quadratic
from fastsparse._kernels.vectors cimport add_products, add_scaled, dot

import numpy as np

# This share of what elimination takes from the diagonal is left on it. That covers the rounding of
# the difference, which could else make dependent columns look concave, and send them far astray.
cdef double MARGIN = 1e-13

# A curvature below this share of the columns' own is swamped by damping and rounding. That is
# harmless if they are exactly dependent, but then the fit's squared terms do not cancel so much.
cdef double RESOLUTION = 1e-10, CANCELLATION = 1e5

# A row with no curvature gets this share of ‖residual‖² / loss, or a column on such rows alone
# would pass for an empty one. With less, steps overshoot while few rows are curved; with more, they
# crawl.
cdef double FLAT_SHARE = 1e-3


cdef class Hessian:
    """Outlives the working set's changes. Its weights are those of the loss when last renewed."""

    def __init__(self, Loss loss, bint fit_intercept):
        self.loss = loss
        self.weights = Weights(loss.n, loss.n_outputs)
        # Adding a constant to all of a coupled loss's outputs changes nothing.
        self.n_intercepts = loss.n_outputs - loss.couples_outputs if fit_intercept else 0
        self.triangle = np.zeros((self.n_intercepts + 1, self.n_intercepts + 1))
        self.intercept_score = np.zeros(self.n_intercepts + 1)
        self.scratch = np.empty((1 + loss.n_outputs) * loss.n)
        self.wasted = np.inf

    def attach(self, Columns columns, gram, double gram_work, Columns unshared):
        """Go on with these columns, and a Gram matrix that is right for the first `held` of them.

        Without one, products with the Hessian go through the columns, and leave out any terms
        between rows. That costs iterations, but no accuracy: any Hessian gives a true gap.
        They use `unshared`, the same columns with no team, since they cannot be interrupted.
        """
        self.columns, self.explicit, self.measured = columns, gram is not None, False
        self.gram_work, self.couples_rows = gram_work, self.explicit and self.loss.couples_rows
        self.linear = np.zeros(columns.size + 1)[: columns.size]
        self.loadings = np.zeros((self.n_intercepts + 1, columns.size + 1))
        if self.explicit:
            self.gram = gram
            self.quadratic = GramQuadratic(gram[: columns.size, : columns.size], self.linear, 0)
        else:
            self.gram = None
            self.quadratic = WeightedQuadratic(self, unshared)

    cdef int renew(self) except -1 nogil:
        """Take the weights of the loss's current point."""
        cdef Py_ssize_t i, size = self.loss.n_outputs * self.loss.n
        cdef double* diagonal = self.weights.diagonal
        cdef double floor = dot(self.loss.residual, self.loss.residual, size)
        floor = FLAT_SHARE * floor / self.loss.value if floor * self.loss.value else 1
        self.loss.curvature(diagonal, self.weights.coupling)
        for i in range(size):
            diagonal[i] = diagonal[i] if diagonal[i] else floor
        self.weights.complete()
        self.held = self.wasted = 0
        return self.measure()

    cdef int measure(self) except -1 nogil:
        """Compute what the quadratic lacks under the current weights."""
        cdef Py_ssize_t j, first = self.held
        cdef const double* weights
        cdef double* diagonal = self.quadratic.diagonal
        cdef double eliminated
        self.eliminate_intercepts()
        if self.explicit:
            self.fill_gram()
        for j in range(self.columns.size):
            eliminated = self.eliminated(j)
            if self.explicit:
                self.gram[j, j] += MARGIN * eliminated * (j >= first)
                diagonal[j] = self.gram[j, j]
            else:
                weights = self.weights.diagonal + self.columns.outputs[j] * self.loss.n
                diagonal[j] = self.columns.weighted_square(j, weights) - eliminated
            diagonal[j] = max(diagonal[j], MARGIN * eliminated)
        self.measured = True
        return 0

    cdef int weigh_intercepts(self) except -1 nogil:
        """Put A'WA in the triangle, and A'WX in the loadings."""
        cdef Py_ssize_t k, j, n = self.loss.n, count = self.n_intercepts
        cdef const double* roots = self.loss.roots
        cdef double* weighted = &self.scratch[0]
        cdef double* products = &self.loadings[count, 0]  # a spare row
        self.triangle[:, :] = 0
        self.loadings[:, :] = 0
        if self.weights.coupling:
            for k in range(count):
                multiply(weighted + k * n, self.weights.coupling + k * n, roots, n)
            add_products(
                weighted, n, count, weighted, n, count, n, &self.triangle[0, 0], count + 1, count
            )
            with gil:
                vectors = np.reshape(self.scratch[: count * n], (count, n))
                self.columns.add_coupled(self.weights, vectors, self.loadings)
        for k in range(self.loss.n_outputs):
            multiply(weighted + k * n, self.weights.diagonal + k * n, roots, n)
        if self.couples_rows:
            self.loss.subtract_row_coupling(roots, weighted)
        self.columns.correlate(weighted, products)
        for k in range(count):
            for j in range(count):
                self.triangle[k, j] *= -1
            self.triangle[k, k] = dot(roots, weighted + k * n, n)
            for j in range(self.columns.size):
                self.loadings[k, j] = (
                    products[j] if self.columns.outputs[j] == k else -self.loadings[k, j]
                )
        return 0

    cdef int eliminate_intercepts(self) except -1 nogil:
        """Find R and S, a row at a time."""
        cdef Py_ssize_t k, m, j, count = self.n_intercepts, size = self.columns.size
        cdef double* row
        cdef double scale
        if count:
            self.weigh_intercepts()
        for k in range(count):
            row = &self.triangle[k, 0]
            for m in range(k):
                scale = -self.triangle[m, k]
                add_scaled(row + k, scale, &self.triangle[m, k], count - k)
                add_scaled(&self.loadings[k, 0], scale, &self.loadings[m, 0], size)
            scale = 1 / sqrt(max(row[k], 1e-200))
            for m in range(k + 1, count):
                row[m] *= scale
            row[k] = 1 / scale
            for j in range(size):
                self.loadings[k, j] *= scale
        return 0

    cdef int fill_gram(self) except -1 nogil:
        cdef Py_ssize_t j, m, first = self.held, size = self.columns.size, n = self.loss.n
        cdef double* column = &self.scratch[0]
        cdef double* products = &self.loadings[self.n_intercepts, 0]  # a spare row
        with gil:
            loadings = self.loadings[: self.n_intercepts]
            self.columns.fill_gram(self.weights, loadings, self.gram, first, self.gram_work)
        for j in range(first, size if self.couples_rows else 0):
            memset(column, 0, 2 * n * sizeof(double))
            self.columns.add(j, 1, column)
            self.loss.subtract_row_coupling(column, column + n)
            self.columns.correlate(column + n, products)
            for m in range(j + 1):
                self.gram[j, m] = self.gram[m, j] = self.gram[j, m] + products[m]
        self.held = size
        return 0

    cdef double predict(self, const double* start, const double* end, double* out) noexcept nogil:
        """out = the residual that is predicted for the step d between two fits. Returns d'Wd."""
        cdef Py_ssize_t i, n = self.loss.n
        cdef double* back = &self.scratch[0]
        cdef double energy = self.weights.predict(self.loss.residual, start, end, out)
        if self.couples_rows:
            for i in range(n):
                back[i], back[n + i] = start[i] - end[i], 0
            self.loss.subtract_row_coupling(back, back + n)
            add_scaled(out, 1, back + n, n)
            energy = max(energy + dot(back, back + n, n), 0.0)
        return energy

    cdef int expand(self, const double* coef, double* correlation) except -1 nogil:
        """Centre the quadratic on the loss's current point, coef. correlation is scratch space."""
        cdef Py_ssize_t k, m, j, n = self.loss.n, size = self.columns.size
        cdef double* linear = &self.linear[0]
        cdef double* intercept_score = &self.intercept_score[0]
        self.columns.correlate(self.loss.residual, correlation)
        for k in range(self.n_intercepts):
            intercept_score[k] = dot(self.loss.roots, self.loss.residual + k * n, n)
            for m in range(k):
                intercept_score[k] -= self.triangle[m, k] * intercept_score[m]
            intercept_score[k] /= self.triangle[k, k]
            add_scaled(correlation, -intercept_score[k], &self.loadings[k, 0], size)
        memset(linear, 0, size * sizeof(double))
        self.quadratic.reset(coef)
        self.quadratic.correlate(NULL, size, self.quadratic.state, linear)
        for j in range(size):
            linear[j] = correlation[j] - linear[j]
        self.quadratic.null_loss = self.loss.value + (
            max(dot(coef, linear, size) + dot(coef, correlation, size), 0.0) / 2
        )
        self.quadratic.reset(coef)
        return 0

    cdef double eliminated(self, Py_ssize_t j) noexcept nogil:
        """What the intercepts have taken from the diagonal."""
        cdef Py_ssize_t m
        cdef double total = 0
        for m in range(self.n_intercepts):
            total += self.loadings[m, j] * self.loadings[m, j]
        return total

    cdef double margin(self, Py_ssize_t j) noexcept nogil:
        """The part of the diagonal that may not be X's own."""
        return MARGIN * self.eliminated(j)

    cdef bint is_blind(self, const double* coef, Newton newton, double* scratch) noexcept nogil:
        """Whether coef relies on a direction whose curvature is lost, which voids any proof."""
        cdef Py_ssize_t k, j
        cdef const double* diagonal = self.quadratic.diagonal
        cdef double* solved = newton.direction
        cdef double energy = 0
        for k in range(newton.count):
            j = newton.active[k]
            if diagonal[j] < RESOLUTION * self.eliminated(j):
                return True
            scratch[k] = diagonal[j] * coef[j]
            energy += scratch[k] * coef[j]
        if energy <= CANCELLATION * self.quadratic.null_loss:
            return False
        if not newton.factored:
            return True
        newton.factor.solve(newton.active, newton.count, scratch, solved)  # an inverse iteration
        return RESOLUTION * dot(scratch, solved, newton.count) > energy

    cdef void intercept_step(self, const double* step, double* out) noexcept nogil:
        """The best step in the intercepts to go with a step in the coefficients."""
        cdef Py_ssize_t k, m
        for k in range(self.n_intercepts - 1, -1, -1):
            out[k] = self.intercept_score[k] - dot(&self.loadings[k, 0], step, self.columns.size)
            for m in range(k + 1, self.n_intercepts):
                out[k] -= self.triangle[k, m] * out[m]
            out[k] /= self.triangle[k, k]


cdef class WeightedQuadratic(Quadratic):
    """The quadratic without a Gram matrix.

    Its state is Xb, then coupling·Xb for each row, then Sb, and last the multiple of `linear` that
    the correlation includes: 1, or 0 for a product with the Hessian alone.
    """

    cdef Columns columns
    cdef Weights weights
    cdef const double[:, ::1] loadings
    cdef const double[::1] linear, zero_fit
    cdef double[::1] weighted, products_of_all
    cdef Py_ssize_t n, n_intercepts, pooled_at, loaded_at

    def __init__(self, Hessian hessian, Columns columns):
        self.columns, self.weights = columns, hessian.weights
        self.weighted, self.products_of_all = hessian.scratch, np.empty(columns.size + 1)
        self.loadings, self.linear = hessian.loadings, hessian.linear
        self.n, self.n_intercepts = self.weights.n, hessian.n_intercepts
        self.pooled_at = self.weights.n_outputs * self.n
        self.loaded_at = self.pooled_at + (self.n if self.weights.coupling else 0)
        self.allocate(self.columns.size, self.loaded_at + self.n_intercepts + 1)
        self.zero_fit = np.append(np.zeros(self.state_size - 1), 1.0)
        self.column_work = 3 * self.columns.pass_work / self.size

    cdef const double* origin(self) noexcept nogil:
        return &self.zero_fit[0]

    cdef double correlation(self, Py_ssize_t j, const double* state) noexcept nogil:
        cdef Py_ssize_t m, at = self.columns.outputs[j] * self.n
        cdef double total = self.linear[j] * state[self.state_size - 1]
        total -= self.columns.weighted_product(j, self.weights.variance + at, state + at)
        if self.weights.coupling:
            total += self.columns.weighted_product(
                j, self.weights.coupling + at, state + self.pooled_at
            )
        for m in range(self.n_intercepts):
            total += self.loadings[m, j] * state[self.loaded_at + m]
        return total

    cdef void move(self, Py_ssize_t j, double step, double* state) noexcept nogil:
        cdef Py_ssize_t m, at = self.columns.outputs[j] * self.n
        self.columns.add(j, step, state + at)
        if self.weights.coupling:
            self.columns.add_weighted(j, step, self.weights.coupling + at, state + self.pooled_at)
        for m in range(self.n_intercepts):
            state[self.loaded_at + m] += step * self.loadings[m, j]

    cdef void correlate(
        self, const Py_ssize_t* members, Py_ssize_t count, const double* state, double* out
    ) noexcept nogil:
        cdef Py_ssize_t j, k, m, n = self.n
        cdef double* weighted = &self.weighted[0]
        cdef double* products = &self.products_of_all[0]
        if count * (3 if self.weights.coupling else 1.5) < self.size:
            Quadratic.correlate(self, members, count, state, out)
            return
        multiply(weighted, self.weights.variance, state, self.pooled_at)
        for m in range(self.weights.n_outputs if self.weights.coupling else 0):
            add_multiplied(
                weighted + m * n, -1, self.weights.coupling + m * n, state + self.pooled_at, n
            )
        self.columns.correlate(weighted, products)
        for m in range(self.n_intercepts):
            add_scaled(products, -state[self.loaded_at + m], &self.loadings[m, 0], self.size)
        for k in range(count):
            j = members[k] if members else k
            out[k] = self.linear[j] * state[self.state_size - 1] - products[j]

    cdef void move_all(self, const double* steps, double* state) noexcept nogil:
        cdef Py_ssize_t m, n = self.n
        cdef double* pooled = state + self.pooled_at
        self.columns.add_all(steps, state)
        if self.weights.coupling:
            memset(pooled, 0, n * sizeof(double))
            for m in range(self.weights.n_outputs):
                add_multiplied(pooled, 1, self.weights.coupling + m * n, state + m * n, n)
        for m in range(self.n_intercepts):
            state[self.loaded_at + m] += dot(steps, &self.loadings[m, 0], self.size)

    cdef void weigh(self, double* state) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.pooled_at):
            state[i] *= self.weights.variance[i]
        for i in range(self.pooled_at, self.state_size):
            state[i] = -state[i]

    cdef double loss(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t i
        cdef const double* rest = self.state + self.pooled_at
        cdef double energy = -dot(rest, rest, self.state_size - 1 - self.pooled_at)
        for i in range(self.pooled_at):
            energy += self.weights.variance[i] * self.state[i] * self.state[i]
        return max(self.null_loss - dot(coef, &self.linear[0], self.size) + energy / 2, 0.0)
