"""Imports point down the layers of docs/architecture.md."""

import ast
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src" / "fastsparse"
LAYERS = [
    "sklearn",
    "public",
    "_selection",
    "_results",
    "_inputs",
    "_solvers",
    "_design",
    "_kernels",
]


def depth(name):
    """The remaining private modules, such as the threads', lie below every layer."""
    name = name.removesuffix(".py")
    if name in LAYERS:
        return LAYERS.index(name)
    return len(LAYERS) if re.match("_[a-z]", name) else LAYERS.index("public")


def imported_parts(file):
    if file.suffix != ".py":
        return re.findall(r"(?:from|import) fastsparse\.(\w+)", file.read_text())
    modules = []
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
    return [name.split(".")[1] for name in modules if name.startswith("fastsparse.")]


@pytest.mark.parametrize("part", sorted(path.name for path in SOURCE.iterdir()))
def test_imports_point_down(part):
    files = [SOURCE / part, *(SOURCE / part).rglob("*")]
    upward = [
        (file.name, imported)
        for file in files
        if file.suffix in (".py", ".pyi", ".pyx", ".pxd")
        for imported in imported_parts(file)
        if depth(imported) < depth(part)
    ]
    assert not upward
