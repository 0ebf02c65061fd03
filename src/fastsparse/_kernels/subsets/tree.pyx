"""Branch and bound: find the best subset of one size, or prove that none is below a cutoff.

Each step takes the free column that matters most, and fixes it or drops it. Three bounds prune:

- Dropping columns never lowers the RSS of the full fit.
- Dropping q of them raises it by at least the q-th smallest cost of dropping one.
- With a ridge term, the perspective relaxation, which also holds when p > n.
"""

from libc.math cimport exp, fabs, log, sqrt

from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.subsets.nodes cimport Node
from fastsparse._kernels.penalties.penalty cimport PenaltyKernel
from fastsparse._kernels.solvers.quadratics cimport GramQuadratic
from fastsparse._kernels.solvers.coordinate_descent cimport Solver
from fastsparse._kernels.subsets.tableau cimport dependent, gain, hides_gain, negligible

import numpy as np

from fastsparse._kernels.penalties.mcp_scad import McpScadKernel

# Each dependent column must be branched on before there is an inverse. Past this many,
# enumerating is quicker.
cdef Py_ssize_t MAX_NULLITY = 16
MOST_DEPENDENT_COLUMNS = MAX_NULLITY

cdef Py_ssize_t LEAST_RELAXED = 40  # free columns; with fewer, branching is cheaper than relaxing
cdef Py_ssize_t MAX_SWEEPS = 60  # of one relaxation, after which branching is the better bet
cdef double STEP_WORK = 1500  # the overhead of a step, in numbers read


cdef class Tree:
    """`support` is the best subset that it has met below the first `rss`, if any."""

    cdef readonly double rss
    cdef readonly object support
    cdef Node top
    cdef Py_ssize_t size
    cdef double cutoff, tol, max_work
    cdef bint ridged, blind
    cdef Py_ssize_t[::1] chosen
    cdef Meter meter

    def __init__(self, Node root, Py_ssize_t size, double rss, double tol):
        """Subsets within the share tol of the best that is known need not be looked at."""
        cdef Py_ssize_t j
        self.size, self.rss, self.tol, self.cutoff = size, rss, tol, rss * (1 - tol)
        self.chosen = np.empty(size + 2, np.intp)
        self.ridged = root.size >= LEAST_RELAXED
        for j in range(root.size):
            self.ridged &= root.ridge[j] != 0
        self.top = Node(root.size)
        self.top.copy(root)

    def explore(self, double cutoff, Meter meter, double max_work):
        """Return a lower bound on the RSS, at most cutoff; or None, to go on in a later call.

        The bound is 0 if some subset's RSS could not be told from the Gram matrix.
        """
        cdef bint finished
        self.cutoff, self.meter, self.max_work = min(cutoff, self.cutoff), meter, max_work
        with nogil:
            finished = self.branch(self.top)
        return self.cutoff * (not self.blind) if finished else None

    cdef int branch(self, Node node) except -1 nogil:
        """Look at all of a node's subsets, using it up. Return whether the work sufficed."""
        cdef Py_ssize_t j, vacant
        while self.meter.work <= self.max_work:
            if node.waiting and not self.branch(node.child):
                return False
            node.waiting, vacant = False, self.size - node.fixed
            self.meter.add(node.size * node.size + STEP_WORK)
            if vacant <= 2 or node.size == 0:
                self.complete(node, vacant)
                return True
            j = -1
            if not node.inverted and vacant > 3 and node.size <= node.rank + MAX_NULLITY:
                j = node.invert(self.meter)
            if node.full_rss >= self.cutoff - negligible():
                return True
            if j < 0:
                j = self.most_important(node)
            self.blind |= hides_gain(node.products[j], node.gram[j * node.stride + j])
            if node.size <= vacant or self.is_essential(node, j, vacant):
                self.chosen[node.fixed] = node.columns[j]
                node.fix(j)
                continue
            if self.ridged and node.size >= LEAST_RELAXED:
                with gil:
                    if self.relaxation_prunes(node, vacant):
                        return True
                j = self.most_relaxed(node, j)
            self.split(node, j)
        return False

    cdef int split(self, Node node, Py_ssize_t j) except -1 nogil:
        """Drop column j from a node, and leave the subsets that have it to the node's child."""
        if node.gram[j * node.stride + j] > dependent():
            if node.child is None:
                with gil:
                    node.child = Node(node.capacity)
            node.child.copy(node)
            self.chosen[node.fixed] = node.columns[j]
            node.child.fix(j)
            node.waiting = True
        node.drop(j)
        return self.meter.add(2 * node.size * node.size)

    cdef Py_ssize_t most_important(self, Node node) noexcept nogil:
        """The column that costs most to drop or, with no inverse, that gains most when added."""
        cdef Py_ssize_t i, best = 0
        cdef double* worth = node.row
        if node.inverted:
            for i in range(node.size):
                worth[i] = node.coef[i] * node.coef[i] / node.inverse_diagonal[i]
        else:
            for i in range(node.size):
                worth[i] = gain(node.products[i], node.gram[i * node.stride + i], dependent())
        for i in range(node.size):
            if worth[i] > worth[best]:
                best = i
        return best

    cdef bint is_essential(self, Node node, Py_ssize_t j, Py_ssize_t vacant) noexcept nogil:
        """Whether every subset without column j is above the cutoff."""
        cdef Py_ssize_t i, needed = 0
        cdef const double* row = node.inverse + j * node.stride
        cdef const double* coef = node.coef
        cdef const double* diagonal = node.inverse_diagonal
        cdef double inverse, ratio, slack, b
        if not node.inverted:
            return False
        inverse = 1 / diagonal[j]
        ratio = coef[j] * inverse
        slack = self.cutoff - negligible() - node.full_rss - ratio * coef[j]
        if slack <= 0:
            return True
        for i in range(node.size):
            b = coef[i] - ratio * row[i]
            needed += (b * b >= slack * (diagonal[i] - row[i] * row[i] * inverse)) & (i != j)
        return needed > vacant

    cdef int complete(self, Node node, Py_ssize_t vacant) except -1 nogil:
        """Try every way to fill the last two places, or fewer."""
        cdef Py_ssize_t a, b, promising
        cdef double* squares = node.row
        cdef const double* products = node.products
        cdef const double* row
        cdef double rss, inverse, ratio, wanted, product, square
        self.offer(node.rss, node.fixed)
        for a in range(node.size if vacant else 0):
            row = node.gram + a * node.stride
            squares[a] = row[a]
            if row[a] <= dependent():
                self.blind |= hides_gain(products[a], row[a])
                continue
            inverse = 1 / row[a]
            ratio = products[a] * inverse
            rss = node.rss - ratio * products[a]
            self.chosen[node.fixed] = node.columns[a]
            self.offer(rss, node.fixed + 1)
            promising, wanted = 0, rss - self.rss + negligible()
            for b in range(a if vacant == 2 else 0):  # no division or branch, so it vectorises
                product = products[b] - ratio * row[b]
                square = squares[b] - row[b] * row[b] * inverse
                promising += product * product > (wanted * square if square > dependent() else 0)
            for b in range(a if promising else 0):
                product, square = products[b] - ratio * row[b], squares[b] - row[b] ** 2 * inverse
                self.blind |= hides_gain(product, square)
                self.chosen[node.fixed + 1] = node.columns[b]
                self.offer(rss - gain(product, square, dependent()), node.fixed + 2)
        return 0

    cdef inline int offer(self, double rss, Py_ssize_t count) except -1 nogil:
        if max(rss, 0.0) < self.rss - negligible():
            self.rss = max(rss, 0.0)
            self.cutoff = min(self.cutoff, self.rss * (1 - self.tol))
            with gil:
                self.support = np.array(self.chosen[:count])
        return 0

    cdef Py_ssize_t most_relaxed(self, Node node, Py_ssize_t best) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(node.size):
            if node.ridge[i] * node.relaxed[i] ** 2 > node.ridge[best] * node.relaxed[best] ** 2:
                best = i
        return best

    cdef int relaxation_prunes(self, Node node, Py_ssize_t vacant) except -1:
        """Whether the perspective relaxation is above the cutoff.

        With A = gram - diag(ridge) and z = products - A v, any v gives the bound

            rss - v'Av - (the sum of the `vacant` largest zⱼ² / ridgeⱼ).

        The best v minimises the RSS plus MCP on √ridgeⱼ vⱼ with a gamma of 1, at the level where
        the shares min(1, √ridgeⱼ |vⱼ| / level) add up to `vacant`. Sweeps go on until the bound
        prunes, or the relaxation's own value shows that it never will.
        """
        cdef Py_ssize_t j, _, size = node.size
        cdef double[:, ::1] gram = <double[:size, :node.stride]>node.gram
        cdef double[::1] v = <double[:size]>node.relaxed
        cdef double[::1] scales = np.sqrt(<double[:size]>node.ridge)
        cdef Py_ssize_t[::1] everything = np.arange(size)
        cdef GramQuadratic quadratic = GramQuadratic(
            gram[:, :size], <double[:size]>node.products, node.rss
        )
        terms = np.array([np.ones(size), scales, np.zeros(size)])
        cdef PenaltyKernel penalty = McpScadKernel(terms, 0, 1)
        cdef Solver solver = Solver(quadratic, penalty, None, v, self.meter)
        cdef double* gains = node.row
        cdef double z, bound, value, share, shares, excess, step = 0, reach = 0.5
        with nogil:
            quadratic.reset(&v[0])
            for _ in range(MAX_SWEEPS):
                bound = value = node.rss
                for j in range(size):
                    z = quadratic.state[j] + node.ridge[j] * v[j]
                    bound -= v[j] * (node.products[j] - z)
                    value -= v[j] * (node.products[j] + z)
                    gains[j] = z * z / node.ridge[j]
                bound -= sum_of_largest(gains, size, vacant)
                if bound >= self.cutoff - negligible():
                    return True
                node.level = node.level or sqrt(gains[vacant - 1]) / 2 + negligible()
                shares = excess = 0
                for j in range(size):
                    share = min(1.0, scales[j] * fabs(v[j]) / node.level)
                    shares += share
                    excess += node.ridge[j] * v[j] * v[j] / share if share else 0
                if shares and value + excess * max(shares / vacant, 1.0) < self.cutoff:
                    break
                if shares or step:
                    reach *= 0.5 if step * (shares - vacant) < 0 else 1.1
                    step = min(max(log(shares / vacant + 1e-9) / 2, -reach), reach)
                    node.level *= exp(step)
                else:
                    step = -reach
                penalty.alpha = node.level
                solver.sweep(&everything[0], size)
        return False


cdef double sum_of_largest(double* values, Py_ssize_t size, Py_ssize_t count) noexcept nogil:
    """The sum of the count largest values, which end up first, in decreasing order."""
    cdef Py_ssize_t i, place
    cdef double value, total = 0
    for i in range(1, size):
        place, value = min(i, count), values[i]
        while place and values[place - 1] < value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
    for i in range(count):
        total += values[i]
    return total
