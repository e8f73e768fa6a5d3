"""Named columns of a file or frame, with errors that name the row."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from antrules.data.frames import NOTICES, as_frame
from antrules.data.spellings import may_have_variants, merge_spellings
from antrules.errors import DataWarning, InputError, option, unknown_name
from antrules.io.reading import nearest_name, read_table
from antrules.io.sources import source_name
from antrules.kernels.arrays import Flags, Floats

TIME_FORMAT_ADVICE = f"describe other times with {option('time_format')}, such as '%d-%m-%Y %H.%M'"


def usual_spellings(column: pd.Series) -> pd.Series:
    counts = {str(value): count for value, count in column.value_counts().items()}
    merged = merge_spellings(counts) if may_have_variants(counts) else {}
    usual = {other: name for name, others in merged.items() for other in others}
    return column.map(lambda value: usual.get(value, value), na_action="ignore") if usual else column


def plain_names(column: pd.Series) -> pd.Series:
    """Names of cases in a file. Full-width digits are plain ones, but letter case tells two names apart."""
    changed = {name: normalize("NFKC", name) for name in column.dropna().unique() if not str(name).isascii()}
    return column.astype(object).map(lambda name: changed.get(name, name)) if changed else column


def read_again(path: Any, **options: Any) -> pd.DataFrame:
    """A second reading, which does not repeat the warnings of the first."""
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return read_table(path, **options)


def formatted_times(column: pd.Series, time_format: str) -> pd.Series:
    """Text read by `strptime`'s codes, with NaT where it does not match."""
    if column.dtype.kind == "M":
        return column
    try:
        return pd.to_datetime(column.astype(str), format=time_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"{time_format!r} is not a time format like '%d-%m-%Y %H:%M': {error}") from None


class Times(NamedTuple):
    values: Floats
    """The numbers themselves, or seconds since 1970."""
    dated: bool


@dataclass(frozen=True)
class Columns:
    series: dict[str, pd.Series]
    n_rows: int
    prefix: str = ""
    notices: Sequence[str] = ()
    written: dict[str, pd.Series] = field(default_factory=dict)

    @classmethod
    def load(cls, source: Any, timed: Sequence[str] = (), **options: Any) -> "Columns":
        """Files are read as text, so that `007` and `NA` stay names; the `timed` columns are typed."""
        if not isinstance(source, str | os.PathLike):
            frame = as_frame(source)
            return cls({name: frame.series(at) for at, name in enumerate(frame.names)}, frame.n_rows)
        table = read_table(source, text=True, **options)
        series = {str(name): column for name, column in table.items()}
        columns = cls(series, len(table), f"{source_name(source)}: ", table.attrs.get(NOTICES, ()), dict(series))
        if len(table) and (present := [found for name in timed if (found := columns.find(name))]):
            names = [name for name in series if name not in present]
            series |= {str(name): column for name, column in read_again(source, text=names, **options).items()}
        return columns

    def find(self, name: str) -> str | None:
        return nearest_name(name, self.series)

    def filled(self, name: str) -> pd.Series:
        if (found := self.find(name)) is None:
            raise InputError(f"{self.prefix}{unknown_name('column', name, self.series)}")
        self.refuse(self.series[found].isna().to_numpy(), f"{found!r} is blank")
        return self.series[found]

    def labels(self, name: str) -> pd.Series:
        """Names of things. In a file, `Kettle` and `kettle` are one, as they are for a learner."""
        return usual_spellings(self.filled(name)) if self.written else self.filled(name)

    def names(self, name: str) -> pd.Series:
        """Names of sequences."""
        return plain_names(self.filled(name)) if self.written else self.filled(name)

    def times(self, name: str, time_format: str | None = None) -> Times:
        column = self.filled(name)
        if time_format:
            column = formatted_times(column, time_format)
            self.refuse(column.isna().to_numpy(), f"{name!r} does not match the format {time_format!r}")
        if column.dtype.kind != "M":
            cells = column if column.dtype.kind in "iuf" else column.astype(str)
            numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
            if np.isfinite(numbers).sum() >= len(numbers) / 2:
                self.refuse(~np.isfinite(numbers), f"{name!r} is not a number")
                self.refuse(abs(numbers) > 2**53, f"{name!r} is too large to be exact; use a coarser unit")
                return Times(numbers, dated=False)
            column = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
            problem = f"{name!r} is not a number or a date like 2024-01-31T08:30; {TIME_FORMAT_ADVICE}"
            self.refuse(column.isna().to_numpy(), problem)
        seconds = (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(seconds=1)
        return Times(np.asarray(seconds, np.float64), dated=True)

    def utc_offsets(self, name: str) -> Floats:
        """The seconds to add to `times` to get what the local clock showed."""
        column = self.written.get(str(self.find(name)), self.filled(name))
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            ahead = column.dt.tz_localize(None) - column.dt.tz_convert(None)
            return np.asarray(ahead.dt.total_seconds(), np.float64)
        if column.dtype.kind in "iufM" or not len(column):
            return np.zeros(len(column))
        zones = column.astype(str).str.extract(r":[\d.]+ ?([+-])(\d\d):?(\d\d)?$")
        seconds = zones[[1, 2]].astype(float).fillna(0).to_numpy() @ [3600.0, 60.0]
        return np.where(zones[0] == "-", -seconds, seconds)

    def refuse(self, wrong: Flags, problem: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            cells = ",".join("" if pd.isna(cell := column.iloc[row]) else str(cell) for column in self.series.values())
            raise InputError(f"{self.prefix}data row {row + 1} ({cells:.80}): {problem}")
