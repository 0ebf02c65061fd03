"""Memory maps and Dask arrays give the answers of X in memory, in few passes and little memory."""

import tracemalloc
from collections import Counter
from contextlib import suppress
from unittest import mock

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from fastsparse import Design, Gram, concave, lasso, ols, ridge, subset
from fastsparse._design.cluster import DaskTiles
from fastsparse._design.tiles import LocalTiles
from fastsparse._inputs.matrix import read_matrix
from fastsparse._strategy import Tile, forcing
from fastsparse._team import Team
from tests.data import H, Y
from tests.design.streams import STREAMS, chunked, on_disk, small_tiles, sparse_on_disk

WIDE, TALL = (60, 900), (500, 20)
GRID = {"n_alphas": 12, "alpha_min_ratio": 0.05, "standardize": True}


@pytest.fixture(autouse=True)
def _small_and_serial():
    with small_tiles(), dask.config.set(scheduler="synchronous"):
        yield


def genotypes(shape):
    rng = np.random.default_rng(0)
    X = rng.binomial(2, 0.2, shape).astype(float)
    X[:, 5], X[:, -1] = 1, X[:, 0]  # a constant, and a duplicate in another tile
    return X, X[:, :4] @ [2, -2, 1, 1] + rng.normal(size=len(X))


def cv(X, y, **options):
    with mock.patch("fastsparse._selection.cross_validation.warn_if_at_an_end"):
        return lasso.cv(X, y, **(GRID | {"folds": 3} | options))


def assert_same_path(path, expected):
    assert path.gaps.max() <= 1e-6
    assert_allclose(path.alphas, expected.alphas, 1e-7)
    assert_allclose(path.objectives, expected.objectives, 2e-6)


def assert_same_cv(X, form, y, **options):
    found, expected = cv(form, y, **options), cv(X, y, **options)
    assert_same_path(found.path, expected.path)
    assert_allclose(found.loss, expected.loss, 1e-3)


@pytest.mark.parametrize("shape", [WIDE, TALL])
@pytest.mark.parametrize("form", STREAMS.values(), ids=STREAMS)
def test_cross_validation_agrees_with_memory(form, shape):
    X, y = genotypes(shape)
    assert_same_cv(X, form(X), y, sample_weight=np.arange(len(y)) % 4)


@pytest.mark.parametrize("shape", [WIDE, TALL])
@pytest.mark.parametrize("kind", ["mapped", "Dask sparse"])
@pytest.mark.parametrize(
    "fit",
    [
        lambda X, y: lasso.fit(X, y, 0.1, groups=np.arange(X.shape[1]) % 7, relax=0.5),
        lambda X, y: lasso.fit(X, np.digitize(y, [0, 2]), 0.05, family="multinomial"),
        lambda X, y: lasso.fit(Design(X), y, max_l1=3),
        lambda X, y: lasso.path(X, y, l1_ratio=0.5, n_alphas=4).select("bic"),
        lambda X, y: lasso.fit_many(X, np.column_stack([y, y**2]), 0.5)[1],
        lambda X, y: ridge.fit(X, y, 0.1),
        lambda X, y: ols.fit(X, y),
        lambda X, y: subset.fit(X, y, k=2),
        lambda X, y: concave.fit(X, y, 0.3),
    ],
)
def test_every_estimator_fits_and_predicts_as_in_memory(fit, kind, shape):
    X, y = genotypes(shape)
    X[:, -1] = np.arange(len(X)) % 2  # concave fits could pick either duplicate
    form = STREAMS[kind](X)
    assert_allclose(fit(form, y).predict(form), fit(X, y).predict(X), atol=2e-3)


@settings(max_examples=12)
@given(st.integers(7, 60), st.integers(60, 300), st.booleans())
def test_any_chunking_keeps_the_digits_of_timestamps(height, width, is_tall):
    X, y = genotypes((120, 8) if is_tall else (60, 300))
    chunks = height, 3 if is_tall else width
    assert_same_path(
        lasso.path(da.from_array(X + 1e9, chunks), y, **GRID), lasso.path(X, y, **GRID)
    )


def counted(X, chunks, reads):
    def read(chunk, block_id):
        reads[block_id] += 1
        return chunk

    return da.from_array(X, chunks).map_blocks(read, meta=X[:0])


@pytest.mark.parametrize("verb", [lasso.path, cv, Gram.from_data, lambda *d: lasso.fit(*d, 0.1)])
def test_tall_least_squares_reads_each_chunk_once(verb):
    (X, y), reads = genotypes((600, 150)), Counter()
    verb(counted(X, (200, 80), reads), y)
    assert list(reads.values()) == [1] * 6


@pytest.mark.parametrize(("tiles", "form"), [(LocalTiles, on_disk), (DaskTiles, chunked)])
def test_passes_and_traffic_follow_their_formulas_and_folds_share_them(tiles, form):
    (X, y), totals, passes, fetched = genotypes((200, 3000)), tiles.totals, Counter(), []

    def spy(self, groups, team):
        passes[name := groups[0][0].action.function.__name__] += 1
        fetched.extend(len(group[0].columns) for group in groups if name == "copy")
        return totals(self, groups, team)

    with mock.patch.object(tiles, "totals", spy):
        cv(form(X), y, folds=10, max_features=20, alpha_min_ratio=0.1)
    assert passes.keys() == {"moments", "correlate", "copy"}
    assert passes["moments"] == 2
    assert passes["copy"] <= passes["correlate"] <= 10
    assert sum(fetched) < 600


def test_traffic_follows_its_formulas():
    def size(item):
        if isinstance(item, np.ndarray):
            return item.nbytes
        parts = vars(item) if hasattr(item, "__dict__") else item
        parts = parts.values() if isinstance(parts, dict) else parts
        return sum(map(size, parts)) if np.iterable(parts) else 0

    def spy(self, groups, team):
        actions = {id(job.action): job.action for group in groups for job in group}
        outcomes = totals(self, groups, team)
        traffic.append((size([action.arguments for action in actions.values()]), size(outcomes)))
        return outcomes

    (n, p), totals, traffic = (300, 200), DaskTiles.totals, []
    X, y = genotypes((n, p))
    matrix = read_matrix(da.from_array(X.astype(np.int8), (100, 50)))
    with mock.patch.object(DaskTiles, "totals", spy), Team() as team:
        matrix.moments(np.full((3, n), 1 / n), team)
        matrix.correlate(np.ones((5, n)), np.arange(p), team)
        matrix.prefetch([np.arange(40, 60), np.arange(50, 70)], team)
        matrix.statistics_by_part(np.arange(n).reshape(-1, 2).T, y[:, None], None, team)
    expected = [(24 * n, 48 * p), (40 * n, 40 * p), (0, 30 * n), (12 * n, 16 * (p + 1) ** 2)]
    assert_allclose(traffic, expected, 0.02)


def test_columns_that_were_let_go_are_fetched_again():
    X, y = genotypes(WIDE)
    with forcing(memory_budget=0):
        for kind in "mapped", "mapped CSC":
            assert_same_cv(X, STREAMS[kind](X), y, relax=0.5)


@pytest.mark.parametrize("container", [None, sparse.csr_array, sparse.csc_array])
def test_nothing_as_large_as_a_map_is_allocated(container):
    X, y = genotypes((1000, 2000))
    X = X.astype(np.int8)
    X = on_disk(X) if container is None else sparse_on_disk(container(X))
    tracemalloc.start()
    with forcing(tile=Tile(100_000, 150, 20_000)):
        lasso.fit(X, y, 0.3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * 2000


def test_more_than_two_billion_entries(tmp_path):
    X = np.memmap(tmp_path / "holes", np.int8, "w+", shape=(4, 2**29 + 9))  # all but a few bytes
    X[:, -3:] = H
    with forcing(tile=Tile(8000, 2**20, 5000)), Team() as team:
        last = np.arange(X.shape[1] - 3, X.shape[1])
        assert_allclose(read_matrix(X).correlate(Y[None], last, team), [[12, -8, 2]])


def test_unknown_chunk_sizes_are_found_and_left_unknown():
    X = da.from_array(np.vstack([H, [9, 9, 9]]), 2)
    X = X[X[:, 0] < 9]
    assert_allclose(lasso.fit(X, da.from_array(Y), 1.0).coef, [2, -1, 0])
    assert np.isnan(X.shape[0])


def test_zarr_and_parquet(tmp_path):
    da.from_array(H, 2).to_zarr(tmp_path / "X.zarr")
    dd.from_pandas(pd.DataFrame(H, columns=list("abc")), 2).to_parquet(tmp_path / "X")
    frame = dd.read_parquet(tmp_path / "X")
    for X in da.from_zarr(tmp_path / "X.zarr"), frame.values, frame:
        fit = lasso.fit(X, Y, 1.0)
        assert_allclose(fit.coef, [2, -1, 0])
    assert fit.feature_names == ("a", "b", "c")
    assert_allclose(fit.predict(frame[["c", "b", "a"]]), 10 + H @ [2, -1, 0])
    with pytest.raises(TypeError, match="column 'b'"):
        lasso.fit(frame.astype({"b": str}), Y, 1.0)


@pytest.mark.parametrize("shape", [(60, 400), (500, 160)])
@pytest.mark.parametrize("kind", ["mapped", "mapped CSC", "Dask", "Dask sparse"])
def test_nan_is_refused_by_its_column_in_the_whole(kind, shape):
    X, y = genotypes(shape)
    fit = lasso.fit(X, y, 1.0)
    X[-1, 155] = np.nan
    for call in (lambda X: lasso.fit(X, y, 1.0), fit.predict):
        with pytest.raises(ValueError, match="NaN in column 155"):
            call(STREAMS[kind](X))


def test_a_broken_sparse_map_is_refused():
    X = sparse.csr_array(H)
    X.indices[-1] = 3
    with pytest.raises(ValueError, match="in row 3"):
        lasso.fit(sparse_on_disk(X), Y, 1.0)


def test_a_working_set_that_cannot_fit_is_refused_before_it_is_read():
    X = da.zeros((10**6, 10**7), chunks=(10**5, 10**6), dtype=np.int8)
    with (
        pytest.raises(ValueError, match=r"working set of 10,000,000 columns .* GB"),
        Team() as team,
    ):
        read_matrix(X).gather(np.full(10**6, 1e-6), True).append(np.arange(10**7), team)


@pytest.fixture(scope="module")
def cluster():
    # The scheduler serves HTTP even with no dashboard, by default on a fixed port.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": quiet}
    with (
        # A worker may go on calling a lost one for this long, which by default is 30 s.
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("shape", "family", "kind"),
    [(WIDE, "gaussian", "Dask"), (TALL, "gaussian", "Dask sparse"), (WIDE, "binomial", "Dask")],
)
def test_a_cluster_agrees_with_memory(cluster, shape, family, kind):
    X, y = genotypes(shape)
    with dask.config.set(scheduler=cluster):
        form = cluster.persist(STREAMS[kind](X))
        assert_same_cv(X, form, y > 1 if family == "binomial" else y, family=family)


def test_a_worker_lost_in_the_middle_of_a_pass_changes_nothing(cluster, tmp_path):
    (X, y), reads, lost = genotypes(WIDE), tmp_path / "reads", tmp_path / "lost"

    def read(chunk):
        import os

        with reads.open("ab") as file:
            file.write(b".")
            due = file.tell() >= 15  # in the third pass or so
        if due:
            with suppress(FileExistsError):
                lost.touch(exist_ok=False)  # atomic: with both workers lost, Dask can wait forever
                os._exit(1)  # the worker's own process, which this module's cluster started
        return chunk

    with dask.config.set(scheduler=cluster):
        path = lasso.path(da.from_array(X, (30, 300)).map_blocks(read, meta=X[:0]), y, **GRID)
    assert lost.exists()
    assert_same_path(path, lasso.path(X, y, **GRID))
