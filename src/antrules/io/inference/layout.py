"""Finding the table among what surrounds it: titles above, notes and totals below, empty rows and columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from antrules.data.frames import check_names
from antrules.errors import InputError, listing
from antrules.io.inference.cells import MISSING_MARKS, Cells, RawTable, Text, tidy
from antrules.io.inference.dates import is_date
from antrules.io.inference.numerals import is_number
from antrules.io.options import check_shape, option

Row = Sequence[str]

SAMPLE_ROWS = 200
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totaal|totale|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """The columns' names, how many rows precede the data, and the positions of the columns that had no name."""

    names: tuple[str, ...]
    n_rows: int
    unnamed: frozenset[int] = frozenset()
    notices: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return len(self.names)


def find_header(rows: Sequence[Row], header_row: int | None, place: Callable[[int], str]) -> Header:
    """Find the names among the first rows."""
    sample = [[tidy(cell) for cell in row] for row in rows[: SAMPLE_ROWS + (header_row or 0)]]
    filled = [at for at, row in enumerate(sample) if any(row)]
    if not filled:
        raise InputError("the file is empty")
    check_shape(1, max(map(len, sample)))
    if header_row == 0:
        return Header(tuple(f"x{at}" for at in range(len(sample[filled[0]]))), 0)
    if header_row is not None:
        if header_row - 1 not in filled:
            raise InputError(f"row {header_row} is empty, so it cannot be the header")
        return _named(sample[header_row - 1], header_row)
    at = _likely_header(sample, filled)
    if _is_surely_data(sample[at], sample[at + 1 :]):
        raise InputError(
            f"{place(at)} looks like data, not column names; add names, or give their row (0 for none) "
            f"with {option('header_row')}"
        )
    n_titles = filled.index(at)
    notices: tuple[str, ...] = ()
    if n_titles:
        notices = (f"Skipped {n_titles} row(s) above the column names in {place(at)}.",)
    has_units = _is_units(sample[at + 1 :])
    if has_units:
        notices += (f"Skipped the units in {place(at + 1)}.",)
    return replace(_named(sample[at], at + 1 + has_units), notices=notices)


def table_of_rows(header: Header, rows: Sequence[Row], place: Callable[[int], str]) -> RawTable:
    """Turn rows into columns. A row of the wrong length is refused, because its cells may have shifted."""
    width, rows = header.width, list(rows)
    named_width = max(set(range(width)) - header.unnamed) + 1
    for at in [at for at, row in enumerate(rows) if len(row) != width]:
        row = rows[at]
        if any(map(tidy, row[width:])) or (len(row) < named_width and any(map(tidy, row))):
            raise InputError(f"{place(at)} has {len(row)} cell(s), but there are {width} columns")
        rows[at] = [*row, *[""] * width][:width]
    grid = np.array(rows, dtype=object).reshape(len(rows), width)
    return RawTable({name: Text.of(grid[:, at]) for at, name in enumerate(header.names)}, len(rows), place)


def footer_length(header: Header, last_rows: Sequence[Row]) -> int:
    """How many of a table's last rows are totals, notes or padding."""
    length = 0
    for back, row in enumerate(reversed(last_rows), 1):
        cells = [cell for cell in map(tidy, row) if cell]
        if not cells:
            continue
        above = last_rows[: len(last_rows) - back]
        if not (_is_total(header, row, cells, above) or _is_note(header, row, cells, above)):
            break
        length = back
    return length


def footer_notices(rows: Sequence[Row]) -> list[str]:
    starts = [next(filter(None, map(tidy, row)), "")[:40] for row in rows]
    return [f"Skipped totals or notes below the table: {listing(filter(None, starts))}."] if any(starts) else []


def empty_rows(table: RawTable) -> NDArray[np.bool_]:
    return _rows_where(table, lambda name: MISSING_MARKS, with_missing=True)


def repeated_headers(table: RawTable) -> NDArray[np.bool_]:
    """The rows that give the names again, as where files were joined."""
    if len(table.columns) < 2:
        return np.zeros(table.n_rows, bool)
    return _rows_where(table, lambda name: frozenset({name}), with_missing=False)


def without_empty_columns(table: RawTable, header: Header) -> RawTable:
    """Drop the columns that have neither a name nor a value."""
    spare = {header.names[at] for at in header.unnamed}
    columns = {name: cells for name, cells in table.columns.items() if name not in spare or _has_values(cells)}
    return replace(table, columns=columns)


def _rows_where(table: RawTable, values: Callable[[str], frozenset[str]], with_missing: bool) -> NDArray[np.bool_]:
    rows = np.ones(table.n_rows, bool)
    for name, cells in table.columns.items():
        if isinstance(cells, Text):
            rows &= cells.among(values(name)).take(cells.codes)
        else:
            rows &= with_missing and cells.isna().to_numpy()
        if not rows.any():
            break
    return rows


def _has_values(cells: Cells) -> bool:
    return any(cells.values) if isinstance(cells, Text) else bool(cells.notna().any())


def _n_filled(row: Row) -> int:
    return sum(map(bool, row))


def _likely_header(sample: list[list[str]], filled: list[int]) -> int:
    """The first row that is as full as any, allowing for an unnamed index; or the row before, if that one is data."""
    lengths: Counter[int] = Counter()
    for at in filled:
        lengths[len(sample[at])] += _n_filled(sample[at])
    width = lengths.most_common(1)[0][0]
    most = max(_n_filled(sample[at][:width]) for at in filled)
    first = next(at for at in filled if _n_filled(sample[at]) + (most > 2 and not sample[at][0]) >= most)
    if first != filled[0] and _is_like_data(sample[first], sample[first + 1 :]):
        before = filled[filled.index(first) - 1]
        if 2 * _n_filled(sample[before]) >= most and not any(map(_is_measure, sample[before])):
            return before
    return first


def _is_measure(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _recurs(row: Row, below: Sequence[Row]) -> list[bool]:
    """For each word in the row, whether a different row has it in the same column."""
    others = [other for other in below if other != row]
    words = [(at, cell) for at, cell in enumerate(row) if cell and not _is_measure(cell)]
    return [any(at < len(other) and other[at] == cell for other in others) for at, cell in words]


def _is_like_data(row: Row, below: Sequence[Row]) -> bool:
    return any(map(_is_measure, row)) or any(_recurs(row, below))


def _is_surely_data(row: Row, below: Sequence[Row]) -> bool:
    """Years and the numbers 0, 1, 2 can be names. Other numbers beside ordinary values cannot."""
    cells = [cell for cell in row if cell]
    if all(cell.isdecimal() and len(cell) < 9 for cell in cells) and (np.diff(list(map(int, cells))) == 1).all():
        return False
    recurs = _recurs(row[:SAMPLE_ROWS], below)
    return len(cells) > 1 and (all(recurs) or (any(recurs) and any(map(_is_measure, cells))))


def _is_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has words, such as kg, over columns of numbers, and nothing like a value."""
    if len(rows) < 4 or any(map(_is_measure, rows[0])) or any(_recurs(rows[0], rows[1:])):
        return False
    worded = [at for at, cell in enumerate(rows[0]) if cell not in MISSING_MARKS]
    below = [[row[at] for row in rows[1:] if at < len(row) and row[at] not in MISSING_MARKS] for at in worded]
    over_numbers = sum(bool(cells) and all(map(_is_measure, cells)) for cells in below)
    return len(rows[0]) > 1 and 2 * over_numbers > len(worded)


def _named(row: Row, n_rows: int) -> Header:
    names = tuple(cell or f"column {at + 1}" for at, cell in enumerate(row))
    check_names(names)
    return Header(names, n_rows, frozenset(at for at, cell in enumerate(row) if not cell))


def _is_total(header: Header, row: Row, cells: list[str], above: Sequence[Row]) -> bool:
    if header.width < 2 or not _TOTAL.fullmatch(cells[0]) or not all(map(is_number, cells[1:])):
        return False
    at = [tidy(cell) for cell in row].index(cells[0])
    column = [tidy(other[at]) for other in above if at < len(other) and tidy(other[at])]
    # In a column of a few recurring words, "total" may be one more of them.
    has_gaps = len(cells) < header.width - len(header.unnamed)
    return bool(column) and cells[0] not in column and (has_gaps or len(set(column)) == len(column) > 5)


def _is_note(header: Header, row: Row, cells: list[str], above: Sequence[Row]) -> bool:
    """A lone remark in the first column, set off by an empty row or plainly prose."""
    if header.width < 2 or len(cells) > 1 or not tidy(row[0]) or not above or _is_measure(cells[0]):
        return False
    is_prose = bool(re.match(r"```|[#*]+ |\w+: |\(\d+ rows?", cells[0]))
    is_set_off = not any(map(tidy, above[-1])) or (len(row) == 1 and " " in cells[0])
    return (is_prose or is_set_off) and all(tidy(other[0]) != cells[0] for other in above if other)
