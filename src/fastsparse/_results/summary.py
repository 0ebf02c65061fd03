"""The printed form of a result, for a terminal and for a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

MOST_ROWS = 25
LONGEST_CELL = 40


def cell(value: Any) -> str:
    text = f"{value + 0.0:.6g}" if isinstance(value, float | np.floating) else str(value)
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= LONGEST_CELL else f"{text[: LONGEST_CELL - 3]}..."


@dataclass(frozen=True)
class Summary:
    title: str
    facts: Sequence[str]
    table: Mapping[str, Sequence[Any]]  # by column; the first labels the rows
    footnote: str = ""

    def text(self) -> str:
        columns = [[name, *map(cell, values)] for name, values in self.table.items()]
        widths = [max(map(len, column)) for column in columns]
        rows = [
            "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=False)])
            for label, *cells in zip(*columns, strict=True)
        ]
        lines = [self.title, *filter(None, self.facts), "", *map(str.rstrip, rows), self.footnote]
        return "\n".join(lines).rstrip()

    def html(self) -> str:
        def row(tag: str, values: Sequence[Any]) -> str:
            label, *cells = (escape(cell(value)) for value in values)
            others = "".join(f"<{tag}>{text}</{tag}>" for text in cells)
            return f'<tr><th style="text-align: left">{label}</th>{others}</tr>'

        facts = "".join(f"<br>{escape(fact)}" for fact in self.facts if fact)
        body = "".join(row("td", values) for values in zip(*self.table.values(), strict=True))
        # The classes keep MathJax from reading names such as $x$ as formulas.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self.title)}</strong>{facts}</p>"
            f"<table><thead>{row('th', list(self.table))}</thead><tbody>{body}</tbody></table>"
            f"<p>{escape(self.footnote)}</p></div>"
        )
