"""Dates as people write them. Each is respelt as ISO 8601, which pandas then parses."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from antrules.data.notation.words import CellError
from antrules.errors import option

EITHER_ORDER = f"could start with the day or the month; give dmy or mdy with {option('date_order')}"
USUAL_FIRST_YEAR = 1950

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = [
    _WEEKDAY + spelling + _TIME
    for spelling in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?|[a-z]{3})(?P=gap)(?P<day>\d\d?)",
        # 1.2.10 is more likely a version than a date.
        r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)(?P<first>\d\d?)(?P<gap>[-/.])(?P<middle>\d\d?)(?P=gap)" + _YEAR,
        _DAY + r"\.?[-/ ]?(?P<month>[a-z]{3,9})\.?,?[-/ ]?" + _YEAR,
        r"(?P<month>[a-z]{3,9})\.?[-/ ]" + _DAY + r",?[-/ ]" + _YEAR,
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    )
] + [
    # A month stands for its first day.
    r"(?P<month>[a-z]{3,9})\.?,?[-/ ]?(?P<year>\d{4})",
    r"(?P<year>(?:19|20)\d\d)[-/ ](?P<month>[a-z]{3,9})",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>0[1-9]|1[0-2])",
    r"(?P<month>0?[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
]
_OMITTED = {"day": "1"} | dict.fromkeys(("hour", "minute", "second", "half", "zone"), "")
_ISO_SHAPE = re.compile(r"0000-00-00(?:[T ]00:00(?::00(?:\.0+)?)?(?P<zone>Z|[+-]00:?00)?)?")
_ZEROED = str.maketrans("123456789", "0" * 9)


class Moments(NamedTuple):
    """Dates in UTC, NaT where a value is none, and whether any was written with a time zone."""

    utc: pd.DatetimeIndex
    zoned: bool


def is_date(value: str) -> bool:
    """Whether the value is spelt like a date. Eight digits alone are a number."""
    return not value.isdigit() and _parts(value) is not None


def parse_dates(values: Sequence[str], order: str | None, first_year: int | None) -> Moments:
    """Without an order, each value is read in the one that makes it a date."""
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
            first = int(parts["first"])
            middle = int(parts["middle"])
            if (first > 12) != (middle > 12):
                proven.add("dmy" if first > 12 else "mdy")
            elif first != middle:
                two_way = value if two_way is None or (usual_order(two_way) and not usual_order(value)) else two_way
    return proven, two_way


def usual_order(value: str | None) -> str | None:
    """Nobody puts the month first with points."""
    return "dmy" if value and "." in value[:3] else None


def has_short_years(values: Sequence[str]) -> bool:
    """Whether the column gives years in two digits, to judge by its first value."""
    return any((parts := _parts(value)) and len(parts["year"]) == 2 for value in values[:1])


def _shapes(values: Sequence[str]) -> set[str]:
    """The values with every digit a zero. A million dates have only a few shapes."""
    return set("\0".join(values).translate(_ZEROED).split("\0")) if values else set()


@cache
def _patterns() -> list[re.Pattern[str]]:
    """Compiled on first use, since loading a model should not wait for them."""
    return [re.compile(spelling, re.IGNORECASE | re.ASCII) for spelling in _SPELLINGS]


def _parts(value: str) -> dict[str, str] | None:
    for spelling in _patterns():
        if match := spelling.fullmatch(value):
            parts = _OMITTED | match.groupdict("")
            month = parts.get("month", "0")
            return parts if month.isdigit() or month.lower() in _MONTHS else None
    return None


def _iso(parts: dict[str, str], order: str | None, first_year: int | None, value: str) -> str:
    day = parts["day"]
    month = parts.get("month", "")
    if "first" in parts:
        is_day_first = order == "dmy" if order else int(parts["first"]) > 12
        day = parts["first" if is_day_first else "middle"]
        month = parts["middle" if is_day_first else "first"]
    year = int(parts["year"]) if len(parts["year"]) == 4 else full_year(int(parts["year"]), first_year, value)
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    zone = parts["zone"] if parts["zone"][:1] in ("+", "-") else ""
    clock = f"{hour:02}:{parts['minute'] or '00'}:{parts['second'].replace(',', '.') or '00'}"
    return f"{year:04}-{_MONTHS.get(month.lower()) or int(month):02}-{int(day):02}T{clock}{zone}"


def full_year(year: int, first_year: int | None, value: str) -> int:
    if first_year is None:
        if 30 <= year < 50:  # where spreadsheets disagree with each other
            raise CellError(
                value, f"could be in 19{year} or 20{year}; give the earliest possible year with {option('first_year')}"
            )
        first_year = USUAL_FIRST_YEAR
    return first_year + (year - first_year) % 100
