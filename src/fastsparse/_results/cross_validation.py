"""A path with the held-out loss of each of its models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats
from fastsparse._results.fit import Fit
from fastsparse._results.path import Path
from fastsparse._results.plots import draw_curve
from fastsparse._results.result import Result
from fastsparse._results.schema import saved_as
from fastsparse._results.summary import Summary


@saved_as("cross_validation")
@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """A path, the held-out loss of each of its models, and the two usual choices among them.

    If a second parameter was tuned, all but `candidates` describes its winning value.

    Attributes
    ----------
    path : Path
        The models, fitted on all rows.
    loss : array of shape (m,)
        The mean loss over all held-out rows; minus the score, if the metric is one.
    loss_se : array of shape (m,)
        Its standard error, from the spread of the folds. NaN for a single split, and `one_se` is
        then `best`.
    metric : str
        What the loss is.
    n_folds : int
    predictions : array of shape (n, m), or None
        With ``keep_predictions=True``, each row's predictions by the models that held it out.
        They are NaN for a row of weight 0, and for one that no fold held out.
    fold_losses : array of shape (m, n_folds), or None
        Each fold's mean loss. None for ridge's leave-one-out, and where folds were too small for
        the metric, which was then applied to all their rows at once.
    """

    path: Path
    loss: Floats
    loss_se: Floats
    metric: str
    n_folds: int
    predictions: Floats | None = None
    fold_losses: Floats | None = None
    _candidates: tuple[dict[str, Any], ...] = ()
    _notes: tuple[str, ...] = ()  # of folds and candidates that were dropped

    @property
    def alphas(self) -> Floats:
        """The penalties, in decreasing order."""
        return self.path.alphas

    @property
    def index_min(self) -> int:
        """The model of least loss; of equals, the simplest."""
        return int(self.loss.argmin())

    @property
    def index_1se(self) -> int:
        """The simplest model within one standard error of the least loss."""
        least = self.index_min
        return int((self.loss <= self.loss[least] + np.nan_to_num(self.loss_se[least])).argmax())

    @property
    def alpha_min(self) -> float:
        """The penalty of least loss."""
        return float(self.alphas[self.index_min])

    @property
    def alpha_1se(self) -> float:
        """The largest penalty within one standard error of the least loss."""
        return float(self.alphas[self.index_1se])

    @property
    def best(self) -> Fit:
        """The model of least loss, fitted on all rows."""
        return self.path[self.index_min]

    @property
    def one_se(self) -> Fit:
        """The simplest model within one standard error of the least loss, fitted on all rows."""
        return self.path[self.index_1se]

    @property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters other than `alphas`."""
        return self.path.params

    @property
    def candidates(self) -> list[dict[str, Any]]:
        """Each combination of parameters that was tried, with its least ``"loss"``."""
        only = self.params | {"loss": float(self.loss.min())}
        return [dict(candidate) for candidate in self._candidates] or [only]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the held-out loss with its standard errors, and mark both choices.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib Axes
        """
        choices = {"least loss": self.index_min, "one standard error": self.index_1se}
        return draw_curve(ax, self.path._scale(), self.loss, self.loss_se, self.metric, choices)

    def _is_whole(self) -> bool:
        """Whether the path ends with no penalty, or with every column in a subset."""
        if np.isnan(self.alphas[-1]):
            return bool(self.path.sizes[-1] == self.path._model.n_coefs)
        return bool(self.alphas[-1] == 0)

    def _summary(self) -> Summary:
        kind = (
            "leave-one-out" if self.n_folds == self.path._model.n_rows else f"{self.n_folds:,}-fold"
        )
        title, facts = self.path._describe(f"{kind} cross-validation")
        if self._candidates:
            facts[0] += f" (the best of {len(self._candidates)} candidates)"
        if self.index_min == len(self.loss) - 1 > 0 and not self._is_whole():
            facts.append("the least loss is at the last model, so a longer path may do better")
        facts += self._notes
        chosen = np.array([self.index_min, self.index_1se])
        table = {
            "": ["best", "one_se"],
            "model": [*chosen],
            **self.path._figures(chosen),
            self.metric: [*self.loss[chosen]],
            "standard error": [*self.loss_se[chosen]],
        }
        return Summary(title, facts, table)
