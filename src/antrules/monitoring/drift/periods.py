"""Periods from a column of dates, numbers or names. They come out the same however the rows are batched.

A period's *key* is a day, a number or a name, or `BLANK`. Days and numbers are gathered until they are few.
"""

import math
import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import category_text, encode, learn_column
from antrules.data.frames import as_frame
from antrules.data.schema import Column, Kind
from antrules.errors import InputError, unknown_name

BLANK = "(blank)"
LENGTHS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: "{}-W{:02}".format(*day.isocalendar()[:2]),
    "month": lambda day: f"{day.year}-{day.month:02}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}

# Three years go by month, and half a year by week.
_MOST_DATED = 36
_MOST_NUMBERED = 60
_MOST_NAMED = 1000
_DAY = 86_400_000_000
_FIRST_DAY = date(1970, 1, 1)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Periods:
    """`length` is one of `LENGTHS`. By default it is the shortest that gives few periods."""

    def __init__(self, length: str | None = None) -> None:
        if length is not None and length not in LENGTHS:
            raise unknown_name("period", length, LENGTHS)
        self._length = length
        self._width = 0.0  # of a period of numbers, once they are too many to stand alone

    def keys(self, order: pd.Series) -> tuple[NDArray[np.intp], list[Any]]:
        """Each row's position among some keys, and those keys."""
        name = str(order.name or "order")
        column, values = learn_column(name, order, as_frame(order.to_frame(name)))
        if column.categories and all(map(_ISO_DAY.match, column.categories)):
            column = Column(name, Kind.DATE)
            values = encode(column, order.astype(object))
        if not column.is_continuous:
            _refuse_many_names(len(column.categories))
            return values.astype(np.intp) + 1, [BLANK, *column.categories]
        values = np.where(np.isfinite(values), values, np.nan)
        if column.kind is Kind.DATE:
            places, days = pd.factorize(np.floor(values / _DAY))
            return places + 1, [BLANK, *(_FIRST_DAY + timedelta(day) for day in days.tolist())]
        places, numbers = pd.factorize(self._gathered(values))
        return places + 1, [BLANK, *numbers.tolist()]

    def merged(self, counts: pd.DataFrame) -> pd.DataFrame:
        """The counts with one row for each key that has any."""
        counts = counts.iloc[np.flatnonzero(counts.to_numpy().any(axis=1))]
        keys = counts.index.to_numpy(object, copy=True)
        is_number = np.array([isinstance(key, float) for key in keys], bool)
        keys[is_number] = self._gathered(keys[is_number].astype(np.float64)).tolist()
        _refuse_many_names(len({key for key in keys if isinstance(key, str)}) - 1)
        return counts.groupby(keys, sort=False).sum()

    def named(self, counts: pd.DataFrame) -> pd.DataFrame:
        """The counts in order of time, under the periods' names."""
        days = [key for key in counts.index if isinstance(key, date)]
        if self._length and not days:
            raise InputError("the length of a period can only be chosen when the order is a column of dates")
        fitting = (name for name, label in LENGTHS.items() if len(set(map(label, days))) <= _MOST_DATED)
        label = LENGTHS[self._length or next(fitting, "year")]
        counts = counts.loc[sorted(counts.index, key=_rank)]
        names = [label(key) if isinstance(key, date) else self._name(key) for key in counts.index]
        return counts.groupby(np.array(names, object), sort=False).sum()

    def _gathered(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each power of ten holds whole periods of the last, so periods can be widened after they are counted."""
        while True:
            starts = np.floor(numbers / self._width) * self._width if self._width else numbers
            if len(pd.unique(starts[~np.isnan(starts)])) <= _MOST_NUMBERED:
                return starts
            self._width = self._width * 10 or 1.0

    def _name(self, key: str | float) -> str:
        return f"from {category_text(key)}" if isinstance(key, float) and self._width > 1 else category_text(key)


def _rank(key: Any) -> tuple[Any, ...]:
    """Names sort as people expect, with `week 2` before `week 10`."""
    if not isinstance(key, str):
        return 0, key.toordinal() if isinstance(key, date) else key
    parts = re.split(r"([0-9]+)", key)
    return math.inf if key == BLANK else 1, [int(part) if at % 2 else part for at, part in enumerate(parts)]


def _refuse_many_names(n_names: int) -> None:
    if n_names > _MOST_NAMED:
        raise InputError(f"the order has more than {_MOST_NAMED:,} different names; give dates, numbers or periods")
