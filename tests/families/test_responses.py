"""Reading y, and what results say of it."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import fastsparse
from fastsparse import lasso
from tests.data import H
from tests.likelihood_oracle import simulate


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (1.0, 2.0), (False, True), ("ham", "spam")])
@pytest.mark.parametrize("container", [np.array, list, pd.Series, pd.Categorical, pl.Series])
def test_labels_of_any_type_give_the_same_fit(labels, container):
    X, y = simulate("binomial", 40, 4)
    fit = lasso.fit(X, container([labels[k] for k in y]), 0.02, family="binomial")
    assert_array_equal(fit.coef, lasso.fit(X, y, 0.02, family="binomial").coef)
    assert fit.classes.tolist() == list(labels)
    linear = X @ fit.coef + fit.intercept
    assert_allclose(fit.predict(X), special.expit(linear))
    assert fit.classify(X).tolist() == [labels[int(value > 0)] for value in linear]


def test_several_classes_have_a_row_of_coefficients_each():
    X, y = simulate("multinomial", 60, 5)
    frame, names = pd.DataFrame(X, columns=list("abcde")), np.array(["oak", "elm", "ash"])
    path = lasso.path(frame, pd.Series(names[y]), family="multinomial", n_alphas=7)
    fit = path[2]
    assert fit.classes.tolist() == path.classes.tolist() == ["ash", "elm", "oak"]
    assert_array_equal(path.coefs.toarray()[2].reshape(3, 5), fit.coef)
    assert_array_equal(fit.support, np.flatnonzero(fit.coef.any(axis=0)))
    expected = special.softmax(X @ fit.coef.T + fit.intercept, axis=1)
    assert_allclose(fit.predict(frame), expected)
    assert_allclose(path.predict(frame)[:, 2], expected)
    assert_array_equal(path.classify(frame)[:, 2], fit.classes[expected.argmax(axis=1)])
    assert all(word in str(fit) for word in ("multinomial", "ash", "oak"))

    path.save(file := io.BytesIO())
    for copy in fastsparse.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(path)):
        assert_array_equal(copy.classify(frame), path.classify(frame))


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        ("binomial", ["a"] * 4, "only one class, 'a'"),
        ("binomial", [0, 1, 2, 1], "multinomial"),
        ("binomial", [0.5, 1, 2, 1], "2.0 at position 2"),
        ("binomial", [0, 1, np.nan, 1], "position 2"),
        ("binomial", [0, np.inf, np.inf, 0], "position 1"),
        ("binomial", ["a", np.nan, "a", np.nan], "position 1"),
        ("binomial", pd.array(["a", "b", None, "a"]), "position 2"),
        ("binomial", np.ma.array([0, 1, 0, 1], mask=[0, 0, 0, 1]), "position 3"),
        ("binomial", [0, 1, 1], "4 rows"),
        ("poisson", [1, -1, 0, 2], "non-negative.* position 1"),
        ("poisson", [0, 0, 0, 0], "0 in every row"),
        ("multinomial", [1, 1, 1, 1], "only one class"),
        ("multinomial", [0.1, 1, 2, 3], "labels"),
        ("multinomial", np.full((4, 3), 0.4), "sum"),
        ("multinomial", np.eye(3)[[0, 1, 1, 0]], "class 2 of y never occurs"),
        ("logistic", [0, 1, 0, 1], "family must be one of"),
    ],
)
def test_a_y_that_does_not_suit_the_family_is_refused(family, y, message):
    with pytest.raises(ValueError, match=message):
        lasso.fit(H, y, 0.1, family=family)


def test_what_cannot_apply_is_refused():
    counts = lasso.fit(H, [1, 2, 0, 4], 0.1, family="poisson", offset=np.ones(4))
    with pytest.raises(ValueError, match="needs offset"):
        counts.predict(H)
    with pytest.raises(TypeError, match="no classes"):
        counts.classify(H, offset=np.ones(4))
    with pytest.raises(ValueError, match=r"offset must have shape \(4, 3\)"):
        lasso.fit(H, [0, 1, 2, 2], 0.1, family="multinomial", offset=np.ones((4, 2)))
    with pytest.raises(ValueError, match=r"warm_start must have shape \(3, 3\)"):
        lasso.fit(H, [0, 1, 2, 2], 0.1, family="multinomial", warm_start=counts)
