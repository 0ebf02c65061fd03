"""The groups of columns that enter and leave together."""

from collections.abc import Mapping
from typing import Annotated, Any, TypedDict

import numpy as np

from fastsparse._arrays import Indices
from fastsparse._checks.values import as_array, is_null, number
from fastsparse._inputs.features import Features
from fastsparse._inputs.limits import read_limits
from fastsparse._inputs.options import Option
from fastsparse._inputs.response import family_of
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._penalties.group_lasso import GroupLasso


class GroupOptions(TypedDict, total=False):
    groups: Annotated[
        Any,
        Option(
            None,
            "array of shape (p,), dict by column name, or 'columns'",
            "A label for each column, in any order. The L1 term becomes the sum over the groups of "
            "factor · √size · ‖b‖₂, so each enters or leaves as a whole. With 'columns', the "
            "dummies of each column of a frame are a group. `penalty_factor` is then equal within "
            "each group, or has one entry for each, in the sorted order of their labels.",
        ),
    ]
    group_ratio: Annotated[
        float,
        Option(
            1.0,
            "float",
            "The share of the L1 term that is on the groups' norms. The rest stays on single "
            "coefficients, which gives the sparse-group lasso.",
            number(0, 1),
        ),
    ]


def read_penalty(l1_ratio: float, options: Mapping[str, Any], features: Features) -> ElasticNet:
    """The elastic net with these factors, and bounds or groups."""
    factor, lower, upper = options["penalty_factor"], options["lower"], options["upper"]
    groups, wanted_by = options["groups"], "groups"
    family = family_of(options)
    if groups is None and family.is_least_squares and family.has_several_outputs:
        # Once the penalty is stacked, a group holds its columns' coefficients for every response.
        groups, wanted_by = np.arange(features.count), "the multigaussian family"
    if groups is None:
        if options["group_ratio"] != 1:
            raise ValueError("group_ratio cannot apply without groups")
        factors, lows, highs = read_limits(factor, lower, upper, features)
        return ElasticNet(l1_ratio, lows, highs, factors=factors)
    if lower is not None or upper is not None:
        raise ValueError(f"lower and upper cannot apply together with {wanted_by}")

    names, labels = _read_labels(groups, features)
    factors, lows, highs = read_limits(
        _spread(factor, names, labels, features), None, None, features
    )
    leaders = np.unique(labels, return_index=True)[1][labels]
    given = np.broadcast_to(np.where(lows < highs, factors, np.inf), len(labels))
    if (unequal := given != given[leaders]).any():
        j = int(unequal.argmax())
        raise ValueError(
            f"penalty_factor must be equal within each group, but in {names[labels[j]]!r} it is "
            f"{given[leaders[j]]:g} for {features.label(leaders[j])} and {given[j]:g} for "
            f"{features.label(j)}"
        )
    if options["group_ratio"] == 0:
        return ElasticNet(l1_ratio, lows, highs, factors=factors)
    roots, ratio = np.sqrt(np.bincount(labels))[labels], options["group_ratio"]
    return GroupLasso(
        l1_ratio, lows, highs, factors=factors, labels=labels, roots=roots, group_ratio=ratio
    )


def _read_labels(groups: Any, features: Features) -> tuple[list[Any], Indices]:
    """The groups' names, and the number of each column's group."""
    columns = features.columns
    if isinstance(groups, str | Mapping):
        if isinstance(groups, str) and groups != "columns":
            raise ValueError(
                f"groups must be a label for each column, or 'columns', not {groups!r}"
            )
        if columns is None:
            raise TypeError("groups can refer to columns by name only if X is a data frame")
        named = {} if isinstance(groups, str) else {str(k): str(v) for k, v in groups.items()}
        if unknown := named.keys() - {column.name for column in columns}:
            raise ValueError(f"groups names {min(unknown)!r}, which is not a column of X")
        groups = [named.get(own.name, own.name) for own in columns for _ in range(own.width)]
    elif features.is_labelled_series(groups):
        return _read_labels(dict(groups), features)

    values = features.by_feature(as_array(groups))
    if values.shape != (features.count,):
        raise ValueError(
            f"X has {features.count} columns, but groups has shape {values.shape}; it labels "
            "columns. To hold rows out together, pass folds=GroupKFold().split(X, y, labels)"
        )
    try:
        names, labels = np.unique(values, return_inverse=True)
    except TypeError as error:
        raise TypeError("groups must be labels of one type, with none missing") from error
    if any(map(is_null, names.tolist())):
        raise ValueError("groups has a missing label; give each column a group")
    return names.tolist(), labels


def _spread(factor: Any, names: list[Any], labels: Indices, features: Features) -> Any:
    """Factors for each column, if they were given for each group: in order, or by label."""
    if hasattr(factor, "iloc") and set(factor.index) == set(names):
        factor = dict(factor)
    if isinstance(factor, Mapping):
        by_text = {str(label): value for label, value in factor.items()}  # as a saved file has them
        if factor.keys() <= set(names) or by_text.keys() <= set(map(str, names)):
            given = [factor.get(name, by_text.get(str(name), 1.0)) for name in names]
            return np.array(given)[labels]
        return factor
    per_column = (features.count, len(features.columns or ()))
    by_group = np.shape(factor) == (len(names),) and len(names) not in per_column
    by_group = by_group and not features.is_labelled_series(factor)
    return as_array(factor)[labels] if by_group else factor
