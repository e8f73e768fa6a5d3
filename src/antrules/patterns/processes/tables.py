"""Event logs with a row for each event."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from antrules.errors import InputError, listing
from antrules.io.options import option
from antrules.io.reading import find_name, read_table
from antrules.patterns.columns import usual_spellings

# Letters only, the likeliest first.
_USUAL_NAMES = {
    "case": ("caseconceptname", "caseid", "case", "traceid", "trace"),
    "activity": ("conceptname", "activity", "activityname", "event", "eventname", "task"),
    "time": ("timetimestamp", "timestamp", "completetimestamp", "endtime", "datetime", "time", "date"),
    "lifecycle": ("lifecycletransition", "lifecycle"),
}


def read_events(
    log: Any, case: str | None, activity: str | None, time: str | None, keep_order: bool, options: dict[str, Any]
) -> list[tuple[str, ...]]:
    """The traces in a file or frame, in the order in which their cases first appear."""
    is_file = isinstance(log, str | os.PathLike)
    if time and keep_order:
        raise InputError("give a time column or keep_order, not both")
    if options and not is_file:
        raise InputError(f"{listing(options)} can be set only for a file")
    if is_file:
        table = read_table(log, text=True, **options)
    elif isinstance(log, pd.DataFrame):
        table = log
    else:
        table = pd.DataFrame(nw.from_native(log, eager_only=True).to_dict(as_series=False))
    try:
        names = list(table.columns)
        roles = [_column("case", case, names), _column("activity", activity, names)]
        if not keep_order and (time or len(names) > 2):
            roles.append(_column("time", time, names))
        events = table[roles].reset_index(drop=True)
    except InputError as error:
        raise InputError(f"{log}: {error}" if is_file else str(error)) from None
    if is_file:
        events[roles[1]] = usual_spellings(events[roles[1]])
    if len(roles) == 3 and is_file and len(events):
        events[roles[2]] = _times_in_file(log, table[roles[2]], options)
    if lifecycle := _usual("lifecycle", names):
        stages = table[lifecycle].astype("string").fillna("").str.lower()
        if (is_complete := stages.isin(["", "complete"]).to_numpy()).any():
            events = events[is_complete]
    try:
        return _traces(events)
    except InputError as error:
        raise InputError(f"{log}: {error}" if is_file else str(error)) from None


def _usual(role: str, names: Sequence[str]) -> str | None:
    by_letters = {re.sub("[^a-z]", "", str(name).lower()): name for name in reversed(names)}
    if role == "time" and {"date", "time"} <= by_letters.keys():  # neither half gives the order
        del by_letters["date"], by_letters["time"]
    return next((by_letters[usual] for usual in _USUAL_NAMES[role] if usual in by_letters), None)


def _column(role: str, given: str | None, names: Sequence[str]) -> str:
    if given is not None:
        return find_name(given, names)
    if (found := _usual(role, names)) is None:
        otherwise = f", or take the rows as they come with {option('keep_order')}" if role == "time" else ""
        raise InputError(f"which of {listing(names)} is the {role}? Name it with {option(role)}{otherwise}")
    return found


def _times_in_file(path: Any, written: pd.Series, options: dict[str, Any]) -> pd.Series:
    """Read the column again, so that the table reader types it and names the line of any fault."""
    name = str(written.name)
    is_number = written.dropna().head(100).astype(str).str.fullmatch(r"-?\d*[.,]?\d+").mean() > 0.5
    kind: dict[str, Any] = {"numbers" if is_number else "dates": name}
    return read_table(path, columns=name, **kind, **options)[name]


def _traces(events: pd.DataFrame) -> list[tuple[str, ...]]:
    """From columns of cases, activities and perhaps times."""
    for name, column in events.items():
        if (blank := column.isna() | column.isin([""])).any():
            raise InputError(f"column {name!r} is blank in data row {events.index[blank][0] + 1}")
    cases = pd.factorize(events.iloc[:, 0])[0]
    keys = [_time_ranks(events.iloc[:, 2])] if events.shape[1] == 3 else []
    activities = events.iloc[:, 1].astype(str).to_numpy()[np.lexsort([*keys, cases])].tolist()
    return [tuple(activities[start:end]) for start, end in pairwise([0, *np.bincount(cases).cumsum()])]


def _time_ranks(times: pd.Series) -> Any:
    if times.dtype.kind not in "iufMm":
        parsed = pd.to_datetime(times.astype(object), format="ISO8601", utc=True, errors="coerce")
        if parsed.isna().any():
            row = times.index[parsed.isna()][0]
            raise InputError(f"column {times.name!r}, data row {row + 1}: {times[row]!r} is not an ISO date")
        times = parsed
    return pd.factorize(times, sort=True)[0]
