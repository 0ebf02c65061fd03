"""A random problem for each seed, and the properties that its fits must have."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fastsparse import concave, ridge, subset
from tests.guarantees.estimators import Estimator

FORMS = (
    np.ascontiguousarray,
    np.asfortranarray,
    lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    lambda X: X.astype(X.dtype.newbyteorder()),
    sparse.csc_array,
    sparse.csr_matrix,
    sparse.coo_array,
)
PER_ROW, PER_COLUMN = ("sample_weight", "offset"), ("penalty_factor", "lower", "upper", "groups")


@dataclass(frozen=True)
class Problem:
    estimator: Estimator
    X: np.ndarray
    y: np.ndarray
    options: dict
    form: object
    level: dict  # the penalty of a single fit

    def fit(self, **more):
        return self.estimator.fit(self.form(self.X), self.y, **self.options | self.level | more)

    def path(self, **more):
        return self.estimator.call("path", self.form(self.X), self.y, **self.options | more)

    def verify(self, fit):
        self.estimator.verify(fit, self.X, self.y, **self.options)

    def take(self, rows=slice(None), columns=slice(None)):
        picks = dict.fromkeys(PER_ROW, rows) | dict.fromkeys(PER_COLUMN, columns)
        options = {k: v[picks[k]] if k in picks else v for k, v in self.options.items()}
        return replace(self, X=self.X[rows][:, columns], y=self.y[rows], options=options)

    def assert_agrees(self, fit, other):
        """Each objective is within its gap of one optimum. Local minima promise no such thing."""
        if self.estimator.module is not concave:
            slack = (max(fit.gap, other.gap) + 1e-8) * max(fit.objective, other.objective)
            assert abs(fit.objective - other.objective) <= slack + 1e-12 * np.mean(self.y**2.0)


def draw(estimator, rng):
    """The shapes reach each way to solve: whole sums, screening, and the int8 filter."""
    n, p = rng.choice([2, 5, 12, 30, 70, 130]), rng.choice([1, 2, 5, 9, 30, 100, 160])
    is_likelihood = not estimator.family.endswith("gaussian")
    n = max(n, 12) if is_likelihood else n
    options = _draw_options(estimator, n, p, is_likelihood, rng)
    X, signal = _draw_data(n, p, options.get("fit_intercept", True), rng)
    y = estimator.response(signal)
    if not is_likelihood:
        y = y * rng.choice([1, 1, 1e-8, 1e8])
        options |= {"offset": rng.normal(size=n) * y.std()} if "offset" in options else {}
    if "sample_weight" in options:  # every class keeps a row
        options["sample_weight"][np.unique(y, return_index=True, axis=0)[1][-6:]] += 1
    problem = Problem(estimator, X, y, options, FORMS[rng.integers(len(FORMS))], {})
    if estimator.module is subset:
        return replace(problem, level={"k": int(rng.integers(min(p, 4 if p < 30 else 2) + 1))})
    if estimator.takes("alpha"):
        start = problem.path(n_alphas=1).alphas[0]
        decades = 6 if estimator.module is ridge else 3 if is_likelihood else 4
        return replace(problem, level={"alpha": start * 10 ** rng.uniform(-decades, 0.1)})
    return problem


def _draw_data(n, p, centred, rng):
    correlation = rng.choice([0, 0.5, 0.9, 0.9999])
    X = rng.normal(size=(n, p)) * np.sqrt(1 - correlation)
    X += rng.normal(size=(n, 1)) * np.sqrt(correlation)
    X *= rng.random((n, p)) < rng.choice([1, 1, 0.5, 0.1])
    dtype = rng.choice([np.float64, np.float64, np.float32, np.int8, np.bool_])
    X = X > 0.3 if dtype is np.bool_ else (X * (3 if dtype is np.int8 else 1)).astype(dtype)
    for _ in range(rng.choice([0, 0, 3])):
        X[:, rng.integers(p)] = X[:, rng.integers(p)] if rng.random() < 0.6 else rng.integers(2)
    active = min(p, rng.choice([1, 4, 30]))
    signal = X[:, :active] @ rng.normal(size=active) + rng.choice([0, 0.1, 1]) * rng.normal(size=n)
    if dtype is np.float64 and centred:
        X += rng.choice([0, 0, 3, 1e6]) * (rng.random(p) < 0.5)
    if X.dtype.kind == "f":
        decades = rng.choice([0, 0, 1, 6]) * rng.uniform(-1, 1, p) + rng.choice([0, 0, -8, 8])
        X *= (2.0 ** np.round(decades * np.log2(10))).astype(dtype)
    return X, signal + rng.choice([0, 5])


def _draw_options(estimator, n, p, is_likelihood, rng):
    labels = rng.integers(p // 3 + 1, size=p) if "groups" in estimator.options else np.arange(p)
    # A likelihood may have no minimum unless every column is penalised.
    factors = rng.choice(
        [1, 0.2, 5, np.inf, 1 if is_likelihood else 0], p, p=[0.5, 0.2, 0.15, 0.1, 0.05]
    )
    choices = {
        "fit_intercept": False,
        "standardize": True,
        "sample_weight": rng.integers(4, size=n),
        "offset": rng.normal(size=n) / 3,
        "penalty_factor": factors[labels],
        "l1_ratio": rng.choice([0.01, 0.5, 0.99]),
        "l2": 0.1,
    }
    if "groups" not in estimator.options and estimator.family != "multigaussian":
        choices |= {
            "lower": rng.choice([-np.inf, -0.3, 0], p),
            "upper": rng.choice([np.inf, 0.2], p),
        }
    options = {k: v for k, v in choices.items() if estimator.takes(k) and rng.random() < 0.3}
    return options | ({"groups": labels} if "groups" in estimator.options else {})


def the_certificate_is_true(problem, rng):
    problem.verify(problem.fit())


def the_order_of_rows_and_columns_is_immaterial(problem, rng):
    shuffled = problem.take(*map(rng.permutation, problem.X.shape))
    shuffled.verify(fit := shuffled.fit())
    problem.assert_agrees(fit, problem.fit())


def standardising_makes_units_immaterial(problem, rng):
    options = {k: v for k, v in problem.options.items() if k not in ("lower", "upper")}
    if problem.estimator.takes("standardize"):
        options["standardize"] = True
    if problem.estimator.takes("n_alphas", problem.estimator.verbs[-1]):
        start = replace(problem, options=options).path(n_alphas=1).alphas[0]
        problem = replace(problem, level={"alpha": start / 30})
    rows = problem.X[np.broadcast_to(options.get("sample_weight", 1), len(problem.X)) > 0]
    varies = (rows != rows[0]).any(axis=0)  # a constant column has no scale to remove
    problem = replace(problem, options=options)
    rescaled = replace(problem, X=problem.X * 2.0 ** (rng.integers(-8, 9, len(varies)) * varies))
    rescaled.verify(fit := rescaled.fit())
    problem.assert_agrees(fit, problem.fit())


def weights_repeat_rows(problem, rng):
    counts = problem.options.get("sample_weight", rng.integers(1, 4, len(problem.y)))
    options = {k: v for k, v in problem.options.items() if k != "sample_weight"}
    repeated = replace(problem, options=options).take(np.arange(len(counts)).repeat(counts))
    repeated.verify(fit := repeated.fit())
    problem.assert_agrees(fit, problem.fit(sample_weight=counts / 7))


def dense_equals_sparse(problem, rng):
    dense, compressed = (replace(problem, form=form).fit() for form in (np.array, sparse.csr_array))
    problem.verify(compressed)
    problem.assert_agrees(dense, compressed)


def a_point_on_a_path_equals_a_cold_fit_and_a_warm_one(problem, rng):
    if "path" not in problem.estimator.verbs:
        return problem.verify(problem.fit())
    path = problem.path()
    problem.verify(point := path[int(rng.integers(len(path)))])
    level = {"k": point.params["k"]} if "k" in problem.level else {"alpha": point.alpha}
    problem.assert_agrees(point, problem.fit(**level))
    if problem.estimator.takes("warm_start"):
        junk = rng.normal(size=point.coef.shape) * np.abs(path[-1].coef).max()
        problem.assert_agrees(point, problem.fit(**level, warm_start=junk))


def screening_never_changes_the_answer(problem, rng):
    """Empty columns change nothing, but enough of them call for screening and its int8 filter."""
    p = problem.X.shape[1]
    padded = problem.take(columns=np.append(np.arange(p), np.zeros(1100, int)))
    padded.X[:, p:] = 0
    if "groups" in padded.options:
        padded.options["groups"][p:] = p
    fit = padded.fit()
    assert not fit.coef[..., p:].any()
    problem.assert_agrees(fit, problem.fit())


PROPERTIES = (
    the_certificate_is_true,
    the_order_of_rows_and_columns_is_immaterial,
    standardising_makes_units_immaterial,
    weights_repeat_rows,
    dense_equals_sparse,
    a_point_on_a_path_equals_a_cold_fit_and_a_warm_one,
    screening_never_changes_the_answer,
)


def check(estimator, holds, seed):
    rng = np.random.default_rng(seed)
    holds(draw(estimator, rng), rng)
