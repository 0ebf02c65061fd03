"""What a new user tries first either works, or says what does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GroupKFold

from fastsparse import lasso, ridge, subset
from fastsparse.datasets import simulate
from tests.data import H, Y


def test_selected_names_the_support():
    fit = lasso.fit(pd.DataFrame(H, columns=list("abc")), Y, 1.0)
    assert fit.selected == pytest.approx({"a": 2, "b": -1})


def test_selected_has_a_value_for_each_response():
    fit = lasso.fit(H, np.column_stack([Y, -Y]), 2.5 * 2**0.5, family="multigaussian")
    assert fit.selected == {"x0": pytest.approx([0.5, -0.5])}


def test_one_offset_serves_every_row():
    fit = lasso.fit(H, Y + 1, 1.0, offset=np.ones(4))
    assert_allclose(fit.predict(H, offset=5), 15 + H @ [2, -1, 0])


@pytest.mark.parametrize(("fitted", "new"), [(int, float), (float, int)])
def test_a_whole_number_is_one_level_as_an_integer_or_a_float(fitted, new):
    frame = pd.DataFrame({"age": pd.Categorical(np.array([1, 2, 1, 2], fitted))})
    fit = lasso.fit(frame, [10, 20, 10, 20], 0.0)
    assert_allclose(fit.predict(pd.DataFrame({"age": np.array([2, 1], new)})), [20, 10])
    with pytest.warns(UserWarning, match=r"never saw.* '2\.5'"):
        fit.predict(pd.DataFrame({"age": [2.5]}))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"cv": 2}, "did you mean 'folds'"),
        ({"lambda_": 2}, "did you mean 'alphas'"),
        ({"folds": GroupKFold(2)}, r"split\(X, y, groups\)"),
        ({"folds": 2, "groups": [0, 0, 1, 1]}, "pass folds=GroupKFold"),
    ],
)
def test_habits_from_other_packages_are_redirected(options, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        lasso.cv(H, Y, **options)


def test_a_subset_path_prints_the_columns_that_it_uses():
    last_row = repr(subset.path(H[:, [0, 0]], Y)).splitlines()[-1]
    assert last_row.split()[:3] == ["2", "2", "1"]


def test_ridge_says_leave_one_out():
    assert repr(ridge.cv(*simulate(30, 5, 5)[:2])).startswith("ridge leave-one-out")
