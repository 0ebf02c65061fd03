"""Least squares for several responses."""

from dataclasses import replace
from typing import Any, Self

from fastsparse._arrays import Floats
from fastsparse._checks.responses import (
    Rows,
    column_names,
    read_table,
)
from fastsparse._families.gaussian import Gaussian


class Multigaussian(Gaussian):
    """Columns of numbers, fitted by least squares on a shared support."""

    name, has_several_outputs = "multigaussian", True

    def read(self, y: Any, n: int, kept: Rows) -> tuple[Floats, Self]:
        values = read_table("y", y, n)
        count = values.shape[1]
        return values[kept], replace(self, shape=(count,), classes=column_names(y, count))

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        return super().deviance(y, linear).sum(axis=-1)
