"""The loss ‖y - Xb‖² / 2 on a working set, in each of the forms that the solver can run on.

A form keeps a *state* that is affine in b, from which any coordinate's correlation is cheap to
read: the correlations themselves for a Gram matrix, and the residual for gathered columns.
"""

from libc.string cimport memcpy

from fastsparse._kernels.design.columns cimport Columns, Weights
from fastsparse._kernels.vectors cimport (
    WIDTH, add_products, add_scaled, aligned, dot, round_up, subtract_rows, subtract_symmetric
)

import numpy as np

from fastsparse._arrays import aligned_zeros


cdef class Quadratic:
    cdef int allocate(self, Py_ssize_t size, Py_ssize_t state_size) except -1:
        cdef double[::1] memory = np.empty(size + state_size + 2 * WIDTH)
        self.memory, self.size, self.state_size = memory, size, state_size
        self.state = aligned(&memory[0])
        self.diagonal = self.state + round_up(state_size, WIDTH)
        return 0

    cdef const double* origin(self) noexcept nogil:
        """The state at b = 0."""

    cdef double correlation(self, Py_ssize_t j, const double* state) noexcept nogil:
        """xⱼ'r."""

    cdef void correlate(
        self, const Py_ssize_t* members, Py_ssize_t count, const double* state, double* out
    ) noexcept nogil:
        """The `correlation` of each of these members; or of the first so many, if they are NULL."""
        cdef Py_ssize_t k
        for k in range(count):
            out[k] = self.correlation(members[k] if members else k, state)

    cdef void move(self, Py_ssize_t j, double step, double* state) noexcept nogil:
        """Update a state for bⱼ += step."""

    cdef double loss(self, const double* coef) noexcept nogil:
        """The loss at coef, which the state must match."""

    cdef const double* products(self, Py_ssize_t j) noexcept nogil:
        """Row j of X'X, until the next call. Only a form with a Gram matrix has it."""

    cdef void move_all(self, const double* steps, double* state) noexcept nogil:
        """Update a state for b += steps."""
        cdef Py_ssize_t j
        for j in range(self.size):
            if steps[j] != 0:
                self.move(j, steps[j], state)

    cdef void move_each(
        self, double[:, ::1] steps, double* states, Py_ssize_t stride
    ) noexcept nogil:
        """`move_all` for each row of steps, which it may overwrite, and states a stride apart."""
        cdef Py_ssize_t k
        for k in range(steps.shape[0]):
            self.move_all(&steps[k, 0], states + k * stride)

    cdef void weigh(self, double* state) noexcept nogil:
        """Without a Gram matrix: make the product with another state b'Gc, for moves b and c."""

    cdef void reset(self, const double* coef) noexcept nogil:
        """Compute the state afresh, free of the rounding that moves have left in it."""
        memcpy(self.state, self.origin(), self.state_size * sizeof(double))
        self.move_all(coef, self.state)

    def correlations_at(self, const double[::1] coef):
        correlation = np.empty(self.size)
        cdef double[::1] out = correlation
        cdef Py_ssize_t j
        with nogil:
            self.reset(&coef[0])
            for j in range(self.size):
                out[j] = self.correlation(j, self.state)
        return correlation


cdef class GramQuadratic(Quadratic):
    """From gram = X'X, whose rows are contiguous, linear = X'y and y'y."""

    def __init__(self, const double[:, :] gram, const double[::1] linear, double squares):
        cdef Py_ssize_t j
        self.allocate(linear.shape[0], linear.shape[0])
        self.gram, self.linear, self.stride = gram, linear, gram.strides[0] // sizeof(double)
        self.null_loss, self.column_work = squares / 2, self.size
        for j in range(self.size):
            self.diagonal[j] = max(gram[j, j], 0.0)

    cdef const double* origin(self) noexcept nogil:
        return &self.linear[0]

    cdef double correlation(self, Py_ssize_t j, const double* state) noexcept nogil:
        return state[j]

    cdef void correlate(
        self, const Py_ssize_t* members, Py_ssize_t count, const double* state, double* out
    ) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(count):
            out[k] = state[members[k] if members else k]

    cdef const double* products(self, Py_ssize_t j) noexcept nogil:
        return &self.gram[j, 0]

    cdef void move(self, Py_ssize_t j, double step, double* state) noexcept nogil:
        add_scaled(state, -step, &self.gram[j, 0], self.size)

    cdef void move_all(self, const double* steps, double* state) noexcept nogil:
        cdef Py_ssize_t j, moves = 0
        for j in range(self.size):
            moves += steps[j] != 0
        if moves > 200 + self.size // 2:  # then the lower triangle is less to read than their rows
            subtract_symmetric(state, steps, &self.gram[0, 0], self.stride, self.size)
        else:
            subtract_rows(state, steps, &self.gram[0, 0], self.stride, self.size, self.size)

    cdef void move_each(
        self, double[:, ::1] steps, double* states, Py_ssize_t stride
    ) noexcept nogil:
        """With enough steps, reading the whole matrix once for all the states is less."""
        cdef Py_ssize_t j, k, moves = 0, count = steps.shape[0]
        for j in range(self.size):
            moves += steps[0, j] != 0
        if count < 3 or 3 * moves < self.size:
            Quadratic.move_each(self, steps, states, stride)
            return
        for k in range(count):
            for j in range(self.size):
                steps[k, j] = -steps[k, j]
        add_products(
            &steps[0, 0], steps.shape[1], count, &self.gram[0, 0], self.stride, self.size,
            self.size, states, stride, self.size,
        )

    cdef double loss(self, const double* coef) noexcept nogil:
        cdef double fitted = dot(coef, self.origin(), self.size) + dot(coef, self.state, self.size)
        return max(self.null_loss - fitted / 2, 0.0)


cdef class ResidualQuadratic(Quadratic):
    """From columns s, where the centred column is sⱼ - shiftⱼ * u for a unit vector u ⟂ y.

    The state is the uncentred Sb - y, followed by its component along u.
    """

    cdef Columns columns
    cdef const double[::1] shifts
    cdef double[::1] zero_fit

    def __init__(self, Columns columns, const double[::1] shifts, y):
        cdef Py_ssize_t j, n = columns.n
        cdef Weights ones = Weights(n, 1)
        self.allocate(columns.size, n + 1)
        self.columns, self.shifts = columns, shifts
        self.zero_fit = np.append(-y, np.zeros(n + 1 - len(y)))
        self.null_loss = dot(self.origin(), self.origin(), n) / 2
        self.column_work = 2 * columns.pass_work / max(self.size, 1)
        with nogil:
            for j in range(self.size):
                self.diagonal[j] = columns.weighted_square(j, ones.diagonal)
                self.diagonal[j] = max(self.diagonal[j] - shifts[j] * shifts[j], 0.0)

    cdef const double* origin(self) noexcept nogil:
        return &self.zero_fit[0]

    cdef double correlation(self, Py_ssize_t j, const double* state) noexcept nogil:
        return self.shifts[j] * state[self.state_size - 1] - self.columns.product(j, state)

    cdef void move(self, Py_ssize_t j, double step, double* state) noexcept nogil:
        self.columns.add(j, step, state)
        state[self.state_size - 1] += step * self.shifts[j]

    cdef void move_all(self, const double* steps, double* state) noexcept nogil:
        self.columns.add_all(steps, state)
        state[self.state_size - 1] += dot(steps, &self.shifts[0], self.size)

    cdef void weigh(self, double* state) noexcept nogil:
        state[self.state_size - 1] *= -1

    cdef double loss(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t n = self.state_size - 1
        return max(dot(self.state, self.state, n) - self.state[n] * self.state[n], 0.0) / 2


cdef class StackedQuadratic(Quadratic):
    """The sum of the losses of several outputs, which differ only in y and so share their columns.

    Coordinate j is the coefficient of column sources[j] for outputs[j]. The parts' states lie one
    after another in its own.
    """

    def __init__(self, list parts, const Py_ssize_t[::1] sources, const Py_ssize_t[::1] outputs):
        cdef Quadratic part
        cdef Py_ssize_t j, k
        self.parts, self.shared, self.n_outputs = parts, parts[0], len(parts)
        self.sources, self.outputs = sources, outputs
        self.stride = round_up(self.shared.state_size, WIDTH)
        self.column_work = self.shared.column_work
        self.allocate(sources.shape[0], self.n_outputs * self.stride)
        self.by_output = aligned_zeros(self.n_outputs, self.shared.size)
        self.zero_fit, self.row = np.zeros(self.state_size), np.empty(self.size)
        self.addresses = np.empty(self.n_outputs, np.uintp)
        for k, part in enumerate(parts):
            self.addresses[k], part.state = <size_t><void*>part, self.state + k * self.stride
            self.null_loss += part.null_loss
            memcpy(&self.zero_fit[k * self.stride], part.origin(), part.state_size * sizeof(double))
        for j in range(self.size):
            self.diagonal[j] = self.shared.diagonal[sources[j]]

    cdef const double* origin(self) noexcept nogil:
        return &self.zero_fit[0]

    cdef double correlation(self, Py_ssize_t j, const double* state) noexcept nogil:
        return self.shared.correlation(self.sources[j], state + self.outputs[j] * self.stride)

    cdef const double* products(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t i
        cdef const double* products = self.shared.products(self.sources[j])
        for i in range(self.size):
            self.row[i] = products[self.sources[i]] if self.outputs[i] == self.outputs[j] else 0
        return &self.row[0]

    cdef void move(self, Py_ssize_t j, double step, double* state) noexcept nogil:
        self.shared.move(self.sources[j], step, state + self.outputs[j] * self.stride)

    cdef void spread(self, const double* values) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.size):
            self.by_output[self.outputs[j], self.sources[j]] = values[j]

    cdef void move_all(self, const double* steps, double* state) noexcept nogil:
        self.spread(steps)
        self.shared.move_each(self.by_output, state, self.stride)

    cdef void weigh(self, double* state) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.n_outputs):
            self.shared.weigh(state + k * self.stride)

    cdef double loss(self, const double* coef) noexcept nogil:
        cdef Py_ssize_t k
        cdef double total = 0
        self.spread(coef)
        for k in range(self.n_outputs):
            total += (<Quadratic><void*>self.addresses[k]).loss(&self.by_output[k, 0])
        return total
