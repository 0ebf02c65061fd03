import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize
from sklearn.datasets import load_diabetes

import fastsparse
from fastsparse import datasets, lasso
from tests.data import FORMS, H, Y
from tests.oracle import Oracle


@st.composite
def problems(draw):
    n, p = draw(st.sampled_from([(30, 6), (8, 20), (25, 150), (160, 120)]))
    seed, correlation = draw(st.integers(0, 999)), draw(st.sampled_from([0, 0.9]))
    X, y, _ = datasets.simulate(n, p, 3, correlation=correlation, seed=seed)
    rng = np.random.default_rng(seed)
    X[:, -1] = -X[:, 0]
    choices = {
        "standardize": True,
        "fit_intercept": False,
        "sample_weight": rng.uniform(0.5, 2, n),
        "penalty_factor": np.append([2, 0, np.inf], np.ones(p - 3)),
        "lower": -0.3,
    }
    options = {name: choices[name] for name in draw(st.sets(st.sampled_from(list(choices))))}
    return (
        FORMS[draw(st.sampled_from(["C", "CSC"]))](X),
        y * draw(st.sampled_from([1, 1e8])),
        options,
    )


@pytest.mark.parametrize(
    ("budget", "coef", "alpha"),
    [
        ({"max_l1": 3}, [2, -1, 0], 1),
        ({"max_loss": 1.125}, [2, -1, 0], 1),
        ({"max_l1": 4}, [2.5, -1.5, 0], 0.5),
        ({"max_l1": 100}, [3, -2, 0.5], 0),
        ({"max_l1": 5.5}, [3, -2, 0.5], 0),
        ({"max_loss": 0}, [3, -2, 0.5], 0),
        ({"max_loss": 100}, [0, 0, 0], 3),
        ({"max_l1": 0}, [0, 0, 0], 3),
        ({"max_l1": 1e-9}, [1e-9, 0, 0], 3),
    ],
)
@pytest.mark.parametrize("padding", [0, 200])
def test_exact_answers(budget, coef, alpha, padding):
    fit = lasso.fit(np.pad(H, [(0, 0), (0, padding)]), Y, **budget)
    assert_allclose(fit.coef[:3], coef, atol=1e-11)
    assert (fit.alpha, fit.intercept) == pytest.approx((alpha, 10), abs=1e-8)
    assert fit.certified


@given(problems(), st.sampled_from([0.9, 0.2, 0.01]), st.sampled_from([1, 1, 0.6]))
def test_each_budget_finds_the_fit_that_spends_it(problem, share, l1_ratio):
    X, y, options = problem
    oracle, options = Oracle(X, y, l1_ratio, **options), options | {"l1_ratio": l1_ratio}
    alpha = share * lasso.path(X, y, n_alphas=1, **options).alphas[0]
    coef = lasso.fit(X, y, alpha, tol=1e-11, **options).coef
    for name, measure in [
        ("max_l1", lambda b: oracle.l1 @ np.abs(b) / l1_ratio),
        ("max_loss", lambda b: oracle.objective(b, 0)),
    ]:
        fit = lasso.fit(X, y, **{name: measure(coef)}, **options)
        assert measure(fit.coef) == pytest.approx(measure(coef), 1e-9)
        assert oracle.violation(fit.coef, fit.alpha) < 1e-7
        assert fit.certified


@given(problems(), st.sampled_from([None, 0.02, 2.0]))
def test_the_square_root_lasso_is_the_lasso_at_its_own_sigma(problem, level):
    X, y, options = problem
    fit = lasso.fit_sqrt(X, y, level, **options)
    oracle = Oracle(X, y, **{"standardize": True} | options)
    sigma = np.sqrt(2 * oracle.objective(fit.coef, 0))
    level = level or np.sqrt(2 * np.log(X.shape[1]) / len(y))
    assert (fit.sigma, fit.alpha) == pytest.approx((sigma, level * sigma), 1e-7, 2e-7 * y.std())
    assert oracle.violation(fit.coef, fit.alpha) < 1e-7
    assert fit.certified


@pytest.mark.parametrize("shape", [(20, 50), (40, 300)])
@pytest.mark.parametrize("snr", [np.inf, 3])
@pytest.mark.parametrize("budget", [{"max_loss": 0}, {"max_l1": 1e6}])
def test_basis_pursuit_matches_a_linear_program(shape, snr, budget):
    X, y, _ = datasets.simulate(*shape, 3, snr=snr)
    parts = optimize.linprog(np.ones(2 * shape[1]), A_eq=np.hstack([X, -X]), b_eq=y).x
    expected = parts[: shape[1]] - parts[shape[1] :]
    fit = lasso.fit(X, y, fit_intercept=False, **budget)
    assert_allclose(fit.coef, expected, atol=1e-9)
    assert (fit.alpha, len(fit.support)) == (0, (np.abs(expected) > 1e-9).sum())


def test_the_diabetes_table():
    X, y = load_diabetes(return_X_y=True)
    published = [0, -197.7565, 522.2648, 297.1597, -103.9462, 0, -223.926, 0, 514.7495, 54.7677]
    assert_allclose(lasso.fit(X, y, max_l1=np.abs(published).sum()).coef, published, atol=0.02)
    assert np.abs(lasso.fit(X, y, max_l1=5000).coef).sum() == pytest.approx(3460, abs=0.05)


@pytest.mark.parametrize("budget", [1, 1000])
def test_a_budget_on_a_logistic_fit(budget):
    X, y, _ = datasets.simulate(100, 5, 3, snr=1)
    fit = lasso.fit(X, y > 0, max_l1=budget, family="binomial")
    gradient = X.T @ ((y > 0) - fit.predict(X)) / 100
    assert_allclose(gradient[fit.support], fit.alpha * np.sign(fit.coef[fit.support]), atol=1e-6)
    assert fit.alpha == 0 if budget > 1 else np.abs(fit.coef).sum() == pytest.approx(1, 1e-9)


def test_a_budget_on_groups_counts_their_norms():
    X, y, _ = datasets.simulate(30, 120, 4)
    fit = lasso.fit(X, y, max_l1=2, groups=np.arange(120) // 4)
    assert np.linalg.norm(fit.coef.reshape(-1, 4), axis=1).sum() == pytest.approx(1, 1e-9)


def test_the_square_root_lasso_estimates_the_noise_and_saves_it():
    X, _, coef = datasets.simulate(400, 1000, 3)
    fit = lasso.fit_sqrt(X, X @ coef + 2 * np.random.default_rng(1).normal(size=400))
    fit.save(file := io.BytesIO())
    assert fastsparse.load(io.BytesIO(file.getvalue())).sigma == pytest.approx(2, 0.12)


def test_constant_y_and_one_column():
    for fit in lasso.fit_sqrt(H, np.ones(4)), lasso.fit(H, np.ones(4), max_l1=1):
        assert (fit.coef.any(), fit.intercept) == (False, 1)
    assert_allclose(lasso.fit_sqrt(H[:, :1], Y).coef, [3])


def test_refusals():
    with pytest.raises(ValueError, match=r"only reaches a loss of 0\.125"):
        lasso.fit(H[:, :2], Y, max_loss=0.1)
    with pytest.raises(ValueError, match="force an L1 norm of 3"):
        lasso.fit(H, Y, max_l1=1, lower=1)
    with pytest.raises(TypeError, match="alpha and max_l1"):
        lasso.fit(H, Y, 1, max_l1=1)
    with pytest.raises(ValueError, match="max_loss must be"):
        lasso.fit(H, Y, max_loss=-1)


@pytest.mark.parametrize("padding", [0, 200])
def test_bounds_that_rule_out_zero_hold_against_the_gradient(padding):
    X = np.pad(H, [(0, 0), (0, padding)])
    for target in {"alpha": 1}, {"max_l1": 4 + padding}:
        assert_allclose(lasso.fit(X, Y, lower=1, **target).coef[:3], [2, 1, 1])
