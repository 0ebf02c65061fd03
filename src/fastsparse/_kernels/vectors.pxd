"""The leaf loops. Each is shaped so that a C compiler turns it into vector instructions."""

from libc.stdint cimport int8_t, int16_t, int32_t

cdef extern from *:
    """
    #if defined(__AVX512F__) || defined(__aarch64__)
    #define TILE_PASSES 1
    #else
    #define TILE_PASSES 2
    #endif
    """
    enum: TILE_PASSES  # with only 16 vector registers, a tile's sums fit half at a time

cdef enum:
    WIDTH = 8  # vectors that one loop reads together, to load and store their partner less often
    TILE = 4  # a tile keeps TILE² running sums
    SPARSE_ENTRY_WORK = 6  # an indexed read costs about this many consecutive ones

ctypedef fused tile_left:
    double
    int8_t

ctypedef fused tile_right:
    double
    int16_t

ctypedef fused tile_sum:
    double
    int32_t


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t multiple) noexcept nogil:
    return (count + multiple - 1) // multiple * multiple


cdef inline double* aligned(double* start) noexcept nogil:
    """The first cache-line boundary from start on, which is at most WIDTH numbers further."""
    return <double*>((<size_t>start + 63) & ~<size_t>63)


cdef inline double dot(const double* x, const double* y, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, half = n // (2 * WIDTH) * WIDTH
    cdef double first = 0, second = 0  # two sums hide the latency of adding
    for i in range(half):
        first += x[i] * y[i]
        second += x[half + i] * y[half + i]
    for i in range(2 * half, n):
        first += x[i] * y[i]
    return first + second


cdef inline double mean_from(
    double anchor, const double* x, const double* weights, double weight, Py_ssize_t n
) noexcept nogil:
    """The mean of x - anchor. With one of x as the anchor, a constant column gives exactly 0."""
    cdef Py_ssize_t i, half = n // (2 * WIDTH) * WIDTH
    cdef double total = 0, second = 0  # two sums hide the latency of adding
    if weights:
        for i in range(n):
            total += weights[i] * (x[i] - anchor)
    else:
        for i in range(half):
            total += x[i] - anchor
            second += x[half + i] - anchor
        for i in range(2 * half, n):
            total += x[i] - anchor
    return (total + second) / weight


cdef inline void add_scaled(double* y, double a, const double* x, Py_ssize_t n) noexcept nogil:
    """y += a * x."""
    cdef Py_ssize_t i
    for i in range(n):
        y[i] += a * x[i]


cdef inline void dots(
    const double** vectors, const double* y, Py_ssize_t n, double* out
) noexcept nogil:
    """out[k] = vectors[k] · y, for WIDTH vectors."""
    cdef Py_ssize_t i, k
    cdef double[WIDTH] sums
    for k in range(WIDTH):
        sums[k] = 0
    for i in range(n):
        for k in range(WIDTH):
            sums[k] += vectors[k][i] * y[i]
    for k in range(WIDTH):
        out[k] = sums[k]


cdef inline void subtract_scaled(
    double* y, const double* scales, const double** vectors, Py_ssize_t n
) noexcept nogil:
    """y -= Σ scales[k] * vectors[k], for WIDTH vectors."""
    cdef Py_ssize_t i, k
    cdef double total
    cdef double[WIDTH] a  # local copies, which writing to y cannot change
    cdef (const double*)[WIDTH] x
    for k in range(WIDTH):
        a[k] = scales[k]
        x[k] = vectors[k]
    for i in range(n):
        total = y[i]
        for k in range(WIDTH):
            total -= a[k] * x[k][i]
        y[i] = total


cdef inline void subtract_rows(
    double* y, const double* scales, const double* rows, Py_ssize_t stride, Py_ssize_t count,
    Py_ssize_t n,
) noexcept nogil:
    """y -= Σ scales[j] * (row j), reading only the rows whose scale is not zero."""
    cdef Py_ssize_t j, held = 0
    cdef double[WIDTH] a
    cdef (const double*)[WIDTH] x
    for j in range(count):
        a[held] = scales[j]
        x[held] = rows + j * stride
        held += scales[j] != 0
        if held == WIDTH:
            subtract_scaled(y, a, x, n)
            held = 0
    for j in range(held):
        add_scaled(y, -a[j], x[j], n)


cdef inline void subtract_symmetric(
    double* y, const double* x, const double* matrix, Py_ssize_t stride, Py_ssize_t n
) noexcept nogil:
    """y -= matrix @ x, reading the entries below the diagonal blocks once for both halves."""
    cdef Py_ssize_t block, first, k, whole = n // WIDTH * WIDTH
    cdef double[WIDTH] sums
    cdef (const double*)[WIDTH] rows
    for block in range(n // WIDTH):
        first = block * WIDTH
        for k in range(WIDTH):
            rows[k] = matrix + (first + k) * stride
        dots(rows, x, first + WIDTH, sums)
        subtract_scaled(y, x + first, rows, first)
        for k in range(WIDTH):
            y[first + k] -= sums[k]
    for k in range(whole, n):
        y[k] -= dot(matrix + k * stride, x, n)
        add_scaled(y, -x[k], matrix + k * stride, whole)


cdef inline void tile_of(
    const tile_left** x, const tile_right** y, Py_ssize_t n, tile_sum* out
) noexcept nogil:
    """out[a * TILE + b] = x[a] · y[b], for TILE vectors on each side."""
    cdef Py_ssize_t i, a, b, part, first, height = TILE // TILE_PASSES
    cdef tile_sum[TILE * TILE] sums
    for part in range(TILE_PASSES):
        first = part * height
        for a in range(height * TILE):
            sums[a] = 0
        for i in range(n):
            for a in range(height):
                for b in range(TILE):
                    sums[a * TILE + b] += <tile_sum>(<tile_right>x[first + a][i] * y[b][i])
        for a in range(height * TILE):
            out[first * TILE + a] = sums[a]


cdef inline void tile(
    const tile_left* left, Py_ssize_t left_stride, Py_ssize_t left_count,
    const tile_right* right, Py_ssize_t right_stride, Py_ssize_t right_count,
    Py_ssize_t n, tile_sum* out,
) noexcept nogil:
    """out[a * TILE + b] = (left row a) · (right row b). Rows past a count repeat the last one."""
    cdef Py_ssize_t a
    cdef (const tile_left*)[TILE] x
    cdef (const tile_right*)[TILE] y
    for a in range(TILE):
        x[a] = left + min(a, left_count - 1) * left_stride
        y[a] = right + min(a, right_count - 1) * right_stride
    tile_of(&x[0], &y[0], n, out)


cdef inline void add_products(
    const double* left, Py_ssize_t left_stride, Py_ssize_t left_count,
    const double* right, Py_ssize_t right_stride, Py_ssize_t right_count,
    Py_ssize_t n, double* out, Py_ssize_t out_stride, Py_ssize_t diagonal,
) noexcept nogil:
    """out[a, b] += (left row a) · (right row b), at least wherever b <= a + diagonal.

    BLAS first repacks both sides, which costs several times the product when one side is thin.
    """
    cdef Py_ssize_t depth = 512, panel = 128  # a panel of right rows stays in the L2 cache
    cdef Py_ssize_t chunk, block, a_tile, b_tile, i, first, last, a, b, k, m
    cdef double[TILE * TILE] sums
    for chunk in range((n + depth - 1) // depth):
        i = chunk * depth
        for block in range((right_count + panel - 1) // panel):
            first = block * panel
            for a_tile in range((left_count + TILE - 1) // TILE):
                a = a_tile * TILE
                last = min(first + panel, right_count, a + TILE + diagonal)
                for b_tile in range((last - first + TILE - 1) // TILE):
                    b = first + b_tile * TILE
                    tile(
                        left + a * left_stride + i, left_stride, left_count - a,
                        right + b * right_stride + i, right_stride, right_count - b,
                        min(depth, n - i), &sums[0],
                    )
                    for k in range(min(<Py_ssize_t>TILE, left_count - a)):
                        for m in range(min(<Py_ssize_t>TILE, right_count - b)):
                            out[(a + k) * out_stride + b + m] += sums[k * TILE + m]


cdef inline void mirror(
    double* matrix, Py_ssize_t stride, Py_ssize_t start, Py_ssize_t stop, bint upward
) noexcept nogil:
    """Make rows start to stop symmetric with their columns, copying upward or downward."""
    cdef Py_ssize_t band, first, i, j
    for band in range((stop - start + 31) // 32):
        first = start + band * 32
        for j in range(min(first + 32, stop)):
            for i in range(max(first, j + 1), min(first + 32, stop)):
                if upward:
                    matrix[j * stride + i] = matrix[i * stride + j]
                else:
                    matrix[i * stride + j] = matrix[j * stride + i]
