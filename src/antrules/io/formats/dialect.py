"""How a text file separates and quotes its cells. Arrow's CSV reader does all the splitting."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
from pyarrow import csv

from antrules.data.notation.numerals import is_number
from antrules.io.inference.header import SAMPLE_ROWS, is_measure, name_key

DIRECTIVE = re.compile(r'"?sep=(.)"?\n')
NO_DELIMITER = "\x1f"  # for a single column, whose cells may hold commas

_DELIMITERS = ("\t", ";", ",", "|")
_WRAPPED = re.compile(r'^"((?:[^"\n]|"")*+)"$', re.MULTILINE)
_MOST_TITLE_LINES = 10
# Arrow works on pieces of a text in parallel, at a cost for each column of each piece.
_SMALLEST_PIECE = 1 << 20
_PIECE_PER_COLUMN = 1 << 12


class Record(NamedTuple):
    """A row of the file. `shape` is its text with the quoted cells blotted out, so every delimiter in it counts."""

    line: int
    text: str
    shape: str
    width: int


@dataclass(frozen=True)
class Dialect:
    """`wrapped` means that each line is in quotes as a whole, as a spreadsheet saves a file that it did not split."""

    delimiter: str
    quote: str = '"'
    wrapped: bool = False

    def plain(self, text: str) -> str:
        """Whole lines, as Arrow can split them: not wrapped, not aligned, and with no space before a quote."""
        if self.wrapped:
            text = _unwrapped(text)
        if self.delimiter == " ":
            pattern = rf"({self._quoted.pattern})|^[ \t]+|[ \t]+$|([ \t]+)"
            return re.sub(pattern, lambda found: found[1] or " " * bool(found[2]), text, flags=re.MULTILINE)
        if self.quote in text and f" {self.quote}" in text:
            return self._spaced.sub(lambda found: found[0].lstrip(" "), text)
        return text

    def records(self, text: str, line: int = 1) -> Iterator[Record]:
        start = 0
        for shape in self._blotted(text).removesuffix("\n").split("\n") if text else ():
            written = text[start : start + len(shape)]
            yield Record(line, written, shape, shape.count(self.delimiter) + 1)
            start += len(shape) + 1
            line += written.count("\n") + 1

    def open_row(self, text: str) -> int | None:
        """Where the last row starts, if these lines end inside a quoted cell."""
        if self.quote not in text:
            return None
        undoubled = text.replace(2 * self.quote, "")
        last = undoubled.rfind(self.quote)
        if last < 0 or undoubled[last - 1 : last] not in f"{self.delimiter}\n \t":
            return None  # a quote that follows an ordinary character opens nothing
        shapes = self._blotted(text)
        return None if shapes.endswith("\n") else shapes.rfind("\n") + 1

    def split(self, text: str, width: int, empty_lines: bool = False, in_pieces: bool = True) -> list[pa.ChunkedArray]:
        """The columns, as text. Raises ArrowInvalid if a row has another width."""
        data = (text or "\n").encode()
        names = list(map(str, range(width)))
        piece = max(_SMALLEST_PIECE, _PIECE_PER_COLUMN * width) if in_pieces else len(data) + 1
        reading = csv.ReadOptions(column_names=names, block_size=piece, use_threads=len(data) > piece)
        parsing = csv.ParseOptions(
            delimiter=self.delimiter,
            quote_char=self.quote,
            newlines_in_values=self.quote in text,
            ignore_empty_lines=not (empty_lines and text),
        )
        converting = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
        )
        return csv.read_csv(pa.py_buffer(data), reading, parsing, converting).columns

    def rows(self, records: Sequence[Record]) -> list[list[str]]:
        """The cells of a few records, whatever their widths."""
        rows: dict[int, list[str]] = {}
        for width in {record.width for record in records}:
            alike = [record for record in records if record.width == width]
            text = "".join(f"{record.text}\n" for record in alike)
            columns = [column.to_pylist() for column in self.split(text, width, empty_lines=True, in_pieces=False)]
            for record, *cells in zip(alike, *columns, strict=True):
                rows[record.line] = [cell or "" for cell in cells]
        return [rows[record.line] for record in records]

    @cached_property
    def _quoted(self) -> re.Pattern[str]:
        quote = self.quote
        return re.compile(rf"{quote}(?<![^{self._borders}]{quote})(?:[^{quote}]++|{quote}{quote})*+(?:{quote}|\Z)")

    @cached_property
    def _spaced(self) -> re.Pattern[str]:
        quote = self.quote
        return re.compile(rf"(?<![^{self._borders}]) *+{quote}(?:[^{quote}]++|{quote}{quote})*+(?:{quote}|\Z)")

    @property
    def _borders(self) -> str:
        return r" \t\n" if self.delimiter == " " else rf"{re.escape(self.delimiter)}\n"

    def _blotted(self, text: str) -> str:
        pattern = self._spaced if f" {self.quote}" in text and self.delimiter != " " else self._quoted
        return pattern.sub(lambda found: "_" * len(found[0]), text)


def find_dialect(head: str, delimiter: str | None, names: Collection[str]) -> Dialect:
    """From the first lines of a file, the delimiter if it was given, and any names that the columns should have."""
    lines = head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    sample = "\n".join(lines).rstrip("\n") + "\n"
    if directive := DIRECTIVE.match(head):
        delimiter = delimiter or directive[1]
    keys = set(map(name_key, names))
    if not delimiter and _is_one_column(list(filter(None, lines)), keys):
        return Dialect(NO_DELIMITER)
    if all(map(_WRAPPED.fullmatch, filter(None, lines))):
        inner = Dialect(delimiter or _likely_delimiter(_unwrapped(sample), keys), wrapped=True)
        widths = {record.width for record in inner.records(inner.plain(sample)) if record.text}
        # "Smith, J" under "name, initial" is a single column.
        if len(widths) == 1 and widths.pop() > (1 if '""' in sample else 2):
            return inner
    quote = "'" if _has_single_quotes(sample) else '"'
    return Dialect(delimiter or _likely_delimiter(sample, keys, quote), quote)


def _unwrapped(text: str) -> str:
    return _WRAPPED.sub(lambda found: found[1].replace('""', '"'), text)


def _is_one_column(lines: list[str], keys: Collection[str]) -> bool:
    if not lines or any(delimiter in lines[0] for delimiter in _DELIMITERS):
        return False
    return (len(lines) > 1 and all(map(is_number, lines[1:]))) or name_key(lines[0].strip('"')) in keys


def _has_single_quotes(sample: str) -> bool:
    """Whether most rows have cells such as 'north', and no cell only starts with an apostrophe."""
    if "'" not in sample or re.search(r'(?<![^,;|\t\n]) *"', sample):
        return False
    cells = re.findall(r"(?<![^,;|\t\n]) *'((?:[^'\n]|'')*+' *(?=[,;|\t\n]))?", sample)
    return bool(cells) and all(cells) and 2 * len(cells) >= sample.count("\n") - 1


def _likely_delimiter(sample: str, keys: Collection[str], quote: str = '"') -> str:
    """The character that splits the most lines into the same number of cells."""

    def agreement(delimiter: str) -> int:
        if delimiter not in sample:
            return 0
        widths: Counter[int] = Counter()
        for record in islice(Dialect(delimiter, quote).records(sample), SAMPLE_ROWS):
            widths[record.width] += (1 + record.text.count("\n")) * bool(record.text)
        agreeing = max((count for width, count in widths.items() if width > 1), default=0)
        return agreeing if widths[1] <= agreeing + _MOST_TITLE_LINES * (agreeing > 1) else 0

    scores = {delimiter: agreement(delimiter) for delimiter in _DELIMITERS}
    if any(scores.values()):
        return max(_DELIMITERS, key=scores.__getitem__)
    return " " if _has_spaced_columns(sample, keys, quote) else ","


def _has_spaced_columns(sample: str, keys: Collection[str], quote: str) -> bool:
    """Names and sentences have spaces too, so the evidence must be strong."""
    dialect = Dialect(" ", quote)
    records = [record for record in dialect.records(dialect.plain(sample)) if record.text]
    widths = {record.width for record in records[1:]}
    if len(widths) != 1 or records[0].width < 2 or not 0 <= records[1].width - records[0].width <= 1:
        return False
    if any(name_key(word.strip(quote)) in keys for word in records[0].text.split()):
        return True
    has_measures = any(map(is_measure, records[1].text.split()))
    return records[0].shape != records[0].text or (records[0].width > 2 and (has_measures or len(records) > 10))
