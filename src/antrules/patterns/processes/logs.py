"""Event logs from files, frames and lists, as one trace of activity names for each case."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from antrules.errors import InputError
from antrules.io.files import FilePath
from antrules.patterns.processes.xes import read_xes

Trace = tuple[str, ...]
Log = FilePath | Iterable[Any]


def read_log(
    log: Log,
    *,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    time_format: str | None = None,
    lifecycle: str | None = None,
    keep_order: bool = False,
    **options: Any,
) -> list[Trace]:
    """Each case's activities, from an XES file, a table with a row for each event, or a list of traces.

    Args:
        log: A path, a data frame or a list of lists.
        case: The table's column of case names. Usual names are found unaided, as are the next two.
        activity: The table's column, or the XES attribute or classifier, that names the activity.
        time: The table's column by which a case's events are sorted.
        time_format: How that column is written, if unusually, in `strptime`'s codes.
        lifecycle: The column or XES attribute that tells an activity's start from its end, if it is not found.
        keep_order: Take a table's rows in the order given, without a time.
        **options: For a table in a file, those of `read_table`, such as `date_order`.
    """
    is_path = isinstance(log, str | os.PathLike)
    if is_path and re.search(r"\.(xes|xml)(\.gz)?$", Path(log).name.lower()):  # type: ignore[arg-type]
        if case or time or time_format or options:
            raise InputError(
                f"{log}: XES states its own cases, order and encoding; only activity and lifecycle can be set"
            )
        return read_xes(log, activity, lifecycle)  # type: ignore[arg-type]
    if is_path or hasattr(log, "columns"):
        from antrules.patterns.processes.tables import Roles, read_events  # XES needs no pandas

        return read_events(log, Roles(case, activity, time, lifecycle), time_format, keep_order, options)
    if case or activity or time or time_format or lifecycle or options:
        raise InputError("a list of traces has no columns to name")
    return [_trace(number, trace) for number, trace in enumerate(log, 1)]  # type: ignore[arg-type]


def _trace(number: int, trace: Any) -> Trace:
    if not isinstance(trace, Iterable):
        raise InputError(f"trace {number} must be a list of activities, not {trace!r}")
    activities = tuple(trace)
    if any(activity is None or activity != activity or activity == "" for activity in activities):
        raise InputError(f"trace {number} has an event without an activity")
    return tuple(map(str, activities))
