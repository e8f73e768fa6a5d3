"""Weka's ARFF format, dense or sparse, with the hierarchical attributes of Clus and the header of KEEL."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.frames import HIERARCHIES, check_names
from antrules.data.notation.dates import full_year, parse_dates
from antrules.data.notation.words import CellError
from antrules.errors import InputError
from antrules.io.inference.cells import Cells, RawTable, Text
from antrules.io.inference.measures import whole_if_possible
from antrules.io.options import check_shape

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_IS_QUOTED = re.compile(_QUOTED)
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"\s*+((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*+)\s*+(?:,|$)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<![\s}}])%)*+")
_WEIGHT = re.compile(r"(?:\s*,\s*|\s+|(?<=\}))\{\s*([-+.\deE]+)\s*\}$")
_BLANKS = ("?", "", "<null>")
_EPOCH = "\0"  # stands for a date that a sparse row leaves out
# The zones that Java knows by name, with the hours that they are ahead.
_ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9}
_ZONES |= {"AKDT": -8, "HST": -10, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONE = re.compile(rf"\b(?:{'|'.join(_ZONES)})\b([+-]\d\d:?\d\d)?")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_TYPES = {"numeric": "number", "real": "number", "integer": "number", "string": "string", "date": "date"}
_JAVA_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*|%")
_JAVA_FIELDS = {
    **{"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j", "EEEE": "%A", "E": "%a"},
    **{"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z", "z": "%z", "%": "%%"},
}


class _Attribute(NamedTuple):
    name: str
    kind: str  # number, nominal, string, date or hierarchical
    levels: tuple[str, ...] = ()
    date_format: str | None = None

    @property
    def omitted(self) -> str | None:
        """The cell that a sparse row means by leaving it out. For a string, that depends on Weka's version."""
        if self.kind == "nominal" and self.levels:
            return "'" + re.sub(r"['\\]", r"\\\g<0>", self.levels[0]) + "'"
        return {"number": "0", "date": _EPOCH, "string": None}.get(self.kind, "?")


def parse_arff(text: str, first_year: int | None) -> RawTable:
    lines = _content_lines(text)
    attributes, outputs = _parse_header(lines)
    records = list(lines)
    check_shape(len(records), len(attributes))
    grid = np.empty((len(records), len(attributes)), dtype=object)
    omitted = np.array([attribute.omitted for attribute in attributes], dtype=object)
    for at, (number, line) in enumerate(records):
        line = _without_weight(number, line)
        grid[at] = _sparse_row(number, line, omitted) if line[0] == "{" else _dense_row(number, line, len(attributes))
    columns: dict[str, Cells] = {}
    for at, attribute in enumerate(attributes):
        if attribute.kind == "string" and (is_omitted := pd.isna(grid[:, at])).any():
            number = records[is_omitted.argmax()][0]
            raise InputError(f"line {number} leaves out the string {attribute.name!r}; give its value, or ?")
        cells = Text.of(grid[:, at])
        try:
            columns[attribute.name] = pd.Series(_typed(attribute, cells, first_year), copy=False)
        except CellError as error:
            number = records[cells.first_row(error.value)][0]
            raise InputError(f"attribute {attribute.name!r}, line {number}: {error}") from None
    # The last column is the usual target.
    columns = dict(sorted(columns.items(), key=lambda item: item[0] in outputs))
    trees = {attribute.name: attribute.levels for attribute in attributes if attribute.kind == "hierarchical"}
    attrs = {HIERARCHIES: trees} if trees else {}
    return RawTable(columns, len(records), lambda row: records[row][0], "line", attrs=attrs)


def _content_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if "%" in line and (match := _BEFORE_COMMENT.match(" " + line)):
            line = match[0]
        if line := line.strip():
            yield number, line


def _parse_header(lines: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], tuple[str, ...]]:
    """The attributes, and the names of any that KEEL declares to be outputs."""
    attributes: list[_Attribute] = []
    outputs: tuple[str, ...] = ()
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            check_names([attribute.name for attribute in attributes])
            return attributes, outputs
        if line.lower().startswith("@output"):
            outputs = _levels(line.partition(" ")[2])
        if line.lower().startswith(("@relation", "@input", "@output")):
            continue
        if not (match := _ATTRIBUTE.fullmatch(line)):
            raise InputError(f"line {number}: expected an @attribute with a name and a type, not {line[:40]!r}")
        declared = match[2]
        while declared.startswith("{") and not declared.endswith("}"):  # the list goes on
            if (following := next(lines, (0, "@"))[1]).startswith("@"):
                raise InputError(f"line {number}: the list of values is never closed")
            declared += " " + following
        if weight := _WEIGHT.search(declared):
            if not _is_one(weight[1]):
                raise InputError(f"line {number} gives its attribute a weight, which is not supported; take it out")
            declared = declared[: weight.start()]
        attributes.append(_declaration(number, _unquote(match[1]), declared))
    raise InputError("there is no @data line" if attributes else "the file is empty")


def _declaration(number: int, name: str, declared: str) -> _Attribute:
    if declared.startswith("{"):
        return _Attribute(name, "nominal", _levels(declared[1:-1]))
    word, rest = re.split(r"\s+|(?=[\[(])|$", declared, maxsplit=1)
    if word.lower() == "hierarchical":
        return _Attribute(name, "hierarchical", _levels(rest))
    if word.lower() not in _TYPES:
        raise InputError(f"line {number}: attribute {name!r} has the unsupported type {word[:40]!r}")
    kind = _TYPES[word.lower()]
    return _Attribute(name, kind, date_format=_unquote(rest) if kind == "date" and rest else None)


def _levels(listed: str) -> tuple[str, ...]:
    cells = _split(listed) if "," in listed else _WORD.findall(listed)
    return tuple(dict.fromkeys(_unquote(cell) for cell in map(str.strip, cells) if cell))


def _split(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.split(",")
    cells = _CELL.findall(line)
    return cells if line.endswith(",") else cells[:-1]


def _unquote(cell: str) -> str:
    if cell[:1] in "'\"" and _IS_QUOTED.fullmatch(cell):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return cell


def _without_weight(number: int, line: str) -> str:
    if not line.endswith("}") or not (weight := _WEIGHT.search(line)):
        return line
    if not _is_one(weight[1]):
        raise InputError(f"line {number} has a row weight, which is not supported; put weights in an attribute")
    return line[: weight.start()] or ","


def _is_one(weight: str) -> bool:
    return bool(re.fullmatch(r"1(?:\.0*)?", weight))


def _dense_row(number: int, line: str, width: int) -> list[str]:
    cells = _split(line)
    if len(cells) == width + 1 and not cells[-1].strip():
        return cells[:-1]
    if len(cells) != width and len(words := _WORD.findall(line)) == width and len(cells) == 1:
        return words
    if len(cells) != width:
        raise InputError(f"line {number} has {len(cells)} values, but there are {width} attributes")
    return cells


def _sparse_row(number: int, line: str, omitted: NDArray[Any]) -> NDArray[Any]:
    if not line.endswith("}"):
        raise InputError(f"line {number}: the sparse row is never closed")
    row = omitted.copy()
    for entry in filter(str.strip, _split(line[1:-1])):
        index, *value = entry.split(maxsplit=1)
        if not (value and index.isdecimal() and len(index) < 9 and int(index) < len(row)):
            raise InputError(f"line {number}: {entry.strip()[:40]!r} is not an attribute's number and a value")
        row[int(index)] = value[0]
    return row


def _typed(attribute: _Attribute, cells: Text, first_year: int | None) -> Any:
    written = [cell.strip() for cell in cells.distinct.written]
    present = [cell for cell in written if cell not in _BLANKS]
    is_present = np.array([cell not in _BLANKS for cell in written], bool)
    positions = np.where(is_present, is_present.cumsum() - 1, -1).take(cells.distinct.codes)
    values = [_unquote(cell) for cell in present]
    if attribute.kind == "date":
        moments = _dates(values, attribute.date_format).as_unit("us")
        if re.search("(?<!y)yy(?!y)", attribute.date_format or ""):
            moments = _in_their_century(moments, present, first_year)
        moments = moments.where([value != _EPOCH for value in values], pd.Timestamp(0, tz="UTC"))
        if moments.hasnans:
            expected = attribute.date_format or "yyyy-MM-dd'T'HH:mm:ss"
            raise CellError(present[int(moments.isna().argmax())], f"is not a date of the form {expected}")
        return moments.tz_localize(None).as_unit("us").array.take(positions, allow_fill=True)
    if attribute.kind == "number":
        return whole_if_possible(np.array([*map(_number, present, values), np.nan]).take(positions))
    levels = attribute.levels if attribute.kind == "nominal" else sorted(set(values))
    code_of = {level: code for code, level in enumerate(levels)}
    for cell, value in zip(present, values, strict=True):
        if value not in code_of:
            raise CellError(cell, "is not among the declared values")
    codes = np.array([*map(code_of.__getitem__, values), -1]).take(positions)
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=str))


def _number(cell: str, value: str) -> float:
    try:
        return float(value)
    except ValueError:
        raise CellError(cell, "is not a number") from None


def _dates(values: list[str], java_format: str | None) -> pd.DatetimeIndex:
    if java_format is None:
        return parse_dates([value if value[:4].isdigit() else "" for value in values], "dmy", None).utc

    def directive(field: re.Match[str]) -> str:
        if field[1] is not None:
            return field[1].replace("%", "%%") or "'"
        if (found := _JAVA_FIELDS.get(field[0]) or _JAVA_FIELDS.get(field[0][0])) is None:
            raise InputError(f"the date format {java_format!r} has the unsupported field {field[0]!r}")
        return found

    python_format = _JAVA_FIELD.sub(directive, java_format)
    if "%z" in python_format:
        values = [_ZONE.sub(lambda zone: zone[1] or f"{_ZONES[zone[0]]:+03}00", value) for value in values]
    try:
        return pd.to_datetime(pd.Index(values, dtype=object), format=python_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"the date format {java_format!r} cannot be used ({error})") from None


def _in_their_century(moments: pd.DatetimeIndex, cells: list[str], first_year: int | None) -> pd.DatetimeIndex:
    """Two-digit years mean what they do in any other file."""
    moved = [
        moment if pd.isna(moment) else moment.replace(year=full_year(moment.year % 100, first_year, cell))
        for moment, cell in zip(moments, cells, strict=True)
    ]
    return pd.DatetimeIndex(moved, dtype=moments.dtype)
