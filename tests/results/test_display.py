import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

from fastsparse import ConvergenceWarning, lasso
from fastsparse.datasets import simulate
from tests.data import H, Y, data_file

matplotlib.use("agg")

NAMES = ["<b>", r"$\nonsense$", "_c"]
X = pd.DataFrame(H, columns=NAMES)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_fit_prints_its_selection_and_its_proof():
    assert repr(lasso.fit(X, Y, 1)).splitlines() == [
        "lasso fit on 4 rows: 2 of 3 coefficients are non-zero",
        "alpha=1, l1_ratio=1, relax=0",
        "objective 4.125; certified: gap 0, tol 1e-06",
        "",
        "             coef",
        "(intercept)    10",
        "<b>             2",
        r"$\nonsense$    -1",
    ]


def test_names_stay_text_in_html():
    html = lasso.fit(X, Y, 1)._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


def test_large_results_print_briefly():
    cv = lasso.cv(*simulate(80, 300, 5)[:2], folds=3)
    assert len(cv.path[-1].support) > 50
    assert all(len(repr(result).splitlines()) < 35 for result in (cv, cv.path, cv.path[-1]))
    assert f"{cv.alpha_1se:.6g}" in repr(cv).splitlines()[-1]


def test_an_uncertified_fit_says_so():
    with pytest.warns(ConvergenceWarning):
        fit = lasso.fit(*simulate(40, 90, 10, correlation=0.9)[:2], 1e-4, max_iter=1)
    assert "NOT certified" in repr(fit)


@pytest.mark.parametrize("alphas", [[2.5, 0.25], [2.5, 0.25, 0]])
def test_path_plot_has_a_named_line_for_each_coefficient(alphas):
    ax = pyplot.subplots()[1]
    assert lasso.path(X, Y, alphas).plot(ax) is ax
    ax.figure.savefig(io.BytesIO(), format="raw")  # fails if a name is read as a formula
    assert [text.get_text() for text in ax.texts] == NAMES
    assert_allclose(
        [line.get_ydata()[:2] for line in ax.lines], [[0.5, 2.75], [0, -1.75], [0, 0.25]]
    )


def test_an_empty_path_can_be_drawn():
    assert not lasso.path(H, np.ones(4)).plot().lines


def test_hitters_goes_from_a_file_to_a_curve_with_both_choices():
    players = pd.read_csv(data_file("hitters.csv.gz"))
    cv = lasso.cv(players.drop(columns="Salary"), players["Salary"], standardize=True)
    ax = cv.plot()
    curve, least, one_se = ax.lines
    assert_allclose(curve.get_xydata(), np.column_stack([cv.alphas, cv.loss]))
    assert (least.get_xdata()[0], one_se.get_xdata()[0]) == (cv.alpha_min, cv.alpha_1se)
    assert "Hits" in repr(cv.one_se)


def test_cross_validation_says_when_a_cap_may_have_cut_it_short():
    X, y, _ = simulate(100, 20, 10, snr=5)
    with pytest.warns(UserWarning, match="last model that max_features allows"):
        assert "a longer path may do better" in repr(lasso.cv(X, y, max_features=3))
    assert "a longer path may do better" not in repr(lasso.cv(X, y))
