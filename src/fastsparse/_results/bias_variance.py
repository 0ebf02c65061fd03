"""Prediction risk along a path, split into its three parts."""

from dataclasses import dataclass

import numpy as np
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats
from fastsparse._results.plots.curves import Scale, along
from fastsparse._results.result import Result
from fastsparse._results.schema import saved_as
from fastsparse._results.summary import Summary

PRINTED_MODELS = 12


@saved_as("bias_variance")
@dataclass(frozen=True, eq=False, repr=False)
class BiasVariance(Result):
    """The expected squared error of predicting a new response, averaged over some rows.

    Attributes
    ----------
    alphas : array of shape (m,)
        The penalties, in decreasing order; NaN for models that have none.
    bias_squared : array of shape (m,)
        The squared distance from the average prediction to the true mean.
    variance : array of shape (m,)
        That of the prediction, over the noise in the training rows.
    noise : float
        σ², which no model can remove.
    estimator : str
    n_simulations : int
        0 if the figures are exact.
    """

    alphas: Floats
    bias_squared: Floats
    variance: Floats
    noise: float
    estimator: str
    n_simulations: int

    @property
    def risk(self) -> Floats:
        """``bias_squared + variance + noise``."""
        return self.bias_squared + self.variance + self.noise

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the risk and its parts, in a new figure unless given matplotlib Axes."""
        scale = self._scale()
        ax = along(ax, scale, self.estimator, "expected squared error")
        marker = "o" if len(self.alphas) == 1 else None
        for name, values in self._parts().items():
            ax.plot(scale.positions, values, marker=marker, label=name)
        ax.axhline(self.noise, color="0.5", linestyle=":", label="noise")
        ax.legend()
        return ax

    def _parts(self) -> dict[str, Floats]:
        return {"risk": self.risk, "bias²": self.bias_squared, "variance": self.variance}

    def _scale(self) -> Scale:
        no_sizes = np.empty(0, np.intp)
        if np.isnan(self.alphas).any():
            return Scale("model", np.arange(len(self.alphas)), no_sizes, logarithmic=False)
        return Scale("alpha", self.alphas, no_sizes, logarithmic=True)

    def _summary(self) -> Summary:
        spaced = np.linspace(0, len(self.alphas) - 1, PRINTED_MODELS).round().astype(np.intp)
        shown, scale = np.union1d(spaced, self.risk.argmin()), self._scale()
        table = {scale.name: scale.positions, **self._parts()}
        how = f"from {self.n_simulations} simulations" if self.n_simulations else "exact"
        return Summary(
            f"{self.estimator} risk, {how}",
            [f"noise {self.noise:.6g}; least risk {self.risk.min():.6g}"],
            {name: [*values[shown]] for name, values in table.items()},
        )
