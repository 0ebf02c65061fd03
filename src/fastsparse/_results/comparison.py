"""Cross-validations on the same folds, side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import isclose
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from fastsparse._arrays import Floats
from fastsparse._metrics.by_family import DEVIANCE
from fastsparse._metrics.metric import as_reported
from fastsparse._results.cross_validation import CrossValidation
from fastsparse._results.frames import as_frame
from fastsparse._results.paired import Parts
from fastsparse._results.plots.rankings import draw_differences
from fastsparse._results.result import Result
from fastsparse._results.schema import saved_as
from fastsparse._results.summary import Summary


@saved_as("comparison")
@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The best model of each of some cross-validations, in the order that they were given.

    Attributes
    ----------
    names : tuple of str
    loss : array
        Each one's least held-out loss.
    difference_se : array
        The standard error of `difference`, from its spread over the folds.
    metric : str
        What the loss is.
    """

    names: tuple[str, ...]
    loss: Floats
    difference_se: Floats
    metric: str

    @property
    def difference(self) -> Floats:
        """Each loss, less the least."""
        return self.loss - self.loss.min()

    def to_frame(self, *, backend: Any = "pandas") -> Any:
        """A row for each: `name`, `loss`, `difference` and `difference_se`."""
        figures = {name: getattr(self, name) for name in ("loss", "difference", "difference_se")}
        return as_frame({"name": np.array(self.names, object), **figures}, backend)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each difference with its standard error, in a new figure unless given Axes."""
        order, metric = self.loss.argsort(kind="stable"), as_reported(self.metric, self.loss)[0]
        names = [self.names[k] for k in order]
        return draw_differences(
            ax, names, self.difference[order], self.difference_se[order], metric
        )

    def _summary(self) -> Summary:
        order, (metric, values) = (
            self.loss.argsort(kind="stable"),
            as_reported(self.metric, self.loss),
        )
        table = {
            "": [self.names[k] for k in order],
            metric: [*values[order]],
            "behind the best by": [*self.difference[order]],
            "standard error": [*self.difference_se[order]],
        }
        facts = ["each at its own best penalty; the standard error is that of the difference"]
        return Summary(f"{len(self.names)} cross-validations on the same folds", facts, table)


def compare(results: Mapping[str, CrossValidation]) -> Comparison:
    """Compare cross-validations of the same y, fold by fold.

    Folds differ more than good models do, so a difference is known far better than either loss.

    Parameters
    ----------
    results : dict of name: CrossValidation
        With the same folds and the same metric. X may differ.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from fastsparse import compare, datasets, lasso, ridge
    >>> X, y, coef = datasets.simulate(100, 50, 3, snr=10)
    >>> both = compare({"lasso": lasso.cv(X, y), "ridge": ridge.cv(X, y, folds=10)})
    >>> both.names, (both.difference > 2 * both.difference_se).tolist()
    (('lasso', 'ridge'), [False, True])
    """
    if not isinstance(results, Mapping) or not results:
        raise TypeError("compare needs a dict of cross-validations, such as {'lasso': cv, ...}")
    parts = [_parts_of(name, result) for name, result in results.items()]
    first, *others = results.items()
    for other in others:
        _require_comparable(first, other)
    loss = np.array([result.loss.min() for result in results.values()])
    best = [own.losses[:, cv.index_min] for own, cv in zip(parts, results.values(), strict=True)]
    errors = replace(parts[0], losses=np.column_stack(best)).less(int(loss.argmin())).errors()
    return Comparison(tuple(map(str, results)), loss, errors, first[1].metric)


def _parts_of(name: str, result: Any) -> Parts:
    if not isinstance(result, CrossValidation):
        raise TypeError(f"compare needs results of cv, but {name!r} is a {type(result).__name__}")
    if result._parts is None or result._parts.checksum is None:
        raise ValueError(f"{name!r} was saved without a record of its folds; run its cv again")
    return result._parts


def _require_comparable(*named: tuple[str, CrossValidation]) -> None:
    (name, one), (other_name, other) = named
    ours, theirs = _parts_of(name, one), _parts_of(other_name, other)
    both = f"{name!r} and {other_name!r}"
    if one.metric != other.metric:
        raise ValueError(f"{both} have different metrics: {one.metric} and {other.metric}")
    if one.metric == DEVIANCE and one.path.family != other.path.family:
        raise ValueError(f"{both} have the deviances of different families; pass both one metric")
    if not isclose(ours.y_fingerprint or 0, theirs.y_fingerprint or 0):
        raise ValueError(f"{both} were not fitted to the same y with the same weights")
    if ours.checksum != theirs.checksum or len(ours.shares) != len(theirs.shares):
        raise ValueError(
            f"{both} do not have the same folds ({one.n_folds:,} and {other.n_folds:,} of them); "
            "pass both the same folds and seed. ridge.cv leaves one out unless it is given folds"
        )
