"""Results in files: a `.npz` of plain arrays, with the JSON manifest that `schema.py` describes."""

import io
import json
import os
import secrets
import shutil
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from fastsparse._results.migrations import from_format_1
from fastsparse._results.schema import FORMAT, decode, encode

type File = str | os.PathLike[str] | IO[bytes]

MANIFEST = "fastsparse"

_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, TypeError, ValueError


def write(result: object, file: File) -> None:
    arrays: dict[str, Any] = {}
    manifest = json.dumps({"format": FORMAT, "result": encode(result, "result", arrays)})
    arrays[MANIFEST] = np.frombuffer(manifest.encode(), np.uint8)
    # A pipe or a gzip stream cannot seek as a zip archive needs to.
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    content = buffer.getbuffer()
    if not isinstance(file, str | os.PathLike):
        file.write(content)
        return
    if Path(file).exists() and not (Path(file).is_file() or Path(file).is_dir()):  # such as a pipe
        Path(file).write_bytes(content)
        return
    target = Path(file).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot save to {file}: there is no folder {target.parent}")
    if target.is_dir():
        raise IsADirectoryError(f"cannot save to {file}, which is a folder; add a file's name")
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():  # before there is anything to read
                shutil.copymode(target, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(file: File) -> Any:
    """Read a result that its `save` method wrote. No code in the file is ever run.

    Parameters
    ----------
    file : path or binary file

    Returns
    -------
    Fit, Path, CrossValidation or Comparison

    Examples
    --------
    >>> import io, fastsparse
    >>> file = io.BytesIO()
    >>> fastsparse.lasso.fit([[1], [-1]], [3, -3], alpha=1.0).save(file)
    >>> fastsparse.load(io.BytesIO(file.getvalue())).coef
    array([2.])
    """
    with ExitStack() as stack:
        if isinstance(file, str | os.PathLike):
            file = stack.enter_context(open(file, "rb"))
        name = getattr(file, "name", "the file")
        try:
            arrays = stack.enter_context(
                np.lib.npyio.NpzFile(io.BytesIO(file.read()), allow_pickle=False)
            )
            manifest = json.loads(arrays[MANIFEST].tobytes())
            if manifest["format"] == 1:
                return decode(from_format_1(manifest["result"], arrays), arrays)
            if manifest["format"] <= FORMAT:
                return decode(manifest["result"], arrays)
        except _DAMAGE as error:
            raise ValueError(
                f"{name} is cut short or damaged, or was not written by fastsparse"
            ) from error
    raise ValueError(
        f"{name} has format {manifest['format']}, which is newer than this version's "
        f"{FORMAT}; upgrade fastsparse"
    )
