import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score, roc_curve

from fastsparse import ConvergenceWarning, compare, concave, lasso, ols, ridge, subset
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
        "alpha=1, l1_ratio=1, relax=0; columns not standardised",
        "explains 83.0% of the training deviance; objective 4.125",  # 1 - 2.25 / 13.25
        "solver: numerical optimum certified (gap 0, tol 1e-06)",
        "",
        "             coef  importance",
        "(intercept)    10",
        "<b>             2           2",
        r"$\nonsense$    -1           1",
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


ROWS, RESPONSE, _ = simulate(90, 3, 3, snr=3)
TABLE = pd.DataFrame(ROWS * [1000, 1, 1], columns=NAMES)
LABELS = np.where(RESPONSE > 0, "_yes", r"$\no$")


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: lasso.fit(H, Y, 1, l1_ratio=0.5), "elastic net"),
        (lambda: lasso.fit(H, Y, 1, groups=[0, 0, 1], relax=1), "relaxed group lasso"),
        (lambda: lasso.fit(H, Y, 1, family="poisson"), "Poisson lasso"),
        (lambda: lasso.fit_sqrt(H, Y), "square-root lasso"),
        (lambda: concave.fit(H, Y, 1, penalty="scad"), "SCAD"),
        (lambda: ols.fit(H, Y), "least squares"),
    ],
)
def test_a_model_is_called_what_users_call_it(call, name):
    assert repr(call()).startswith(f"{name} fit")


def test_a_classifier_prints_its_positive_class_and_its_auc():
    cv = lasso.cv(TABLE, LABELS, family="binomial", metric="auc", standardize=True, folds=3)
    for part in "logistic lasso", "positive class: _yes", "columns standardised", "held-out AUC":
        assert part in repr(cv)
    assert f" {1 - cv.loss.min():.6g} " in repr(cv)
    assert_allclose(cv.plot().lines[0].get_ydata(), 1 - cv.loss)


def test_an_unproved_subset_is_no_failure():
    fit = subset.fit(*simulate(40, 60, 10, correlation=0.9, snr=1)[:2], k=8, time_limit=0)
    assert fit.certified is False
    assert "the best subset found" in repr(fit)
    assert "NOT" not in repr(fit)


def test_a_column_in_large_units_is_ranked_by_its_effect():
    y = ROWS @ [3, 2, -1]
    fit, path = ols.fit(TABLE, y), lasso.path(TABLE, y, standardize=True)
    assert repr(fit).splitlines()[-3].startswith(NAMES[0])
    assert [text.get_text() for text in path.plot(labels=1).texts] == NAMES[:1]
    ax = fit.plot()
    ax.figure.savefig(io.BytesIO(), format="raw")
    assert [label.get_text() for label in ax.get_yticklabels()] == NAMES
    assert_allclose([bar.get_width() for bar in ax.patches], ROWS.std(axis=0) * [3, 2, -1])


def test_a_cross_validations_path_marks_its_choices_and_names_what_matters_there():
    cv = lasso.cv(*simulate(60, 40, 3)[:2], folds=3)
    ax = cv.path.plot(labels=40)
    assert [line.get_xdata()[0] for line in ax.lines[-2:]] == [cv.alpha_min, cv.alpha_1se]
    assert {text.get_text() for text in ax.texts} == set(cv.best.selected)
    assert len(cv.best.support) < len(cv.path[-1].support)


def test_each_tuned_value_has_a_curve_that_the_legend_leaves_clear():
    ratios = [0.1, 0.5, 1]
    ax = lasso.cv(TABLE, RESPONSE, l1_ratio=ratios, standardize=True, folds=3).plot()
    ax.figure.draw_without_rendering()
    curves = [line for line in ax.lines if len(line.get_xdata()) > 2]
    alone = [lasso.cv(TABLE, RESPONSE, l1_ratio=own, standardize=True, folds=3) for own in ratios]
    assert_allclose(
        sorted(line.get_ydata().min() for line in curves), sorted(cv.loss.min() for cv in alone)
    )
    top = max(ax.transData.transform(line.get_xydata())[:, 1].max() for line in curves)
    assert top < ax.get_legend().get_window_extent().y0


def test_a_short_grid_has_only_fingerprints_on_its_top_axis():
    ax = lasso.path(X, Y, [2.9, 2.5, 1.5]).plot()
    ax.figure.draw_without_rendering()
    [top] = ax.child_axes
    assert [label.get_text() for label in top.get_xticklabels(which="both")] == ["1", "1", "2"]


def test_roc_and_calibration_are_scikit_learns():
    fit = ridge.fit(TABLE, LABELS, 0.1, family="binomial", standardize=True)
    truth, predicted = LABELS == "_yes", fit.predict(TABLE)
    ax = fit.plot_roc(TABLE, LABELS)
    assert_allclose(
        ax.lines[0].get_data(), roc_curve(truth, predicted, drop_intermediate=False)[:2]
    )
    assert f"{roc_auc_score(truth, predicted):.3f}" in ax.get_legend().get_texts()[0].get_text()
    drawn = fit.plot_calibration(TABLE, LABELS, bins=5).lines[0].get_data()
    assert_allclose(drawn[::-1], calibration_curve(truth, predicted, n_bins=5, strategy="quantile"))
    with pytest.raises(TypeError, match="no classes"):
        ols.fit(H, Y).plot_roc(H, Y)


def test_names_of_classes_and_of_compared_models_stay_text():
    classes = np.resize(NAMES, 90)
    ax = ridge.fit(TABLE, classes, 1, family="multinomial").plot_roc(TABLE, classes)
    ax.figure.savefig(io.BytesIO(), format="raw")
    assert len(ax.get_legend().get_texts()) == 3
    both = compare(dict.fromkeys(NAMES, lasso.cv(TABLE, RESPONSE, folds=3)))
    both.plot().figure.savefig(io.BytesIO(), format="raw")
    assert "<b>" not in both._repr_html_()
