"""Excel workbooks, through calamine."""

import re
import zipfile
import zlib
from collections.abc import Collection
from datetime import date, timedelta
from typing import IO, Any

import numpy as np

from antrules.data.encoding import category_text
from antrules.errors import InputError, import_extra, listing, option, unknown_name
from antrules.io.inference.cells import Cells, RawTable, Text
from antrules.io.inference.header import Header, find_header, sample_size
from antrules.io.options import MAX_SHEET_CELLS, ReadOptions, check_shape, check_size

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(stream: IO[bytes], options: ReadOptions, known: Collection[str] | None) -> tuple[Header, RawTable]:
    calamine = import_extra("python_calamine", "excel")
    try:
        _check_limits(stream)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
        name, notices = _choose_sheet(book, visible, options.sheet)
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        cells = sheet.to_python(skip_empty_area=False)
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"this is not a workbook that can be read ({error}); unpack or save it again") from None
    while cells and all(cell == "" for cell in cells[-1]):
        cells.pop()
    first_rows = [list(map(_cell_text, row)) for row in cells[: sample_size(options)]]
    header = find_header(first_rows, options, lambda row: f"row {row + 1}", known)
    grid = np.array(cells, dtype=object)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if header.n_rows <= top < len(grid) and left < header.width:  # a value beside several rows belongs to each
            grid[top : bottom + 1, left] = grid[top, left]
    body = grid[header.n_rows :]
    columns: dict[str, Cells] = {
        name: Text.of(list(map(_cell_text, typed)), typed) for name, typed in zip(header.names, body.T, strict=True)
    }
    return header, RawTable(columns, len(body), lambda row: header.n_rows + row + 1, notices=tuple(notices))


def plain_cell(cell: Any) -> Any:
    """A workbook has only fractional numbers, and Calamine gives an empty cell as empty text."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell


def _choose_sheet(book: Any, visible: list[str], sheet: str | int | None) -> tuple[str, list[str]]:
    names = book.sheet_names
    if sheet is None:
        widths = {name: book.get_sheet_by_name(name, load_merged_cells=False).width for name in visible}
        # A sheet of one column is most likely a cover note.
        filled = sorted((name for name in visible if widths[name]), key=lambda name: widths[name] == 1)
        if len(filled) > 1:
            return filled[0], [f"Read sheet {filled[0]!r}. Choose {listing(filled[1:])} with {option('sheet')}."]
        return (filled or names)[0], []
    if isinstance(sheet, str) and sheet in names:
        return sheet, []
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1], []
    raise unknown_name("sheet", sheet, names)


def _cell_text(cell: Any) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, date):
        return cell.isoformat()
    return category_text(cell.total_seconds() / 86_400 if isinstance(cell, timedelta) else cell)


def _check_limits(stream: IO[bytes]) -> None:
    """Calamine allocates the whole rectangle that a sheet's values span, however few they are."""
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                start = sheet.read(1 << 12)
                declared = _DIMENSION.search(start)
                if declared and _column_number(declared[1]) * int(declared[2]) <= MAX_SHEET_CELLS:
                    continue
                # Formatting alone can stretch the declared size, so look at the cells that hold something.
                if cells := _FILLED_CELL.findall(start + sheet.read()):
                    letters = {letters for letters, _ in cells}
                    check_shape(int(cells[-1][1]), max(map(_column_number, letters)), MAX_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
