"""Short cuts between neighbouring training values, so that what is printed is what is applied.

A value that equals a cut falls on the same side of it whether it is held in 64 bits or in 32.
"""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np

from antrules.data.encoding import from_microseconds
from antrules.data.schema import Column, Kind

_DATE_UNITS = (86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000, 1_000, 1)
_CALENDAR_UNITS = ("Y", "M", "D", "h", "m", "s")
_MOST_DIGITS = 17
_LOWEST_PLACE = -324  # floats end here
# A round cut stays this share of the allowed span away from its ends, since new rows may lie just inside them.
_MARGIN = 0.15
# Below this, `>= 11` reads as well as `> 10`.
_SMALLEST_ROUND_WHOLE = 20


class Bound(NamedTuple):
    value: float | datetime
    is_inclusive: bool


class RoundCut(NamedTuple):
    """How to say that a value is below the cut, and that it is above."""

    upper: Bound
    lower: Bound


def short_number(low: float, high: float) -> float:
    """The shortest decimal in the middle half of the gap, and the nearest to its middle: low <= cut < high."""
    if math.isinf(low):
        return short_number(high - max(1.0, abs(high)), high) if abs(high) < 1e307 else -1e308
    if math.isinf(high):
        return low
    middle = low / 2 + high / 2
    reach = high / 4 - low / 4
    too_fine = []  # for 32 bits, which may hold nothing between the two
    for cut in _decimals_near(middle, reach, halves=False):
        if low <= cut < high:
            if _narrowed(cut) <= cut:
                return cut
            too_fine.append(cut)
    return too_fine[0] if too_fine else low  # no float at all lies between the two


def short_date(low: float, high: float) -> datetime:
    """The roundest moment at or before the middle of the gap: a whole day where one fits."""
    middle = (int(low) + int(high)) // 2
    return from_microseconds(next(cut for unit in _DATE_UNITS if (cut := middle - middle % unit) >= low))


def round_number(low: float, high: float, near: float) -> float:
    """The roundest number from `low` to `high`, and of those the nearest to `near`."""
    return next((number for number in _decimals_near(near, high - low, halves=True) if low <= number <= high), near)


def roundest_cut(column: Column, low: float, high: float, near: float, is_whole: bool) -> RoundCut | None:
    """A round cut that has the value `low` below it and `high` above it, or None if there is none."""
    if column.kind is Kind.DATE:
        return _roundest_moment(low, high, near)
    if is_whole and max(-low, high) < 2**52:
        return _roundest_whole(low, high, near)
    margin = _MARGIN * (high - low)
    cut = round_number(low + margin, high - margin, min(max(near, low + margin), high - margin))
    if not low < cut < high:
        return None
    is_below = _narrowed(cut) <= cut
    return RoundCut(Bound(cut, is_below), Bound(cut, not is_below))


def _roundest_whole(low: float, high: float, near: float) -> RoundCut:
    """The cut lies between two neighbouring whole numbers, and each bound names one of them."""
    margin = math.floor(_MARGIN * (high - low))
    named = round_number(low + margin, high - margin, float(np.clip(round(near), low + margin, high - margin)))
    last_below = named if named == low or (named < near and named != high) else named - 1
    first_above = last_below + 1
    if abs(named) < _SMALLEST_ROUND_WHOLE or named % 5:
        return RoundCut(Bound(last_below, True), Bound(first_above, True))
    return RoundCut(Bound(named, named == last_below), Bound(named, named == first_above))


def _roundest_moment(low: float, high: float, near: float) -> RoundCut | None:
    """The start of a year, or else of a month, a day and so on."""
    for unit in _CALENDAR_UNITS:
        earlier = np.datetime64(int(near), "us").astype(f"datetime64[{unit}]")
        starts = np.array([earlier, earlier + 1]).astype("datetime64[us]").astype(np.int64).tolist()
        if fitting := [start for start in starts if low < start <= high]:
            moment = from_microseconds(min(fitting, key=lambda start: abs(start - near)))
            return RoundCut(Bound(moment, False), Bound(moment, True))
    return None


def _decimals_near(middle: float, reach: float, halves: bool) -> Iterator[float]:
    """Numbers within reach, the shortest first, and of equally short ones the nearest first."""
    if abs(middle) <= reach:
        yield 0.0
    if not 0 < (size := abs(middle) + reach) < math.inf:
        return
    top = math.floor(math.log10(size))
    for place in range(top, max(top - _MOST_DIGITS, _LOWEST_PLACE), -1):
        for digit in (5, 1) if halves and place < top else (1,):
            steps = middle / 10.0**top * 10.0 ** (top - place) / digit  # 10**place may be too small for a float
            counts = sorted(range(round(steps) - 2, round(steps) + 3), key=lambda count: round(abs(count - steps), 6))
            numbers = (float(f"{count * digit}e{place}") for count in counts)
            yield from (number for number in numbers if abs(number - middle) <= reach)


def _narrowed(number: float) -> float:
    """The number as 32 bits hold it. Whole numbers are not stored so, and nor are those beyond its range."""
    return number if number % 1 == 0 or abs(number) < 1e-37 else float(np.float32(number))
