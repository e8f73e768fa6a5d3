"""A table before it is typed. Text is kept as distinct values and codes, so each spelling is looked at once."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import category_text, factorize

MISSING_MARKS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", r"\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
_INVISIBLE = re.compile("[\ufeff\u200b\u2060]")


def tidy(cell: str) -> str:
    """A cell without stray spaces, and with its accents composed."""
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()


class CellError(Exception):
    """A fault in one of a column's distinct values. Whoever knows the rows turns it into an `InputError`."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(f"{value[:60]!r} {problem}")
        self.value = value


@dataclass(frozen=True)
class Text:
    """A column of text: row i holds `written[codes[i]]`.

    Attributes:
        decimal: The decimal mark, where the file's format fixes it.
        declared: The file's format says that this is text, whatever it looks like.
    """

    codes: NDArray[np.integer[Any]]
    written: list[str]
    decimal: str | None = None
    declared: bool = False

    @classmethod
    def of(cls, cells: Sequence[str] | NDArray[Any]) -> Self:
        codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
        return cls(codes, distinct.tolist())

    @classmethod
    def of_series(cls, series: pd.Series) -> Self:
        codes, distinct = factorize(series)
        written = [value if isinstance(value, str) else category_text(value) for value in distinct]
        return cls(np.where(codes < 0, len(written), codes), [*written, ""], ".", declared=True).take(slice(None))

    @cached_property
    def values(self) -> list[str]:
        """`written`, tidied. Two of them may now be equal."""
        return list(map(str.strip if "".join(self.written).isascii() else tidy, self.written))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.written))

    def among(self, values: Collection[str]) -> NDArray[np.bool_]:
        """Which distinct values are among those given."""
        return np.fromiter(map(values.__contains__, self.values), bool, len(self.values))

    def first_row(self, value: str) -> int:
        return int(self.among({value})[self.codes].argmax())

    def take(self, rows: NDArray[Any] | slice) -> Self:
        """Some of the rows, without the values that only the others had."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.written)) > 0
        written = [self.written[code] for code in np.flatnonzero(used).tolist()]
        return replace(self, codes=(used.cumsum() - 1)[codes], written=written)


Cells = Text | pd.Series


@dataclass(frozen=True)
class RawTable:
    """Columns as a format's reader leaves them: text, or a series where the type is already known.

    Attributes:
        place: Where a row is in the file, such as "line 7".
        delimiter: The character between the cells, in a text file.
        decimals: The decimal marks that the columns already converted were seen to use.
        attrs: What goes into the frame's `attrs`.
    """

    columns: dict[str, Cells]
    n_rows: int
    place: Callable[[int], str]
    delimiter: str | None = None
    decimals: frozenset[str] = frozenset()
    notices: tuple[str, ...] = ()
    attrs: dict[str, Any] = field(default_factory=dict)

    def keep(self, kept: NDArray[np.bool_]) -> Self:
        if kept.all():
            return self
        rows = np.flatnonzero(kept)
        columns: dict[str, Cells] = {
            name: cells.take(rows) if isinstance(cells, Text) else cells.iloc[rows].reset_index(drop=True)
            for name, cells in self.columns.items()
        }
        return replace(self, columns=columns, n_rows=len(rows), place=lambda row: self.place(int(rows[row])))

    def noting(self, *notices: str) -> Self:
        return replace(self, notices=(*self.notices, *notices))
