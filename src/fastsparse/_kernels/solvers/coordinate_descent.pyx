"""Minimise a quadratic plus a penalty on a working set, and prove it.

Each iteration certifies the current point, sweeps to find the signs, and takes Newton steps on
those signs. The quadratic and the penalty are all that differ between problems.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from fastsparse._kernels.solvers.group_newton cimport GroupNewton
from fastsparse._kernels.solvers.certificate cimport DualPoint, relative_gap
from fastsparse._kernels.solvers.cholesky cimport DAMPING, Factor
from fastsparse._kernels.solvers.active_set_newton cimport Newton
from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.penalties.penalty cimport Group, PenaltyKernel, Piece
from fastsparse._kernels.solvers.quadratics cimport Quadratic

import numpy as np

# Rounding is negligible below this share of tol × objective, for a tol of at least the second.
cdef double NEGLIGIBLE_SHARE = 0.01, FINEST_TOL = 1e-10

# A column is loose if its correlation's rounding error is more than this share of what its penalty
# can answer. Only the conditioning of the loose columns then bounds what that error hides.
cdef double LOOSE_SHARE = 1e-7

# The flags on a solution's report, which add up.
cpdef enum:
    UNPROVED = 1  # the gap is above tol
    INEXACT_LOSS = 2  # the loss's rounding error is not negligible
    LOOSE_COLUMNS = 4  # and no factor shows that they are far from dependent

# Sweeps go on until at most this share of the support changes: without a factor, and with one.
cdef double[2] SETTLED = [0.002, 0.125]
cdef Py_ssize_t MAX_SWEEPS = 20
cdef Py_ssize_t MAX_STALLS = 30  # iterations without progress, after which rounding has won

# Without a Gram matrix, momentum takes over once so many more Newton steps have failed to halve the
# worst violation than have halved it. It runs for longer each iteration, and Newton gets a retry.
cdef Py_ssize_t MAX_SETBACKS = 2, ROUNDS = 10, NEWTON_RETRY = 12

cdef double EXACT = 1e-4  # of tol; a current factor makes the exact answer worth two more tries
cdef double STRONG_VIOLATION = 0.25  # of the worst one
# A group stays out of a sweep that has already taken all but this share of its violation, squared.
# It is much like a group that has moved, and would most likely have to leave again.
cdef double OWN_VIOLATION = 0.25
cdef double STEEP = 1e30  # a curvature beside which a step shows the violation alone
cdef double FORCING = 0.1  # how far an inexact Newton step cuts its residual while signs may change


cpdef double negligible_share(double tol) noexcept nogil:
    """Of an objective."""
    return NEGLIGIBLE_SHARE * max(tol, FINEST_TOL)


cdef class Descent(DualPoint):
    """What the solvers of all losses share: the certificate, and the walk along a grid.

    Each keeps its loss and objective, and a bound on their rounding error.
    """

    cdef Solver inner(self):
        """The solver that found the dual point's products."""
        raise NotImplementedError

    cdef void begin(self, const double* earlier) noexcept nogil:
        """Prepare to go on from coef, and from the solution before it unless that is NULL."""

    cdef double distance(self, double earlier, double latest, double ahead) noexcept nogil:
        """The step to the alpha ahead, as a multiple of the last step."""

    cdef void extrapolate(self, double* earlier, double distance) noexcept nogil:
        """Go on along the line from an earlier solution, which the current one then replaces."""

    cdef Py_ssize_t minimise(
        self, double tol, Py_ssize_t max_iter, double max_work
    ) except -1 nogil:
        """Iterate until the gap is at most tol, and return the number of iterations."""

    cdef void record(self, Py_ssize_t k) noexcept nogil:
        """Keep whatever else belongs to the k-th solution."""

    cdef void bound(self, double tol, double hidden) noexcept nogil:
        """Bound (objective - optimum) / objective, for the least that the objective may be."""
        cdef double objective = self.objective - min(self.rounding_bound, self.loss)
        self.gap = relative_gap(self.excess(tol * objective) + hidden, objective)

    cdef void measure_stationarity(self, double energy) noexcept nogil:
        """Without convexity, the gap's place is taken by the length of the step that is left, whose
        square is energy, times the residual's length.
        """
        cdef double objective = self.objective - min(self.rounding_bound, self.loss)
        self.gap = relative_gap(sqrt(2 * (self.loss + self.rounding_bound) * energy), objective)

    def follow(
        self, const double[:] alphas, const double[:] tols, double[::1] earlier,
        double earlier_alpha, double alpha, Py_ssize_t max_iter, Py_ssize_t max_features,
        double max_work, double[:, :] coefs, double[:, :] reports, uint8_t[::1] loose,
    ):
        """Solve for each of alphas in turn, and return how many were solved.

        The solver's coef is the solution at alpha, and earlier the one at earlier_alpha; NaN stands
        for none. Each row of reports receives the loss, objective, gap, iterations, the
        correlations' noise and the flags; loose marks the columns that gave one. It stops after a
        solution with more than max_features, or within one on passing max_work.
        """
        cdef Py_ssize_t k, j, support, size = self.size, solved = 0
        cdef double distance, objective, allowed
        cdef Solver inner = self.inner()
        with nogil:
            self.begin(&earlier[0] if earlier_alpha > alpha else NULL)
            for k in range(alphas.shape[0]):
                self.penalty.alpha = alphas[k]
                distance = self.distance(earlier_alpha, alpha, alphas[k])
                self.extrapolate(&earlier[0], distance if 0 < distance < 5 else 0)
                earlier_alpha, alpha = alpha, alphas[k]
                reports[k, 3] = self.minimise(tols[k], max_iter, max_work)
                if self.gap > tols[k] and self.meter.work > max_work:
                    break
                reports[k, 0], reports[k, 1], reports[k, 2] = self.loss, self.objective, self.gap
                objective = self.objective - min(self.rounding_bound, self.loss)
                allowed = negligible_share(tols[k]) * objective
                reports[k, 4], reports[k, 5] = inner.noise, (
                    UNPROVED * (not self.gap <= tols[k])
                    + INEXACT_LOSS * (not self.rounding_bound <= allowed)
                    + LOOSE_COLUMNS * (not inner.is_resolved(objective, allowed, &loose[0]))
                )
                self.record(k)
                support = 0
                for j in range(size):
                    coefs[k, j] = self.coef[j]
                    support += self.coef[j] != 0
                solved += 1
                if support > max_features:
                    break
        return solved


cdef class Solver(Descent):
    def __init__(
        self, Quadratic quadratic, PenaltyKernel penalty, Factor factor, double[::1] coef,
        Meter meter,
    ):
        """The solver starts from coef and works on it in place."""
        cdef Py_ssize_t size = quadratic.size
        cdef double[::1] numbers = np.zeros(6 * size + 2 * quadratic.state_size + 1)
        cdef Py_ssize_t[::1] visits = np.zeros(2 * size + 1, np.intp)
        self.memory, self.size = (numbers, visits, coef), size
        self.quadratic, self.penalty, self.meter = quadratic, penalty, meter
        method = GroupNewton if penalty.labels else Newton
        self.newton = method(quadratic, penalty, factor, meter)
        self.coef, self.visits, self.last_sweeps = &coef[0], &visits[0], &visits[size]
        self.dual, self.violation, self.fallback = &numbers[0], &numbers[size], &numbers[2 * size]
        self.lipschitz, self.targets = &numbers[3 * size], &numbers[4 * size]
        self.previous, self.earlier_state = &numbers[5 * size], &numbers[6 * size]
        self.previous_state = self.earlier_state + quadratic.state_size

    cdef Py_ssize_t sweep(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil:
        """Cyclic coordinate descent: minimise over each of these coordinates, or its group.

        Returns how many entered or left the support.
        """
        cdef Py_ssize_t k, j, changes = 0
        cdef double* state = self.quadratic.state
        cdef double curvature, z, old, new
        self.sweeps += 1
        self.largest_move = 0
        for k in range(count):
            j = coordinates[k]
            if self.penalty.labels:
                changes += self.step_group(self.penalty.group(j))
                continue
            old, curvature = self.coef[j], self.quadratic.diagonal[j]
            # The column's correlation with the partial residual, which leaves out its own term.
            z = self.quadratic.correlation(j, state) + curvature * old if curvature else 0
            new = self.penalty.threshold(j, z, curvature)
            if new == old or (new != 0 and 0 < (new - old) ** 2 * curvature <= self.noise ** 2):
                continue
            self.quadratic.move(j, new - old, state)
            self.coef[j] = new
            self.largest_move = max(self.largest_move, (new - old) ** 2 * curvature)
            changes += (old == 0) != (new == 0)
        self.meter.add(count * self.quadratic.column_work)
        return changes

    cdef bint step_group(self, Group group) noexcept nogil:
        """Minimise over a group, once a sweep, as if its curvature were alike in all directions.

        That Lipschitz constant starts as the largest along any coordinate, and is raised whenever a
        step meets enough more to risk an ascent.
        """
        cdef Py_ssize_t k, j, first = group.members[0]
        cdef bint changed = False
        cdef const double* diagonal = self.quadratic.diagonal
        cdef double* state = self.quadratic.state
        cdef double* lipschitz = self.lipschitz + first
        cdef double step, length, energy
        if self.last_sweeps[first] == self.sweeps:
            return 0
        self.last_sweeps[first] = self.sweeps
        for k in range(group.size):
            j = group.members[k]
            lipschitz[0] = max(lipschitz[0], diagonal[j] / group.scales[j] ** 2)
            self.fallback[j] = self.coef[j]
            self.dual[j] = self.quadratic.correlation(j, state)
        if self.is_choosy and self.is_spent(group):
            return 0
        while True:
            for k in range(group.size):
                j = group.members[k]
                self.targets[k] = (diagonal[j] != 0) * (
                    self.dual[j] + lipschitz[0] * group.scales[j] ** 2 * self.fallback[j]
                )
            self.penalty.threshold_group(group, self.targets, lipschitz[0])
            length = energy = 0
            for k in range(group.size):
                j = group.members[k]
                if self.targets[k] != self.coef[j]:
                    self.quadratic.move(j, self.targets[k] - self.coef[j], state)
                    self.coef[j] = self.targets[k]
            for k in range(group.size):
                j = group.members[k]
                step = self.coef[j] - self.fallback[j]
                if step * step * diagonal[j] > 100 * self.noise ** 2:
                    length += (group.scales[j] * step) ** 2
                    energy += step * (self.dual[j] - self.quadratic.correlation(j, state))
            if not energy > 1.5 * lipschitz[0] * length:
                break
            lipschitz[0] = energy / length
        for k in range(group.size):
            j = group.members[k]
            changed |= (self.fallback[j] == 0) != (self.coef[j] == 0)
        self.largest_move = max(self.largest_move, length * lipschitz[0])
        return changed

    cdef bint is_spent(self, Group group) noexcept nogil:
        """Whether it is at 0, and the sweep so far has taken most of its violation."""
        cdef Py_ssize_t k, j
        cdef double before = 0, now = 0
        for k in range(group.size):
            if self.coef[group.members[k]]:
                return False
            self.targets[k] = self.dual[group.members[k]]
        self.penalty.threshold_group(group, self.targets, STEEP)
        for k in range(group.size):
            j = group.members[k]
            before += (self.violation[j] / group.scales[j]) ** 2
            now += (STEEP * self.targets[k] * group.scales[j]) ** 2
        return now < OWN_VIOLATION * before

    cdef double divergence(self, double scale) noexcept nogil:
        return (1 - scale) ** 2 * (self.loss + self.rounding_bound)

    cdef Solver inner(self):
        return self

    cdef int certify(self, double tol) except -1 nogil:
        """Bound the gap, with the residual as the dual point.

        A correlation that is within its own rounding error of optimal counts as optimal, which is
        how unpenalised columns, whose z must be 0, come to be feasible. `is_resolved` says if that
        is safe.
        """
        cdef Py_ssize_t j, size = self.quadratic.size, support = 0
        cdef const double* diagonal = self.quadratic.diagonal
        cdef double energy = 2 * self.quadratic.null_loss
        self.quadratic.correlate(NULL, size, self.quadratic.state, self.dual)
        for j in range(size):
            self.dual[j] = self.dual[j] if diagonal[j] else 0
            energy += diagonal[j] * self.coef[j] * self.coef[j]
            support += self.coef[j] != 0
        self.noise = DBL_EPSILON * (8 + sqrt(support)) * sqrt(energy)
        self.penalty.violations(self.coef, self.dual, diagonal, self.violation)
        self.worst_violation = 0
        for j in range(size):
            if self.violation[j] ** 2 <= self.noise ** 2 * diagonal[j]:
                self.dual[j] -= self.violation[j]
                self.violation[j] = 0
            elif self.violation[j] ** 2 > self.worst_violation * diagonal[j]:
                self.worst_violation = self.violation[j] ** 2 / diagonal[j]

        self.loss = self.quadratic.loss(self.coef)
        self.objective = self.loss + self.penalty.value(self.coef)
        self.rounding_bound = self.noise * sqrt(energy)
        if self.penalty.is_convex:
            self.bound(tol, 0)
        else:
            self.measure_stationarity(self.worst_violation)
        return self.meter.add(size * self.quadratic.column_work / 2)

    cdef bint is_stationary(self) noexcept nogil:
        """Whether no correlation shows a way on."""
        cdef Py_ssize_t j
        for j in range(self.size):
            if self.violation[j]:
                return False
        return True

    cdef bint is_resolved(self, double objective, double allowed, uint8_t* loose) noexcept nogil:
        """Whether the correlations' noise hides no more gain than allowed. If not, mark the loose.

        What it hides grows as they near each other's span, which the factor's pivots show.
        """
        cdef Py_ssize_t j, place
        cdef const double* diagonal = self.quadratic.diagonal
        cdef double hidden = 0, pivot, most = (LOOSE_SHARE * objective / self.noise) ** 2
        cdef double least_pivot = 100 * (DAMPING + self.padding)
        cdef bint factored = self.newton_leads()
        if not (self.noise and self.penalty.is_convex):
            return True
        self.penalty.reaches(objective, self.targets)
        for j in range(self.size):
            if diagonal[j] * self.targets[j] ** 2 > most:
                place = self.newton.factor.places[j] if factored else -1
                pivot = self.newton.factor.inverse_pivots[place] ** -2 if place >= 0 else 0
                pivot /= diagonal[j]
                hidden = max(hidden, self.rounding_bound / sqrt(pivot * (pivot > least_pivot)))
        if hidden <= allowed:
            return True
        for j in range(self.size):
            loose[j] |= diagonal[j] * self.targets[j] ** 2 > most
        return False

    cdef inline bint newton_leads(self) noexcept nogil:
        """Whether it can do without sweeps of the support, which turn young groups faster."""
        return self.newton.factored and not self.penalty.labels

    cdef int find_signs(self, double tol, bint thorough) except -1 nogil:
        """Sweep the violators, and then the support for as long as it changes much.

        Unless thorough, it leaves the active set to Newton's method. Each false entrant costs that
        method a row of its factor, so of a crowd of violators only the stronger ones are swept.
        """
        cdef Py_ssize_t j, k, _, changes, count = 0, support = 0
        cdef const double* diagonal = self.quadratic.diagonal
        cdef double least
        cdef Piece piece
        self.is_choosy = not thorough
        thorough |= not self.newton_leads()
        for j in range(self.quadratic.size):
            support += self.coef[j] != 0
            # The margin keeps out copies of active columns, whose violation is only their twin's.
            if fabs(self.violation[j]) > EXACT * min(tol, 1e-6) * fabs(self.dual[j]):
                piece = self.penalty.piece(j, self.coef[j])
                if thorough or piece.low == piece.high or diagonal[j] == 0:
                    self.visits[count] = j
                    count += 1
        if not thorough and count > 32 + support // 8:
            least, changes, count = STRONG_VIOLATION**2 * self.worst_violation, count, 0
            for k in range(changes):
                j = self.visits[count] = self.visits[k]
                count += self.violation[j] ** 2 >= least * diagonal[j]
        changes = self.sweep(self.visits, count)
        self.is_choosy = False
        for _ in range(1, MAX_SWEEPS):
            if changes <= 4 + support * SETTLED[self.newton.factored]:
                break
            support = 0
            for j in range(self.quadratic.size):
                self.visits[support] = j
                support += self.coef[j] != 0
            changes = self.sweep(self.visits, support)
        return 0

    cdef bint descend(self, double tol, double reach) except -1 nogil:
        """Take Newton steps and certify the result, or undo them if a bold one overshot."""
        cdef size_t size = self.quadratic.size * sizeof(double)
        cdef double before = self.quadratic.loss(self.coef) + self.penalty.value(self.coef)
        memcpy(self.fallback, self.coef, size)
        self.newton.descend(self.coef, self.noise, FORCING, reach)
        self.quadratic.reset(self.coef)
        self.certify(tol)
        if self.objective <= before + self.noise**2 / DBL_EPSILON:
            return True
        memcpy(self.coef, self.fallback, size)
        self.quadratic.reset(self.coef)
        self.certify(tol)
        return False

    cdef int accelerate(self, double tol, Py_ssize_t rounds) except -1 nogil:
        """Sweep the support and the violators to and fro, with Nesterov's momentum, and certify.

        This is for supports full of dependent columns and too large to factor, such as rare words.
        Each null direction then ends at a different edge, which stops a Newton step at once.
        """
        cdef Py_ssize_t j, _, _way, count = 0, age = 0, size = self.quadratic.size
        cdef double enough = self.worst_violation * min(tol / self.gap, 1.0) ** 2 / 4
        cdef double objective, last = INFINITY
        for j in range(size):
            self.visits[count] = j
            count += self.coef[j] != 0 or self.violation[j] != 0
        for _ in range(rounds):
            self.push(self.previous, self.previous_state, max(age - 1, 0) / (age + 2.0))
            for _way in range(2):  # one way alone has oscillations, which momentum would feed
                self.sweep(self.visits, count)
                for j in range(count // 2):
                    self.visits[j], self.visits[count - 1 - j] = (
                        self.visits[count - 1 - j], self.visits[j]
                    )
            if self.largest_move <= enough:
                break
            objective = self.quadratic.loss(self.coef) + self.penalty.value(self.coef)
            age = age + 1 if objective <= last + self.noise**2 / DBL_EPSILON else 0
            last = objective
        self.quadratic.reset(self.coef)
        return self.certify(tol)

    cdef Py_ssize_t minimise(
        self, double tol, Py_ssize_t max_iter, double max_work
    ) except -1 nogil:
        cdef Py_ssize_t iteration, stalls = 0
        cdef double reach = 1, before, violation, least_violation = INFINITY
        cdef bint exact
        if not self.newton_leads():
            self.certify(tol)
        else:  # settling the old signs first keeps out columns that only seem to want in
            self.descend(tol, reach)
            if self.gap <= EXACT * tol:
                return 1
        for iteration in range(1, max_iter + 1):
            before = self.objective - self.noise**2 / DBL_EPSILON
            violation = self.worst_violation
            if self.setbacks < MAX_SETBACKS or iteration % NEWTON_RETRY == 0:
                self.find_signs(tol, stalls > 0)
                reach = min(2 * reach, 1.0) if self.descend(tol, reach) else reach / 8
                if not self.newton.aided:
                    self.setbacks += 1 if self.worst_violation > violation / 4 else -1
                    self.setbacks = min(max(self.setbacks, 0), MAX_SETBACKS)
            else:
                self.accelerate(tol, min(ROUNDS * iteration, 20 * ROUNDS))
            if self.objective < before or self.worst_violation < 0.9 * least_violation:
                stalls, least_violation = 0, min(least_violation, self.worst_violation)
            else:
                stalls += 1
            exact = self.newton.factored and not self.newton.stale and iteration < 3
            if self.gap <= (EXACT * tol if exact else tol):
                return iteration
            if stalls == MAX_STALLS or self.meter.work > max_work or self.is_stationary():
                return iteration
        return max_iter

    cdef void begin(self, const double* earlier) noexcept nogil:
        self.quadratic.reset(earlier if earlier else self.coef)
        memcpy(self.earlier_state, self.quadratic.state, self.quadratic.state_size * sizeof(double))
        if earlier:
            self.quadratic.reset(self.coef)
        self.estimate_noise()

    cdef void estimate_noise(self) noexcept nogil:
        """Until `certify` knows better."""
        self.noise = DBL_EPSILON * 8 * sqrt(2 * self.quadratic.null_loss)

    cdef double distance(self, double earlier, double latest, double ahead) noexcept nogil:
        """While the signs hold, the lasso's path is exactly linear in alpha."""
        return (ahead - latest) / (latest - earlier)

    cdef void extrapolate(self, double* earlier, double distance) noexcept nogil:
        self.push(earlier, self.earlier_state, distance)

    cdef void push(self, double* earlier, double* earlier_state, double distance) noexcept nogil:
        """Go on along the line from an earlier point, stopping each coefficient at its edge."""
        cdef Py_ssize_t j
        cdef double* state = self.quadratic.state
        cdef double now, ahead
        cdef Piece piece
        self.penalty.locate(self.coef)
        for j in range(self.quadratic.state_size):
            now = state[j]
            state[j] += distance * (now - earlier_state[j])
            earlier_state[j] = now
        for j in range(self.quadratic.size):
            now = self.coef[j]
            ahead = now + distance * (now - earlier[j])
            earlier[j] = now
            if ahead != now:
                piece = self.penalty.piece(j, now)
                self.coef[j] = min(max(ahead, piece.low), piece.high)
                if self.coef[j] != ahead:
                    self.quadratic.move(j, self.coef[j] - ahead, state)
