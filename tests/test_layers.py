"""Imports point down the layers of docs/architecture.md, and no modules import each other."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src" / "fastsparse"
LAYERS = [
    "sklearn",
    "public",
    "_selection",
    "_estimators",
    "_results",
    "_metrics",
    "_inputs",
    "_solvers",
    "_penalties",
    "_families",
    "_checks",
    "_design",
    "_team",
    "_strategy",
    "_kernels",
]


def depth(name):
    """The remaining private modules, such as the arrays' types, lie below every layer."""
    name = name.removesuffix(".py")
    if name in LAYERS:
        return LAYERS.index(name)
    return len(LAYERS) if re.match("_[a-z]", name) else LAYERS.index("public")


def imported_names(file):
    """Within fastsparse, and without that prefix."""
    if file.suffix != ".py":
        return re.findall(r"(?:from|import) fastsparse\.([\w.]+)", file.read_text())
    names = []
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [name.removeprefix("fastsparse.") for name in names if name.startswith("fastsparse.")]


@pytest.mark.parametrize("part", sorted(path.name for path in SOURCE.iterdir()))
def test_imports_point_down(part):
    files = [SOURCE / part, *(SOURCE / part).rglob("*")]
    upward = [
        (file.name, imported)
        for file in files
        if file.suffix in (".py", ".pyi", ".pyx", ".pxd")
        for imported in imported_names(file)
        if depth(imported.split(".")[0]) < depth(part)
    ]
    assert not upward


def test_no_modules_import_each_other():
    files = {".".join(f.relative_to(SOURCE).with_suffix("").parts): f for f in SOURCE.rglob("*.py")}
    graph = {
        module: {
            part
            for name in imported_names(file)
            for part in (name, name.rpartition(".")[0])
            if part in files
        }
        for module, file in files.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == set(files)
