"""Deciding what each column of text is (numbers, dates, true/false or categories) and converting it."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import category_text
from antrules.data.schema import Column, Kind
from antrules.data.spellings import may_have_variants, merge_spellings
from antrules.errors import InputError
from antrules.io.inference import dates, numerals
from antrules.io.inference.cells import MISSING_MARKS, CellError, RawTable, Text
from antrules.io.options import ReadOptions, option

# What a column must become. "text" is taken as written, and a model's column as that model knows it.
Wanted = Literal["text", "category", "number", "date"] | Column | None

# Among numbers or dates these can only mean "no value". Among words they are ordinary values.
_NO_VALUE = MISSING_MARKS | {
    spelling
    for word in ("-", "--", "---", "\u2013", "\u2014", ".", "..", "na", "n.a.", "nan", "none", "null", "missing")
    for spelling in (word, word.upper(), word.title())
}
_TRUTH = {"true": True, "false": False}
_LOOSE_TRUTH = _TRUTH | {"1": True, "0": False, "1.0": True, "0.0": False, "yes": True, "no": False}
_DTYPE_KINDS = {"number": "iufb", "date": "M", "boolean": "b"}
_PROBE = 200
_SORTED_UP_TO = 50_000


def kind_wanted(wanted: Wanted) -> str | None:
    if isinstance(wanted, Column):
        return "category" if wanted.kind is Kind.ORDERED else wanted.kind.value
    return wanted


def _trained_percent(wanted: Wanted) -> bool | None:
    return wanted.percent if isinstance(wanted, Column) else None


class Typist:
    """Types the columns of one file. What one batch of rows settles about marks and dates holds for the next."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._marks: dict[str, str] = {}
        self._orders: dict[str, str] = {}
        self.percent: set[str] = set()

    def convert(self, table: RawTable, wanted: Mapping[str, Wanted]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The named columns as arrays, and the spellings that were merged in them."""
        arrays, spellings = {}, {}
        for name, want in wanted.items():
            cells = table.columns[name]
            # The parser of text files gives a series only for bare numbers, which may be in the wrong unit.
            is_doubtful = bool(table.delimiter) and _trained_percent(want)
            if isinstance(cells, pd.Series) and _suits(cells, want) and not is_doubtful:
                # In a text file a blank row, since dropped, may be all that made floats of integers.
                arrays[name] = whole_if_possible(cells.to_numpy()) if table.delimiter else cells.array
                continue
            text = cells if isinstance(cells, Text) else Text.of_series(cells)
            try:
                array = self._measured(table, _Column(name, text, want))
                arrays[name], merged = _categories(text, want) if array is None else (array, {})
            except CellError as error:
                raise InputError(f"column {name!r}, {table.place(text.first_row(error.value))}: {error}") from None
            if merged:
                spellings[name] = merged
        return arrays, spellings

    def _measured(self, table: RawTable, column: "_Column") -> Any:
        """The column as numbers, dates or truth values; None if it is none of these."""
        kind = kind_wanted(column.wanted) or column.guess_kind()
        if kind == "boolean":
            return column.truth_values()
        if kind == "number":
            mark, numbers = self._numbers(table, column)
            if column.accepts(np.isnan(numbers), "a number"):
                self._check_units(table, column, mark, numbers)
                return column.spread_numbers(numbers)
        if kind == "date":
            moments = dates.parse_dates(column.values, self._order(table, column), self._options.first_year)
            if column.accepts(np.asarray(moments.utc.isna()), "a date"):
                index = moments.utc if moments.zoned else moments.utc.tz_localize(None)
                return index.array.take(column.positions, allow_fill=True)
        return None

    def _check_units(self, table: RawTable, column: "_Column", mark: str, numbers: NDArray[np.float64]) -> None:
        examples, trained = numerals.unit_examples(column.values, mark), _trained_percent(column.wanted)
        if "%" in examples:
            self.percent.add(column.name)
            if trained is False:
                raise CellError(examples["%"], "has a percent sign, but the model learnt from plain numbers")
        elif trained and table.delimiter and (is_large := np.abs(numbers) > 1).any():
            raise CellError(column.values[is_large.argmax()], "lacks the percent sign that the column had in training")

    def _numbers(self, table: RawTable, column: "_Column") -> tuple[str, NDArray[np.float64]]:
        mark = column.text.decimal or self._options.decimal or self._marks.get(column.name)
        if mark is None:
            proven, two_way = _mark_evidence(column.values)
            if proven:
                mark = self._marks[column.name] = proven
            elif two_way:
                mark = self._marks[column.name] = self._file_mark(table, two_way)
        return mark or ".", numerals.parse_numbers(column.values, mark or ".")

    def _file_mark(self, table: RawTable, two_way: str) -> str:
        """The decimal mark for a column that does not show its own."""
        others = {_mark_evidence(values)[0] for values in _columns_like(table, numerals.is_number)} - {None}
        marks = others | table.decimals
        if len(marks) == 1:
            return str(marks.pop())
        if (table.delimiter == "," and not marks) or (table.delimiter != ";" and "." in two_way):
            return "."
        raise CellError(two_way, f"could have a decimal or a thousands mark; say which with {option('decimal')}")

    def _order(self, table: RawTable, column: "_Column") -> str:
        if order := self._options.date_order or self._orders.get(column.name):
            return order
        proven, two_way = dates.order_evidence(column.values)
        if two_way and not proven:
            proven = set().union(*(dates.order_evidence(values)[0] for values in _columns_like(table, dates.is_date)))
            if not proven and "." in two_way[:3]:  # nobody puts the month first with points
                proven = {"dmy"}
        if len(proven) == 1:
            return self._orders.setdefault(column.name, proven.pop())
        if two_way and not proven:
            raise CellError(
                two_way, f"could start with the day or the month; give dmy or mdy with {option('date_order')}"
            )
        if proven:
            example = two_way or next(value for value in column.values if dates.order_evidence([value])[0])
            raise CellError(example, "is among dates that start with the day and dates that start with the month")
        return "dmy"


class _Column:
    """The values of a text column that could be measurements: those that are not marks for "no value"."""

    def __init__(self, name: str, text: Text, wanted: Wanted) -> None:
        self.name, self.text, self.wanted = name, text, wanted

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        return ~self.text.among(_NO_VALUE)

    @cached_property
    def values(self) -> list[str]:
        return list(compress(self.text.values, self.present.tolist()))

    @property
    def positions(self) -> NDArray[np.intp]:
        """Each row's position in `values`, or -1."""
        return np.where(self.present, self.present.cumsum() - 1, -1).take(self.text.codes)

    def guess_kind(self) -> str:
        if self.text.declared:
            return "category"
        spread = self.text.values[:: max(1, len(self.text.values) // _PROBE)]
        probe = [value for value in spread if value not in _NO_VALUE] or self.values[:_PROBE]
        if not probe:
            return "number" if self.text.among(MISSING_MARKS).all() else "category"
        if len(self.text.values) < _PROBE and all(value.lower() in _TRUTH for value in probe):
            return "boolean"
        if 2 * sum(map(numerals.is_number, probe)) > len(probe):
            return "category" if any(map(numerals.CODE.fullmatch, self.values)) else "number"
        return "date" if 2 * sum(map(dates.is_date, probe)) > len(probe) else "category"

    def accepts(self, failed: NDArray[np.bool_], expected: str) -> bool:
        """Whether every value converted. A few slips among many measurements are an error, not a set of categories."""
        if not failed.any():
            return True
        value, counts = self.values[int(failed.argmax())], self.text.counts[self.present]
        if self.wanted is not None:
            raise CellError(value, f"is not {expected}")
        if (~failed).sum() >= 8 and counts[failed].sum() <= max(1, counts.sum() // 10):
            raise CellError(
                value,
                f"is not {expected}, unlike most of the column; correct it, or name the column with "
                f"{option('categorical')} or --ignore",
            )
        return False

    def spread_numbers(self, numbers: NDArray[np.float64]) -> NDArray[Any]:
        is_long = len(numbers) and 2**53 <= np.abs(numbers).max() < 2**63
        if is_long and self.present.all() and all(value.removeprefix("-").isdecimal() for value in self.values):
            return np.array(list(map(int, self.values)), np.int64).take(self.text.codes)
        return whole_if_possible(np.append(numbers, np.nan).take(self.positions))

    def truth_values(self) -> Any:
        truths = [_LOOSE_TRUTH.get(value.lower()) for value in self.values]
        self.accepts(np.array([truth is None for truth in truths]), "true or false")
        array = pd.array(truths, dtype="boolean").take(self.positions, allow_fill=True)
        return array if array.isna().any() else array.to_numpy(bool)


def whole_if_possible(numbers: NDArray[Any]) -> NDArray[Any]:
    """Integers where nothing is lost, so that 12 and 12.0 give the same column."""
    if numbers.dtype.kind == "i":
        return numbers
    for part in (numbers[:100], numbers):
        if not ((np.abs(part) < 2**53) & (part == np.floor(part))).all():
            return numbers
    return numbers.astype(np.int64, copy=False)


def _suits(series: pd.Series, wanted: Wanted) -> bool:
    kind = kind_wanted(wanted)
    if kind in ("category", "text"):
        return isinstance(series.dtype, pd.CategoricalDtype)
    return kind is None or series.dtype.kind in _DTYPE_KINDS[kind]


def _columns_like(table: RawTable, test: Callable[[str], bool]) -> list[list[str]]:
    """The values of every text column whose first values all pass the test."""
    texts = (cells for cells in table.columns.values() if isinstance(cells, Text) and not cells.decimal)
    columns = (_Column("", text, None).values for text in texts)
    return [values for values in columns if all(map(test, values[:_PROBE]))]


def _mark_evidence(values: list[str]) -> tuple[str | None, str | None]:
    """The decimal mark that most values prove, if any; otherwise a value that reads differently under the two."""
    votes: Counter[str] = Counter()
    two_way = None
    for value in values:
        if "." not in value and "," not in value:
            continue
        if numerals.TWO_WAY.fullmatch(value):
            two_way = two_way or value
        else:
            votes.update(mark for mark in numerals.MARKS if numerals.is_number(value, mark))
            if votes.total() > _PROBE:
                break
    return (votes.most_common(1)[0][0], None) if votes else (None, two_way)


def _categories(text: Text, wanted: Wanted) -> tuple["pd.Categorical[str]", dict[str, tuple[str, ...]]]:
    values = text.values
    absent: Collection[str] = {""} if wanted == "text" else MISSING_MARKS
    if isinstance(wanted, Column):
        absent = MISSING_MARKS - wanted.codes.keys()
        values = [_as_trained(wanted, *pair) for pair in zip(text.written, values, strict=True)]
    codes, names = _distinct(values, absent, known_distinct=values == text.written)
    merged: dict[str, tuple[str, ...]] = {}
    if wanted in (None, "category") and may_have_variants(names):
        counts = np.bincount(codes + 1, text.counts, len(names) + 1)[1:].astype(int)
        merged = merge_spellings(dict(zip(names, counts.tolist(), strict=True)))
        usual = {other: name for name, others in merged.items() for other in others}
        codes, names = _distinct([usual.get(value, value) for value in values], absent, known_distinct=False)
    categories = pd.Index(names, dtype=str)
    small = codes.astype(np.min_scalar_type(-len(names) - 1))
    return pd.Categorical.from_codes(small.take(text.codes), categories), merged


def _distinct(values: list[str], absent: Collection[str], known_distinct: bool) -> tuple[NDArray[np.intp], list[str]]:
    """Each value's position among the distinct ones (-1 if absent), and those."""
    if known_distinct and len(values) > _SORTED_UP_TO:
        kept = ~np.fromiter(map(absent.__contains__, values), bool, len(values))
        return np.where(kept, kept.cumsum() - 1, -1), list(compress(values, kept.tolist()))
    names = [value for value in dict.fromkeys(values) if value not in absent]
    if len(names) <= _SORTED_UP_TO:
        names.sort()
    position = {name: code for code, name in enumerate(names)}
    return np.array([position.get(value, -1) for value in values], np.intp), names


def _as_trained(column: Column, written: str, value: str) -> str:
    """The spelling under which the model knows a cell, or else the cell itself."""
    if written in column.codes:
        return written
    if column.coded and value not in column.codes and numerals.is_number(value, "."):
        return category_text(numerals.parse_numbers([value], ".")[0])
    return value
