"""SPMF's text format: `1 2 -1 3 -1 -2` is the sequence <{1, 2}, 3>, and `<7>` dates the next itemset."""

import codecs
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from antrules.errors import InputError
from antrules.io.files import FilePath, atomic_write
from antrules.kernels.arrays import Bytes, Floats, Ints
from antrules.kernels.compiler import inline, kernel, routine
from antrules.patterns.constants import signed
from antrules.patterns.sequences.database import SequenceDatabase

_NEWLINE, _TAB, _SPACE, _MINUS, _ZERO, _OPEN, _CLOSE, _HASH, _PERCENT, _AT = b"\n\t -0<>#%@"
_MAX_DIGITS = 15  # what a float holds exactly is the limit for timestamps
_ITEM_NAME = re.compile(rb"@ITEM=0*(\d{1,%d})=(.*)" % _MAX_DIGITS)
_FINE, _BAD_WORD, _EMPTY, _UNCLOSED, _AFTER_END, _MISPLACED_TIME, _TIME_ORDER, _SOME_TIMES, _NO_MARKS = range(9)
_PROBLEMS = {
    _BAD_WORD: "expected an item number, -1, -2 or a <timestamp>, not {word}",
    _EMPTY: "an itemset is empty",
    _UNCLOSED: "the last itemset is not closed by -1",
    _NO_MARKS: "there is no -1, so the items have no order; write -1 after each step, as in 3 -1 1 -1 -2",
    _AFTER_END: "{word} follows the -2 that ends the sequence; put each sequence on its own line",
    _MISPLACED_TIME: "the timestamp {word} must come first in its itemset",
    _TIME_ORDER: "the timestamp {word} is not later than the one before it",
    _SOME_TIMES: "either every itemset has a timestamp or none has",
}
_ITEM, _END_ITEMSET, _END_SEQUENCE, _TIME, _OTHER = range(5)
_ITEMS, _EVENTS, _SEQUENCES, _TIMES, _POSITION = range(5)


class _Parsed(NamedTuple):
    items: Ints
    event_starts: Ints
    sequence_starts: Ints
    times: Floats
    sizes: Ints  # how many of each are filled, and the position of the latest word


def read_spmf(path: FilePath) -> SequenceDatabase:
    """Read sequences in SPMF's format, plain or gzipped. Items take the names that `@ITEM` lines give."""
    text = _read_lines(path)
    most = len(text) // 2 + 2
    items, event_starts, sequence_starts = (np.zeros(size, np.int64) for size in (most, most, most))
    parsed = _Parsed(items, event_starts, sequence_starts, np.empty(most), np.zeros(5, np.int64))
    problem = _parse(np.frombuffer(text, np.uint8), parsed)
    n_items, n_events, n_sequences, n_times, position = parsed.sizes.tolist()
    if problem:
        word = b"".join(text[position : position + 30].split()[:1]).decode(errors="replace")
        raise InputError(f"{_place(path, text, position)}: {_PROBLEMS[problem].format(word=repr(word))}")
    codes, numbers = pd.factorize(items[:n_items], sort=True)
    return SequenceDatabase(
        _labels(path, text, numbers.tolist()),
        codes.astype(np.uint32),
        event_starts[: n_events + 1].copy(),
        sequence_starts[: n_sequences + 1].copy(),
        parsed.times[:n_times].copy() if n_times else None,
        numbers=numbers.tolist(),
    )


def write_spmf(patterns: pd.DataFrame, path: FilePath, data: SequenceDatabase) -> None:
    """Write the patterns mined from `data` as SPMF does, with `#SID:` if they have a `sequences` column.

    Items that have names are written as numbers, under `@ITEM` lines that name them.
    """
    numbers: list[Hashable] = list(data.numbers or data.labels)
    if not all(isinstance(number, int) and number >= 0 for number in numbers):
        numbers = list(range(1, len(numbers) + 1))
    words = {label: f"{number} " for label, number in zip(data.labels, numbers, strict=True)}
    holders = patterns.get("sequences", [None] * len(patterns))
    with atomic_write(path) as stream:
        for label, number in zip(data.labels, numbers, strict=True):
            if label != number:
                stream.write(f"@ITEM={number}={' '.join(str(label).splitlines())}\n")
        for pattern, support, sequences in zip(patterns["pattern"], patterns["support"], holders, strict=True):
            itemsets = "".join(["".join([words[item] for item in itemset]) + "-1 " for itemset in pattern])
            listed = "" if sequences is None else " #SID: " + " ".join(map(str, sequences))
            stream.write(f"{itemsets}#SUP: {support}{listed}\n")


def _read_lines(path: FilePath) -> bytes:
    text = Path(path).read_bytes()
    if text.startswith(b"\x1f\x8b"):
        try:
            text = gzip.decompress(text)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: the gzip file is damaged ({error})") from error
    return text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"


def _place(path: FilePath, text: bytes, position: int) -> str:
    return f"{path}, line {text.count(_NEWLINE, 0, position) + 1}"


def _labels(path: FilePath, text: bytes, numbers: list[int]) -> list[Hashable]:
    names = {}
    for match in _ITEM_NAME.finditer(text):
        try:
            if not text[text.rfind(_NEWLINE, 0, match.start()) + 1 : match.start()].strip():
                names[int(match[1])] = match[2].decode().strip()
        except UnicodeDecodeError as error:
            raise InputError(f"{_place(path, text, match.start())}: the name is not UTF-8 text") from error
    uses = Counter(names.values())
    distinct = {number: name if uses[name] == 1 else f"{name} ({number})" for number, name in names.items()}
    return [distinct.get(number) or number for number in numbers]


@kernel
def _parse(text: Bytes, out: _Parsed) -> int:
    position = signed(0)
    while position < len(text):
        position = _skip_spaces(text, position)
        if text[position] in (_NEWLINE, _HASH, _PERCENT, _AT):
            while text[position] != _NEWLINE:
                position += 1
        else:
            problem, position = _parse_sequence(text, position, out)
            if problem:
                return problem
            out.sizes[_SEQUENCES] += 1
            out.sequence_starts[out.sizes[_SEQUENCES]] = out.sizes[_EVENTS]
        position += 1
    return _FINE


@routine
def _parse_sequence(text: Bytes, position: int, out: _Parsed) -> tuple[int, int]:
    sizes = out.sizes
    ended = False
    n_items_read = 0
    first_event = sizes[_EVENTS]
    while text[position] != _NEWLINE:
        sizes[_POSITION] = position
        meaning, value, position = _read_word(text, position)
        has_items = sizes[_ITEMS] > out.event_starts[sizes[_EVENTS]]
        has_time = sizes[_TIMES] > sizes[_EVENTS]
        if meaning == _OTHER or ended:
            return _AFTER_END if ended else _BAD_WORD, position
        if meaning == _ITEM:
            _insert(out, value)
            n_items_read += 1
        elif meaning == _TIME:
            if has_items or has_time:
                return _MISPLACED_TIME, position
            if sizes[_TIMES] < sizes[_EVENTS]:
                return _SOME_TIMES, position
            if sizes[_EVENTS] > first_event and value <= out.times[sizes[_TIMES] - 1]:
                return _TIME_ORDER, position
            out.times[sizes[_TIMES]] = value
            sizes[_TIMES] += 1
        elif has_items:
            if meaning == _END_SEQUENCE and sizes[_EVENTS] == first_event and n_items_read > 1:
                return _NO_MARKS, position
            if sizes[_TIMES] and not has_time:
                return _SOME_TIMES, position
            sizes[_EVENTS] += 1
            out.event_starts[sizes[_EVENTS]] = sizes[_ITEMS]
        elif meaning == _END_ITEMSET or has_time:
            return _EMPTY, position
        ended = meaning == _END_SEQUENCE
        position = _skip_spaces(text, position)
    unclosed = sizes[_ITEMS] > out.event_starts[sizes[_EVENTS]] or sizes[_TIMES] > sizes[_EVENTS]
    return _UNCLOSED if unclosed else _FINE, position


@inline
def _skip_spaces(text: Bytes, position: int) -> int:
    while _is_space(text[position]):
        position += 1
    return position


@inline
def _is_space(byte: int) -> bool:
    return byte in (_SPACE, _TAB)


@inline
def _read_word(text: Bytes, position: int) -> tuple[int, int, int]:
    """The word's meaning, its number, and where it stops."""
    lead = text[position]
    position += lead in (_MINUS, _OPEN)
    first_digit = position
    value = 0
    while _ZERO <= text[position] <= _ZERO + 9:
        value = 10 * value + (signed(text[position]) - _ZERO)
        position += 1
    valid = 0 < position - first_digit <= _MAX_DIGITS
    if lead == _OPEN:
        return _TIME if valid and text[position] == _CLOSE else _OTHER, value, position + 1
    if not valid or not (_is_space(text[position]) or text[position] == _NEWLINE):
        return _OTHER, value, position
    if lead == _MINUS:
        return _END_ITEMSET if value == 1 else _END_SEQUENCE if value == 2 else _OTHER, value, position
    return _ITEM, value, position


@inline
def _insert(out: _Parsed, item: int) -> None:
    """Add an item to the open itemset, which stays sorted and free of repeats."""
    first = out.event_starts[out.sizes[_EVENTS]]
    stop = out.sizes[_ITEMS]
    place = stop
    while place > first and out.items[place - 1] > item:
        place -= 1
    if place == first or out.items[place - 1] != item:
        for later in range(stop, place, -1):
            out.items[later] = out.items[later - 1]
        out.items[place] = item
        out.sizes[_ITEMS] += 1
