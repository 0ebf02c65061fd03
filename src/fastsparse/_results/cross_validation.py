"""A path with the held-out loss of each of its models."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._metrics.metric import as_reported
from fastsparse._results.fit import Fit
from fastsparse._results.frames import as_frame
from fastsparse._results.paired import Parts
from fastsparse._results.path import Path
from fastsparse._results.plots.curves import along, draw_curves
from fastsparse._results.predictor import MetricLike
from fastsparse._results.result import Result
from fastsparse._results.schema import saved_as
from fastsparse._results.summary import Summary
from fastsparse._results.wording import settings, title


@saved_as("cross_validation")
@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """A path, the held-out loss of each of its models, and the usual choices among them.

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
    _parts: Parts | None = None  # None for leave-one-out in a file of format 1
    _curves: tuple[tuple[Floats, Floats], ...] = ()  # each candidate's alphas and losses

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["path"] = replace(self.path, _chosen=(self.index_min, self.index_1se))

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
    def one_se_paired(self) -> Fit:
        """The simplest model whose loss less the least is within that difference's standard error.

        The difference is taken fold by fold, so what the folds have in common cancels. It usually
        lies between `one_se` and `best`. Leave-one-out, and folds that are too small for the
        metric, take it over groups of rows.
        """
        return self.path[self._index_paired]

    @property
    def _index_paired(self) -> int:
        if self._parts is None:
            raise ValueError("this file of format 1 has no losses by fold; run its cv again")
        errors = np.nan_to_num(self._parts.less(self.index_min).errors())
        return int((self.loss - self.loss.min() <= errors).argmax())

    @property
    def params(self) -> dict[str, Any]:
        """The estimator's parameters other than `alphas`."""
        return self.path.params

    @property
    def candidates(self) -> list[dict[str, Any]]:
        """Each combination of parameters that was tried, with its least ``"loss"``."""
        only = self.params | {"loss": float(self.loss.min())}
        return [dict(candidate) for candidate in self._candidates] or [only]

    def predict(self, X: MatrixLike, *, offset: ArrayLike | None = None) -> Floats:
        """``best.predict``."""
        return self.best.predict(X, offset=offset)

    def score(
        self, X: MatrixLike, y: ArrayLike, metric: MetricLike = None, *,
        sample_weight: ArrayLike | None = None, offset: ArrayLike | None = None,
    ) -> float:  # fmt: skip
        """``best.score``."""
        return self.best.score(X, y, metric, sample_weight=sample_weight, offset=offset)

    def to_frame(self, *, backend: Any = "pandas") -> Any:
        """A row for each model: `alpha`, `size`, `deviance_explained`, `loss` and `loss_se`.

        ``best.to_frame()`` has the coefficients.
        """
        path = self.path
        table = {"alpha": path.alphas, "size": path.sizes}
        table["deviance_explained"] = path.deviance_explained
        return as_frame(table | {"loss": self.loss, "loss_se": self.loss_se}, backend)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the held-out loss or score with its standard errors, and mark `best` and `one_se`.

        Each other value of a tuned parameter has a curve too.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw; by default, in a new figure.

        Returns
        -------
        matplotlib Axes
        """
        scale, (metric, values) = self.path._scale(), as_reported(self.metric, self.loss)
        candidates = self.candidates
        tuned = [name for name in self.params if len({own[name] for own in candidates}) > 1]
        curves = {
            settings({name: own[name] for name in tuned}): (
                alphas,
                as_reported(self.metric, loss)[1],
            )
            for own, (alphas, loss) in zip(candidates, self._curves, strict=False)
        }
        curves.pop(label := settings({name: self.params[name] for name in tuned}), None)
        ax = along(ax, scale, f"{title(self.path._model)}: {self._kind}", f"held-out {metric}")
        return draw_curves(ax, scale, values, self.loss_se, label, curves, self.path._chosen)

    @property
    def _kind(self) -> str:
        is_by_row = self.n_folds == self.path._model.n_rows
        return f"{'leave-one-out' if is_by_row else f'{self.n_folds:,}-fold'} cross-validation"

    def _is_whole(self) -> bool:
        """Whether the path ends with no penalty, or with every column in a subset."""
        if np.isnan(self.alphas[-1]):
            return bool(self.path.sizes[-1] == self.path._model.n_coefs)
        return bool(self.alphas[-1] == 0)

    def _summary(self) -> Summary:
        heading, facts = self.path._describe(self._kind)
        if self._candidates:
            facts.insert(1, f"chosen from {len(self._candidates)} candidates")
        if self.index_min == len(self.loss) - 1 > 0 and not self._is_whole():
            facts.append("the least loss is at the last model, so a longer path may do better")
        facts += self._notes
        paired = {} if self._parts is None else {"one_se_paired": self._index_paired}
        choices = {"best": self.index_min, **paired, "one_se": self.index_1se}
        chosen, (metric, values) = (
            np.array([*choices.values()]),
            as_reported(self.metric, self.loss),
        )
        table = {
            "": [*choices],
            "model": [*chosen],
            **self.path._figures(chosen),
            f"held-out {metric}": [*values[chosen]],
            "standard error": [*self.loss_se[chosen]],
        }
        return Summary(heading, facts, table)
