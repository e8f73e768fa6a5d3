"""What the user can say about a file, and the limits on its size."""

import codecs
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from antrules.data.encoding import category_text
from antrules.data.notation.words import tidy
from antrules.errors import InputError, unknown_name

Names = str | Collection[str]

MAX_BYTES = 4 << 30  # of a table that is read whole, once unpacked
MAX_CELLS = 500_000_000  # rows times columns, for the formats that leave out empty cells
MAX_SHEET_CELLS = 100_000_000  # the most that Calamine, which reads workbooks, allows
MAX_COLUMNS = 100_000
MAX_ROW_LENGTH = 16 << 20  # characters

_NAMED_DELIMITERS = {"tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Whatever is left out is worked out from the file.

    Attributes:
        table: The table or view of a database. A dot separates its schema from its name.
        query: A SELECT to run in a database, instead of a table.
        sheet: The worksheet to read: its name, or its number from 1.
        encoding: The text encoding, such as cp1252 or utf-16.
        delimiter: The character between cells, or "tab" or "space".
        header_row: The row that holds the column names, from 1; 0 if there is none.
        data_row: The first row of data, from 1, if other rows follow the names.
        decimal: The decimal mark.
        date_order: Whether 03/04/2020 starts with the day (dmy) or the month (mdy).
        first_year: The earliest year that two digits can stand for, such as 1930.
        missing: A word or number that means a blank, such as -999. May be repeated.
        numbers: A column whose values are numbers, even with leading zeros. May be repeated.
    """

    table: str | None = None
    query: str | None = None
    sheet: str | int | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    header_row: int | None = None
    data_row: int | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    first_year: int | None = None
    missing: Sequence[str] = ()
    numbers: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.table is not None and self.query is not None:
            raise InputError("give a table or a query, not both")
        try:
            "".encode(self.encoding)
            object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}; try utf-8, cp1252 or utf-16") from None
        words = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        object.__setattr__(self, "missing", tuple(tidy(category_text(word)) for word in words))
        object.__setattr__(self, "numbers", as_names(self.numbers))
        object.__setattr__(self, "delimiter", _NAMED_DELIMITERS.get(self.delimiter or "", self.delimiter))
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n\0'):
            raise InputError(f"the delimiter must be one ASCII character, 'tab' or 'space', not {self.delimiter!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"the date order must be 'dmy' or 'mdy', not {self.date_order!r}")
        if self.header_row is not None and self.header_row < 0:
            raise InputError("the header row counts from 1, or is 0 when there is none")
        if self.data_row is not None and self.data_row < 1:
            raise InputError("the first row of data counts from 1")
        if self.first_year is not None and not 1 <= self.first_year <= 9900:
            raise InputError(f"the first year must be a year such as 1930, not {self.first_year}")


def checked_options(options: Mapping[str, Any]) -> ReadOptions:
    known = ReadOptions.__dataclass_fields__
    for name in options.keys() - known.keys():
        raise unknown_name("option", name, known)
    return ReadOptions(**options)


def as_names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def check_size(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(f"the table is larger than the limit of {MAX_BYTES / (1 << 30):g} GiB; use a sample of it")


def check_shape(n_rows: int, n_columns: int, most_cells: int = MAX_CELLS) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"the table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}")
    if n_rows * n_columns > most_cells:
        raise InputError(f"the table spans {n_rows:,} rows by {n_columns:,} columns; the limit is {most_cells:,} cells")
