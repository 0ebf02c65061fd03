"""The bridge penalty, Lq."""

from dataclasses import dataclass

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.penalties.bridge import BridgeKernel
from fastsparse._penalties.concave import Concave


@dataclass(frozen=True, eq=False)
class Bridge(Concave):
    """|b| to the power q."""

    q: float

    @property
    def power(self) -> float:
        return 2 - self.q

    def kernel(self, columns: Indices) -> BridgeKernel:
        return BridgeKernel(self.terms(columns), self.q)

    def unit_thresholds(self, curvatures: Floats) -> Floats:
        q = self.q
        return (2 - q) * (curvatures / (2 * (1 - q))) ** ((1 - q) / (2 - q))
