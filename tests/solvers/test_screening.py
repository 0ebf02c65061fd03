import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse._design.stacked import stacked
from fastsparse._inputs.matrix import read_matrix
from fastsparse._penalties.elastic_net import ElasticNet
from fastsparse._solvers.screening.scan import Probe, scan_together
from fastsparse._solvers.screening.screen import Screen
from fastsparse._team import Team

pytestmark = pytest.mark.kernels


def bent_line(rng, count, n, bend):
    steps = np.linspace(0, 1, count)[:, None]
    return rng.normal(size=n) + steps * rng.normal(size=n) + bend * rng.normal(size=(count, n))


def test_a_straight_batch_needs_two_directions():
    residuals = bent_line(np.random.default_rng(0), 9, 30, bend=0)
    probe = Probe.of(residuals, np.full(9, 1e-9), 30)
    assert len(probe.directions) == 2
    assert_allclose(probe.lengths[:, None] * probe.mixtures @ probe.directions, residuals)


@given(
    seed=st.integers(0, 10**6),
    form=st.sampled_from([np.asarray, sparse.csc_array]),
    mean=st.sampled_from([0, 3, 1e4]),
    bend=st.sampled_from([0, 1e-3, 0.02, 1]),
    outputs=st.sampled_from([1, 3]),
    n=st.sampled_from([5, 40]),
)
def test_the_check_finds_exactly_the_violators(seed, form, mean, bend, outputs, n):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 600)) * rng.uniform(0.5, 1, 600) + mean
    residuals = bent_line(rng, 7, outputs * n, bend)
    gradients = np.abs(residuals @ np.kron(np.eye(outputs), X))
    levels = np.quantile(gradients, 0.98, axis=1)
    matrix = stacked(read_matrix(form(X)), (outputs,))
    with Team(1) as team:
        screen = Screen(matrix, ElasticNet(), team)
        [scan] = scan_together(matrix, [screen.probe(residuals, levels)], team)
        kkt_ratios, violators = screen.check(scan, levels, np.empty(0, np.intp))
    assert_allclose(kkt_ratios, gradients.max(axis=1) / levels, rtol=1e-9)
    assert violators.tolist() == np.flatnonzero((levels < gradients.T).any(axis=1)).tolist()
