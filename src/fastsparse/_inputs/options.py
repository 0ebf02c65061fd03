"""Keyword options. Each is declared, checked and documented once, in a TypedDict.

A verb takes ``**options: Unpack[SomeOptions]``, which editors complete. The `verb` decorator fills
in the defaults, runs the checks, and writes the options into the signature and the docstring.
"""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import wraps
from typing import Annotated, Any, TypedDict, get_args, get_type_hints

from numpy.typing import ArrayLike

from fastsparse._checks.values import Check, count, flag, number
from fastsparse._inputs.encoding import Baseline, read_baseline, read_missing

# Other packages' names for options, which are too unlike ours to pass for misspellings.
FOREIGN_NAMES = {
    "cv": "folds",
    "exposure": "offset",
    "foldid": "folds",
    "lambda_": "alpha",
    "n_jobs": "threads",
    "normalize": "standardize",
    "positive": "lower",
    "random_state": "seed",
    "scoring": "metric",
}

# The arguments that most verbs share, by the line that stands for each in their docstrings.
SHARED_ARGUMENTS = {
    "{X}": "X : matrix of shape (n, p)\n    Dense, sparse or a data frame. It is never changed.",
    "{y}": "y : array of shape (n,)\n    The response. None if X is a `Gram`.",
}


@dataclass(frozen=True)
class Option:
    default: Any
    kind: str  # as the docstring names it
    description: str
    check: Check[Any] | None = None  # None if it can only be checked beside the data


class DataOptions(TypedDict, total=False):
    fit_intercept: Annotated[
        bool, Option(True, "bool", "Fit an unpenalised intercept. Sparse X stays sparse.", flag)
    ]
    sample_weight: Annotated[
        ArrayLike | None,
        Option(
            None,
            "array of shape (n,)",
            "Non-negative weights: 2 equals a repeated row, and 0 a dropped one. Unless all are "
            "whole numbers, criteria and standard errors count each row once.",
        ),
    ]
    offset: Annotated[
        ArrayLike | None,
        Option(
            None,
            "array of shape (n,)",
            "A known term of each row's linear predictor, such as the logarithm of an exposure.",
        ),
    ]
    missing: Annotated[
        str,
        Option(
            "refuse",
            "{'refuse', 'mean'}",
            "With 'mean', a null or NaN among numbers takes its column's mean, and the column "
            "gains an indicator, `column_missing`. The model keeps the means. A null in text is "
            "always a level of its own.",
            read_missing,
        ),
    ]
    baseline: Annotated[
        Baseline,
        Option(
            None,
            "'first' or dict of column: level",
            "The level of a categorical column that gets no dummy, so that the others are "
            "contrasts with it.",
            read_baseline,
        ),
    ]
    threads: Annotated[
        int | None,
        Option(
            None,
            "int",
            "Threads to use; by default, as many as the process's limits allow.",
            count(1),
        ),
    ]
    progress: Annotated[
        bool | None,
        Option(
            None, "bool", "Show a bar; by default, if a run is long and someone is watching.", flag
        ),
    ]


class ScaleOptions(DataOptions, total=False):
    standardize: Annotated[
        bool,
        Option(
            False,
            "bool",
            "Penalise as if each column had a weighted standard deviation of 1. The coefficients "
            "still come back in X's own units.",
            flag,
        ),
    ]


class PenaltyOptions(ScaleOptions, total=False):
    penalty_factor: Annotated[
        Any,
        Option(
            None,
            "float, array of shape (p,) or dict by column name",
            "Multiplies each column's penalty: 0 leaves it unpenalised, and inf excludes it.",
        ),
    ]


class SolverOptions(TypedDict, total=False):
    tol: Annotated[
        float,
        Option(1e-6, "float", "The relative duality gap to prove.", number(0, 1, strict=True)),
    ]
    max_iter: Annotated[
        int,
        Option(
            10_000,
            "int",
            "A cap on the iterations at each penalty, which ordinary problems never meet.",
            count(1),
        ),
    ]
    warm_start: Annotated[
        Any,
        Option(
            None,
            "Fit, Path or array of shape (p,)",
            "Where to start; of a Path, the model with the nearest alpha. A convex fit takes it as "
            "a hint, which direct methods and budgets have no use for.",
        ),
    ]


class GridLengthOptions(TypedDict, total=False):
    n_alphas: Annotated[
        int | None,
        Option(None, "int", "The length of the default grid: 100 if not given.", count(1)),
    ]


class GridOptions(GridLengthOptions, total=False):
    alpha_min_ratio: Annotated[
        float | None,
        Option(
            None,
            "float",
            "Where the default grid ends, as a share of its start. If not given, 1e-2 if n < p, "
            "else 1e-3, and further if the columns' units differ.",
            number(0, 1, strict=True),
        ),
    ]
    max_features: Annotated[
        int | None,
        Option(None, "int", "End the path before it would pass this many non-zeros.", count(0)),
    ]


def verb[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a public function of one whose ``**options`` are complete and checked.

    Its docstring's lines ``{X}``, ``{y}`` and ``{options}`` are replaced by their descriptions.
    """
    signature = inspect.signature(function)
    *own, unpacked = signature.parameters.values()
    hints = get_type_hints(get_args(unpacked.annotation)[0], include_extras=True)
    options: dict[str, Option] = {name: get_args(hint)[1] for name, hint in hints.items()}
    defaults = {name: option.default for name, option in options.items()}
    own_names = [parameter.name for parameter in own]
    title = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    @wraps(function)
    def checked(*args: Any, **given: Any) -> Result:
        complete = defaults | given
        for name, value in given.items():
            if name in options:
                check = options[name].check
                if check is not None and value is not defaults[name]:
                    complete[name] = check(name, value)
            elif name not in own_names:
                raise TypeError(
                    f"{title} has no option {name!r}{_hint(name, [*own_names, *options])}"
                )
        return function(*args, **complete)

    keyword = inspect.Parameter.KEYWORD_ONLY
    keywords = [inspect.Parameter(name, keyword, default=defaults[name]) for name in options]
    # In help(), ArrayLike alone would take five lines. The docstring gives the types in words.
    bare = [parameter.replace(annotation=parameter.empty) for parameter in own]
    checked.__signature__ = inspect.Signature(bare + keywords)  # type: ignore[attr-defined]
    descriptions = "\n".join(_describe(name, option) for name, option in options.items())
    known = SHARED_ARGUMENTS | {"{options}": descriptions}
    lines = inspect.cleandoc(function.__doc__ or "").splitlines()
    checked.__doc__ = "\n".join(known.get(line, line) for line in lines)
    return checked


def _hint(name: str, known: list[str]) -> str:
    if name == "feature_names":
        return "; pass a data frame, or Design(X, feature_names=...), as X"
    similar = get_close_matches(FOREIGN_NAMES.get(name, name), known, 1)
    return f"; did you mean {similar[0]!r}?" if similar else ""


def _describe(name: str, option: Option) -> str:
    default = "optional" if option.default is None else f"default {option.default!r}"
    body = textwrap.fill(option.description, 88, initial_indent="    ", subsequent_indent="    ")
    return f"{name} : {option.kind}, {default}\n{body}"
