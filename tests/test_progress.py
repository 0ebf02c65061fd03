import pytest

from fastsparse import lasso
from fastsparse.datasets import simulate


@pytest.mark.parametrize("p", [5, 200])
def test_progress_bar_runs_to_the_end_only_if_asked_for(p, capsys):
    data = simulate(40, p, 2)[:2]
    lasso.cv(*data, folds=3)
    assert capsys.readouterr() == ("", "")
    lasso.cv(*data, folds=3, progress=True)
    assert "100%" in capsys.readouterr().err


def test_a_long_fit_runs_where_stderr_is_no_file(monkeypatch):
    monkeypatch.setattr("fastsparse._progress.PATIENCE", -1)
    monkeypatch.setattr("sys.stderr", object())
    assert lasso.fit([[1], [-1]], [3, -3], 1.0).certified
