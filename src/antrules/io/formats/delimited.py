"""CSV and its relatives. The first rows settle the layout, and the rest is read in blocks of whole rows."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, islice
from typing import IO

import pyarrow as pa

from antrules.errors import InputError
from antrules.io.formats.dialect import DIRECTIVE, Record, find_dialect
from antrules.io.inference.cells import Cells, RawTable, Text
from antrules.io.inference.header import Header, find_header, sample_size
from antrules.io.options import MAX_ROW_LENGTH, ReadOptions, check_shape, check_size

BLOCK = 1 << 24  # characters in a batch of rows
HEAD = 1 << 18  # characters that show the layout


class DelimitedFile:
    """`names` are a model's columns, if the file is to be scored."""

    def __init__(self, stream: IO[str], options: ReadOptions, names: Collection[str] | None) -> None:
        self._stream = stream
        head = self._lines(HEAD) + self._lines(0) + self._lines(0)  # even a very wide file shows some rows
        if max(map(len, head.split("\n"))) > MAX_ROW_LENGTH:
            raise _too_long()
        self._dialect = find_dialect(head, options.delimiter, names or ())
        head = self._whole_rows(head, 1)
        records = list(islice(self._dialect.records(head), sample_size(options) + 1))
        check_shape(1, max((record.width for record in records), default=0))
        rows = self._dialect.rows(records[: sample_size(options)])
        if DIRECTIVE.match(head):
            rows[0] = []
        self.header: Header = find_header(rows, options, lambda row: f"line {records[row].line}", names)
        if self._dialect.wrapped:
            self.header = self.header.noting("Each line was in quotes as a whole; they were taken off.")
        above = "".join(f"{record.text}\n" for record in records[: self.header.n_rows])
        self._line = above.count("\n") + 1
        self._rest_of_head = head[len(above) :]
        # In a single column, an empty line is a row without a value.
        self._keeps_empty_lines = names is not None and self.header.width == 1

    def blocks(self) -> Iterator[tuple[RawTable, bool]]:
        """The rows, a block at a time, each with whether it is the last."""
        text = self._rest_of_head
        line = self._line
        while True:
            n_lines = text.count("\n")
            following = self._whole_rows(self._lines(BLOCK), line + n_lines)
            if not following:
                yield self._table(text, line), True
                return
            if min(len(text), len(following)) < BLOCK // 2:  # so the last block holds all of any footer
                text += following
            else:
                yield self._table(text, line), False
                text = following
                line += n_lines

    def whole(self) -> RawTable:
        parts: list[RawTable] = []
        for part, _ in self.blocks():
            check_size(len(parts) * BLOCK)  # a pipe does not tell its size beforehand
            parts.append(part)
        return parts[0] if len(parts) == 1 else _joined(parts)

    def _lines(self, size: int) -> str:
        text = self._stream.read(size)
        ending = self._stream.readline(MAX_ROW_LENGTH + 1)
        if len(ending) > MAX_ROW_LENGTH:
            raise _too_long()
        # Fixed-width exports pad their cells with NUL.
        text = (text + ending).replace("\0", "")
        return text if text.endswith("\n") or not text else text + "\n"

    def _whole_rows(self, text: str, line: int) -> str:
        """The text, which starts at this line, with as many more lines as its last quoted cell needs."""
        if (start := self._dialect.open_row(text)) is None:
            return self._dialect.plain(text)
        row = [text[start:]]
        length = len(row[0])
        while (more := self._lines(0)) and length <= MAX_ROW_LENGTH:
            row.append(more)
            length += len(more)
            if more.replace(2 * self._dialect.quote, "").count(self._dialect.quote):
                whole = "".join(row)
                if self._dialect.open_row(whole) is None:
                    return self._dialect.plain(text[:start] + whole)
        line += text.count("\n", 0, start)
        raise InputError(f"line {line} opens a quote that is never closed")

    def _table(self, text: str, line: int) -> RawTable:
        @cache
        def records() -> list[Record]:
            return list(filter(self._is_row, self._dialect.records(text, line)))

        width = self.header.width
        ragged: dict[int, int] = {}
        try:
            arrays = self._dialect.split(text, width, self._keeps_empty_lines)
        except pa.ArrowInvalid:
            evened = "".join(self._evened(records(), ragged))
            arrays = self._dialect.split(evened, width, empty_lines=True, in_pieces=False)
        columns: dict[str, Cells] = dict(zip(self.header.names, map(Text, arrays), strict=True))
        delimiter = self._dialect.delimiter
        return RawTable(columns, len(arrays[0]), lambda row: records()[row].line, "line", delimiter, ragged)

    def _is_row(self, record: Record) -> bool:
        if self.header.width == 1:
            return bool(record.text) or self._keeps_empty_lines
        return record.width > 1 or bool(record.text.strip())

    def _evened(self, records: Iterable[Record], ragged: dict[int, int]) -> Iterator[str]:
        """Each row at the table's width. Those whose cells may have shifted are noted in `ragged`."""
        delimiter = self._dialect.delimiter
        quote = self._dialect.quote
        width = self.header.width
        for row, record in enumerate(records):
            if record.width == width:
                yield f"{record.text}\n"
                continue
            shape = record.shape.rstrip(f"{delimiter} ")
            n_cells = shape.count(delimiter) + 1
            text = record.text[: len(shape)]
            if shape and (n_cells > width or record.width < self.header.named_width):
                ragged[row] = record.width
            if n_cells > width:  # it may be a note with commas in it
                text = quote + text.replace(quote, 2 * quote) + quote
                n_cells = 1
            yield f"{text}{delimiter * (width - n_cells)}\n"


def _joined(parts: Sequence[RawTable]) -> RawTable:
    starts = [0, *accumulate(part.n_rows for part in parts)]
    numbers: list[Callable[[int], int]] = [part.number for part in parts]

    def number(row: int) -> int:
        at = bisect_right(starts, row) - 1
        return numbers[at](row - starts[at])

    columns: dict[str, Cells] = {
        name: Text(pa.chunked_array([chunk for part in parts for chunk in part.texts[name].array.chunks], pa.string()))
        for name in parts[0].columns
    }
    ragged = {start + row: n for start, part in zip(starts, parts, strict=False) for row, n in part.ragged.items()}
    return replace(parts[0], columns=columns, n_rows=starts[-1], number=number, ragged=ragged)


def _too_long() -> InputError:
    return InputError(f"a line is longer than the limit of {MAX_ROW_LENGTH:,} characters")
