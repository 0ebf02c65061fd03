"""Write docs/reference.md from the docstrings: ``make reference``."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import fastsparse
from fastsparse import families, sklearn

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
ESTIMATORS = "lasso", "ridge", "ols", "subset", "concave", "families"
THEORY = "thresholds", "means", "risk", "datasets"
TITLE = """\
# Reference

This page is written from the docstrings by `make reference`; edit those instead. A parameter that
means the same in several functions is described at the first."""


class Writer:
    """Turns numpydoc into Markdown."""

    def __init__(self) -> None:
        self._first_use: dict[tuple[str, ...], str] = {}

    def module(self, module) -> Iterator[str]:
        prefix = module.__name__.removeprefix("fastsparse.")
        yield f"## {prefix}"
        yield from self.docstring(prefix, module)
        members = {name: getattr(module, name) for name in module.__all__}
        order = ["fit", "path", "cv", *members]
        for name in sorted(members, key=lambda name: (name[0].isupper(), order.index(name))):
            if not inspect.ismodule(members[name]):
                yield from self.entry(f"{prefix}.{name}", members[name])

    def entry(self, name: str, value) -> Iterator[str]:
        yield f"### {name}"
        if not inspect.isclass(value) or _is_built_by_users(value):
            signature = textwrap.fill(_call(name, value), 100, subsequent_indent="    ")
            yield f"```text\n{signature}\n```"
        yield from self.docstring(name, value)
        for member, method in _members(value) if inspect.isclass(value) else ():
            is_property = not inspect.isroutine(method)
            yield f"#### `{value.__name__}.{member if is_property else _call(member, method)}`"
            yield from self.docstring(f"{value.__name__}.{member}", method)

    def docstring(self, name: str, value) -> Iterator[str]:
        summary, *sections = re.split(
            r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value) or "", flags=re.M
        )
        yield _prose(summary)
        for title, body in zip(sections[::2], sections[1::2], strict=True):
            if title == "Examples":
                yield f"```pycon\n{body.strip()}\n```"
            elif title in ("Parameters", "Attributes"):
                yield from self.table(name, title, body)
            else:
                yield f"**{title}:** " + " ".join(
                    _prose(re.sub(r"\n +", ". ", body, count=1)).split()
                )

    def table(self, name: str, title: str, body: str) -> Iterator[str]:
        rows, repeated = [], {}
        for heading, description in re.findall(r"^(\S.*)((?:\n +.*)*)", body, flags=re.M):
            names, _, kind = heading.partition(" : ")
            meaning = " ".join(_prose(description).split())
            first = self._first_use.setdefault((names, kind, meaning), name)
            if title == "Parameters" and meaning and first != name:
                repeated.setdefault(first, []).append(f"`{names}`")
            else:
                cells = (cell.replace("|", r"\|") for cell in (f"`{names}`", kind, meaning))
                rows.append(f"| {' | '.join(cells)} |")
        if rows:
            yield "\n".join([f"| {title[:-1].lower()} | type | meaning |", "|---|---|---|", *rows])
        yield " ".join(f"As in `{first}`: {', '.join(own)}." for first, own in repeated.items())


def _is_ours(value) -> bool:
    return str(getattr(value, "__module__", "")).startswith("fastsparse")


def _is_built_by_users(cls: type) -> bool:
    """Results are not. Inherited constructors vary with their own package's version."""
    return _is_ours(cls.__init__) and "Parameters\n" in (cls.__doc__ or "")


def _members(cls: type) -> Iterator[tuple[str, object]]:
    """The documented methods and properties, but for those that a public base class lists."""
    if issubclass(cls, families.Family):  # their methods serve the engine
        return
    public = [getattr(module, name) for module in (fastsparse, sklearn) for name in module.__all__]
    listed = [base for base in cls.__mro__[1:] if base in public]
    for name in dir(cls):
        member, inherited = getattr(cls, name), any(hasattr(base, name) for base in listed)
        function = getattr(member, "fget", member)
        documented = inspect.isroutine(function) and _is_ours(function) and function.__doc__
        if name[0] != "_" and documented and not inherited:
            yield name, member


def _call(name: str, function) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def _prose(text: str) -> str:
    return re.sub(r"::$", ":", text.strip(), flags=re.M).replace("``", "`")


def render() -> str:
    modules = [getattr(fastsparse, name) for name in ESTIMATORS]
    modules += [fastsparse, sklearn, *(getattr(fastsparse, name) for name in THEORY)]
    titles = [module.__name__.removeprefix("fastsparse.") for module in modules]
    writer = Writer()
    blocks = [TITLE, " · ".join(f"[{title}](#{title})" for title in titles)]
    blocks += [block for module in modules for block in writer.module(module)]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
