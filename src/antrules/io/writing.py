"""Writing tables. Parquet and xlsx hold every cell exactly. In CSV, a would-be formula gets a leading apostrophe."""

import gzip
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from antrules.data.encoding import category_text, factorize
from antrules.errors import InputError, import_extra
from antrules.io.files import FilePath, atomic_write, check_suffix

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# After a sign, numbers and plain keys such as -A12 or +49 151 234 call nothing.
_HARMLESS = re.compile(r"[+\-]+|[+\-](?:[0-9.,]+(?:[eE][+\-]?[0-9]+)?%?|[\w .\-]+)")
# Semicolons and tabs split cells in some spreadsheets.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^ | $')
_NEEDS_CARE = re.compile(r'[",;\t\r\n]| \0|\0[\s=+\-@\uff1d\uff0b\uff0d\uff20]')
_ROWS_AT_ONCE = 1 << 17
_SHEET_ROWS = 1_048_576
_SHEET_CELL_LENGTH = 32_767
_SHEET_DIGITS = 15
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def spreadsheet_safe(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def write_csv(frame: pd.DataFrame, path: FilePath | None = None) -> None:
    """Write a frame, without its index, as UTF-8. No path, or "-", means standard output."""
    check_suffix(path, "this table", (".csv", ".tsv", ".gz"))
    with table_writer(path) as writer:
        writer.write(frame)


@contextmanager
def table_writer(path: FilePath | None = None) -> Iterator["Writer"]:
    """Append frames to one file, in the format that its name says. The file appears only if the block succeeds."""
    name = Path(path or "-").name.lower()
    check_suffix(path, "a table", (".csv", ".tsv", ".gz", ".parquet", ".xlsx"))
    with ExitStack() as stack:
        if name.endswith((".parquet", ".xlsx")):
            stream = stack.enter_context(atomic_write(path or "-", "wb"))
            writer: Writer = _ParquetWriter(stream) if name.endswith(".parquet") else _SheetWriter(stream)
        else:
            is_packed = name.endswith(".gz")
            check_suffix(name.removesuffix(".gz"), "a gzipped table", (".csv", ".tsv"))
            stream = stack.enter_context(atomic_write(path or "-", "wb" if is_packed else "w"))
            if is_packed:
                stream = stack.enter_context(gzip.open(stream, "wt", encoding="utf-8", newline=""))
            writer = _CsvWriter(stream, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",")
        stack.callback(writer.close)
        yield writer


class Writer:
    """`n_guarded` counts the cells that gained an apostrophe."""

    n_guarded = 0

    def write(self, frame: pd.DataFrame) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass


class _CsvWriter(Writer):
    def __init__(self, stream: IO[str], delimiter: str) -> None:
        self._stream = stream
        self._delimiter = delimiter
        self._has_header = False

    def write(self, frame: pd.DataFrame) -> None:
        if not self._has_header:
            names = self._cells(pd.Series(list(map(str, frame.columns)), dtype=object))
            self._stream.write(self._delimiter.join(names) + "\n")
            self._has_header = True
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            columns = [self._cells(column).tolist() for _, column in frame.iloc[start : start + _ROWS_AT_ONCE].items()]
            if len(columns) == 1:  # an empty line would not count as a row
                columns = [[cell or '""' for cell in columns[0]]]
            self._stream.write("\n".join(map(self._delimiter.join, zip(*columns, strict=True))) + "\n")

    def _cells(self, column: pd.Series) -> NDArray[Any]:
        if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind not in "iuUb":
            column = pd.Series(_python_values(column), dtype=object)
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
                safe = list(map(spreadsheet_safe, texts))
                self.n_guarded += int(np.array([*map(str.__ne__, safe, texts), False]).take(positions).sum())
                texts = list(map(_quoted, safe))
        return np.array([*texts, ""], dtype=object).take(positions)


class _ParquetWriter(Writer):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._file: Any = None

    def write(self, frame: pd.DataFrame) -> None:
        import pyarrow.parquet as pq  # slow to load

        table = arrow_table(frame)
        self._file = self._file or pq.ParquetWriter(self._stream, table.schema)
        self._file.write_table(table.cast(self._file.schema))

    def close(self) -> None:
        if self._file:
            self._file.close()


class _SheetWriter(Writer):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._openpyxl = import_extra("openpyxl", "excel")
        self._book = self._openpyxl.Workbook(write_only=True)
        self._sheet = self._book.create_sheet()
        self._n_rows = 0

    def write(self, frame: pd.DataFrame) -> None:
        names = [] if self._n_rows else [tuple(map(str, frame.columns))]
        self._n_rows += len(names) + len(frame)
        if self._n_rows > _SHEET_ROWS:
            raise InputError(f"a worksheet holds at most {_SHEET_ROWS:,} rows; write .csv or .parquet")
        for row in (*names, *zip(*(_python_values(column) for _, column in frame.items()), strict=True)):
            self._sheet.append([self._cell(value) for value in row])

    def close(self) -> None:
        self._book.save(self._stream)

    def _cell(self, value: Any) -> Any:
        """What a spreadsheet would round, run or shift is written as text."""
        if value is None or isinstance(value, bool | timedelta) or _is_sheet_date(value):
            return value
        text = _text(value)
        if len(text) > _SHEET_CELL_LENGTH:
            raise InputError(f"a worksheet's cell holds at most {_SHEET_CELL_LENGTH:,} characters; write .parquet")
        is_short = isinstance(value, int | Decimal) and sum(map(str.isdigit, text)) <= _SHEET_DIGITS
        is_number = is_short or (isinstance(value, float) and np.isfinite(value))
        escaped = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        cell = self._openpyxl.cell.WriteOnlyCell(self._sheet, escaped)
        cell.data_type = "n" if is_number else "s"
        return cell


def _is_sheet_date(value: Any) -> bool:
    if isinstance(value, datetime | time) and (value.tzinfo or value.microsecond or getattr(value, "nanosecond", 0)):
        return False
    return isinstance(value, time) or (isinstance(value, date) and value.year > 1900)


def _python_values(column: pd.Series) -> list[Any]:
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column.astype(object).where(column.notna(), None).tolist()
    array = pa.array(column)
    if array.type == pa.float32():  # by way of text, so that 0.1 does not become 0.10000000149
        array = array.cast(pa.string()).cast(pa.float64())
    return array.to_pylist()


def arrow_table(frame: pd.DataFrame) -> pa.Table:
    return pa.table([_arrow_values(column) for _, column in frame.items()], list(map(str, frame.columns)))


def _arrow_values(column: pd.Series) -> Any:
    if column.dtype != object:
        return pa.array(column)
    types = set(map(type, column.dropna()))
    if len(types) == 1 or types == {int, float}:
        return pa.array(column)
    return pa.array(column.map(_text, na_action="ignore").astype(object), pa.string(), from_pandas=True)


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return category_text(value)
    if isinstance(value, date):
        return value.isoformat()
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
