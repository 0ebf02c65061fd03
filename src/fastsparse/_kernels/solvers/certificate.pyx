"""The duality gap, which is written once for the solvers and for the refinement on X's rows."""

from libc.math cimport INFINITY

from fastsparse._kernels.losses.loss cimport Loss
from fastsparse._kernels.penalties.penalty cimport PenaltyKernel


cdef class DualPoint:
    """A model's coefficients b, and the products z = X'r of a dual point r."""

    cdef double divergence(self, double scale) noexcept nogil:
        """The loss's share of the duality gap, at the dual point scale * r."""
        return INFINITY

    cdef double excess(self, double enough) noexcept nogil:
        """A bound on objective - optimum. With r scaled by s as the dual point, it is

            divergence(s) + g(b) + g*(s z) - s z·b.

        It holds for any s: try the one that makes z feasible and, unless that is enough, 1.
        """
        cdef double scale = self.penalty.dual_scale(self.coef, self.dual), unscaled
        cdef double gap = self.divergence(scale)
        gap += self.penalty.fenchel_gap(self.coef, self.dual, scale)
        if not gap <= enough:
            unscaled = self.penalty.fenchel_gap(self.coef, self.dual, 1)
            if unscaled < gap and scale < 1:
                gap = min(gap, self.divergence(1) + unscaled)
        return gap


cdef class GivenDualPoint(DualPoint):
    cdef Loss loss
    cdef const double* point

    cdef double divergence(self, double scale) noexcept nogil:
        return self.loss.divergence(self.point, scale)


def duality_gap(
    Loss loss, PenaltyKernel penalty, double[::1] coef, const double[:, ::1] point,
    double[::1] products,
):
    """At the loss's latest linear predictor and the penalty's latest alpha."""
    cdef GivenDualPoint given = GivenDualPoint()
    given.loss, given.penalty, given.point = loss, penalty, &point[0, 0]
    given.coef, given.dual = &coef[0], &products[0]
    return given.excess(0)


def relative_gaps(const double[:] excesses, const double[:] objectives):
    """Bounds on objective - optimum, as results state them."""
    return [relative_gap(excesses[k], objectives[k]) for k in range(excesses.shape[0])]
