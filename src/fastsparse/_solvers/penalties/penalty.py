"""Penalties on all of X's columns: what screening needs of them, and their compiled form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from fastsparse._arrays import Floats, Indices, Mask
from fastsparse._kernels import penalties as kernels
from fastsparse._solvers.problem import Problem, column_moments, deviations
from fastsparse._team import Team

PerColumn: TypeAlias = float | Floats


def at(values: PerColumn, columns: Indices) -> PerColumn:
    return values[columns] if isinstance(values, np.ndarray) else values


@dataclass(frozen=True)
class Penalty(ABC):
    is_convex: ClassVar[bool] = True

    @property
    def power(self) -> float:
        """The user's alpha is the solver's to this power."""
        return 1.0

    @property
    def gram_preference(self) -> float:
        """The most entries that a Gram matrix is worth, in passes over its columns.

        It makes exact Newton steps possible, which are worth several sweeps.
        """
        return 8

    @abstractmethod
    def standardized(self, scales: Floats) -> Self:
        """The same penalty on coefficients times these scales."""

    def adapted(self, problems: Sequence[Problem], team: Team) -> list[Self]:
        """The penalty for each problem, given whatever it must know of their columns."""
        if not problems[0].standardize:
            return [self] * len(problems)
        scales = deviations(column_moments(problems, team)[1])
        return [self.standardized(own) for own in np.tile(scales, problems[0].family.n_outputs)]

    def take_columns(self, columns: Indices) -> Self:
        return self._map_arrays(lambda values: values[columns])

    def stacked(self, n_outputs: int) -> Self:
        """The same penalty on each output's coefficients, laid one output after another."""
        return self._map_arrays(lambda values: np.tile(values, n_outputs))

    def _map_arrays(self, change: Callable[[Any], Any]) -> Self:
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **{name: change(values) for name, values in arrays.items()})

    @abstractmethod
    def on(self, columns: Indices) -> kernels.Penalty:
        """The compiled penalty on a working set."""

    @abstractmethod
    def at_start(self, columns: Indices) -> kernels.Penalty:
        """Its limit as alpha grows, to be solved at an alpha of 0."""

    def confine(self, columns: Indices, coef: Floats) -> None:
        """Move coef to the nearest point with a finite penalty, as the solver needs to start."""
        return

    @abstractmethod
    def required(self) -> bool | Mask:
        """The columns that screening cannot leave out, because no threshold holds them at 0."""

    @abstractmethod
    def reciprocal_thresholds(self) -> tuple[PerColumn, PerColumn]:
        """For a zero coefficient at an alpha of 1, upward and downward; 0 if it cannot enter."""

    def ridge_terms(self, p: int) -> PerColumn:
        """The weight of each of the first p columns' b²/2, at an alpha of 1."""
        return 0.0

    def start(self, columns: Indices, gradient: Floats) -> float:
        """The least alpha that holds these columns, given their gradient at the path's start."""
        up, down = (at(reciprocals, columns) for reciprocals in self.reciprocal_thresholds())
        return float(np.maximum(gradient * up, -gradient * down).max(initial=0))
