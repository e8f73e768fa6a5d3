"""Columns as arrays that rules can test.

Numbers and dates (in microseconds since 1970, UTC) become floats, with NaN for a missing value. The other
kinds become codes: a category's position, `MISSING`, or one past the last category for an unseen one.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.blanks import check_blanks
from antrules.data.frames import Cells, Frame, as_frame, as_series
from antrules.data.notation import numerals, trained
from antrules.data.notation.words import NO_VALUE, CellError, tidy
from antrules.data.schema import BOOLEAN_CATEGORIES, Column, Kind, Notation, Schema
from antrules.errors import InputError, listing

Values = NDArray[Any]

MISSING = -1
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_BOOLEAN_CODES = {"false": 0, "true": 1, "0": 0, "1": 1}
_KIND_OF_DTYPE = {"b": Kind.BOOLEAN, "M": Kind.DATE, **dict.fromkeys("iuf", Kind.NUMBER)}
_KIND_OF_OBJECTS = {
    "boolean": Kind.BOOLEAN,
    **dict.fromkeys(("date", "datetime", "datetime64"), Kind.DATE),
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal", "empty"), Kind.NUMBER),
}
_PROBED_ROWS = 1000


def learn_column(name: str, cells: Cells, frame: Frame) -> tuple[Column, Values]:
    """Describe a training column, with what the frame knows of how it was written, and encode it."""
    kind = _kind_of(name, cells)
    written = frame.notations.get(name, {})
    notation = Notation(**{**written, "missing": tuple(written.get("missing", ()))})
    column = Column(name, kind, BOOLEAN_CATEGORIES if kind is Kind.BOOLEAN else (), notation=notation)
    if kind in (Kind.CATEGORY, Kind.ORDERED):
        positions, distinct = factorize(as_series(cells))
        column = _with_categories(column, positions, distinct, frame)
        values = _codes(column, positions, distinct)
    else:
        values = encode(column, cells)
    if kind is Kind.NUMBER:
        column = _with_scale(column, notation, values)
    return replace(column, had_blanks=bool(is_blank(values).any())), values


def is_blank(values: Values) -> NDArray[np.bool_]:
    return np.isnan(values) if values.dtype.kind == "f" else values == MISSING


def encode(column: Column, cells: Cells) -> Values:
    """Encode new values as the training column was."""
    if column.kind is Kind.NUMBER:
        return _numbers(column, cells)
    series = as_series(cells)
    if column.kind is Kind.DATE:
        return _dates(column, series)
    codes = _codes(column, *factorize(series))
    if column.kind is Kind.BOOLEAN:
        refuse_first(column.name, series, codes == len(column.categories), "is not true or false")
    return codes


def encode_table(schema: Schema, table: Any, names: Iterable[str]) -> dict[str, Values]:
    """Find the named columns in a new table, and encode them."""
    frame = as_frame(table)
    return {
        name: _encode_for_scoring(schema[name], frame, position)
        for name, position in locate_columns(schema, frame, names).items()
    }


def locate_columns(schema: Schema, frame: Frame, names: Iterable[str]) -> dict[str, int]:
    """Match columns by name, or by position when either side is an array."""
    names = list(names)
    found = {name: position for position, name in enumerate(frame.names)}
    if frame.named and (schema.named or any(name in found for name in schema.positions)):
        if absent := [name for name in names if name not in found]:
            raise InputError(f"the table has no column {listing(absent)}, which the model needs")
        return {name: found[name] for name in names}
    if len(frame.names) != len(schema.columns):
        raise InputError(f"the table has {len(frame.names)} columns, but the model expects {len(schema.columns)}")
    return {name: schema.positions[name] for name in names}


def factorize(series: pd.Series) -> tuple[NDArray[np.integer[Any]], list[Any]]:
    """Each row's position among the distinct values (-1 when missing), and those values."""
    if isinstance(series.array, pd.Categorical):
        return series.array.codes.astype(np.intp), series.array.categories.tolist()
    try:
        positions, distinct = series.array.factorize()
    except TypeError:  # cells that cannot be hashed, such as lists
        positions, distinct = series.map(str, na_action="ignore").array.factorize()
    return positions, distinct.tolist()


def category_text(value: Any) -> str:
    """A cell as a category. 1 and 1.0 are one value, because a blank cell turns integers into floats."""
    if isinstance(value, bool | np.bool_):
        return BOOLEAN_CATEGORIES[int(value)]
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def to_microseconds(moment: datetime) -> float:
    return float((moment - _EPOCH) // _MICROSECOND)


def from_microseconds(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def refuse_first(name: str, series: pd.Series, wrong: NDArray[np.bool_], problem: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"column {name!r}, row {row + 1}: {str(series.iloc[row])!r} {problem}")


def known_spelling(column: Column, text: str) -> str:
    """The spelling under which the model knows a code: 3.0 is code 3. Any other text stays as it is."""
    if text in column.codes or not column.coded:
        return text
    marks = [mark for mark in numerals.MARKS if numerals.plain_numbers([text], mark) is not None]
    return category_text(numerals.parse_numbers([text], marks[0])[0]) if marks and not text.isdecimal() else text


def _with_categories(column: Column, positions: NDArray[Any], distinct: list[Any], frame: Frame) -> Column:
    if column.kind is Kind.ORDERED:
        categories = list(dict.fromkeys(map(category_text, distinct)))
    else:
        # Sorted, so that neither the order of the rows nor the dtype changes the rules.
        present = np.flatnonzero(np.bincount(positions + 1, minlength=len(distinct) + 1)[1:])
        categories = sorted({category_text(distinct[position]) for position in present.tolist()})
    if column.missing_words:
        categories = [category for category in categories if category not in column.missing_words]
    spellings = frame.spellings.get(column.name, {})
    known = {category: tuple(spellings[category]) for category in categories if spellings.get(category)}
    was_numbers = column.name in frame.coded and numerals.plain_numbers(categories, ".") is not None
    coded = bool(distinct) and (was_numbers or all(map(_is_number, distinct)))
    return replace(column, categories=tuple(categories), spellings=known, coded=coded)


def _with_scale(column: Column, notation: Notation, values: Values) -> Column:
    # Percentages that were rescaled after reading are plain numbers.
    if notation.percent_limit and not (np.abs(values) > notation.percent_limit).any():
        return replace(column, percent=True)
    has_large = (np.abs(values[:: len(values) // _PROBED_ROWS + 1]) > 1).any()
    return replace(column, percent=False if has_large else None, notation=replace(notation, percent_limit=None))


def _encode_for_scoring(column: Column, frame: Frame, position: int) -> Values:
    name = frame.names[position]
    for trait, guess in frame.guessed.get(name, {}).items():
        if getattr(column.notation, trait, None) not in (None, guess):
            raise InputError(f"column {name!r} was not read as in training; pass schema=model.schema to read_table")
    cells = frame.cells(position)
    values = encode(_with_spellings(column, frame.spellings.get(name)), cells)
    if column.percent is not None and column.notation is not None:
        _check_scale(column, cells, values, frame.notations.get(name, {}).get("percent_limit"))
    if column.had_blanks is False:
        check_blanks(column, int(np.count_nonzero(is_blank(values))), len(values))
    return values


def _check_scale(column: Column, cells: Cells, values: Values, read_limit: float | None) -> None:
    """`read_limit` is given if `read_table` found percent signs in this column."""
    if column.percent:
        too_large = np.abs(values) > max(trained.percent_limit(column), read_limit or 0)
        if too_large.any():
            series = as_series(cells)
            is_bare = ~series.astype(str).str.contains("%", na=False).to_numpy(bool)
            refuse_first(column.name, series, too_large & is_bare, trained.LACKS_PERCENT)
    elif read_limit and not (np.abs(values) > read_limit).any():
        raise InputError(f"column {column.name!r} {trained.HAS_PERCENT}")


def _with_spellings(column: Column, merged: Mapping[str, Sequence[str]] | None) -> Column:
    """A reader may have merged a known spelling into a commoner one that training never saw."""
    if not merged:
        return column
    spellings = dict(column.spellings)
    for usual, others in merged.items():
        codes = {column.codes[other] for other in others if other in column.codes}
        if usual not in column.codes and len(codes) == 1:
            category = column.categories[codes.pop()]
            spellings[category] = (*spellings.get(category, ()), usual)
    return replace(column, spellings=spellings)


def _kind_of(name: str, cells: Cells) -> Kind:
    dtype = cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return Kind.ORDERED if dtype.ordered else Kind.CATEGORY
    if dtype.kind == "c":
        raise InputError(f"Complex data not supported (column {name!r})")
    if dtype.kind == "m":
        raise InputError(f"column {name!r} holds durations; convert it to a number, such as days")
    if dtype.kind in _KIND_OF_DTYPE:
        return _KIND_OF_DTYPE[dtype.kind]
    if isinstance(dtype, pd.StringDtype):
        return Kind.CATEGORY
    return _KIND_OF_OBJECTS.get(pd.api.types.infer_dtype(as_series(cells).dropna()), Kind.CATEGORY)


def _numbers(column: Column, cells: Cells) -> Values:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        numbers = np.ascontiguousarray(cells if isinstance(cells, np.ndarray) else cells.to_numpy(), dtype=np.float64)
    else:
        numbers = _numbers_in(column, as_series(cells))
    if column.missing_words:
        return np.where(np.isin(numbers, trained.blank_numbers(column.notation)), np.nan, numbers)
    return numbers


def _numbers_in(column: Column, series: pd.Series) -> Values:
    def read(texts: list[str], notation: Notation) -> Values:
        numbers = trained.read_numbers(texts, notation)
        trained.check_units(column, texts, numbers)
        return numbers

    if series.dtype.kind in "cmM":
        refuse_first(column.name, series, series.notna().to_numpy(), "is not a number")
        return np.full(len(series), np.nan)
    return _measures(column, series, _typed_numbers, read, "is not a number")


def _typed_numbers(series: pd.Series) -> Values:
    try:
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        return pd.to_numeric(series.astype(object), errors="coerce").to_numpy(np.float64, na_value=np.nan)


def _dates(column: Column, series: pd.Series) -> Values:
    def read(texts: list[str], notation: Notation) -> Values:
        moments = _typed_dates(pd.Series(texts, dtype=object))
        others = np.flatnonzero(np.isnan(moments))
        moments[others] = _typed_dates(pd.Series(trained.read_dates([texts[at] for at in others], notation).utc))
        return moments

    return _measures(column, series, _typed_dates, read, "is not a date such as 2020-12-31")


def _typed_dates(series: pd.Series) -> Values:
    moments = pd.to_datetime(series.array, errors="coerce", utc=True, format="ISO8601")
    microseconds = moments.tz_localize(None).to_numpy().astype("datetime64[us]").view(np.int64)
    return np.where(moments.isna(), np.nan, microseconds)


def _measures(
    column: Column,
    series: pd.Series,
    typed: Callable[[pd.Series], Values],
    read: Callable[[list[str], Notation], Values],
    problem: str,
) -> Values:
    """Numbers or dates. Typed cells are taken as they are, and text is read in the column's notation."""
    if series.dtype.kind in "biufM":
        values = typed(series)
        if column.kind is Kind.DATE:
            refuse_first(column.name, series, np.isnan(values) & series.notna().to_numpy(), problem)
        return values
    positions, distinct = factorize(series)
    if isinstance(series.dtype, pd.CategoricalDtype):
        positions, distinct = factorize(series.cat.remove_unused_categories())
    texts = {at: tidy(cell) for at, cell in enumerate(distinct) if isinstance(cell, str)}
    blanks = NO_VALUE | set(column.missing_words)
    written = {at: text for at, text in texts.items() if text not in blanks}
    others = [at for at in range(len(distinct)) if at not in texts]
    values = np.full(len(distinct) + 1, np.nan)
    values[others] = typed(pd.Series([distinct[at] for at in others], dtype=object))
    try:
        values[list(written)] = read(list(written.values()), column.notation or Notation())
    except CellError as error:
        culprit = next(at for at, text in written.items() if text == error.value)
        raise InputError(f"column {column.name!r}, row {(positions == culprit).argmax() + 1}: {error}") from None
    failed = np.isnan(values)
    failed[[-1, *(texts.keys() - written.keys())]] = False
    refuse_first(column.name, series, failed.take(positions), problem)
    return values.take(positions)


def _codes(column: Column, positions: NDArray[Any], distinct: list[Any]) -> Values:
    unseen = len(column.categories)
    texts = list(map(category_text, distinct))
    if column.kind is Kind.BOOLEAN:
        table = [_BOOLEAN_CODES.get(text.lower(), unseen) for text in texts]
    else:
        table = [column.codes.get(known_spelling(column, text), unseen) for text in texts]
        if lost := [at for at, code in enumerate(table) if code == unseen and not isinstance(distinct[at], str)]:
            parsed = _parsed_categories(column)
            for at in lost:
                table[at] = parsed.get(distinct[at], unseen)
    if words := column.missing_words:
        table = [MISSING if text in words else code for text, code in zip(texts, table, strict=True)]
    return np.array([*table, MISSING], dtype=np.min_scalar_type(-unseen - 1)).take(positions)


def _parsed_categories(column: Column) -> dict[Any, int]:
    """The codes of categories such as 007 or TRUE, for a table whose reader turned them into 7 or True."""
    codes: dict[Any, int] = {}
    for text, code in column.codes.items():
        try:
            value = _BOOLEAN_CODES.get(text.lower())
            parsed = float(text) if value is None else value
        except ValueError:
            continue
        codes[parsed] = code if codes.get(parsed, code) == code else len(column.categories)
    return codes


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
