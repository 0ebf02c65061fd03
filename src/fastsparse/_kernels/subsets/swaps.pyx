"""The search for good subsets of every size, on a Gram matrix scaled as `tableau` describes."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint64_t

from fastsparse._kernels.solvers.meter cimport Meter
from fastsparse._kernels.subsets.tableau cimport Tableau, dependent, negligible
from fastsparse._kernels.vectors cimport add_scaled, dot

import numpy as np

cdef double PROGRESS = 1e-10  # the share of the RSS that a swap must save, so that ties end it
cdef double DRIFT = 1e-9  # rounding in the tableau's RSS that calls for a reset

cdef enum:
    MOST_EJECTED = 6  # members that a restart replaces; more escapes further, but descends longer


cdef class Search:
    """Improves records in place: the best subset known with room for s columns beside the kept
    ones is supports[s, :counts[s]], and its RSS is rss[s]. Sizes below `first_swapped` are
    only stepping stones, reached by forward and backward steps.
    """

    cdef Tableau tableau
    cdef Meter meter
    cdef Py_ssize_t[:, ::1] supports
    cdef Py_ssize_t[::1] counts
    cdef double[::1] rss
    cdef double[:, ::1] factor
    cdef unsigned char[::1] to_grow, to_shrink
    cdef Py_ssize_t first_swapped
    cdef uint64_t random

    def __init__(
        self, gram, linear, Py_ssize_t kept, Py_ssize_t[:, ::1] supports, Py_ssize_t[::1] counts,
        double[::1] rss, Py_ssize_t first_swapped, Meter meter,
    ):
        cdef Py_ssize_t sizes = rss.shape[0]
        self.tableau = Tableau(gram, linear, kept, sizes)
        self.supports, self.counts, self.rss, self.meter = supports, counts, rss, meter
        self.factor = np.empty((kept + sizes + 1, kept + sizes + 1))
        self.to_grow, self.to_shrink = np.ones((2, sizes), np.uint8)
        self.first_swapped, self.random = first_swapped, self.tableau.size
        self.tableau.reset()

    cdef Py_ssize_t draw(self, Py_ssize_t limit) noexcept nogil:
        """A number below limit, from Knuth's linear congruential generator."""
        self.random = self.random * 6364136223846793005ULL + 1442695040888963407ULL
        return (self.random >> 33) % <uint64_t>limit

    cdef double factorise(self, const Py_ssize_t* columns, Py_ssize_t count) noexcept nogil:
        """The RSS of these columns, afresh: the last pivot of the Cholesky factor of [X y].

        The diagonal holds inverse pivots, and 0 for a column that the earlier ones span.
        """
        cdef Py_ssize_t a, b
        cdef const double* products
        cdef double* row
        cdef double square = 1
        for a in range(count + 1):
            row = &self.factor[a, 0]
            products = &self.tableau.gram[columns[a], 0] if a < count else &self.tableau.linear[0]
            for b in range(a):
                row[b] = (
                    products[columns[b]] - dot(row, &self.factor[b, 0], b)
                ) * self.factor[b, b]
            square = 1 - dot(row, row, a)
            row[a] = 1 / sqrt(square) if square > dependent() else 0
        return max(square, 0.0)

    def refit(self, const Py_ssize_t[::1] columns):
        """The least-squares coefficients of these columns, and their RSS."""
        cdef Py_ssize_t a, count = columns.shape[0]
        cdef double rss = self.factorise(&columns[0], count)
        cdef double* coef = &self.factor[count, 0]
        for a in range(count - 1, -1, -1):
            coef[a] *= self.factor[a, a]
            add_scaled(coef, -coef[a], &self.factor[a, 0], a)
        return np.array(self.factor[count, :count]), rss

    cdef Py_ssize_t strongest(self) noexcept nogil:
        """The column of greatest gain ratio, or -1 if none is above 1."""
        cdef Py_ssize_t j, best = -1
        cdef double most = 1
        for j in range(self.tableau.size):
            if self.tableau.gain_ratios[j] > most:
                best, most = j, self.tableau.gain_ratios[j]
        return best

    cdef void resize(self, Py_ssize_t size) noexcept nogil:
        """Take forward or backward steps, until there are size members or nothing helps."""
        cdef Py_ssize_t j, place, _, target = self.tableau.locked + size
        for _ in range(target - self.tableau.count):
            self.tableau.press_additions()
            j = self.strongest()
            if j < 0:
                break
            self.tableau.add(j)
        while self.tableau.count > target:
            j = self.tableau.locked
            for place in range(j + 1, self.tableau.count):
                if self.tableau.cost(place) < self.tableau.cost(j):
                    j = place
            self.tableau.remove(j)

    cdef bint swap(self) noexcept nogil:
        """Make a swap that lowers the RSS, if there is one."""
        cdef Py_ssize_t j, place, best = -1
        cdef double saving, before = self.tableau.rss
        cdef double most = PROGRESS * max(before, 0.0) + negligible()
        self.tableau.press_swaps()
        j = self.strongest()
        if j < 0:
            return False
        for place in range(self.tableau.locked, self.tableau.count):
            saving = self.tableau.swap_gain(place, j) - self.tableau.cost(place)
            if saving > most:
                best, most = place, saving
        if best < 0:
            return False
        self.tableau.remove(best)
        self.tableau.add(j)
        return self.tableau.rss < before - most / 2

    cdef bint at_record(self, Py_ssize_t size) noexcept nogil:
        return abs(self.tableau.rss - self.rss[size]) <= PROGRESS * self.rss[size] + negligible()

    cdef int descend(self, Py_ssize_t size, bint resume) except -1 nogil:
        """Swap down to a local minimum, and record it if it is the best of its size.

        Unless told to resume from there, it stops on meeting the record, which is a local minimum.
        """
        cdef Py_ssize_t i, _, locked = self.tableau.locked
        cdef bint swapping = size >= self.first_swapped
        cdef double rss
        self.resize(size)
        for _ in range(10 * size):  # a cap that only rounding could reach
            self.meter.add(self.tableau.work)
            self.tableau.work = 0
            if not swapping or (self.at_record(size) and not resume) or not self.swap():
                break
        if self.at_record(size) or not self.tableau.rss < self.rss[size]:
            return 0
        rss = max(self.tableau.rss, 0.0)
        if swapping:
            rss = self.factorise(&self.tableau.members[0], self.tableau.count)
        if rss < self.rss[size] * (1 - PROGRESS) - negligible():
            self.rss[size], self.counts[size] = rss, self.tableau.count - locked
            for i in range(self.counts[size]):
                self.supports[size, i] = self.tableau.members[locked + i]
            self.to_grow[size] = self.to_shrink[size] = True
        if abs(rss - self.tableau.rss) > DRIFT * rss + negligible():
            self.tableau.reset()
        return 0

    cdef void recall(self, Py_ssize_t size) noexcept nogil:
        self.tableau.move_to(&self.supports[size, 0], self.counts[size])

    cdef int spread(self) except -1 nogil:
        """Start the next size up and down from each new record, until there are no more."""
        cdef Py_ssize_t size, top = self.rss.shape[0] - 1
        cdef bint going = True
        while going:
            going = False
            for size in range(top):
                if self.to_grow[size]:
                    self.to_grow[size] = False
                    self.recall(size)
                    self.descend(size + 1, False)
            for size in range(top, 1, -1):
                if self.to_shrink[size]:
                    self.to_shrink[size], going = False, True
                    self.recall(size)
                    self.descend(size - 1, False)
        return 0

    def settle(self):
        """Make every record a local minimum that neither of its neighbours leads below."""
        cdef Py_ssize_t size
        with nogil:
            self.rss[0] = self.factorise(&self.tableau.members[0], self.tableau.locked)
            for size in range(max(self.first_swapped, 1), self.rss.shape[0]):
                if self.counts[size]:
                    self.recall(size)
                    self.descend(size, True)
            self.spread()

    def start_from(self, const Py_ssize_t[::1] support):
        """Descend from a subset of one of the recorded sizes."""
        with nogil:
            self.tableau.move_to(&support[0], support.shape[0])
            self.descend(support.shape[0], False)
            self.spread()

    def restart(self, const Py_ssize_t[::1] sizes):
        """For each size in turn, replace some of its record's members by others, and descend."""
        cdef Py_ssize_t i, size, count, place, free
        cdef Py_ssize_t[MOST_EJECTED] ejected
        with nogil:
            for size in sizes:
                self.recall(size)
                free = self.tableau.count - self.tableau.locked
                count = min(2 + self.draw(MOST_EJECTED - 1), free)
                for i in range(count):
                    place = self.tableau.locked + self.draw(free - i)
                    ejected[i] = self.tableau.members[place]
                    self.tableau.remove(place)
                    self.tableau.least[ejected[i]] = INFINITY
                self.resize(size)
                for i in range(count):
                    self.tableau.least[ejected[i]] = dependent()
                self.descend(size, False)
            self.spread()
