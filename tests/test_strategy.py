"""Each choice of method, forced either way, gives the same answer."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import Design, lasso
from fastsparse._strategy import CHOICES, Tile, forcing, forms_gram
from fastsparse._team import Team
from tests.design.streams import on_disk
from tests.guarantees.estimators import ESTIMATORS, numbers


def with_a_category(X):
    return pd.DataFrame(X).assign(kind=np.arange(len(X)) % 7).astype({"kind": "category"})


def nearly_dependent(X):
    return np.column_stack([X, X[:, 0] + 1e-7 * X[:, 1] ** 2]) * 1e9


YES_AND_NO = True, False
SCREENED = {"forms_gram": False}
TESTED_APART = {"uses_row_space"}  # in solvers/test_row_space.py

# Each choice's answers, the estimators and the form of X that meet it, and any others that it
# needs.
CASES = {
    "memory_budget": ((0, 1e12), "lasso binomial mcp groups", np.array, SCREENED),
    "tasks_at_once": ((1, 2, 99), "lasso poisson", np.array, SCREENED),
    "alphas_at_once": ((1, 32), "lasso gamma", np.array, SCREENED),
    "grams_held": ((0, 20, 99), "lasso ridge", np.array, {"forms_gram": True}),
    "caches_columns": (YES_AND_NO, "lasso multinomial", np.ascontiguousarray, SCREENED),
    "drops_copies": (YES_AND_NO, "lasso binomial multinomial", sparse.csc_array, SCREENED),
    "shares_rows": (YES_AND_NO, "binomial poisson gamma", np.array, {}),
    "streams": (YES_AND_NO, "lasso ridge binomial", on_disk, {}),
    "tile": ((Tile(800, 7, 50), Tile(10**9, 999, 10**9)), "lasso", on_disk, {"streams": True}),
    "compresses_dummies": (YES_AND_NO, "lasso ridge multinomial mcp subset", with_a_category, {}),
    "densifies": (YES_AND_NO, "lasso ridge", sparse.csc_array, {}),
    "quantises": (YES_AND_NO, "lasso binomial groups", np.array, SCREENED),
    "borrows": (YES_AND_NO, "ridge ols", np.array, {}),
    "forms_gram": (YES_AND_NO, "lasso groups multigaussian", np.array, {}),
    "prepares_gram": (YES_AND_NO, "lasso ridge", Design, {}),
    "keeps_gram": (YES_AND_NO, "lasso groups multinomial gamma", np.array, SCREENED),
    "skips_screening": (YES_AND_NO, "binomial multinomial", np.array, {}),
    "reduces_rows": (YES_AND_NO, "lasso ridge", nearly_dependent, {}),
    "factorises": (YES_AND_NO, "ridge ols", np.array, {}),
    "iterations_to_try": ((0, 1000), "ols", np.array, {}),
    "estimates_df": (YES_AND_NO, "groups", sparse.csc_array, SCREENED),
    "threads_worth": ((1, 2), "lasso binomial ridge lq subset", np.array, {}),
    "grid_workers": ((1, 3), "lasso", sparse.csc_array, {"forms_gram": False, "keeps_gram": False}),
    "grid_workers ": ((1, 3), "poisson multinomial", np.array, {"skips_screening": True}),
}


def test_every_choice_has_a_case():
    assert {name.strip() for name in CASES} | TESTED_APART == set(CHOICES)


@pytest.mark.filterwarnings("ignore:the least loss is at")
@pytest.mark.parametrize(
    ("choice", "name"), [(key, name) for key, case in CASES.items() for name in case[1].split()]
)
def test_no_choice_changes_the_answer(choice, name):
    asked = compare_answers(choice, name, (90, 12)) | compare_answers(choice, name, (24, 40))
    assert choice.strip() in asked


def compare_answers(choice, name, shape):
    (answers, _, form, others), estimator = CASES[choice], ESTIMATORS[name]
    X, signal = numbers(*shape)
    y, verb, found = estimator.response(signal), estimator.verbs[-1], []
    options = {"alphas": np.geomspace(9, 0.01, 12)} if estimator.takes("alphas", verb) else {}
    for answer in answers:
        with forcing(**others, **{choice.strip(): answer}) as asked:
            found.append(estimator.call(verb, form(X), y, tol=1e-9, **options))
    for result in found[1:]:
        if verb == "cv":
            assert_allclose(result.path.objectives, found[0].path.objectives, 1e-8)
            assert_allclose(result.loss, found[0].loss, 1e-3)
        else:
            assert_allclose(result.coef, found[0].coef, atol=1e-7)
    return asked


def test_a_forced_answer_reaches_the_helpers_and_then_ends():
    matrix = Design(np.eye(3))._matrix
    with forcing(forms_gram=False), Team(2) as team:
        assert not any(team.map(lambda _: forms_gram(matrix, 1), range(200), np.inf))
    assert forms_gram(matrix, 1)
    with pytest.raises(TypeError, match="no choice named 'gram'"), forcing(gram=True):
        lasso.fit(np.eye(3), [1, 2, 3], 1)
