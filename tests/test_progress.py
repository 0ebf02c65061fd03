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
