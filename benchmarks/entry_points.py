"""Every public entry point beside a reference: ``python -m benchmarks.entry_points SHAPE [NAME]``.

The reference is a peer in this environment (scikit-learn or NumPy, at its defaults), or else the
plain lasso with the same verb. The command prints our time over the reference's, worst first, for
the entry points whose names contain NAME. asv tracks ours alone.
"""

import argparse
import io
import pickle
import tempfile
import timeit
import warnings
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import linear_model

import fastsparse
from fastsparse import concave, lasso, ols, ridge, subset
from fastsparse import sklearn as wrappers
from fastsparse.datasets import simulate

SHAPES = {
    "small": lambda: simulate(150, 40, 8, correlation=0.3, seed=1),
    "wide": lambda: simulate(400, 6_000, 25, correlation=0.6, seed=1),
    "tall": lambda: simulate(15_000, 120, 30, correlation=0.3, seed=1),
    "sparse": lambda: simulate(1_500, 20_000, 40, nonzeros_per_column=12, seed=1),
}
LONG_RUN = 0.1  # seconds; a longer call is timed once
LEVELS = 8  # of each text column


class Inputs:
    """One problem, and whatever the entry points derive from it before they are timed."""

    def __init__(self, shape):
        self.X, self.y, _ = SHAPES[shape]()
        self.n, self.p = self.X.shape
        self.rng = np.random.default_rng(0)
        self.signal = (self.y - self.y.mean()) / self.y.std()
        self.alpha = self.start(self.y) / 15

    def start(self, y, **options):
        return lasso.path(self.X, y, n_alphas=1, **options).alphas[0]

    def bind(self, function, *arguments, **options):
        return partial(function, self.X, self.y, *arguments, **options)

    def plain(self, verb):
        return self.bind(lasso.fit, self.alpha) if verb == "fit" else self.bind(vars(lasso)[verb])

    def response(self, family):
        return {
            "binomial": self.signal > 0,
            "poisson": self.rng.poisson(np.exp(self.signal / 2)),
            "multinomial": np.digitize(self.signal, [-0.5, 0.5]),
            "multigaussian": self.signal[:, None] + self.rng.normal(size=(self.n, 3)),
        }[family]

    @property
    def dense(self):
        if sparse.issparse(self.X):
            raise NotImplementedError("this needs a dense X")  # which asv reads as "skip"
        return self.X

    @cached_property
    def mapped(self):
        self._folder = tempfile.TemporaryDirectory()
        np.save(file := Path(self._folder.name, "X.npy"), self.dense)
        return np.load(file, mmap_mode="r")

    @cached_property
    def text_frame(self):
        letters = self.rng.choice(list("abcdefghijklmnop")[:LEVELS], (4, self.n))
        return pd.DataFrame(self.dense).assign(**{f"text{j}": x for j, x in enumerate(letters)})


# Each entry point is a function from Inputs to two calls: ours, and the reference.


def with_options(verb, options, inputs):
    plain = inputs.plain(verb)
    chosen = options(inputs)
    alpha = [inputs.start(inputs.y, **chosen) / 15] if verb == "fit" else []
    return inputs.bind(plain.func, *alpha, **chosen), plain


def in_form(verb, form, inputs):
    plain = inputs.plain(verb)
    return partial(plain.func, form(inputs), *plain.args[1:]), plain


def in_family(verb, family, inputs):
    y = inputs.response(family)
    alpha = [inputs.start(y, family=family) / 15] if verb == "fit" else []
    return partial(vars(lasso)[verb], inputs.X, y, *alpha, family=family), inputs.plain(verb)


def by_estimator(module, verb, options, inputs):
    return inputs.bind(vars(module)[verb], **options(inputs)), inputs.plain(verb)


def wrapped(name, options, inputs):
    classes = getattr(wrappers, name), getattr(linear_model, name)
    return tuple(inputs.bind(kind(**options(inputs)).fit) for kind in classes)


def logistic_net(inputs):
    y = inputs.response("binomial")
    alpha = inputs.start(y, family="binomial") / 15
    ours = wrappers.LogisticNet(alpha=alpha, l1_ratio=1)
    return partial(ours.fit, inputs.X, y), partial(lasso.fit, inputs.X, y, alpha, family="binomial")


def logistic_net_cv(inputs):
    y = inputs.response("binomial")
    ours = wrappers.LogisticNetCV(l1_ratio=1, cv=5)
    return partial(ours.fit, inputs.X, y), partial(
        lasso.cv, inputs.X, y, family="binomial", folds=5
    )


def ridge_fit(inputs):
    peer = linear_model.Ridge(solver="lsqr", tol=1e-4)
    return inputs.bind(ridge.fit, 1 / inputs.n), inputs.bind(peer.fit)


def ridge_cv(inputs):
    peer = linear_model.RidgeCV(ridge.path(inputs.X, inputs.y).alphas * inputs.n)
    return inputs.bind(ridge.cv), inputs.bind(peer.fit)


def fit_many(inputs):
    Y = inputs.y[:, None] + inputs.y.std() * inputs.rng.normal(size=(inputs.n, 8))
    ours = partial(lasso.fit_many, inputs.X, Y, inputs.alpha)
    return ours, lambda: [lasso.fit(inputs.X, y, inputs.alpha) for y in Y.T]


def predict(verb, inputs):
    model = inputs.plain(verb)()
    coefs = model.coef if verb == "fit" else model.coefs.toarray().T
    return partial(model.predict, inputs.X), lambda: inputs.X @ coefs


def predict_frame(inputs):
    frame = inputs.text_frame
    model = lasso.fit(frame, inputs.y, inputs.alpha)
    return partial(model.predict, frame), lambda: pd.get_dummies(frame, dtype=float) @ model.coef


def after_path(action, options, inputs):
    """What follows a path is timed with it, since a result keeps what it has worked out."""
    path = inputs.bind(lasso.path, **options)
    return lambda: action(path()), path


def load(inputs):
    inputs.plain("path")().save(file := io.BytesIO())
    return lambda: fastsparse.load(io.BytesIO(file.getvalue())), inputs.plain("path")


OPTIONS = {
    "l1_ratio": lambda inputs: {"l1_ratio": 0.5},
    "standardize": lambda inputs: {"standardize": True},
    "fit_intercept": lambda inputs: {"fit_intercept": False},
    "sample_weight": lambda inputs: {"sample_weight": inputs.rng.integers(0, 6, inputs.n)},
    "offset": lambda inputs: {"offset": inputs.y / 3},
    "penalty_factor": lambda inputs: {"penalty_factor": np.arange(inputs.p) >= 5},
    "bounds": lambda inputs: {"lower": 0, "upper": 1},
    "groups": lambda inputs: {"groups": np.arange(inputs.p) // 4},
    "group_ratio": lambda inputs: {"groups": np.arange(inputs.p) // 4, "group_ratio": 0.5},
    "relax": lambda inputs: {"relax": 1},
}
FORMS = {
    "float32": lambda inputs: inputs.X.astype(np.float32),
    "csr": lambda inputs: sparse.csr_array(inputs.X),
    "frame": lambda inputs: pd.DataFrame(inputs.dense),
    "text frame": lambda inputs: inputs.text_frame,
    "memory map": lambda inputs: inputs.mapped,
    "Design": lambda inputs: fastsparse.Design(inputs.X),
}
FAMILIES = "binomial", "poisson", "multinomial", "multigaussian"
VERBS = "fit", "path", "cv"
WRAPPERS = {
    "Lasso": lambda inputs: {"alpha": inputs.alpha},
    "ElasticNet": lambda inputs: {"alpha": inputs.alpha},
    "Ridge": lambda inputs: {},
    "RidgeCV": lambda inputs: {},
    "LassoCV": lambda inputs: {"eps": 0.1, "cv": 3},
    "ElasticNetCV": lambda inputs: {"eps": 0.1, "cv": 3},
}
ACTIONS = {
    "select": lambda path: path.select("bic"),
    "save": lambda path: path.save(io.BytesIO()),
    "pickle": pickle.dumps,
}

ENTRY_POINTS = {
    **{
        f"lasso.{verb} {name}": partial(entry, verb, detail)
        for verb in VERBS
        for entry, details in [
            (with_options, OPTIONS),
            (in_form, FORMS),
            (in_family, {family: family for family in FAMILIES}),
        ]
        for name, detail in details.items()
    },
    "lasso.cv mae": partial(with_options, "cv", lambda inputs: {"metric": "mae"}),
    "lasso.cv keep_predictions": partial(
        with_options, "cv", lambda inputs: {"keep_predictions": True}
    ),
    "lasso.cv tuned": partial(
        with_options, "cv", lambda inputs: {"l1_ratio": [0.5, 1], "relax": [0, 1]}
    ),
    "lasso.path max_features": partial(with_options, "path", lambda inputs: {"max_features": 20}),
    "lasso.path threads": partial(with_options, "path", lambda inputs: {"threads": 1}),
    "lasso.fit warm_start": partial(
        with_options, "fit", lambda inputs: {"warm_start": inputs.plain("path")()}
    ),
    "lasso.fit_sqrt": lambda inputs: (inputs.bind(lasso.fit_sqrt), inputs.plain("fit")),
    "lasso.fit_many": fit_many,
    "ridge.fit": ridge_fit,
    "ridge.path": partial(by_estimator, ridge, "path", lambda inputs: {}),
    "ridge.cv": ridge_cv,
    "ridge.cv folds": partial(by_estimator, ridge, "cv", lambda inputs: {"folds": 10}),
    "ols.fit": lambda inputs: (
        inputs.bind(ols.fit),
        inputs.bind(linear_model.LinearRegression().fit),
    ),
    "subset.fit": partial(by_estimator, subset, "fit", lambda inputs: {"k": 10}),
    "subset.fit alpha": partial(
        by_estimator, subset, "fit", lambda inputs: {"alpha": inputs.y.var() / 100}
    ),
    "subset.fit keep l2": partial(
        by_estimator, subset, "fit", lambda inputs: {"k": 10, "keep": [0], "l2": 0.1}
    ),
    "subset.path": partial(by_estimator, subset, "path", lambda inputs: {}),
    "subset.cv": partial(by_estimator, subset, "cv", lambda inputs: {}),
    "concave.fit": partial(
        by_estimator,
        concave,
        "fit",
        lambda inputs: {"alpha": inputs.start(inputs.y, standardize=True) / 5, "standardize": True},
    ),
    "concave.path": partial(by_estimator, concave, "path", lambda inputs: {"standardize": True}),
    "concave.cv": partial(by_estimator, concave, "cv", lambda inputs: {"standardize": True}),
    **{f"sklearn.{name}": partial(wrapped, name, options) for name, options in WRAPPERS.items()},
    "sklearn.LogisticNet": logistic_net,
    "sklearn.LogisticNetCV": logistic_net_cv,
    "sklearn.BestSubset": lambda inputs: (
        inputs.bind(wrappers.BestSubset(k=10).fit),
        inputs.bind(subset.fit, 10),
    ),
    "Fit.predict": partial(predict, "fit"),
    "Fit.predict text frame": predict_frame,
    "Path.predict": partial(predict, "path"),
    **{
        f"Path.{name} l1_ratio={ratio}": partial(after_path, action, {"l1_ratio": ratio})
        for name, action in ACTIONS.items()
        for ratio in (1, 0.5)
    },
    "load": load,
}


class EntryPoints:
    params = (list(ENTRY_POINTS), list(SHAPES))
    param_names = ("entry_point", "shape")

    def setup(self, entry_point, shape):
        self.call, _ = ENTRY_POINTS[entry_point](Inputs(shape))

    def time_call(self, entry_point, shape):
        self.call()


def seconds(call):
    first = timeit.timeit(call, number=1)
    return first if first > LONG_RUN else min(first, *timeit.repeat(call, number=1, repeat=2))


def compare(inputs, names):
    """Each entry point's time over its reference's, both times, and its name."""
    plain = {getattr(lasso, verb): None for verb in VERBS}
    for name in names:
        try:
            ours, reference = ENTRY_POINTS[name](inputs)
        except NotImplementedError:
            continue
        function = getattr(reference, "func", None)
        if function in plain and not reference.keywords:  # shared by many, so timed once
            theirs = plain[function] = plain[function] or seconds(reference)
        else:
            theirs = seconds(reference)
        yield (own := seconds(ours)) / theirs, own, theirs, name


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("names", nargs="*", default=[""])
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    names = [name for name in ENTRY_POINTS if any(part in name for part in arguments.names)]
    for row in sorted(compare(Inputs(arguments.shape), names), reverse=True):
        print("{:7.2f}×  {:8.4f} s  {:8.4f} s  {}".format(*row))
