"""Results in files: a `.npz` of plain arrays, with a JSON manifest of how they fit together.

Any dataclass of arrays, numbers, text, tuples, dicts and other such dataclasses can be stored once
it is `storable`, as every `Frozen` is. A field added later needs a default, for older files,
and a field at its default is left out.
"""

import io
import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import csr_array

from fastsparse._inputs.columns import Column
from fastsparse._inputs.features import Features
from fastsparse._results.deferred import Deferred
from fastsparse._results.labels import decode_label, encode_label
from fastsparse._results.migrations import MIGRATIONS

File: TypeAlias = str | os.PathLike[str] | IO[bytes]
Class = TypeVar("Class", bound=type)

FORMAT = 1
MANIFEST = "fastsparse"

_CLASSES: dict[str, type] = {cls.__name__: cls for cls in (Column, Features)}
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, TypeError, ValueError


def storable(cls: Class) -> Class:
    """Let files name this dataclass. Nothing else is ever built from one."""
    _CLASSES[cls.__name__] = cls
    return cls


def write(result: object, file: File) -> None:
    arrays: dict[str, Any] = {}
    manifest = json.dumps({"format": FORMAT, "result": _encode(result, "result", arrays)})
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
    Fit, Path or CrossValidation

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
            if manifest["format"] <= FORMAT:
                return _decode(manifest["result"], arrays)
        except _DAMAGE as error:
            raise ValueError(
                f"{name} is cut short or damaged, or was not written by fastsparse"
            ) from error
    raise ValueError(
        f"{name} has format {manifest['format']}, which is newer than this version's "
        f"{FORMAT}; upgrade fastsparse"
    )


def _encode(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    """JSON for a value, whose arrays are moved to `arrays` under names that extend this one."""

    def each(items: Mapping[str, Any]) -> dict[str, Any]:
        return {key: _encode(item, f"{name}.{key}", arrays) for key, item in items.items()}

    match value:
        case np.generic():
            return value.item()
        case None | int() | float() | str():
            return value
        case Deferred():
            return _encode(value.resolve(), name, arrays)
        case np.ndarray() if value.dtype.kind in "OT":
            return {"objects": [encode_label(label) for label in value]}
        case np.ndarray():
            arrays[name] = value
            return {"array": name}
        case csr_array():
            return {
                "csr": _encode((value.data, value.indices, value.indptr, value.shape), name, arrays)
            }
        case tuple() | list():
            return [_encode(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]
        case Mapping():
            return {"dict": each(value)}
    if not is_dataclass(value) or _CLASSES.get(type(value).__name__) is not type(value):
        raise TypeError(f"{name} is a {type(value).__name__}, which cannot be saved")
    contents = {
        field.name: own
        for field in fields(value)
        if (own := getattr(value, field.name)) is not field.default
        and field.metadata.get("saved", True)
    }
    return {"class": type(value).__name__, "fields": each(contents)}


def _decode(node: Any, arrays: Mapping[str, Any]) -> Any:
    match node:
        case list():
            return tuple(_decode(item, arrays) for item in node)
        case {"array": name}:
            return arrays[name]
        case {"objects": items}:
            return np.fromiter(_decode(items, arrays), object, len(items))
        case {"label": kind, "parts": parts}:
            return decode_label(kind, _decode(parts, arrays))
        case {"csr": parts}:
            data, indices, starts, shape = _decode(parts, arrays)
            matrix = csr_array((data, indices, starts), shape)
            matrix.check_format(full_check=True)
            return matrix
        case {"dict": items}:
            return {key: _decode(item, arrays) for key, item in items.items()}
        case dict():
            build = (MIGRATIONS | _CLASSES)[node["class"]]
            return build(**_decode({"dict": node["fields"]}, arrays))
    return node
