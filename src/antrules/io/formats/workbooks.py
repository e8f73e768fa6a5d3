"""Excel workbooks, through calamine."""

import re
import zipfile
import zlib
from dataclasses import replace
from datetime import date, timedelta
from typing import IO, Any

from antrules.data.encoding import category_text
from antrules.errors import InputError, import_extra, listing, unknown_name
from antrules.io.inference.cells import RawTable, Text
from antrules.io.inference.layout import SAMPLE_ROWS, Header, find_header, footer_length, footer_notices, table_of_rows
from antrules.io.options import MAX_CELLS, ReadOptions, check_shape, check_size, option

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(stream: IO[bytes], options: ReadOptions) -> tuple[Header, RawTable]:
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
    rows = [[cell if type(cell) is str else _cell_text(cell) for cell in row] for row in cells]
    while rows and not any(rows[-1]):
        rows.pop()
    header = find_header(rows, options.header_row, lambda row: f"row {row + 1}")
    end = len(rows) - footer_length(header, rows[header.n_rows :][-SAMPLE_ROWS:])
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if header.n_rows <= top < end and left < header.width:  # a value shown beside several rows belongs to each
            for row in rows[top : min(bottom + 1, end)]:
                row[left] = rows[top][left]
    table = table_of_rows(header, rows[header.n_rows : end], lambda row: f"row {header.n_rows + row + 1}")
    for at, column in enumerate(header.names):
        text = table.columns[column]
        # A true number has no doubt about its decimal mark, unlike one that was typed as text.
        if isinstance(text, Text) and any(type(row[at]) is float and row[at] % 1 for row in cells[header.n_rows : end]):
            table.columns[column] = replace(text, decimal=".")
    return header, table.noting(*notices, *footer_notices(rows[end:]))


def _choose_sheet(book: Any, visible: list[str], sheet: str | int | None) -> tuple[str, list[str]]:
    names = book.sheet_names
    if sheet is None:
        filled = [name for name in visible if book.get_sheet_by_name(name, load_merged_cells=False).height]
        if len(filled) > 1:
            return filled[0], [f"Read sheet {filled[0]!r}. Choose {listing(filled[1:])} with {option('sheet')}."]
        return (filled or names)[0], []
    if isinstance(sheet, str) and sheet in names:
        return sheet, []
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1], []
    raise unknown_name("sheet", sheet, names)


def _cell_text(cell: Any) -> str:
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
                if declared and _column_number(declared[1]) * int(declared[2]) <= MAX_CELLS:
                    continue
                # Formatting alone can stretch the declared size, so look at the cells that hold something.
                if cells := _FILLED_CELL.findall(start + sheet.read()):
                    letters = {letters for letters, _ in cells}
                    check_shape(int(cells[-1][1]), max(map(_column_number, letters)))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
