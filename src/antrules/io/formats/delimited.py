"""CSV and its relatives. The first rows settle the layout; long runs of regular rows go to `fast_csv`."""

import csv
import io
import mmap
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO

from antrules.errors import InputError
from antrules.io.formats import fast_csv
from antrules.io.inference.cells import RawTable
from antrules.io.inference.column_types import Wanted
from antrules.io.inference.layout import SAMPLE_ROWS, Header, find_header, footer_length, footer_notices, table_of_rows
from antrules.io.options import MAX_ROW_LENGTH, ReadOptions, check_size
from antrules.io.sources import Source

BLOCK = 1 << 23  # characters in a batch of rows
FAST_FROM = 1 << 16  # characters; below this, starting pandas' parser costs more than it saves
IN_PLACE_FROM = 1 << 22  # bytes

_HEAD = 1 << 18
_TAIL = 1 << 14
_DELIMITERS = ("\t", ";", ",", "|")
_DIRECTIVE = re.compile(r'"?sep=(.)"?\n')


class _OpenQuoteError(InputError):
    """The text ends inside a quoted cell."""


@dataclass(frozen=True)
class Layout:
    """What the first rows showed. `start` is the position in the text, and `line` the line, where data begins."""

    delimiter: str
    header: Header
    start: int
    line: int
    sample: list[list[str]]


def read_whole(
    source: Source, options: ReadOptions, choose: Callable[[Header], Mapping[str, Wanted]]
) -> tuple[Header, RawTable]:
    if (
        options.encoding == "utf-8"
        and (source.size or 0) >= IN_PLACE_FROM
        and (read := _in_place(source, options, choose))
    ):
        return read
    text = _without_nuls(source.whole_text(options.encoding))
    layout = _find_layout(text, options)
    return layout.header, _read_block(
        text[layout.start :], layout.line, layout, choose(layout.header), options, last=True
    )


def _in_place(
    source: Source, options: ReadOptions, choose: Callable[[Header], Mapping[str, Wanted]]
) -> tuple[Header, RawTable] | None:
    """Read a large, regular file without first making text of it all. None if it needs more care."""
    check_size(source.size or 0)
    data = mmap.mmap(source.stream.fileno(), 0, access=mmap.ACCESS_READ)
    head = data[: data.rfind(b"\n", 0, 4 * _HEAD) + 1]
    tail = data[data.find(b"\n", max(0, len(data) - 2 * _TAIL)) + 1 :][-2 * _TAIL :]
    if head.count(b"\n") < min(20, IN_PLACE_FROM) or head.count(b"\r") != head.count(b"\r\n") or data.find(b"\0") >= 0:
        return None
    layout = _find_layout(head.decode("utf-8-sig").replace("\r\n", "\n"), options)
    n_lines = layout.line - 1
    ending = tail.decode(errors="replace").replace("\r\n", "\n")
    is_padded = len(ending.rstrip(f"{layout.delimiter}\n ")) < len(ending) // 2
    if n_lines != layout.header.n_rows or is_padded or _without_footer(ending, layout)[1]:
        return None
    start = sum(map(len, islice(io.BytesIO(head), n_lines)))
    body = fast_csv.Body(data, layout.delimiter, start, source.path.absolute(), n_lines)
    table = _read_fast(body, layout.line, layout, choose(layout.header), options)
    return None if table is None else (layout.header, table)


def _find_layout(text: str, options: ReadOptions) -> Layout:
    """Read the start of a file. `text` holds whole lines."""
    head = text[: text.find("\n", _HEAD) + 1 or len(text)]
    second_line_end = text.find("\n", text.find("\n") + 1) + 1 or len(text)
    head = text[: max(len(head), second_line_end)]
    if max(map(len, head.split("\n"))) > MAX_ROW_LENGTH:
        raise _too_long(1)
    directive = _DIRECTIVE.match(head)
    delimiter = options.delimiter or (directive[1] if directive else _likely_delimiter(head))
    records = list(islice(_records(head, delimiter, 1, strict=False), SAMPLE_ROWS + (options.header_row or 0)))
    rows = [[] if directive and line == 1 else row for line, row in records]
    header = find_header(rows, options.header_row, lambda row: f"line {records[row][0]}")
    line = records[header.n_rows][0] if header.n_rows < len(records) else head.count("\n") + 2
    start = min(len(head), sum(len(skipped) + 1 for skipped in head.split("\n", line - 1)[: line - 1]))
    sample = [row for row in rows[header.n_rows :] if len(row) == header.width]
    return Layout(delimiter, header, start, line, sample)


def _read_block(
    text: str, line: int, layout: Layout, wanted: Mapping[str, Wanted], options: ReadOptions, last: bool
) -> RawTable:
    """Split rows of data that start at a given line."""
    notices: list[str] = []
    if last:
        text, notices = _without_footer(text, layout)
    table = None
    if len(text) >= FAST_FROM:
        table = _read_fast(fast_csv.Body(text.encode(), layout.delimiter), line, layout, wanted, options)
    if table is None:
        records = [record for record in _records(text, layout.delimiter, line) if _is_row(record[1], layout)]
        lines = [number for number, _ in records]
        table = table_of_rows(layout.header, [row for _, row in records], lambda row: f"line {lines[row]}")
    return replace(table, delimiter=layout.delimiter).noting(*notices)


def read_blocks(
    stream: IO[str], options: ReadOptions, choose: Callable[[Header], Mapping[str, Wanted]]
) -> Iterator[tuple[Header, RawTable, bool]]:
    """A file of any length, a batch of rows at a time, each with whether it is the last."""
    text = _next_lines(stream, max(BLOCK, _HEAD))
    layout = _find_layout(text, options)
    text, line, wanted = text[layout.start :], layout.line, choose(layout.header)
    while following := _next_lines(stream, BLOCK):
        # What may turn out to be padding or a footer waits for the next batch.
        end = text.rfind("\n", 0, max(0, len(text.rstrip(f"{layout.delimiter}\n ")) - _TAIL)) + 1
        if text.count('"', 0, end) % 2:
            end = _end_of_record(text, end, layout.delimiter)
        try:
            table = _read_block(text[:end], line, layout, wanted, options, last=False)
        except _OpenQuoteError:
            end = _end_of_record(text, end, layout.delimiter)
            table = _read_block(text[:end], line, layout, wanted, options, last=False)
        if table.n_rows:
            yield layout.header, table, False
        line += text.count("\n", 0, end)
        text = text[end:] + following
    yield layout.header, _read_block(text, line, layout, wanted, options, last=True), True


def _without_nuls(text: str) -> str:
    """Fixed-width exports pad their cells with NUL, at which pandas would cut them off."""
    return text.replace("\0", "")


def _next_lines(stream: IO[str], size: int) -> str:
    text = stream.read(size)
    return _without_nuls(text + stream.readline(MAX_ROW_LENGTH + 1))


def _records(text: str, delimiter: str, first_line: int, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line on which it starts. If strict, a quote that is never closed is an error."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        yield from io.StringIO(text)
        ended = True

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for row in reader:
            if ended and strict:  # the reader asked for more in the middle of this row
                raise _OpenQuoteError(f"line {line} opens a quote that is never closed")
            yield line, row
            line = first_line + reader.line_num
    except csv.Error:
        raise _too_long(line) from None


def _too_long(line: int) -> InputError:
    return InputError(f"the row at or after line {line} is longer than the limit of {MAX_ROW_LENGTH:,} characters")


def _is_row(cells: list[str], layout: Layout) -> bool:
    """Whether this is more than an empty line, or a line of spaces."""
    return len(cells) > 1 or len(cells) == layout.header.width or any(map(str.strip, cells))


def _end_of_record(text: str, end: int, delimiter: str) -> int:
    """Where the last row that starts before `end` starts."""
    last_line = max((line for line, _ in _records(text[:end], delimiter, 0, strict=False)), default=0)
    return sum(map(len, islice(io.StringIO(text), last_line)))


def _read_fast(
    body: fast_csv.Body, first_line: int, layout: Layout, wanted: Mapping[str, Wanted], options: ReadOptions
) -> RawTable | None:
    def place(row: int) -> str:
        text = body.data[body.start :].decode().replace("\r\n", "\n").replace("\r", "\n")
        lines = (line for line, cells in _records(text, layout.delimiter, first_line) if _is_row(cells, layout))
        return f"line {next(islice(lines, row, None))}"

    return fast_csv.read(body, layout.header.names, layout.sample, wanted, options, place)


def _likely_delimiter(head: str) -> str:
    """The character that splits the most lines into the same number of cells."""
    lines = "".join(islice(io.StringIO(head), SAMPLE_ROWS))

    def agreement(delimiter: str) -> int:
        if delimiter not in lines:
            return 0
        widths: Counter[int] = Counter()
        for _, row in islice(_records(lines, delimiter, 1, strict=False), SAMPLE_ROWS):
            widths[len(row)] += 1 + "".join(row).count("\n")
        agreeing = max((count for width, count in widths.items() if width > 1), default=0)
        return agreeing if widths[1] <= agreeing + 10 * (agreeing > 1) else 0

    scores = {delimiter: agreement(delimiter) for delimiter in _DELIMITERS}
    return max(_DELIMITERS, key=scores.__getitem__) if any(scores.values()) else ","


def _without_footer(text: str, layout: Layout) -> tuple[str, list[str]]:
    data_end = text.find("\n", len(text.rstrip(f"{layout.delimiter}\n "))) + 1 or len(text)
    start = text.rfind("\n", 0, max(0, data_end - _TAIL)) + 1
    tail = text[start:data_end]
    if tail.count('"') % 2:  # the tail may start inside a cell
        start += tail.find("\n", tail.find('"')) + 1
        tail = text[start:data_end]
    records = list(_records(tail, layout.delimiter, 0, strict=False))
    if not (length := footer_length(layout.header, [row for _, row in records])):
        return text, []
    end = start + sum(map(len, islice(io.StringIO(tail), records[-length][0])))
    return text[:end], footer_notices([row for _, row in records[-length:]])
