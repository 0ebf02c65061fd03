"""Least squares for several responses."""

from dataclasses import replace
from typing import Any, Self

from fastsparse._arrays import Floats
from fastsparse._checks.responses import (
    Rows,
    column_names,
    read_like,
    read_table,
)
from fastsparse._families.gaussian import Gaussian


class Multigaussian(Gaussian):
    """Columns of numbers, fitted by least squares on a shared support."""

    name, adjective, has_several_outputs = "multigaussian", "multi-response", True

    def read(self, y: Any, n: int, kept: Rows) -> tuple[Floats, Self]:
        values = read_table("y", y, n)
        count = values.shape[1]
        return values[kept], replace(self, shape=(count,), classes=column_names(y, count))

    def read_held_out(self, y: Any, n: int, kept: Rows) -> Floats:
        assert self.classes is not None
        return read_like(y, read_table("y", y, n), self.classes)[kept]

    def deviance(self, y: Floats, linear: Floats) -> Floats:
        return super().deviance(y, linear).sum(axis=-1)
