"""Event logs with a row for each event."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd

from antrules.data.spellings import spelling_key
from antrules.errors import DataWarning, InputError, listing, option
from antrules.io.reading import find_name, read_table
from antrules.io.sources import source_name
from antrules.patterns.columns import TIME_FORMAT_ADVICE, formatted_times, plain_names, read_again, usual_spellings
from antrules.patterns.processes.lifecycle import Event, are_stages, completed

# Letters only, the likeliest first.
_USUAL_NAMES = {
    "case": ("caseconceptname", "caseid", "case", "traceid", "trace"),
    "activity": ("conceptname", "activity", "activityname", "event", "eventname", "task"),
    "time": ("timetimestamp", "timestamp", "completetimestamp", "endtime", "datetime", "time", "date"),
    "lifecycle": ("lifecycletransition", "lifecycle"),
}
_MOST_STAGES = 13  # as many as the XES standard has
_CASES_THAT_SHOW_STAGES = 500


class Roles(NamedTuple):
    """The columns that the user named."""

    case: str | None
    activity: str | None
    time: str | None
    lifecycle: str | None


def read_events(
    log: Any, roles: Roles, time_format: str | None, keep_order: bool, options: dict[str, Any]
) -> list[tuple[str, ...]]:
    """The traces in a file or frame, in the order in which their cases first appear."""
    is_file = isinstance(log, str | os.PathLike)
    if keep_order and (roles.time or time_format):
        raise InputError("give a time column or keep_order, not both")
    table = read_table(log, text=True, **options) if is_file else _as_pandas(log, options)
    names = list(table.columns)
    with _naming(log if is_file else None):
        case = _column("case", roles.case, names)
        activity = _column("activity", roles.activity, names)
        is_timed = not keep_order and (roles.time or len(names) > 2)
        time = _column("time", roles.time, names) if is_timed else None
        stage = find_name(roles.lifecycle, names) if roles.lifecycle else _usual("lifecycle", names)
        for name in (case, activity) if time is None else (case, activity, time):
            _refuse_blanks(table[name])
    if is_file:
        table[case] = plain_names(table[case])
        table[activity] = usual_spellings(table[activity])
    if is_file and time is not None and not time_format and len(table):
        table[time] = _times_in_file(log, table[time], options)
    with _naming(log if is_file else None):
        keys = [] if time is None else [_time_ranks(table[time], time_format)]
    owners = pd.factorize(table[case])[0]
    table = table.iloc[np.lexsort([*keys, owners])]
    bounds = [0, *np.bincount(owners).cumsum().tolist()]
    if stage is None:
        stage = _column_of_stages(table.drop(columns=[case, activity, time], errors="ignore"), table[activity], bounds)
    return completed(_cases(table[activity], None if stage is None else table[stage], bounds))


def _as_pandas(frame: Any, options: dict[str, Any]) -> pd.DataFrame:
    if options:
        raise InputError(f"{listing(options)} can be set only for a file")
    if isinstance(frame, pd.DataFrame):
        return frame.reset_index(drop=True)
    return pd.DataFrame(nw.from_native(frame, eager_only=True).to_dict(as_series=False))


@contextmanager
def _naming(path: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error) if path is None else f"{source_name(path)}: {error}") from None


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
    try:
        return read_again(path, columns=name, **options | kind)[name]
    except InputError as error:
        raise InputError(f"{error}; {TIME_FORMAT_ADVICE}") from None


def _refuse_blanks(column: pd.Series) -> None:
    is_blank = (column.isna() | column.isin([""])).to_numpy()
    if is_blank.any():
        raise InputError(f"column {column.name!r} is blank in data row {is_blank.argmax() + 1}")


def _time_ranks(written: pd.Series, time_format: str | None) -> Any:
    times = written
    problem = f"is not a time; {TIME_FORMAT_ADVICE}"
    if time_format:
        times = formatted_times(written, time_format)
        problem = f"does not match the format {time_format!r}"
    elif written.dtype.kind not in "iufMm":
        times = pd.to_datetime(written.astype(object), format="ISO8601", utc=True, errors="coerce")
    if times.isna().any():
        row = int(times.isna().to_numpy().argmax())
        raise InputError(f"column {written.name!r}, data row {row + 1}: {written.iloc[row]!r} {problem}")
    return pd.factorize(times, sort=True)[0]


def _column_of_stages(others: pd.DataFrame, activities: pd.Series, bounds: list[int]) -> Any:
    """A column that tells starts from ends, whatever its name."""
    bounds = bounds[: _CASES_THAT_SHOW_STAGES + 1]
    activities = activities.iloc[: bounds[-1]]
    for name, column in others.iloc[: bounds[-1]].items():
        if 2 <= column.astype(str).nunique() <= _MOST_STAGES and are_stages(_cases(activities, column, bounds)):
            message = (
                f"Column {name!r} tells an activity's start from its end, so only the ends are steps. "
                "To keep every row, remove or blank that column."
            )
            warnings.warn(message, DataWarning, stacklevel=4)
            return name
    return None


def _cases(activities: pd.Series, stages: pd.Series | None, bounds: list[int]) -> list[list[Event]]:
    """From sorted rows, of which each case has those between two bounds."""
    written = [""] * len(activities) if stages is None else stages.astype("string").fillna("").tolist()
    words = map(cache(spelling_key), written)
    events = list(zip(activities.astype(str).tolist(), words, strict=True))
    return [events[start:end] for start, end in pairwise(bounds)]
