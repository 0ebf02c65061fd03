import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsparse
from fastsparse import lasso
from tests.data import H, Y

X = pd.DataFrame({"a": H[:, 0], "kind": list("uvuv")})


@pytest.fixture(scope="module")
def cv():
    """As a version that wrote format 1 computed it, for format1.npz."""
    with pytest.warns(UserWarning, match="least loss"):
        return lasso.cv(
            X, Y, [4, 1], folds=[0, 1, 2, 3], l1_ratio=[0.5, 1], penalty_factor={"kind": np.inf},
            offset=2 * -H[:, 1], keep_predictions=True,
        )  # fmt: skip


def test_each_result_comes_back_identical(cv, tmp_path):
    for result in (cv.best, lasso.path(X, Y, l1_ratio=0.5, offset=Y / 2), cv):
        result.save(tmp_path / "model")
        loaded = fastsparse.load(tmp_path / "model")
        assert (type(loaded), repr(loaded)) == (type(result), repr(result))
        old, new = getattr(result, "path", result), getattr(loaded, "path", loaded)
        assert_array_equal(new.predict(X[["kind", "a"]], offset=Y), old.predict(X, offset=Y))
    assert_array_equal(loaded.predictions, cv.predictions)
    assert_array_equal(loaded.path.df, cv.path.df)
    assert loaded.candidates == cv.candidates
    assert not loaded.loss.flags.writeable
    assert [file.name for file in tmp_path.iterdir()] == ["model"]


def test_a_file_of_format_1_still_loads():
    cv = fastsparse.load(Path(__file__).with_name("format1.npz"))
    assert cv.best.feature_names == ("a", "kind_u", "kind_v")
    assert_allclose(cv.best.predict(X, offset=np.zeros(4)), [12, 12, 8, 8])


def test_a_subclass_with_more_fields_needs_no_storage_code(cv):
    @dataclass(frozen=True, eq=False, repr=False)
    class Annotated(fastsparse.Fit):
        extra: tuple

    file = io.BytesIO()
    Annotated(**vars(cv.best), extra=(np.nan, np.arange(3), {"k": np.int64(2)})).save(file)
    loaded = fastsparse.load(io.BytesIO(file.getvalue()))
    assert type(loaded) is Annotated
    np.testing.assert_equal(loaded.extra, (np.nan, np.arange(3), {"k": 2}))


def test_a_failed_save_leaves_the_old_file_and_nothing_else(cv, tmp_path, monkeypatch):
    def fill_the_disk(stream, **arrays):
        stream.write(b"half")
        raise OSError("no space left")

    (tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        cv.save(tmp_path / "model.npz")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_cut_foreign_and_newer_files_are_refused(cv):
    def written(save, *args, **arrays):
        save(file := io.BytesIO(), *args, **arrays)
        return file.getvalue()

    whole = written(cv.save)
    foreign = [written(np.savez, coef=Y), written(np.save, Y), b"a,b\n1,2\n"]
    for content in [*foreign, *(whole[:size] for size in range(0, len(whole), 500))]:
        with pytest.raises(ValueError, match="cut short or damaged, or was not written"):
            fastsparse.load(io.BytesIO(content))
    manifest = np.frombuffer(json.dumps({"format": 2}).encode(), np.uint8)
    with pytest.raises(ValueError, match="format 2, which is newer"):
        fastsparse.load(io.BytesIO(written(np.savez, fastsparse=manifest)))
