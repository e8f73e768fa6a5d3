"""Cells as an aligned, Markdown or LaTeX table. The first `n_labels` columns are names; the rest, figures."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

_MARKDOWN_SYNTAX = re.compile(r"[\\`*|<>\[\]$&~]|(?<!\w)_|_(?!\w)|__+")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "[": "{[}", "*": "{*}"}
)


class Bold(str):
    """A cell that Markdown and LaTeX set in bold."""


def aligned_lines(rows: Iterable[Sequence[object]], n_labels: int = 1) -> list[str]:
    """One line for each row, with names to the left of their columns and figures to the right."""
    texts = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    aligners = [str.ljust] * n_labels + [str.rjust] * (len(widths) - n_labels)
    return [
        "  ".join(align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True)).rstrip()
        for row in texts
    ]


def plain_table(cells: pd.DataFrame, n_labels: int = 1) -> str:
    return "\n".join(aligned_lines(_rows(cells), n_labels))


def markdown_table(cells: pd.DataFrame, n_labels: int = 1) -> str:
    header, *body = ([_markdown_cell(cell) for cell in row] for row in _rows(cells))
    rule = ["---"] * n_labels + ["--:"] * (len(header) - n_labels)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))


def markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(lambda found: "".join(f"\\{character}" for character in found[0]), text)


def latex_table(cells: pd.DataFrame, n_labels: int = 1) -> str:
    """A `tabular` that needs the booktabs package."""
    header, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in _rows(cells))
    opening = rf"\begin{{tabular}}{{{'l' * n_labels}{'r' * (len(cells.columns) - n_labels)}}}"
    return "\n".join([opening, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])


def _rows(cells: pd.DataFrame) -> list[list[str]]:
    return [list(map(_on_one_line, row)) for row in (cells.columns, *cells.to_numpy(object))]


def _on_one_line(cell: object) -> str:
    text = " ".join(str(cell).split())
    return Bold(text) if isinstance(cell, Bold) else text


def _markdown_cell(cell: str) -> str:
    return f"**{markdown_text(cell)}**" if isinstance(cell, Bold) else markdown_text(cell)


def _latex_cell(cell: str) -> str:
    return rf"\textbf{{{cell.translate(_LATEX)}}}" if isinstance(cell, Bold) else cell.translate(_LATEX)
