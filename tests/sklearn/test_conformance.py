"""scikit-learn's own checks, and its meta-estimators."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context, linear_model
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fastsparse import sklearn as fast
from tests.data import H, Y

X, y = load_diabetes(return_X_y=True)


@pytest.mark.parametrize("name", fast.__all__)
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.filterwarnings("error::fastsparse.ConvergenceWarning")
def test_passes_check_estimator(name):
    check_estimator(getattr(fast, name)())


def test_a_parallel_search_over_a_pipeline_chooses_as_scikit_learn_does():
    grid = {"lasso__alpha": [0.1, 1, 10]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), model), grid, n_jobs=n_jobs).fit(X, y)
        for model, n_jobs in [(fast.Lasso(), 2), (linear_model.Lasso(tol=1e-8, max_iter=10**5), 1)]
    )
    assert_allclose(*(s.cv_results_["mean_test_score"] for s in (ours, theirs)), rtol=1e-4)


def test_select_from_model_keeps_the_support():
    frame = pd.DataFrame(H, columns=list("abc"))
    for model in fast.Lasso(1.0), fast.BestSubset(2):
        selector = SelectFromModel(model, threshold=1e-9).fit(frame, Y)
        assert selector.get_feature_names_out().tolist() == ["a", "b"]


@pytest.mark.parametrize("name", ["LassoCV", "ElasticNetCV", "RidgeCV", "LogisticNetCV"])
def test_groups_are_routed_to_the_splitter(name):
    groups, target = np.arange(len(y)) % 7, y > 140
    model = getattr(fast, name)(alphas=[0.001, 0.01], cv=GroupKFold(3))
    direct = clone(model).set_params(cv=list(model.cv.split(X, y, groups))).fit(X, target)
    with pytest.raises(ValueError, match="groups only after"):
        model.fit(X, target, groups=groups)
    with config_context(enable_metadata_routing=True):
        routed = make_pipeline(model).fit(X, target, groups=groups)[-1]
    [scores] = {"mse_path_", "best_score_", "loss_path_"} & set(vars(direct))
    assert_allclose(getattr(pickle.loads(pickle.dumps(routed)), scores), getattr(direct, scores))


def test_without_scikit_learn_the_error_says_what_to_install():
    program = "import sys; sys.modules['sklearn'] = None; import fastsparse.sklearn"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install scikit-learn" in result.stderr
