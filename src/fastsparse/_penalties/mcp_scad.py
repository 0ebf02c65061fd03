"""The minimax concave penalty, and the smoothly clipped absolute deviation."""

from dataclasses import dataclass

import numpy as np

from fastsparse._arrays import Floats, Indices
from fastsparse._kernels.penalties.mcp_scad import McpScadKernel
from fastsparse._penalties.concave import Concave


@dataclass(frozen=True, eq=False)
class McpScad(Concave):
    """MCP if the onset is 0, and SCAD if it is 1."""

    is_bounded = True

    onset: float
    gamma: float

    def kernel(self, columns: Indices) -> McpScadKernel:
        return McpScadKernel(self.terms(columns), self.onset, self.gamma)

    def unit_thresholds(self, curvatures: Floats) -> Floats:
        return np.sqrt(np.minimum(curvatures * (self.gamma + self.onset), 1))
