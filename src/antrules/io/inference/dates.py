"""Dates as people write them. Each is respelt as ISO 8601, which pandas then parses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from antrules.io.inference.cells import CellError
from antrules.io.options import option

ORDERS = ("dmy", "mdy")

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling + _TIME, re.IGNORECASE | re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?|[a-z]{3})(?P=gap)(?P<day>\d\d?)",
        # 1.2.10 is more likely a version than a date.
        r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)(?P<first>\d\d?)(?P<gap>[-/.])(?P<middle>\d\d?)(?P=gap)" + _YEAR,
        _DAY + r"\.?[-/ ]?(?P<month>[a-z]{3,9})\.?,?[-/ ]?" + _YEAR,
        r"(?P<month>[a-z]{3,9})\.?[-/ ]" + _DAY + r",?[-/ ]" + _YEAR,
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    )
]
_ISO_SHAPE = re.compile(r"0000-00-00(?:[T ]00:00(?::00(?:\.0+)?)?(?P<zone>Z|[+-]00:?00)?)?")
_ZEROED = str.maketrans("123456789", "0" * 9)


class Moments(NamedTuple):
    """Dates in UTC, NaT where a value is none, and whether any was written with a time zone."""

    utc: pd.DatetimeIndex
    zoned: bool


def is_date(value: str) -> bool:
    """Whether the value is spelt like a date. Eight digits alone are a number."""
    return not value.isdigit() and _parts(value) is not None


def parse_dates(values: Sequence[str], order: str, first_year: int | None) -> Moments:
    shapes = [_ISO_SHAPE.fullmatch(shape) for shape in _shapes(values)]
    if all(shapes):
        respelt: Sequence[str | None] = values
        zoned = any(shape and shape["zone"] for shape in shapes)
    else:
        parts = [_parts(value) for value in values]
        respelt = [part and _iso(part, order, first_year, value) for part, value in zip(parts, values, strict=True)]  # type: ignore[misc]
        zoned = any(part and part["zone"] for part in parts)
    index = pd.to_datetime(np.array(respelt, dtype=object), format="ISO8601", errors="coerce", utc=True, cache=False)
    return Moments(pd.DatetimeIndex(index).as_unit("us"), zoned)


def order_evidence(values: Sequence[str]) -> tuple[set[str], str | None]:
    """The orders that some value proves, and a value that reads differently under the two, if any."""
    proven: set[str] = set()
    two_way = None
    if all(shape.startswith("0000") for shape in _shapes(values)):
        return proven, two_way
    for value in values:
        if (parts := _parts(value)) and "first" in parts:
            first, middle = int(parts["first"]), int(parts["middle"])
            if (first > 12) != (middle > 12):
                proven.add("dmy" if first > 12 else "mdy")
            elif first != middle:
                two_way = two_way or value
    return proven, two_way


def _shapes(values: Sequence[str]) -> set[str]:
    """The values with every digit a zero. A million dates have only a few shapes."""
    return set("\0".join(values).translate(_ZEROED).split("\0")) if values else set()


def _parts(value: str) -> dict[str, str] | None:
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(value):
            parts = match.groupdict("")
            month = parts.get("month", "0")
            return parts if month.isdigit() or month.lower() in _MONTHS else None
    return None


def _iso(parts: dict[str, str], order: str, first_year: int | None, value: str) -> str:
    if "first" in parts:
        day, month = (parts["first"], parts["middle"])[:: 1 if order == "dmy" else -1]
    else:
        day, month = parts["day"], parts["month"]
    year = int(parts["year"]) if len(parts["year"]) == 4 else _full_year(int(parts["year"]), first_year, value)
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    zone = parts["zone"] if parts["zone"][:1] in ("+", "-") else ""
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'].replace(',', '.') or '00'}"
    return f"{year:04}-{_MONTHS.get(month.lower()) or int(month):02}-{int(day):02}T{clock}{zone}"


def _full_year(year: int, first_year: int | None, value: str) -> int:
    if first_year is None:
        if 30 <= year < 50:  # where spreadsheets disagree with each other
            raise CellError(
                value, f"could be in 19{year} or 20{year}; give the earliest possible year with {option('first_year')}"
            )
        first_year = 1950
    return first_year + (year - first_year) % 100
