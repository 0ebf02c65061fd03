import gzip
import io
import json
import os
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import fastsparse
from fastsparse import concave, lasso, ols, ridge, risk, subset
from fastsparse._results import schema
from fastsparse._strategy import forcing
from fastsparse.datasets import simulate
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


def records_in(node):
    if isinstance(node, dict) and "record" in node:
        yield node["record"], list(node["fields"])
    for item in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from records_in(item)


def test_files_hold_strict_json_with_just_the_documented_records_and_fields():
    table, y = X.assign(b=H[:, 2]), Y + H[:, 1] / 4
    results = [
        lasso.fit(table, y, 1), ols.fit(H, y), ridge.fit(H, y, 1), lasso.fit_sqrt(H, y),
        ridge.cv(H, y), subset.path(H, y), concave.path(H, y), risk.bias_variance(H, H[0], 1.0),
        fastsparse.compare({"ridge": ridge.cv(H, y)}),
    ]  # fmt: skip
    found = {}
    for result in results:
        result.save(file := io.BytesIO())
        with np.load(io.BytesIO(file.getvalue())) as arrays:
            text = arrays["fastsparse"].tobytes()
            assert not any("._" in name for name in arrays)
        manifest = json.loads(text, parse_constant=pytest.fail)
        assert manifest["format"] == 2
        found |= dict(records_in(manifest["result"]))
        assert (
            vars(loaded := fastsparse.load(io.BytesIO(file.getvalue()))).keys()
            == vars(result).keys()
        )
        assert repr(loaded) == repr(result)

    page = (Path(__file__).parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
    documented = {}
    for record, base, own in re.findall(r"^\| `(\w+)` \| (?:as `(\w+)`)?(.*?) \|", page, re.M):
        documented[record] = documented.get(base, []) + re.findall(r"`(\w+)`", own)
    assert found == documented


def test_the_schema_leaves_out_no_field_but_the_limit_on_threads():
    for record, cls in schema._classes.items():
        own = {field.name.removeprefix("_") for field in fields(cls)} - {"threads"}
        assert own == set(schema.RECORDS[record].split())


def test_a_failed_save_leaves_the_old_file_and_nothing_else(cv, tmp_path, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError("no space left")

    (tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fill_the_disk)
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
    manifest = np.frombuffer(json.dumps({"format": 3}).encode(), np.uint8)
    with pytest.raises(ValueError, match="format 3, which is newer"):
        fastsparse.load(io.BytesIO(written(np.savez, fastsparse=manifest)))


FORMAT_1 = Path(__file__).with_name("format1")


@pytest.mark.parametrize(
    "name", sorted({file.stem for file in FORMAT_1.glob("*.npz")} - {"expected"})
)
def test_each_kind_of_file_of_format_1_opens_whole_and_saves_again(name, tmp_path):
    (first := fastsparse.load(FORMAT_1 / f"{name}.npz")).save(tmp_path / "again")
    with np.load(FORMAT_1 / "expected.npz") as file:
        expected = {key.split(".")[1]: file[key] for key in file if key.startswith(f"{name}.")}
        rows, offset = file["X"], file["offset"]
    assert expected
    with np.load(tmp_path / "again") as file:
        assert not any(".columns" in key for key in file)
    for result in first, fastsparse.load(tmp_path / "again"):
        for field, value in expected.items():
            if field == "predict":
                table = (
                    pd.read_json(FORMAT_1 / "frame.json", orient="table")
                    if name == "frame_cv"
                    else rows
                )
                more = {"offset": offset} if "offset" in name else {}
                found = getattr(result, "best", result).predict(table, **more)
            else:
                found = getattr(result, field)
            assert_allclose(found.toarray() if sparse.issparse(found) else found, value, atol=1e-12)


@pytest.mark.parametrize("name", ["frame_cv", "ridge_cv", "tuned_cv", "multinomial_path"])
def test_a_file_of_format_1_is_reported_by_its_plain_coefficients(name):
    result = fastsparse.load(FORMAT_1 / f"{name}.npz")
    path = getattr(result, "path", result)
    table, sizes = path[-1].to_frame(), np.abs(path[-1].coef)
    assert_array_equal(table["coef"].abs(), np.sort(sizes[sizes > 0])[::-1])
    assert table["importance"].isna().all()
    assert len(result.to_frame())
    for own in result, path, path[-1]:
        assert not re.search(r"\bnan\b|standardised", repr(own))
        assert own.plot(Figure().subplots()).has_data()
    with pytest.warns(UserWarning, match="format 1"):
        assert path[-1].options.items() >= path.params.items()


@pytest.mark.parametrize("options", [{"l1_ratio": 0.1}, {"groups": np.arange(90) // 3}])
@pytest.mark.parametrize("verb", [lasso.path, lasso.cv])
@forcing(estimates_df=True)
def test_no_file_or_pickle_holds_values_of_x_or_y(verb, options):
    values, y, _ = simulate(40, 90, 3, nonzeros_per_column=4)
    pickled, file = pickle.dumps(verb(values, y, n_alphas=5, **options)), io.BytesIO()
    verb(values, y, n_alphas=5, **options).save(file)
    with np.load(io.BytesIO(file.getvalue())) as arrays:
        content = pickled + b"".join(array.tobytes() for array in arrays.values())
    assert not any(value.tobytes() in content for value in [*values.data, *y])


@pytest.mark.parametrize(
    "classes",
    [
        np.array(["a", "b"], np.dtypes.StringDType()),
        pd.Series(pd.cut([0, 1], 2)),
        pd.Series([date(2020, 1, 1), date(2021, 1, 1)]),
        pd.Series(pd.to_datetime(["2020", "2021"], utc=True)),
        pd.Series(pd.period_range("2020", periods=2, freq="M")),
        pd.Series([(1, "a"), (2, "b")]),
        pd.Series([b"a", b"\xff"]),
        pd.Series([Decimal(2), Decimal(3)]),
    ],
    ids=lambda classes: type(classes[0]).__name__,
)
def test_labels_of_any_type_come_back(classes):
    fit = lasso.fit(H, classes.take([0, 0, 1, 1]), 0.1, family="binomial")
    fit.save(file := io.BytesIO())
    loaded = fastsparse.load(io.BytesIO(file.getvalue()))
    assert loaded.classify(H).tolist() == [classes[0]] * 2 + [classes[1]] * 2


def test_streams_that_cannot_seek(cv, tmp_path):
    with gzip.open(tmp_path / "model.gz", "wb") as stream:
        cv.save(stream)
    with gzip.open(tmp_path / "model.gz") as stream:
        assert repr(fastsparse.load(stream)) == repr(cv)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs POSIX")
def test_saving_leaves_a_pipe_a_pipe_and_a_private_file_private(cv, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        pool.submit(cv.save, pipe)
        assert repr(fastsparse.load(pipe)) == repr(cv)
    assert pipe.is_fifo()
    (file := tmp_path / "model").touch(0o600)
    cv.save(file)
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_file_with_more_coefficients_than_columns_cannot_read_past_x():
    fit = lasso.fit(H, Y, 0.1)
    replace(fit, coef=np.ones(10_000)).save(file := io.BytesIO())
    with pytest.raises(ValueError, match="damaged"):
        fastsparse.load(io.BytesIO(file.getvalue())).predict(H)
