"""How a working set's members share X's columns, in a model with several outputs."""

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.solvers.quadratics import Quadratic, StackedQuadratic


class Outputs:
    """Member k * p + j is the coefficient of X's column j for output k.

    Each column is held once, and a member's *source* is its position among those held. With one
    output, members and columns are the same.
    """

    def __init__(self, p: int, shape: tuple[int, ...]) -> None:
        self._p, self._shape = p, shape
        self.count = shape[0] if shape else 1
        self._held = self.sources = self.outputs = np.empty(0, np.intp)

    def admit(self, members: Indices) -> Indices:
        """Append these members, and return the columns that must be appended for them."""
        if self.count == 1:
            self._renumber(len(self.sources) + len(members))
            return members
        outputs, wanted = np.divmod(members, self._p)
        new = np.setdiff1d(wanted, self._held)
        self._held = np.concatenate([self._held, new])
        order = self._held.argsort()
        sources = order[self._held.searchsorted(wanted, sorter=order)]
        self.sources = np.concatenate([self.sources, sources])
        self.outputs = np.concatenate([self.outputs, outputs])
        return new

    def keep(self, kept: Indices) -> Indices:
        """Keep the members at these positions, and return the positions of their columns."""
        if self.count == 1:
            self._renumber(len(kept))
            return kept
        used, self.sources = np.unique(self.sources[kept], return_inverse=True)
        self._held, self.outputs = self._held[used], self.outputs[kept]
        return used

    def split(self, coefs: Floats) -> Floats:
        """For each output, these rows of coefficients on the columns held."""
        if self.count == 1:
            return coefs[None]
        parts = np.zeros((self.count, len(coefs), len(self._held)))
        parts[self.outputs, :, self.sources] = coefs.T
        return parts

    def at_point(self, coefs: Floats, x: Floats) -> Floats:
        """The linear predictor of each row of coefs, where the columns held have the values x."""
        return np.einsum("kij,j->ik", self.split(coefs), x).reshape(len(coefs), *self._shape)

    def stack(self, parts: list[Quadratic]) -> Quadratic:
        """The loss on the members, from each output's on the columns held."""
        return parts[0] if self.count == 1 else StackedQuadratic(parts, self.sources, self.outputs)

    def _renumber(self, size: int) -> None:
        self.sources, self.outputs = np.arange(size), np.zeros(size, np.intp)
