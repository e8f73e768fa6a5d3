"""Labelled intervals, merged and divided into sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from antrules.errors import InputError
from antrules.kernels.arrays import Floats
from antrules.parameters import require_number
from antrules.patterns.columns import Columns

DAY = 86_400.0


@dataclass(frozen=True, eq=False, repr=False)
class IntervalDatabase:
    """What `read_intervals` returns."""

    intervals: pd.DataFrame
    """`sequence` and `label` as positions in `names` and `labels`; `start` and `end` from the window's start."""
    names: list[Any]
    labels: list[str]
    period: float | None
    """The length of a window, unless a column named the sequences."""
    day_start: float | None
    """Seconds from midnight to the start of a window, if windows are calendar days."""
    distances: Floats | None
    notices: Sequence[str]

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<{len(self.intervals):,} intervals of {len(self.labels):,} labels in {len(self):,} sequences>"

    def to_frame(self) -> pd.DataFrame:
        return self.intervals.assign(
            sequence=[self.names[at] for at in self.intervals["sequence"]],
            label=[self.labels[at] for at in self.intervals["label"]],
        )


def read_intervals(
    source: Any, window: float | None = None, day_start: float = 0, *, time_format: str | None = None, **options: Any
) -> IntervalDatabase:
    """Read a file or frame with `label`, `start` and `end`, and perhaps `sequence`, `location` or `x`, `y`, `z`.

    Without a `sequence` column, each interval belongs to the window in which it starts. For dates, `window` is
    in seconds and defaults to a day, which begins `day_start` hours after midnight. Numbers need a `window`.
    `time_format` has `strptime`'s codes, for times in an unusual form. `options` go to `read_table`.
    """
    require_number("day_start", day_start, 0)
    typed = ["x", "y", "z"] if time_format else ["start", "end", "x", "y", "z"]
    columns = Columns.load(source, typed, **options)
    starts, dated = columns.times("start", time_format)
    ends, end_dated = columns.times("end", time_format)
    if dated != end_dated:
        raise InputError(f"{columns.prefix}'start' and 'end' must both be dates or both be numbers")
    columns.refuse(ends < starts, "the interval ends before it starts")
    codes, labels = pd.factorize(columns.labels("label").astype(str), sort=True)
    named = columns.find("sequence") is not None
    owners, given = pd.factorize(columns.names("sequence")) if named else (np.zeros_like(codes), pd.Index([]))
    lasting = ends > starts
    offsets = 0 if named else columns.utc_offsets("start")
    table = pd.DataFrame({"sequence": owners, "label": codes, "start": starts, "end": ends, "offset": offsets})
    table = merge(table[lasting])
    notices = [*columns.notices, *[f"Dropped {(~lasting).sum():,} of zero length."] * (not lasting.all())]
    names = given.tolist()
    period = None
    if named and (window is not None or day_start):
        raise InputError(f"{columns.prefix}there is a 'sequence' column, so window and day_start do not apply")
    if not named and len(table):
        period = _period(window, day_start, dated, columns.prefix)
        origins = np.floor((table["start"] - 3600 * day_start) / period) * period + 3600 * day_start
        table["sequence"], openings = pd.factorize(origins, sort=True)
        table[["start", "end"]] = table[["start", "end"]].sub(origins, axis=0)
        names = [pd.Timestamp(at, unit="s").isoformat() if dated else at for at in openings.tolist()]
    daily = 3600.0 * day_start if dated and period == DAY else None
    return IntervalDatabase(table, names, labels.tolist(), period, daily, _distances(columns, codes), notices)


def merge(table: pd.DataFrame, pause: float = 0) -> pd.DataFrame:
    """Join intervals of one sequence and label that overlap, or lie at most `pause` apart.

    Each result is then moved by its start's `offset`, so that days follow the local clock.
    """
    table = table.sort_values(["sequence", "label", "start"], ignore_index=True)
    keys = [table["sequence"], table["label"]]
    reach = table["end"].groupby(keys).cummax().groupby(keys).shift()
    runs = (~(table["start"] <= reach + pause)).cumsum()
    joined = table.groupby(runs).agg({"sequence": "first", "label": "first", "start": "first", "end": "max"})
    joined[["start", "end"]] = joined[["start", "end"]].add(table["offset"].groupby(runs).first(), axis=0)
    return joined.reset_index(drop=True)


def _period(window: float | None, day_start: float, dated: bool, prefix: str) -> float:
    if not dated and (window is None or day_start):
        raise InputError(f"{prefix}times are numbers, so add a 'sequence' column or give a window and no day_start")
    require_number("window", DAY if window is None else window, 0)
    if window == 0 or day_start >= 24:
        raise InputError("window must be above 0, and day_start below 24 hours")
    return DAY if window is None else float(window)


def _distances(columns: Columns, codes: Any) -> Floats | None:
    """Between labels: Manhattan for coordinates; 0 or 1 for named places. One that moves is as far as it gets."""
    if axes := [axis for axis in "xyz" if columns.find(axis)]:
        points = np.column_stack([columns.times(axis).values for axis in axes])
    elif columns.find("location"):
        points = pd.factorize(columns.series[str(columns.find("location"))])[0][:, None].astype(float)
    else:
        return None
    places = np.unique(np.column_stack([codes, points]), axis=0)
    apart = np.abs(places[:, None, 1:] - places[None, :, 1:]).sum(axis=2)
    owners = places[:, 0].astype(int)
    distances = np.zeros((owners.max(initial=-1) + 1,) * 2)
    np.maximum.at(distances, (owners[:, None], owners[None, :]), apart if axes else apart > 0)
    np.fill_diagonal(distances, 0)
    return distances
