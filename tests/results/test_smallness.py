import gc
import weakref
from functools import partial

import pytest

from fastsparse import concave, datasets, lasso, ols, ridge, subset

VERBS = [
    partial(lasso.fit, alpha=0.1),
    partial(lasso.path, l1_ratio=0.5),
    partial(lasso.cv, l1_ratio=0.5, relax=0.5, folds=3),
    ridge.path,
    ridge.cv,
    ols.fit,
    partial(subset.cv, max_k=5, folds=3),
    partial(concave.cv, folds=3),
]


@pytest.mark.parametrize("shape", [(60, 5), (20, 150)])
@pytest.mark.parametrize("verb", VERBS)
def test_a_result_does_not_keep_x_alive(verb, shape):
    X, y, _ = datasets.simulate(*shape, 2)
    X = X.copy()
    result, reference = verb(X, y), weakref.ref(X)
    del X
    gc.collect()
    assert reference() is None, result
