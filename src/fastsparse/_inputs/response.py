"""From y, the offset and a family to what the solvers take."""

from collections.abc import Mapping
from typing import Annotated, Any, TypedDict

import numpy as np

from fastsparse._arrays import Floats
from fastsparse._checks.responses import Rows, in_order, read_table
from fastsparse._checks.values import choice, per_row, real_array
from fastsparse._families import FAMILIES
from fastsparse._families.family import Family
from fastsparse._families.gaussian import GAUSSIAN
from fastsparse._inputs.options import Option


def read_family(name: str, value: Any) -> Family:
    return value if isinstance(value, Family) else FAMILIES[choice(*FAMILIES)(name, value)]()


class FamilyOptions(TypedDict, total=False):
    family: Annotated[
        str,
        Option(
            "gaussian",
            "str or Family",
            "The kind of y, by name or as an object from `fastsparse.families`: 'gaussian' for "
            "numbers, 'binomial' for two classes, proportions or columns of (failures, successes), "
            "'poisson' for counts, 'gamma' for positive amounts, 'multinomial' for several classes "
            "or columns of their counts, or 'multigaussian' for columns of numbers that share a "
            "support. The loss is half the mean deviance.",
            read_family,
        ),
    ]


def family_of(options: Mapping[str, Any]) -> Family:
    """The default is a name, and some verbs have no such option."""
    family = options.get("family")
    return family if isinstance(family, Family) else GAUSSIAN


def read_response(family: Family, y: Any, n: int, kept: Rows) -> tuple[Floats, Family]:
    if y is None:
        raise TypeError("y is missing")
    return family.read(y, n, kept)


def read_offset(offset: Any, n: int, family: Family, kept: Rows = slice(None)) -> Floats:
    """Its kept rows, in the shape of the linear predictor. The others may have an exposure of 0."""
    values = real_array("offset", offset)
    if not isinstance(kept, slice) and values.shape[:1] == (n,):
        dropped = np.isneginf(values)
        dropped[kept] = False
        values = np.where(dropped, 0, values)
    if not family.shape:
        return per_row("offset", values, n)[kept]
    values = read_table("offset", values, n)
    if values.shape[1] not in (1, family.n_outputs):
        raise ValueError(f"offset must have shape {(n, *family.shape)}, not {values.shape}")
    return np.broadcast_to(in_order(values, offset, family.classes), (n, *family.shape))[kept]
