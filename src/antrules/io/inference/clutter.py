"""The rows under the header that are not data: totals, notes, repeated names and empty rows.

A row that could be data stays. When scoring, only a row that the model could not read may go.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from antrules.data.notation import numerals
from antrules.data.notation.words import MISSING_MARKS, NO_VALUE
from antrules.data.schema import Column
from antrules.errors import InputError, listing
from antrules.io.inference.cells import RawTable, Text
from antrules.io.inference.header import SAMPLE_ROWS, Header, is_measure

_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|totaal|totale|average|mean):?", re.IGNORECASE)
_PROSE = re.compile(r"```|[#*]+ |\w+:(?: |$)|\(\d+ rows?|.*\n|\S+ \S+ \S+ \S")
_FEWEST_SUMMED = 5  # fewer rows may add up by chance
_ROUNDING = 0.005  # of a total or a mean, as a share of it


def without_clutter(
    table: RawTable, header: Header, scored: Mapping[str, Column] | None, is_last: bool = True
) -> RawTable:
    """`scored` has a model's columns by their names in the file, if the rows are to be scored."""
    table = table.noting(*header.notices)
    spare = np.zeros(table.n_rows, bool)
    if header.width > 1:
        suspects = _rows_where(table, lambda name: {name, *MISSING_MARKS}, np.ones(table.n_rows, bool))
        is_empty = _rows_where(table, lambda _: MISSING_MARKS, suspects)
        if is_last:
            table, footer = _Footer(table, header, scored).find(np.flatnonzero(~is_empty)[-SAMPLE_ROWS:].tolist())
            spare[footer] = True
        skipped = {"that repeat the column names": _rows_where(table, lambda name: {name}, suspects)}
        if scored is None:
            skipped["without any value"] = is_empty
        for reason, rows in skipped.items():
            if rows.any():
                table = table.noting(f"Skipped {rows.sum():,} row(s) {reason}.")
                spare |= rows
    for row, n_cells in table.ragged.items():
        if not spare[row]:
            remedy = "add the absent cells" if n_cells < header.width else "put quotes round a cell with a delimiter"
            raise InputError(
                f"{table.place(row)} has {n_cells} cell(s), but there are {header.width} columns; "
                f"{remedy}, or delete the line"
            )
    return table.keep(~spare)


def without_empty_columns(table: RawTable, header: Header) -> RawTable:
    """Drop the columns that have neither a name nor a value."""
    empty = {header.names[at] for at in header.unnamed if not any(table.texts[header.names[at]].values)}
    return replace(table, columns={name: cells for name, cells in table.columns.items() if name not in empty})


def _rows_where(
    table: RawTable, values: Callable[[str], Collection[str]], among: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """The rows in which every cell is one of its column's values. The first column rules out nearly all."""
    rows = np.flatnonzero(among)
    for name, text in table.texts.items():
        if not len(rows):
            break
        cells = text.array if len(rows) == table.n_rows else text.array.take(rows)
        wanted = pa.array([*values(name), *[None] * ("" in values(name))], pa.string())
        rows = rows[pc.is_in(pc.ascii_trim_whitespace(cells), wanted).to_numpy()]
    found = np.zeros(table.n_rows, bool)
    found[rows] = True
    return found


@dataclass(frozen=True)
class _Footer:
    table: RawTable
    header: Header
    scored: Mapping[str, Column] | None

    def find(self, last_rows: list[int]) -> tuple[RawTable, list[int]]:
        """The table with notices, and those of its last rows that are totals or notes."""
        suspects = list(takewhile(self._is_suspect, reversed(last_rows[1:])))[::-1]
        totals = [row for row in suspects if self._has_total_word(row)]
        notes = [row for row in suspects if row not in totals]
        if self.scored is not None:
            skipped = [row for row in suspects if self._is_unreadable(row, self.scored)]
        else:
            skipped = [row for row in totals if self._is_total(row, suspects[0])]
            # Whatever follows a total or a plain note belongs with it.
            start = min([*skipped, *filter(self._is_note, notes)], default=self.table.n_rows)
            if any(map(self._has_misplaced_word, notes)):
                start = min(start, notes[0])
            skipped = sorted([*skipped, *(row for row in notes if row >= start)])
        table = self.table
        if skipped:
            starts = [self._first(row)[:40] for row in skipped]
            table = table.noting(f"Skipped totals or notes below the table: {listing(starts)}.")
        kept = [row for row in totals if row not in skipped]
        return table.noting(*(f"Kept {table.place(row)}, {self._first(row)!r}, as data." for row in kept)), skipped

    def _filled(self, row: int) -> Iterator[tuple[str, str]]:
        cells = ((name, text.cells(row, row + 1)[0]) for name, text in self.table.texts.items())
        return ((name, cell) for name, cell in cells if cell not in NO_VALUE)

    def _first(self, row: int) -> str:
        return next(self._filled(row), ("", ""))[1]

    def _has_total_word(self, row: int) -> bool:
        return bool(_TOTAL.fullmatch(self._first(row)))

    def _is_suspect(self, row: int) -> bool:
        """A word such as Total before numbers, or a few words; none of them a value of its column."""
        first = self._first(row)
        if not first or is_measure(first):
            return False
        cells = dict(self._filled(row))
        others = list(cells.values())[1:]
        if _TOTAL.fullmatch(first):
            fits = all(map(numerals.is_number, others))
        else:
            is_sparse = 2 * len(cells) <= self.header.width or row in self.table.ragged
            fits = is_sparse and (first.endswith(":") or first.startswith("#") or not any(map(is_measure, others)))
        return fits and not any(self._is_value(name, cell) for name, cell in cells.items() if not is_measure(cell))

    def _is_value(self, name: str, cell: str) -> bool:
        if self.scored and name in self.scored and cell in self.scored[name].codes:
            return True
        text = self.table.texts[name]
        return bool(text.counts[text.among({cell})].sum() > 1)

    def _has_misplaced_word(self, row: int) -> bool:
        words = (name for name, cell in self._filled(row) if not is_measure(cell))
        return any(_holds_measures(self.table.texts[name], row) for name in words)

    def _is_note(self, row: int) -> bool:
        first = self._first(row)
        above = self.table.number(row - 1)
        is_set_off = self.table.number(row) > above + 1 or not self._first(row - 1)
        return bool(_PROSE.match(first)) or is_set_off or (row in self.table.ragged and " " in first)

    def _is_total(self, row: int, n_data_rows: int) -> bool:
        cells = dict(self._filled(row))
        lacks_label = self.header.names[self.header.named_width - 1] not in cells
        if lacks_label or self._has_misplaced_word(row) or self._is_note(row):
            return True
        sums = [_sums_up(self.table.texts[name], n_data_rows, cell) for name, cell in list(cells.items())[1:]]
        return 2 * sum(sums) > len(sums)

    def _is_unreadable(self, row: int, scored: Mapping[str, Column]) -> bool:
        name, _ = next(self._filled(row))
        is_misplaced = name in scored and scored[name].is_continuous
        return (is_misplaced or row in self.table.ragged) and (self._has_total_word(row) or self._is_note(row))


def _holds_measures(text: Text, n_rows: int) -> bool:
    cells = [cell for cell in text.cells(0, min(n_rows, SAMPLE_ROWS)) if cell not in NO_VALUE]
    return 4 * sum(map(is_measure, cells)) > 3 * len(cells)


def _sums_up(text: Text, n_rows: int, cell: str) -> bool:
    """Whether the cell is the sum or the mean of the column's first rows."""
    mark = numerals.mark_evidence(text.values)[0] or "."
    numbers = numerals.parse_numbers(text.values, mark).take(text.distinct.codes[:n_rows])
    numbers = numbers[np.isfinite(numbers)]
    stated = numerals.parse_numbers([cell], mark)[0]
    return len(numbers) >= _FEWEST_SUMMED and bool(np.isclose([numbers.sum(), numbers.mean()], stated, _ROUNDING).any())
