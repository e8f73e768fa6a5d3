"""Long runs of regular rows, through pandas' C parser.

The parser converts the columns whose first rows are bare numbers, and hands back the others as text. The result
is the same as splitting row by row; wherever it might not be, `read` gives up.
"""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from mmap import mmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.io.inference import numerals
from antrules.io.inference.cells import MISSING_MARKS, Cells, RawTable, Text
from antrules.io.inference.column_types import Wanted, kind_wanted
from antrules.io.options import ReadOptions

# From 3.1 on, the default conversion is exact.
_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _VERSION < (3, 1) else {}
_SCAN = 1 << 19  # bytes that fit in the processor's cache
_WIDE, _WHOLE = 200, 1 << 26  # columns from which, and bytes up to which, parsing in chunks is the slower way
_QUOTE, _ZERO = ord('"'), ord("0")
_SHORT = "S8"  # cells of up to seven bytes are told apart as integers


class _CellStarts(NamedTuple):
    """Whether any cell may start with a space, or with a zero and another digit."""

    space: bool
    zero: bool


@dataclass(frozen=True)
class Body:
    """Rows of UTF-8, from `start` on. If they are the end of a file, pandas reads that itself, on all cores."""

    data: bytes | mmap
    delimiter: str
    start: int = 0
    path: Path | None = None
    lines_before: int = 0

    def codes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.data, np.uint8, offset=self.start)

    @cached_property
    def cell_starts(self) -> _CellStarts:
        """Looking for these costs less than having the parser allow for them."""
        codes = self.codes()
        first = np.concatenate([np.array([ord("\n")], np.uint8), codes[:2]])
        parts = [first, *(codes[start : start + _SCAN + 2] for start in range(0, len(codes), _SCAN))]
        with ThreadPoolExecutor(2) as threads:
            found = list(threads.map(self._starts_in, parts))
        return _CellStarts(*map(any, zip(*found, strict=True)))

    def _starts_in(self, part: NDArray[np.uint8]) -> _CellStarts:
        before, here, after = part[:-2], part[1:-1], part[2:]
        opens_cell = (before == ord(self.delimiter)) | (before <= _QUOTE)
        space = ((here == ord(" ")) & opens_cell).any()
        zero = ((here == _ZERO) & opens_cell & (after - _ZERO < 10)).any()
        return _CellStarts(bool(space), bool(zero))

    def parse(self, dtypes: Any, **settings: Any) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                self.path or io.BytesIO(self.data),
                sep=self.delimiter,
                header=None,
                skiprows=self.lines_before,
                compression=None,
                dtype=dtypes,
                keep_default_na=False,
                skipinitialspace=self.cell_starts.space,
                **settings | _EXACT,
            )


def read(
    body: Body,
    names: Sequence[str],
    sample: Sequence[Sequence[str]],
    wanted: Mapping[str, Wanted],
    options: ReadOptions,
    place: Callable[[int], str],
) -> RawTable | None:
    """The rows as columns, or None if they are not all of one length."""
    firsts = [[cell for row in sample if (cell := row[at].strip()) not in MISSING_MARKS] for at in range(len(names))]
    mark, certain = _decimal_mark(firsts, body.delimiter, options)
    numeric = [
        at
        for at, name in enumerate(names)
        if kind_wanted(wanted.get(name)) in (None, "number") and _is_bare(firsts[at], mark, certain)
    ]
    dtypes = {at: _text_dtype(firsts[at]) for at in set(range(len(names))) - set(numeric)}
    in_chunks = len(names) < _WIDE or len(body.data) > _WHOLE
    try:
        frame = body.parse(dtypes, decimal=mark, na_values=dict.fromkeys(numeric, MISSING_MARKS), low_memory=in_chunks)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        return None
    if frame.shape[1] != len(names):
        return None
    columns: dict[int, Cells] = {at: text for at in dtypes if (text := _as_text(frame[at], dtypes[at]))}
    numbers = {at: frame[at].to_numpy() for at in numeric if frame[at].dtype.kind in "if"}
    whole = [at for at in numbers if wanted.get(names[at], "") is None and _is_whole(numbers[at])]
    for at in numbers.keys() - _with_leading_zeros(body, whole):
        columns[at] = pd.Series(numbers[at], copy=False)
    if again := sorted(set(range(len(names))) - columns.keys()):
        second = body.parse(dict.fromkeys(again, object), usecols=again)
        columns |= {at: Text.of(second[at].to_numpy(dtype=object, na_value="")) for at in again}
    if _has_short_rows(body, columns[len(names) - 1], frame.shape) or _has_line_ends(columns):
        return None
    shown = any(not _is_whole(values) for values in numbers.values())
    ordered = {name: columns[at] for at, name in enumerate(names)}
    return RawTable(ordered, len(frame), place, body.delimiter, frozenset({mark} if shown else ()))


def _decimal_mark(firsts: list[list[str]], delimiter: str, options: ReadOptions) -> tuple[str, bool]:
    """The mark to convert with, and whether it is certain even for values such as 1.234."""
    if options.decimal:
        return options.decimal, True
    marked = [[cell for cell in cells if "." in cell or "," in cell] for cells in firsts]
    plain = {
        mark
        for cells in marked
        for mark in numerals.MARKS
        if numerals.plain_numbers(cells, mark) is not None and not all(map(numerals.TWO_WAY.fullmatch, cells))
    }
    if len(plain) == 1:
        return plain.pop(), True
    has_commas = any("," in cells[0] and numerals.is_number(cells[0]) for cells in marked if cells)
    return ".", delimiter != ";" and not has_commas


def _is_bare(cells: list[str], mark: str, certain: bool) -> bool:
    if not cells or numerals.plain_numbers(cells, mark) is None or any(map(numerals.CODE.fullmatch, cells)):
        return False
    return certain or any(mark in cell and not numerals.TWO_WAY.fullmatch(cell) for cell in cells)


def _text_dtype(cells: list[str]) -> Any:
    # The parser may turn categories into numbers or booleans, and is slow to sort them when nearly all differ.
    distinct = set(cells)
    has_words = any(not numerals.is_number(cell) and cell.lower() not in ("true", "false") for cell in distinct)
    if has_words and len(distinct) < 0.9 * len(cells):
        return "category"
    return _SHORT if all(len(cell.encode()) < 8 for cell in distinct) else str


def _as_text(series: pd.Series, dtype: Any) -> Text | None:
    """The column as it was written, or None if the parser has cut or converted a cell."""
    if dtype == _SHORT:
        codes, packed = pd.factorize(np.ascontiguousarray(series.to_numpy(), _SHORT).view(np.uint64))
        cells = packed.view(_SHORT).tolist()
        return Text(codes, [cell.decode() for cell in cells]) if max(map(len, cells)) < 8 else None
    if isinstance(series.array, pd.Categorical):
        codes, distinct = series.array.codes, series.array.categories.tolist()
    else:
        codes, uniques = series.array.factorize()
        distinct = uniques.tolist()
    return Text(codes, distinct) if codes.min() >= 0 and isinstance(distinct[0], str) else None


def _has_line_ends(columns: Mapping[int, Cells]) -> bool:
    """Whether a cell holds a Windows line end, which reading as text would have translated."""
    return any("\r" in "".join(cells.written) for cells in columns.values() if isinstance(cells, Text))


def _has_short_rows(body: Body, last: Cells, shape: tuple[int, int]) -> bool:
    """The parser pads short rows in silence, and skips lines of spaces; count the delimiters outside quotes."""
    n_rows, width = shape
    if width == 1:
        return bool(np.count_nonzero(body.codes() == ord("\n")) != n_rows)
    if not ("" in last.written if isinstance(last, Text) else last.hasnans):
        return False
    codes, n_delimiters, quoted = body.codes(), 0, False
    for start in range(0, len(codes), _SCAN):
        part = codes[start : start + _SCAN]
        delimiters, quotes = part == ord(body.delimiter), part == _QUOTE
        if quoted or quotes.any():
            inside = np.logical_xor.accumulate(quotes) ^ quoted
            delimiters, quoted = delimiters & ~inside, inside[-1]
        n_delimiters += int(np.count_nonzero(delimiters))
    return n_delimiters != n_rows * (width - 1)


def _is_whole(numbers: NDArray[Any]) -> bool:
    return numbers.dtype.kind == "i" or not any((part > np.floor(part)).any() for part in (numbers[:100], numbers))


def _with_leading_zeros(body: Body, positions: list[int]) -> list[int]:
    """Which of these columns of whole numbers have a code such as 0373 further down."""
    if not positions or not body.cell_starts.zero:
        return []
    starts = body.parse("S2", na_filter=False)
    pairs = {at: np.ascontiguousarray(starts[at].to_numpy(), "S2").view(np.uint8).reshape(-1, 2) for at in positions}
    return [at for at, pair in pairs.items() if ((pair[:, 0] == _ZERO) & (pair[:, 1] - _ZERO < 10)).any()]
