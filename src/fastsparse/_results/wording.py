"""What a model is called, and what is said of it, in the words of those who use it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastsparse._results.model import Model
from fastsparse._results.summary import cell

_NAMES = {"ols": "least squares", "subset": "best subset", "mcp": "MCP", "scad": "SCAD", "lq": "Lq"}


def title(model: Model) -> str:
    family, params, groups = model.family, model.params, model.options.get("groups")
    name, kind = params.get("penalty", model.estimator), ""
    if name == "lasso":
        l1_ratio, share = params.get("l1_ratio", 1), model.options.get("group_ratio", 1)
        name = "lasso" if l1_ratio == 1 else "elastic net" if l1_ratio else "ridge"
        if groups is not None and share and l1_ratio:
            kind = "group" if share == 1 else "sparse-group"
    words = [
        "relaxed" * bool(params.get("relax")),
        "square-root" * ("lambda0" in params),
        family.name if family.adjective is None else family.adjective,
        kind,
        _NAMES.get(name, name),
    ]
    return " ".join(filter(None, words))


def settings(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={cell(value)}" for name, value in params.items())


def setup(model: Model, params: Mapping[str, Any]) -> list[str]:
    """How it was fitted, and to what."""
    scaling = {True: "columns standardised", False: "columns not standardised", None: ""}
    facts = ["; ".join(filter(None, [settings(params), scaling[model.options.get("standardize")]]))]
    if model.family.classifies and not model.family.shape:
        negative, positive = map(cell, model.output_names)
        facts.append(f"positive class: {positive} (against {negative})")
    return facts


def proof(model: Model, gap: float) -> str:
    """It is about the arithmetic, and not about whether the model is a good one."""
    if np.isnan(gap):
        return "solver: no optimum is claimed"
    figures = f"gap {gap:.2g}, tol {model.tol:g}"
    if gap <= model.tol:
        return f"solver: numerical optimum certified ({figures})"
    bound = "no bound on the optimum is known" if gap >= 1 else figures
    if model.estimator == "subset":
        return (
            f"solver: the best subset found; proving it the best of all needs more time ({bound})"
        )
    return f"solver: numerical optimum NOT certified ({bound})"
