"""Deciding what each column is, converting it, and noting how it was written.

For training, a column's notation is worked out from its cells, or else from the other columns. For scoring, it is
the model's.
"""

import math
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from antrules.data.encoding import category_text, factorize
from antrules.data.notation import dates, numerals, trained
from antrules.data.notation.words import NO_VALUE, CellError
from antrules.data.schema import Column, Kind, Notation
from antrules.errors import InputError, option
from antrules.io.inference import categories
from antrules.io.inference.cells import Cells, RawTable, Text
from antrules.io.inference.measures import Measures, columns_like, whole_if_possible
from antrules.io.options import ReadOptions

# What a column must become. "text" is taken as written, and a model's column as that model knows it.
Wanted = Literal["text", "category", "number", "date"] | Column | None

_THREADS_FROM = 50_000  # rows; from about here, most of the work is in Arrow, which lets other threads run
_DATE_NAME = re.compile(r"date|datum|birth|born|opened|closed|created|issued|start|[_ ](?:at|on)$", re.IGNORECASE)
_SERIAL_DATES = (7306, 73051)  # 1920 and 2100, as a spreadsheet counts days
_DTYPE_KINDS = {"number": "iufb", "date": "M", "boolean": "b"}
_EITHER_MARK = f"could have a decimal or a thousands mark; say which with {option('decimal')}"


@dataclass
class Typed:
    """A converted column. `written` and `guessed` hold fields of a `Notation`."""

    array: Any = None
    written: dict[str, Any] = field(default_factory=dict)
    guessed: dict[str, Any] = field(default_factory=dict)
    spellings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    coded: bool = False
    notices: list[str] = field(default_factory=list)


class Typist:
    """Types the columns of one file, in any number of batches."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        # A model of format 1 has no notation, so what its first batch shows holds for the rest.
        self._shown: dict[str, dict[str, Any]] = {}

    def convert(self, table: RawTable, wanted: Mapping[str, Wanted]) -> dict[str, Typed]:
        evidence = _FileEvidence(table, wanted)

        def typed_column(name: str) -> Typed:
            return _Conversion(name, wanted[name], self._options, evidence, self._shown.get(name, {})).run()

        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            columns = (threads.map if table.n_rows >= _THREADS_FROM else map)(typed_column, wanted)
            typed = dict(zip(wanted, columns, strict=True))
        for name, column in typed.items():
            self._shown[name] = self._shown.get(name, {}) | column.written
        return typed


class _FileEvidence:
    """What a table's columns show between them, for a column that does not show it itself."""

    def __init__(self, table: RawTable, wanted: Mapping[str, Wanted]) -> None:
        self.table = table
        self._wanted = wanted

    @cached_property
    def scored_marks(self) -> set[tuple[str, str]]:
        """For each of a model's columns that plainly shows a decimal mark: that mark, and the one of training."""
        pairs: set[tuple[str, str]] = set()
        for name, want in self._wanted.items():
            if isinstance(want, Column) and want.kind is Kind.NUMBER and want.notation and name in self.table.texts:
                mark = numerals.mark_evidence(Measures(name, self.table.texts[name]).spelt)[0]
                pairs |= {(mark, want.notation.decimal or ".")} if mark else set()
        return pairs

    @cached_property
    def marks(self) -> set[str]:
        columns = columns_like(self.table, numerals.is_number)
        return {mark for values in columns if (mark := numerals.mark_evidence(values)[0])}

    @cached_property
    def orders(self) -> set[str]:
        return set().union(*(dates.order_evidence(values)[0] for values in columns_like(self.table, dates.is_date)))


class _Conversion:
    """The work on one column."""

    def __init__(
        self, name: str, want: Wanted, options: ReadOptions, evidence: _FileEvidence, shown: Mapping[str, Any]
    ) -> None:
        self.name = name
        self.options = options
        self.evidence = evidence
        self.table = evidence.table
        self.shown = shown
        self.column = want if isinstance(want, Column) else None
        self.notation = self.column.notation if self.column else None
        self.kind: str | None = want.kind.value if isinstance(want, Column) else want
        self.blanks = tuple(dict.fromkeys((*options.missing, *(self.notation.missing if self.notation else ()))))
        self.result = Typed(written={"missing": list(self.blanks)} if self.blanks else {})

    def run(self) -> Typed:
        cells = self._with_labels(self.table.columns[self.name])
        if isinstance(cells, pd.Series) and self._suits(cells):
            self.result.array = self._as_declared(cells)
            return self.result
        text = cells if isinstance(cells, Text) else Text.of_series(cells)
        try:
            self.result.array = self._from_text(text)
        except CellError as error:
            raise self._refusal(text.first_row(error.value), error) from None
        return self.result

    def _refusal(self, row: int, error: CellError) -> InputError:
        return InputError(f"column {self.name!r}, {self.table.place(row)}: {error}")

    def _with_labels(self, cells: Cells) -> Cells:
        """Labels make categories, unless they name only a few values of a quantity, such as 99 for `refused`."""
        labels = self.table.labels.get(self.name)
        if not labels or isinstance(cells, Text) or self.kind in _DTYPE_KINDS or (self.column and self.column.coded):
            return cells
        positions, codes = factorize(cells)
        if self.kind is None and 2 * sum(code in labels for code in codes) <= len(codes):
            if named := [f"{category_text(code)} is {labels[code]!r}" for code in codes if code in labels]:
                remedy = f"give one that means a blank with {option('missing')}"
                self.result.notices.append(f"Read {self.name!r} without its labels ({', '.join(named[:5])}); {remedy}.")
            return cells
        texts = {code: category_text(code) for code in codes}
        names = [None if text in self.blanks else labels.get(code, text) for code, text in texts.items()]
        return pd.Series(np.array([*names, None], dtype=object).take(positions), dtype="category")

    def _suits(self, series: pd.Series) -> bool:
        if self.kind in _DTYPE_KINDS:
            return series.dtype.kind in _DTYPE_KINDS[self.kind]
        return self.kind is None or self.column is not None or isinstance(series.dtype, pd.CategoricalDtype)

    def _as_declared(self, series: pd.Series) -> Any:
        """A typed column is taken as it is, but for the blanks that the user named."""
        if series.dtype.kind == "M" and self.options.first_year is not None:
            self.result.written["first_year"] = self.options.first_year
        if self.blanks and series.dtype.kind in "iuf":
            series = series.mask(series.isin(self._blank_numbers()))
        elif self.blanks and isinstance(series.dtype, pd.CategoricalDtype):
            series = series.cat.remove_categories(series.cat.categories.intersection(list(self.blanks)))
        if self.column and self.column.percent and self.notation:
            self._check_scale(self.column, series.to_numpy(np.float64, na_value=np.nan))
        return series.array

    def _check_scale(self, column: Column, numbers: NDArray[np.float64]) -> None:
        if (too_large := np.abs(numbers) > trained.percent_limit(column)).any():
            row = int(too_large.argmax())
            raise self._refusal(row, CellError(category_text(numbers[row]), trained.LACKS_PERCENT))

    def _blank_numbers(self) -> NDArray[np.float64]:
        decimal = self.options.decimal or (self.notation.decimal if self.notation else None)
        return trained.blank_numbers(Notation(decimal=decimal, missing=self.blanks))

    def _from_text(self, text: Text) -> Any:
        if self.kind == "text":
            return categories.as_written(text, self.blanks)
        if self.column and self.column.kind in (Kind.CATEGORY, Kind.ORDERED):
            return categories.as_trained(text, self.column, self.blanks)
        measures = Measures(self.name, text, NO_VALUE.union(self.blanks) if self.blanks else NO_VALUE)
        if self.kind in (None, "number") and (numbers := self._bare_numbers(measures)) is not None:
            return numbers
        kind = self.kind or measures.guess_kind()
        if kind == "boolean":
            return measures.truth_values()
        array = self._numbers(measures) if kind == "number" else self._dates(measures) if kind == "date" else None
        if array is not None:
            return array
        if kind == "padded" and not measures.has_key_name and all(map(str.isdecimal, measures.values)):
            self.result.notices.append(
                f"Read {self.name!r} as codes, since it has leading zeros. "
                f"If it is a quantity, name it with {option('numbers')}."
            )
        self.result.guessed.clear()
        found = categories.as_learnt(text, self.blanks, is_stated=self.kind == "category")
        if "NA" in found.array.categories:
            remedy = f"If it means a blank, give it with {option('missing')}."
            self.result.notices.append(f"Read NA as a value of {self.name!r}. {remedy}")
        self.result.spellings = found.spellings
        self.result.coded = found.coded
        return found.array

    def _bare_numbers(self, measures: Measures) -> NDArray[Any] | None:
        if (self.column and self.column.percent) or (found := measures.bare_numbers()) is None:
            return None
        numbers, mark = found
        expected = self.options.decimal or ((self.notation.decimal or ".") if self.notation else None)
        if mark and mark != (expected or self.shown.get("decimal", mark)):
            return None
        self._note_mark(mark, has_thousands=False)
        numbers = self._without_blank_numbers(numbers)
        self._note_serial_dates(numbers)
        return whole_if_possible(numbers)

    def _numbers(self, measures: Measures) -> NDArray[Any] | None:
        if self.notation and not self.options.decimal:
            mark = self._trained_mark(measures.spelt, self.notation)
            notation = self.notation
            numbers = measures.numbers(lambda values: trained.read_numbers(values, notation, self.table.delimiter))
        else:
            mark = self.options.decimal or self.shown.get("decimal") or self._shown_mark(measures.spelt)
            numbers = measures.numbers(lambda values: numerals.parse_numbers(values, mark or "."))
        if not measures.accepts(np.isnan(numbers), "a number", is_required=self.kind is not None):
            return None
        numbers = self._without_blank_numbers(numbers)
        self._note_mark(mark, has_thousands=numerals.OTHER_MARK[mark or "."] in "".join(measures.spelt))
        self._note_units(measures, numbers, mark or ".")
        self._note_serial_dates(numbers)
        return measures.spread_numbers(numbers)

    def _note_serial_dates(self, numbers: NDArray[np.float64]) -> None:
        if self.kind is None and _DATE_NAME.search(self.name):
            known = numbers[~np.isnan(numbers)]
            if len(known) and known.min() >= _SERIAL_DATES[0] and known.max() <= _SERIAL_DATES[1]:
                self.result.notices.append(
                    f"Read {self.name!r} as numbers. If they are a spreadsheet's dates, format them as dates there."
                )

    def _without_blank_numbers(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.where(np.isin(numbers, self._blank_numbers()), np.nan, numbers) if self.blanks else numbers

    def _trained_mark(self, values: list[str], notation: Notation) -> str | None:
        """Refuses a file whose other columns show that it is not written as in training."""
        proven, two_way = numerals.mark_evidence(values)
        if two_way and not proven:
            for shown, in_training in self.evidence.scored_marks:
                if shown != in_training or (shown == "," and notation.decimal is None):
                    raise CellError(two_way, trained.OTHER_MARK)
        return notation.decimal

    def _shown_mark(self, values: list[str]) -> str | None:
        proven, two_way = numerals.mark_evidence(values)
        if proven or not two_way:
            return proven
        marks = self.evidence.marks
        delimiter = self.table.delimiter
        if len(marks) != 1 and not ((delimiter == "," and not marks) or (delimiter != ";" and "." in two_way)):
            raise CellError(two_way, _EITHER_MARK)
        self.result.guessed["decimal"] = min(marks) if len(marks) == 1 else "."
        return str(self.result.guessed["decimal"])

    def _note_mark(self, mark: str | None, has_thousands: bool) -> None:
        """A decimal point goes without saying, except where a reader would expect a comma."""
        mark = self.options.decimal or mark
        if mark and (mark == "," or has_thousands or self.options.decimal or self.table.delimiter == ";"):
            self.result.written["decimal"] = mark
        if mark and has_thousands:
            self.result.written["thousands"] = True

    def _note_units(self, measures: Measures, numbers: NDArray[np.float64], mark: str) -> None:
        known = np.isfinite(numbers)
        values = measures.values if known.all() else [measures.values[at] for at in np.flatnonzero(known)]
        # A model of format 1 takes a workbook's bare numbers as they are.
        if self.column and (self.notation or self.table.delimiter or not self.column.percent):
            trained.check_units(self.column, values, numbers[known])
        is_percent = numerals.is_percent("".join(values))
        if not (is_percent and self.column and self.column.percent):
            numerals.unit_examples(values, mark)
        if is_percent:
            largest = np.abs(numbers[known]).max()
            # New rows may go beyond those seen, but a bare 38 for 38% goes far beyond.
            self.result.written["percent_limit"] = 1.0 if largest <= 1 else float(math.ceil(2 * largest))

    def _dates(self, measures: Measures) -> Any:
        first_year = self.options.first_year
        if first_year is None and self.notation:
            first_year = self.notation.first_year
        if self.notation and not self.options.date_order:
            order: str | None = self.notation.date_order
            moments = trained.read_dates(measures.values, replace(self.notation, first_year=first_year))
        else:
            order = self.options.date_order or self.shown.get("date_order") or self._shown_order(measures.values)
            moments = dates.parse_dates(measures.values, order, first_year)
        if not measures.accepts(np.asarray(moments.utc.isna()), "a date", is_required=self.kind is not None):
            return None
        self.result.written |= {"date_order": order} if order else {}
        if first_year is not None:
            self.result.written["first_year"] = first_year
        elif dates.has_short_years(measures.values):
            self.result.guessed["first_year"] = dates.USUAL_FIRST_YEAR
        index = moments.utc if moments.zoned else moments.utc.tz_localize(None)
        return index.array.take(measures.positions, allow_fill=True)

    def _shown_order(self, values: list[str]) -> str | None:
        proven, two_way = dates.order_evidence(values)
        if two_way and not proven:
            proven = self.evidence.orders or set(filter(None, [dates.usual_order(two_way)]))
            if len(proven) != 1:
                raise CellError(two_way, dates.EITHER_ORDER)
            self.result.guessed["date_order"] = min(proven)
        if len(proven) > 1:
            example = two_way or next(value for value in values if dates.order_evidence([value])[0])
            raise CellError(example, "is among dates that start with the day and dates that start with the month")
        return min(proven, default=None)
