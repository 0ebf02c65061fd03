"""Products of responses with an X whose Gram matrix is known, which take one cheap pass."""

from dataclasses import dataclass, replace

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._design.matrix import DesignMatrix
from fastsparse._design.statistics import Statistics
from fastsparse._team import Team

# A column whose mean is more than this many standard deviations is copied and centred before it is
# multiplied, which is slower but loses no digits.
LARGEST_MEAN = 16
COPIED_NUMBERS = 1 << 24  # at a time


@dataclass(frozen=True)
class Border:
    """What a response y adds to X's own statistics."""

    products: Floats  # of y with [X, y], about the means
    anchor: float
    offset: float

    def around(self, own: Statistics) -> Statistics:
        products = np.empty((len(self.products), len(self.products)))
        products[:-1, :-1] = own.products
        products[-1] = products[:, -1] = self.products
        anchors, offsets = np.append(own.anchors, self.anchor), np.append(own.offsets, self.offset)
        return replace(own, products=products, anchors=anchors, offsets=offsets)


def find_statistics(
    matrix: DesignMatrix, responses: Floats, weights: Floats | None, team: Team
) -> Statistics:
    """`DesignMatrix.statistics`, starting from those that a prepared X keeps."""
    own = matrix.own_statistics
    if own is None or weights is not None or responses.shape[1] > 1:
        found = matrix.statistics(responses, weights, team)
        matrix.summed = weights, found.products.diagonal() / found.weight
        return found
    return borders(matrix, own, responses.T, None, team)[0].around(own) if responses.size else own


def borders(
    matrix: DesignMatrix, own: Statistics, responses: Floats, weights: Floats | None, team: Team
) -> list[Border]:
    """For each row of responses, given the sums of X alone under the same positive weights."""
    n, p = matrix.shape
    shares = np.full(n, 1 / n) if weights is None else weights / own.weight
    anchors = responses[:, shares.argmax()]  # make a constant response exactly 0
    centred = np.subtract(responses, anchors[:, None], order="C")
    offsets = np.einsum("ki,i->k", centred, shares)
    centred -= offsets[:, None]
    weighted, means = centred * shares, own.means

    products = np.empty((len(responses), p + 1))
    products[:, :p] = matrix.correlate(weighted, np.arange(p), team)
    products[:, :p] -= np.outer(weighted.sum(axis=1), means)
    products[:, p] = np.einsum("ki,ki->k", weighted, centred)

    deviations = np.sqrt(own.products.diagonal() / own.weight)
    distant, step = np.flatnonzero(np.abs(means) > LARGEST_MEAN * deviations), COPIED_NUMBERS // n
    for first in range(0, len(distant), step + 1):
        columns, gathered = distant[first:][: step + 1], matrix.gather(shares, centred=True)
        gathered.append(columns, team)
        for row, y in zip(products, centred, strict=True):
            row[columns] = gathered.correlate(y * gathered.roots)
    return list(map(Border, products * own.weight, anchors, offsets, strict=False))
