"""A result as sentences and tables, from which its text and its HTML page are both made."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from antrules.export.figures.parts import Cells, Chart
from antrules.text_tables import aligned_lines

Columns = Mapping[str, tuple[str, Callable[[Any], str]]]
"""For each heading of a table: the frame's column that fills it, and how its values are written."""


@dataclass(frozen=True)
class Page:
    """`mood` colours the verdict: "passed", "failed" or "alert". Only the HTML page has the charts and `rules`."""

    title: str
    verdict: str
    mood: str
    findings: Sequence[str]
    tables: Sequence[Cells]
    charts: Sequence[Chart] = ()
    notices: Sequence[str] = ()
    rules: Sequence[str] = ()

    def text(self) -> str:
        lines = [self.verdict, *(f"- {finding}" for finding in self.findings)]
        for cells in self.tables:
            lines += ["", cells.title, *_lines(cells)]
        return "\n".join(lines)

    def html(self) -> str:
        from antrules.export.report.rendering import render  # Jinja2 is slow to load

        return render("findings.html", title=self.title, page=self)


def table(title: str, frame: pd.DataFrame, columns: Columns, note: str = "", n_labels: int = 1) -> Cells:
    """The columns that the frame has, as text."""
    shown = {heading: pair for heading, pair in columns.items() if pair[0] in frame.columns}
    rows = [[style(row[name]) for name, style in shown.values()] for row in frame.to_dict("records")]
    return Cells(title, list(shown), rows, note, n_labels)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def as_json(value: Any) -> Any:
    """Frames become lists of records. What could not be measured is null."""
    if isinstance(value, pd.DataFrame):
        return as_json(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic):
        return as_json(value.item())
    return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value


def _lines(cells: Cells) -> Iterator[str]:
    """Names other than the first can be long, so they follow the figures."""
    rows = [cells.headings, *cells.rows]
    figures = aligned_lines([[row[0], *row[cells.n_labels :]] for row in rows])
    width = max(map(len, figures))
    for line, row in zip(figures, rows, strict=True):
        yield "  ".join([line.ljust(width), *row[1 : cells.n_labels]]).rstrip()
