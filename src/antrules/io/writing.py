"""CSV that a spreadsheet opens as data. A cell that it would run as a formula gets a leading apostrophe."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import factorize
from antrules.io.files import FilePath, atomic_write

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# Signs alone and signed numbers are common labels, and compute nothing.
_HARMLESS = re.compile(r"[+\-]+|[+\-](?:[0-9.,]+(?:[eE][+\-]?[0-9]+)?%?|inf)")
# Semicolons and tabs split cells in some spreadsheets.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^ | $')
_NEEDS_CARE = re.compile(r'[",;\t\r\n]| \0|\0[\s=+\-@\uff1d\uff0b\uff0d\uff20]')
_ROWS_AT_ONCE = 1 << 17


def spreadsheet_safe(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def write_csv(frame: pd.DataFrame, path: FilePath | None = None) -> None:
    """Write a frame, without its index, as UTF-8. No path, or "-", means standard output."""
    with csv_writer(path) as write:
        write(frame)


@contextmanager
def csv_writer(path: FilePath | None = None) -> Iterator[Callable[[pd.DataFrame], None]]:
    """A function that appends frames to one CSV file. The file appears only if the block succeeds."""
    with atomic_write(path or "-") as stream:
        started = False

        def write(frame: pd.DataFrame) -> None:
            nonlocal started
            if not started:
                stream.write(",".join(_cell(str(name)) for name in frame.columns) + "\n")
                started = True
            for start in range(0, len(frame), _ROWS_AT_ONCE):
                columns = [_cells(column).tolist() for _, column in frame.iloc[start : start + _ROWS_AT_ONCE].items()]
                if len(columns) == 1:  # an empty line would not count as a row
                    columns = [[cell or '""' for cell in columns[0]]]
                stream.write("\n".join(map(",".join, zip(*columns, strict=True))) + "\n")

        yield write


def _cells(column: pd.Series) -> NDArray[Any]:
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(_text, na_action="ignore")  # 1, 1.0 and True would count as one value
    positions, distinct = factorize(column)
    if column.dtype.kind in "iuf":
        texts = list(map(str, distinct))
    elif column.dtype.kind == "M":
        is_days = column.dt.tz is None and all(moment == moment.normalize() for moment in distinct)
        texts = [(moment.date() if is_days else moment).isoformat() for moment in distinct]
    else:
        texts = [value if type(value) is str else _text(value) for value in distinct]
        if _NEEDS_CARE.search("\0" + "\0".join(texts) + "\0"):
            texts = list(map(_cell, texts))
    return np.array([*texts, ""], dtype=object).take(positions)


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _cell(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
