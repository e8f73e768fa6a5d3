"""Mine interval patterns."""

from typing import Any

import numpy as np

from antrules.errors import InputError
from antrules.parameters import require_number, require_whole
from antrules.patterns.intervals.database import IntervalDatabase, read_intervals
from antrules.patterns.intervals.growth import finished_patterns, sorted_endpoints
from antrules.patterns.intervals.notation import Steps, spans, without
from antrules.patterns.intervals.results import IntervalPatterns
from antrules.patterns.intervals.search import Endpoints
from antrules.patterns.settings import MAX_PATTERNS, Kind, require_kind, support_count, too_many_patterns


def mine_intervals(
    data: Any,
    min_support: float,
    kind: Kind = "frequent",
    *,
    max_intervals: int = 4,
    max_span: float | None = None,
    max_distance: float | None = None,
    max_patterns: int = MAX_PATTERNS,
) -> IntervalPatterns:
    """Find arrangements of intervals that recur across days, or across other sequences.

    Args:
        data: The result of `read_intervals`, or a file or frame for it.
        min_support: A whole number counts sequences. A float is a share of them.
        kind: Closed patterns have no extension of equal support; maximal ones have no frequent extension.
        max_intervals: The most intervals in a pattern.
        max_span: The most time from the first start to the last end. Dates count in seconds.
        max_distance: The furthest apart that two labels of a pattern may be.
        max_patterns: Finding more is an error.
    """
    require_kind(kind)
    require_whole("max_intervals", max_intervals, 1)
    require_whole("max_patterns", max_patterns, 1)
    database = data if isinstance(data, IntervalDatabase) else read_intervals(data)
    minimum = support_count(min_support, len(database))
    endpoints = _endpoints(database, minimum, max_span, max_distance)
    batches = []
    n_found = 0
    for paths, counts in finished_patterns(endpoints, minimum, int(max_intervals)):
        batches.append((paths, counts))
        n_found += len(paths)
        if n_found > max_patterns:
            raise too_many_patterns(max_patterns, "lower max_intervals, or set max_span")
    supports: dict[Steps, int] = {}
    for paths, counts in batches:
        supports.update(zip(map(tuple, paths.tolist()), counts.tolist(), strict=True))
    return IntervalPatterns(database, endpoints, supports, _of_kind(supports, kind))


def _of_kind(supports: dict[Steps, int], kind: Kind) -> set[Steps]:
    """Every part of a frequent pattern is frequent, so it is enough to take away one interval at a time."""
    kept = set(supports)
    if kind == "frequent":
        return kept
    for steps, support in supports.items():
        for span in spans(steps):
            part = without(steps, span)
            if kind == "maximal" or supports.get(part) == support:
                kept.discard(part)
    return kept


def _endpoints(data: IntervalDatabase, minimum: int, max_span: float | None, max_distance: float | None) -> Endpoints:
    table = data.intervals[data.intervals.groupby("label")["sequence"].transform("nunique") >= minimum]
    near = np.empty((0, 0), np.bool_)
    if max_distance is not None:
        require_number("max_distance", max_distance, 0)
        if data.distances is None:
            raise InputError("max_distance needs a 'location' column, or 'x', 'y' and 'z'")
        near = data.distances <= max_distance * (1 + 1e-12)
    span = np.inf
    if max_span is not None:
        require_number("max_span", max_span, 0)
        latest = np.abs(table[["start", "end"]].to_numpy(float)).max(initial=0)
        span = max_span + 2 * float(np.spacing(latest))  # inclusive despite rounding
    return sorted_endpoints(table, len(data), near, span)
