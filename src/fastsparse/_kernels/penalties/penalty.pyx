"""What a penalty supplies to the solvers, on the coefficients of a working set.

A `correlation` is a column's product with the residual, X'r: the direction in which the loss falls.
"""

from fastsparse._kernels.abstract cimport require

import numpy as np


def apply_threshold(const double[::1] x, const double[:] t, bint hard, double[::1] out):
    cdef Py_ssize_t i
    with nogil:
        for i in range(x.shape[0]):
            out[i] = hard_threshold(x[i], t[i]) if hard else soft_threshold(x[i], t[i])


cdef class PenaltyKernel:
    """g(b) = Σ gⱼ(bⱼ) on size coefficients, at an `alpha` that the solver sets."""

    def __init__(self, Py_ssize_t size, bint is_convex=True):
        self.size, self.is_convex = size, is_convex
        require(self, {
            "value": <void*>self.value != <void*>PenaltyKernel.value,
            "threshold": <void*>self.threshold != <void*>PenaltyKernel.threshold,
            "piece": <void*>self.piece != <void*>PenaltyKernel.piece,
            "violations": <void*>self.violations != <void*>PenaltyKernel.violations,
        })
        if is_convex:
            require(self, {
                "dual_scale": <void*>self.dual_scale != <void*>PenaltyKernel.dual_scale,
                "fenchel_gap": <void*>self.fenchel_gap != <void*>PenaltyKernel.fenchel_gap,
                "reaches": <void*>self.reaches != <void*>PenaltyKernel.reaches,
            })

    cdef double value(self, const double* coef) noexcept nogil:
        """g(coef)."""

    cdef double threshold(self, Py_ssize_t j, double z, double curvature) noexcept nogil:
        """argmin over b of curvature * b**2 / 2 - z * b + gⱼ(b)."""

    cdef Piece piece(self, Py_ssize_t j, double coef) noexcept nogil:
        """The smooth piece of gⱼ that holds coef."""

    cdef void violations(
        self, const double* coef, const double* correlation, const double* curvature, double* out
    ) noexcept nogil:
        """How far each correlation is from the nearest that would hold its coefficient still."""

    # The next three make the proof, which only a convex penalty has.

    cdef double dual_scale(self, const double* coef, const double* dual) noexcept nogil:
        """A scale in [0, 1] at which g*(scale * dual) is finite."""

    cdef double fenchel_gap(
        self, const double* coef, const double* dual, double scale
    ) noexcept nogil:
        """g(coef) + g*(z) - z·coef, at z = scale * dual: the penalty's share of the duality gap."""

    cdef void reaches(self, double objective, double* out) noexcept nogil:
        """How far each coefficient can be from 0 at a penalty of at most this much.

        It bounds what an error in a correlation can hide.
        """

    def value_at(self, double alpha, const double[::1] coef):
        """It also sets the alpha of the methods below."""
        self.alpha = alpha
        return self.value(&coef[0])

    def pieces_at(self, const double[::1] coef):
        """The rows low, high, slope and curvature of each coordinate's `Piece`."""
        cdef double[:, ::1] out = np.empty((4, self.size))
        cdef Py_ssize_t j
        cdef Piece piece
        self.locate(&coef[0])
        for j in range(self.size):
            piece = self.piece(j, coef[j])
            out[0, j], out[1, j] = piece.low, piece.high
            out[2, j], out[3, j] = piece.slope, piece.curvature
        return np.asarray(out)

    def violations_at(self, const double[::1] coef, const double[::1] correlation):
        """Only for a convex penalty, which needs no curvatures."""
        cdef double[::1] out = np.empty(self.size)
        self.violations(&coef[0], &correlation[0], NULL, &out[0])
        return np.asarray(out)

    def reaches_at(self, double objective):
        cdef double[::1] out = np.empty(self.size)
        self.reaches(objective, &out[0])
        return np.asarray(out)

    # The rest is only for a penalty that couples its coordinates in groups.

    cdef void locate(self, const double* coef) noexcept nogil:
        """Make `piece` describe the penalty around these coefficients."""

    cdef Group group(self, Py_ssize_t j) noexcept nogil:
        """The group that holds coordinate j."""

    cdef void threshold_group(self, Group group, double* z, double lipschitz) noexcept nogil:
        """`threshold` for a whole group, in place, with curvatures of lipschitz * scaleⱼ²."""
