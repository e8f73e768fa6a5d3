"""Columns as arrays that rules can test.

Numbers and dates (in microseconds since 1970, UTC) become floats, with NaN for a missing value. The other
kinds become codes: a category's position, `MISSING`, or one past the last category for an unseen one.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.frames import Cells, Frame, as_frame, as_series
from antrules.data.schema import BOOLEAN_CATEGORIES, Column, Kind, Schema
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


def learn_column(
    name: str, cells: Cells, spellings: Mapping[str, Sequence[str]], is_percent: bool
) -> tuple[Column, Values]:
    """Describe a training column, and encode it."""
    kind = _kind_of(name, cells)
    if kind is Kind.NUMBER:
        values = encode(Column(name, kind), cells)
        has_large = bool((np.abs(values[:: len(values) // _PROBED_ROWS + 1]) > 1).any())
        return Column(name, kind, percent=is_percent if is_percent or has_large else None), values
    if kind not in (Kind.CATEGORY, Kind.ORDERED):
        column = Column(name, kind, BOOLEAN_CATEGORIES if kind is Kind.BOOLEAN else ())
        return column, encode(column, cells)
    positions, distinct = factorize(as_series(cells))
    if kind is Kind.ORDERED:
        categories = tuple(dict.fromkeys(map(category_text, distinct)))
    else:
        # Sorted, so that neither the order of the rows nor the dtype changes the rules.
        present = np.flatnonzero(np.bincount(positions + 1, minlength=len(distinct) + 1)[1:])
        categories = tuple(sorted({category_text(distinct[position]) for position in present.tolist()}))
    known = {category: tuple(spellings[category]) for category in categories if spellings.get(category)}
    column = Column(name, kind, categories, known, coded=bool(distinct) and all(map(_is_number, distinct)))
    return column, _codes(column, positions, distinct)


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
        name: encode(_with_spellings(schema[name], frame.spellings.get(name)), frame.cells(position))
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
        return np.ascontiguousarray(cells if isinstance(cells, np.ndarray) else cells.to_numpy(), dtype=np.float64)
    series = as_series(cells)
    if series.dtype.kind in "cmM":
        refuse_first(column.name, series, series.notna().to_numpy(), "is not a number")
    try:
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        numbers = pd.to_numeric(series.astype(object), errors="coerce").to_numpy(np.float64, na_value=np.nan)
        refuse_first(column.name, series, np.isnan(numbers) & series.notna().to_numpy(), "is not a number")
        return numbers


def _dates(column: Column, series: pd.Series) -> Values:
    moments = pd.to_datetime(series.array, errors="coerce", utc=True, format="ISO8601")
    refuse_first(column.name, series, moments.isna() & series.notna().to_numpy(), "is not a date such as 2020-12-31")
    microseconds = moments.tz_localize(None).to_numpy().astype("datetime64[us]").view(np.int64)
    return np.where(moments.isna(), np.nan, microseconds)


def _codes(column: Column, positions: NDArray[Any], distinct: list[Any]) -> Values:
    unseen = len(column.categories)
    if column.kind is Kind.BOOLEAN:
        table = [_BOOLEAN_CODES.get(category_text(value).lower(), unseen) for value in distinct]
    else:
        table = [column.codes.get(category_text(value), unseen) for value in distinct]
        if lost := [at for at, code in enumerate(table) if code == unseen and not isinstance(distinct[at], str)]:
            parsed = _parsed_categories(column)
            for at in lost:
                table[at] = parsed.get(distinct[at], unseen)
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
