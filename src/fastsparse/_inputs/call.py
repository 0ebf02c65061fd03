"""One call of a verb: what it was given, and the threads that work on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from numpy.typing import ArrayLike

from fastsparse._inputs.features import Features
from fastsparse._inputs.matrix import MatrixLike
from fastsparse._inputs.options import DataOptions
from fastsparse._inputs.problem import read_problem
from fastsparse._solvers.problem import Problem
from fastsparse._team import Team


@dataclass(frozen=True)
class Call[Options: DataOptions]:
    problem: Problem
    features: Features
    options: Options
    team: Team


@contextmanager
def open_call[Given: DataOptions](
    X: MatrixLike, y: ArrayLike | None, options: Given
) -> Iterator[Call[Given]]:
    with Team(options["threads"], options["progress"]) as team:
        yield Call(*read_problem(X, y, options, team), options, team)
