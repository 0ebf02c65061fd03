"""Every example runs: in the docstrings, in the manual and in examples/."""

import doctest
import importlib
import re
import runpy
import sys
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import fastsparse
from tools import reference

ROOT = Path(__file__).parents[1]
MODULES = [
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(ROOT.glob("src/**/*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]
PAGES = [
    page
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if "```python" in page.read_text(encoding="utf-8")
]

pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")


@pytest.fixture(autouse=True)
def scratch_folder_and_no_screen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples_print_what_they_show(name):
    failed, attempted = doctest.testmod(importlib.import_module(name), verbose=False)
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_python_blocks_run_in_order(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        padding = "\n" * text.count("\n", 0, block.start(1))  # so that errors give the page's line
        exec(compile(padding + block[1], str(page), "exec"), names)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda file: file.name)
def test_example_runs(script, monkeypatch):
    monkeypatch.delenv("FASTSPARSE_DATA", raising=False)  # so that it takes its small data
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")


def test_the_reference_is_current():
    is_current = reference.PAGE.read_text(encoding="utf-8") == reference.render()
    assert is_current, "a docstring has changed: run `make reference`"


def test_the_reference_has_every_public_module():
    page = reference.render()
    assert all(
        re.search(rf"^##+ (fastsparse\.)?{name}$", page, re.M) for name in fastsparse.__all__
    )
