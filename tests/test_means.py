import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsparse import means


@pytest.mark.parametrize(("d", "length"), [(3, 0), (3, 1), (10, 0), (10, 4), (50, 10)])
def test_james_stein_beats_the_plain_estimate(d, length):
    sigma, theta = 2, np.full(d, 2 * length / np.sqrt(d))
    draws = theta + sigma * np.random.default_rng(0).normal(size=(1500, d))
    plain, positive = (
        np.mean([((means.james_stein(y, sigma, part) - theta) ** 2).sum() for y in draws])
        for part in (False, True)
    )
    assert positive <= plain < d * sigma**2
    if (d, length) == (10, 0):
        assert plain == pytest.approx(2 * sigma**2, rel=0.1)


def test_james_steins_factor():
    y = np.array([0.5, 0.5, 0.5, 0.5])
    assert_allclose(means.james_stein(y, positive_part=False), -y)
    assert_allclose(means.james_stein(y, sigma=0.5), y / 2)
    assert not means.james_stein(y).any()
    assert not means.james_stein(0 * y, positive_part=False).any()


def test_the_universal_level():
    y, level = np.array([9, -3.3, 3.4, -5]), 2 * np.sqrt(2 * np.log(4))
    assert_allclose(means.threshold(y, 2, "hard"), [9, 0, 3.4, -5])
    assert_allclose(means.threshold(y, 2), [9 - level, 0, 3.4 - level, level - 5])
    assert_allclose(means.threshold(y, level=4), [5, 0, 0, -1])


@pytest.mark.parametrize("seed", range(5))
def test_the_sure_level_minimises_steins_estimate(seed):
    rng = np.random.default_rng(seed)
    y = (3 * rng.normal(size=200) + 8 * (rng.random(200) < 0.3)).round(1)
    sizes = np.abs(y)

    def sure(t):
        return -2 * 9 * (sizes <= t + 1e-9).sum() + (np.minimum(sizes, t) ** 2).sum()

    level = (sizes - np.abs(means.threshold(y, 3, level="sure"))).max()
    assert sure(level) == pytest.approx(min(map(sure, np.arange(0, 20, 0.05))))


def test_refusals():
    with pytest.raises(ValueError, match="at least 3 values"):
        means.james_stein([1, 2])
    with pytest.raises(ValueError, match="NaN at position 1"):
        means.threshold([1, np.nan])
    with pytest.raises(ValueError, match="level must be one of"):
        means.threshold([1, 2], level="minimax")
