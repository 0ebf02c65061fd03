from inspect import signature

from numpy.testing import assert_allclose

from fastsparse import datasets, lasso
from fastsparse._estimators.penalised import Penalised
from fastsparse._inputs.call import open_call
from fastsparse._inputs.effort import read_effort, read_grid
from fastsparse._inputs.validation import read_validation
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._results.model import Model
from fastsparse._selection.cross_validation import cross_validate


def test_a_penalty_alone_makes_an_estimator_as_the_contributing_guide_says():
    X, y, _ = datasets.simulate(60, 8, 3)
    options = {name: own.default for name, own in signature(lasso.cv).parameters.items()}
    with open_call(X, y, options) as call:
        grid, model = read_grid(None, call), Model.of(call, "plain")
        estimator = Penalised(ElasticNet(), grid, read_effort(call, grid), model, call.team)
        path = estimator.path(call.problem)
        cv = cross_validate(call.problem, [estimator], read_validation(X, y, call), call.team)
    assert_allclose(path.objectives, lasso.path(X, y).objectives)
    assert_allclose(cv.loss, lasso.cv(X, y).loss)
