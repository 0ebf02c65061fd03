"""A Cholesky factor that follows the active set as columns enter and leave."""

from libc.math cimport sqrt
from libc.string cimport memset

from fastsparse._kernels.solvers.quadratics cimport Quadratic
from fastsparse._kernels.vectors cimport (
    WIDTH, add_scaled, aligned, dot, dots, round_up, subtract_scaled
)

import numpy as np

# Added to the diagonal, relative to it. Dependent columns then need no special case: the step
# runs far along their null direction, until a coefficient reaches zero and leaves the active set.
cdef double DAMPING = 1e-12

cdef enum:
    BAND = 320  # rows of WIDTH columns that stay in the L1 cache while a panel enters


cdef class Factor:
    """L, with L L' = G + diag(shifts) on some members of a working set whose Gram matrix is G.

    Each member has a *place* in L, and L is packed by column. A member that leaves is rotated out
    of the later columns, but its place stays, with an inverse pivot of 0 that makes every solve
    ignore it. The places up to the next multiple of WIDTH are vacant in the same way.
    """

    def __init__(self):
        self.places = self.members = self.offsets = np.empty(0, np.intp)
        self.memory = self.inverse_pivots = self.shifts = self.panel = np.empty(0)

    def renumber(self, const Py_ssize_t[::1] kept):
        """Follow a working set that keeps only these of its members."""
        cdef Py_ssize_t j, known = self.places.shape[0]
        cdef Py_ssize_t[::1] places = np.full(kept.shape[0], -1, np.intp)
        for j in range(kept.shape[0]):
            if kept[j] < known:
                places[j] = self.places[kept[j]]
                self.places[kept[j]] = -1
        for j in range(known):
            if self.places[j] >= 0:
                self.remove(j)
        for j in range(kept.shape[0]):
            if places[j] >= 0:
                self.members[places[j]] = j
        self.places = places

    cdef int make_room(self, Py_ssize_t size) except -1:
        """Follow a working set that has grown to this size."""
        cdef Py_ssize_t j
        cdef Py_ssize_t[::1] places = np.empty(size, np.intp)
        for j in range(size):
            places[j] = self.places[j] if j < self.places.shape[0] else -1
        self.places = places
        return 0

    cdef inline double* column(self, Py_ssize_t place) noexcept nogil:
        """A column of L, indexed by place. It exists from the start of its block of WIDTH."""
        return &self.memory[0] + self.offsets[place]

    cdef int repack(self, Py_ssize_t capacity) except -1:
        """Close up the vacant places, in new storage for this many members."""
        cdef Py_ssize_t place, row, to = 0, to_row
        cdef double[::1] memory = self.memory, panel = self.panel
        cdef double[::1] inverse_pivots = np.zeros(capacity), shifts = np.empty(capacity)
        cdef Py_ssize_t[::1] members = np.empty(capacity, np.intp), offsets = self.offsets
        cdef Py_ssize_t[::1] old_places = np.empty(self.count + 1, np.intp)
        cdef double* source
        if capacity != self.capacity:
            memory = np.zeros(capacity * (capacity + WIDTH) // 2 + WIDTH)
            panel = np.empty(PANEL * capacity + WIDTH)
            offsets = np.empty(capacity, np.intp)
            row = aligned(&memory[0]) - &memory[0]
            for place in range(capacity):
                offsets[place] = row - place // WIDTH * WIDTH
                row = offsets[place] + capacity
        with nogil:
            for place in range(self.length):
                old_places[to] = place
                to += self.members[place] >= 0
            for to in range(self.count):
                place = old_places[to]
                source = self.column(place)
                for to_row in range(to, self.count):
                    memory[offsets[to] + to_row] = source[old_places[to_row]]
                members[to], shifts[to] = self.members[place], self.shifts[place]
                inverse_pivots[to] = self.inverse_pivots[place]
                self.places[members[to]] = to
        self.memory, self.panel, self.offsets, self.members = memory, panel, offsets, members
        self.inverse_pivots, self.shifts = inverse_pivots, shifts
        self.length, self.capacity = self.count, capacity
        return 0

    cdef void clear(self) noexcept nogil:
        cdef Py_ssize_t place
        for place in range(self.length):
            if self.members[place] >= 0:
                self.places[self.members[place]] = -1
            self.inverse_pivots[place] = 0
        self.length = self.count = 0

    cdef void remove(self, Py_ssize_t j) noexcept nogil:
        """Take out a member, by Givens rotations that fold its column into the later ones."""
        cdef Py_ssize_t place, i, vacated = self.places[j], end = round_up(self.length, WIDTH)
        cdef double* spare = self.column(vacated)
        cdef double* column
        cdef double pivot, cosine, sine, kept
        self.places[j] = self.members[vacated] = -1
        self.inverse_pivots[vacated] = 0
        self.count -= 1
        for place in range(vacated + 1, self.length):
            if self.members[place] < 0:
                continue
            column = self.column(place)
            pivot = sqrt(column[place] * column[place] + spare[place] * spare[place])
            self.inverse_pivots[place] = 1 / pivot
            cosine, sine = column[place] / pivot, spare[place] / pivot
            for i in range(place // WIDTH * WIDTH, end):  # whole vectors; nothing reads above place
                kept = column[i]
                column[i] = cosine * kept + sine * spare[i]
                spare[i] = cosine * spare[i] - sine * kept
        while self.length and self.members[self.length - 1] < 0:
            self.length -= 1

    cdef int reserve(self, Py_ssize_t count) except -1 nogil:
        """Make room for count more members, and close up the vacant places if they are many."""
        cdef Py_ssize_t needed = self.count + count
        if self.length + count > self.capacity or self.length > self.count * 1.1 + WIDTH:
            with gil:
                self.repack(
                    self.capacity if needed * 1.05 < self.capacity
                    else round_up(needed + needed // 3 + 32, WIDTH)
                )
        return 0

    cdef void append(
        self, Quadratic quadratic, const Py_ssize_t* columns, Py_ssize_t count, const double* shifts
    ) noexcept nogil:
        """Add at most a panel of members, in reserved room."""
        cdef Py_ssize_t k, m, place, j, known = self.length
        cdef const double* products
        cdef double* panel = aligned(&self.panel[0])
        cdef double* row
        cdef double square, least, scale
        cdef double[PANEL][PANEL] corner  # of L', among the new members
        memset(corner, 0, count * PANEL * sizeof(double))
        for k in range(count):
            row, products = panel + k * self.capacity, quadratic.products(columns[k])
            for place in range(known):
                row[place] = products[max(self.members[place], 0)]
            for place in range(known, round_up(known, WIDTH)):
                row[place] = 0
            for m in range(k):
                corner[m][k] = products[columns[m]]
            corner[k][k] = quadratic.diagonal[columns[k]] + shifts[columns[k]]
        self.forward(panel, count)
        for k in range(count if known else 0):
            for m in range(k + 1):
                corner[m][k] -= dot(panel + k * self.capacity, panel + m * self.capacity, known)
        for place in range(known):
            row = self.column(place) + known
            for k in range(count):
                row[k] = panel[k * self.capacity + place]
        for k in range(count):
            j, place, square = columns[k], known + k, corner[k][k]
            least = DAMPING * (quadratic.diagonal[j] + shifts[j])  # only rounding goes lower
            corner[k][k] = max(square, least)
            self.shifts[place] = shifts[j] + max(least - square, 0.0)
            self.inverse_pivots[place] = scale = 1 / sqrt(corner[k][k])
            self.members[place], self.places[j] = j, place
            row = self.column(place) + known
            for m in range(k, count):
                row[m] = scale * corner[k][m]
            for m in range(k + 1, count):  # whole rows: nothing reads below the diagonal
                add_scaled(corner[m], -scale * row[m], corner[k], PANEL)
        self.length += count
        self.count += count

    cdef void forward(self, double* x, Py_ssize_t count) noexcept nogil:
        """Solve L z = x in place, for count vectors that lie a capacity apart."""
        cdef Py_ssize_t end = round_up(self.length, WIDTH), block, first, row, k, a, b
        cdef Py_ssize_t height = end if count == 1 else BAND
        cdef (const double*)[WIDTH] columns
        cdef double* z
        cdef double value
        cdef bint moved
        for block in range(end // WIDTH):
            first, moved = block * WIDTH, False
            for a in range(WIDTH):
                columns[a] = self.column(first + a) + first
            for k in range(count):
                z = x + k * self.capacity + first
                for a in range(WIDTH):
                    value = z[a]
                    for b in range(a):
                        value -= z[b] * columns[b][a]
                    z[a] = value * self.inverse_pivots[first + a]
                    moved |= value != 0
            row = first + WIDTH
            while moved and row < end:
                for a in range(WIDTH):
                    columns[a] = self.column(first + a) + row
                for k in range(count):
                    z = x + k * self.capacity
                    subtract_scaled(z + row, z + first, columns, min(height, end - row))
                row += height

    cdef void solve(
        self, const Py_ssize_t* columns, Py_ssize_t count, const double* right, double* out
    ) noexcept nogil:
        """Solve L L' out = right, where both list the members in the order of columns."""
        cdef Py_ssize_t end = round_up(self.length, WIDTH), block, first, k, a, b
        cdef (const double*)[WIDTH] below
        cdef double[WIDTH] sums
        cdef double* x = aligned(&self.panel[0])
        cdef double value
        memset(x, 0, end * sizeof(double))
        for k in range(count):
            x[self.places[columns[k]]] = right[k]
        self.forward(x, 1)
        for block in range(end // WIDTH - 1, -1, -1):
            first = block * WIDTH
            for a in range(WIDTH):
                below[a] = self.column(first + a) + first + WIDTH
            dots(below, x + first + WIDTH, end - first - WIDTH, sums)
            for a in range(WIDTH - 1, -1, -1):
                value = x[first + a] - sums[a]
                for b in range(a + 1, WIDTH):
                    value -= below[a][b - WIDTH] * x[first + b]
                x[first + a] = value * self.inverse_pivots[first + a]
        for k in range(count):
            out[k] = x[self.places[columns[k]]]
