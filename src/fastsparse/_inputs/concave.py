"""The options that choose a concave penalty."""

from typing import Annotated

from fastsparse._checks.values import choice, number
from fastsparse._inputs.features import Features
from fastsparse._inputs.limits import read_factors
from fastsparse._inputs.options import Option, PenaltyOptions, SolverOptions
from fastsparse._inputs.response import FamilyOptions, family_of
from fastsparse._penalties.bridge import Bridge
from fastsparse._penalties.concave import Concave
from fastsparse._penalties.mcp_scad import McpScad

ONSETS = {"mcp": 0.0, "scad": 1.0}
DEFAULT_GAMMAS = {"mcp": 3.0, "scad": 3.7}
DEFAULT_Q = 0.5


class ConcaveOptions(FamilyOptions, PenaltyOptions, SolverOptions, total=False):
    penalty: Annotated[
        str, Option("mcp", "{'mcp', 'scad', 'lq'}", "The penalty.", choice("mcp", "scad", "lq"))
    ]
    gamma: Annotated[
        float | None,
        Option(
            None,
            "float",
            "A coefficient past gamma * alpha is not shrunk. Above 1 for MCP (3 by default), and "
            "above 2 for SCAD (3.7).",
        ),
    ]
    q: Annotated[
        float | None,
        Option(None, "float", "The power of 'lq': 0.5 by default.", number(0, 1, strict=True)),
    ]


def read_concave(
    options: ConcaveOptions, features: Features
) -> tuple[Concave, dict[str, str | float]]:
    """The penalty, and the parameters that its results report."""
    name, gamma, q = options["penalty"], options["gamma"], options["q"]
    if (family := family_of(options)).is_least_squares and family.has_several_outputs:
        raise ValueError(
            "concave penalties are on single coefficients, so the responses of family="
            f"{family.name!r} cannot share a support; fit each one alone, or use lasso"
        )
    factors = read_factors(options["penalty_factor"], features)
    if name == "lq":
        if gamma is not None:
            raise ValueError("gamma cannot apply to penalty='lq', whose shape is set by q")
        q = q or DEFAULT_Q
        return Bridge(q, factors=factors), {"penalty": name, "q": q}
    if q is not None:
        raise ValueError(f"q cannot apply to penalty={name!r}; use penalty='lq', or set gamma")
    check = number(1 + ONSETS[name], strict=True)
    gamma = DEFAULT_GAMMAS[name] if gamma is None else check("gamma", gamma)
    return McpScad(ONSETS[name], gamma, factors=factors), {"penalty": name, "gamma": gamma}
