"""Mine interval patterns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from antrules.errors import InputError
from antrules.parameters import require_number, require_whole
from antrules.patterns.intervals.database import IntervalDatabase, read_intervals
from antrules.patterns.intervals.results import IntervalPatterns
from antrules.patterns.intervals.search import ENDS, Endpoints, Prefixes, extend
from antrules.patterns.settings import MAX_PATTERNS, support_count, too_many_patterns

_BATCH_PREFIXES, _BATCH_OCCURRENCES = 20_000, 500_000


def mine_intervals(
    data: Any,
    min_support: float,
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
        max_intervals: The most intervals in a pattern.
        max_span: The most time from the first start to the last end. Dates count in seconds.
        max_distance: The furthest apart that two labels of a pattern may be.
        max_patterns: Finding more is an error.
    """
    require_whole("max_intervals", max_intervals, 1)
    require_whole("max_patterns", max_patterns, 1)
    database = data if isinstance(data, IntervalDatabase) else read_intervals(data)
    minimum = support_count(min_support, len(database))
    endpoints = _endpoints(database, minimum, max_span, max_distance)
    batches, n_found = [], 0
    pending = [iter([_single_starts(endpoints)])]
    while pending and len(endpoints.steps):
        if (prefixes := next(pending[-1], None)) is None:
            pending.pop()
            continue
        finished = 2 * (prefixes.paths & ENDS > 0).sum(axis=1) == prefixes.paths.shape[1]
        batches.append((prefixes.paths[finished].astype(np.int32), prefixes.supports[finished]))
        if (n_found := n_found + int(finished.sum())) > max_patterns:
            raise too_many_patterns(max_patterns, "lower max_intervals, or set max_span")
        if prefixes.paths.shape[1] < 2 * max_intervals:
            pending.append(_children(endpoints, prefixes, minimum, int(max_intervals)))
    supports = {
        tuple(path): support
        for paths, counts in batches
        for path, support in zip(paths.tolist(), counts.tolist(), strict=True)
    }
    return IntervalPatterns(database, endpoints, supports)


def _endpoints(data: IntervalDatabase, minimum: int, max_span: float | None, max_distance: float | None) -> Endpoints:
    table = data.intervals[data.intervals.groupby("label")["sequence"].transform("nunique") >= minimum]
    labels, owners = table["label"].to_numpy(np.int64), np.tile(table["sequence"].to_numpy(np.int64), 2)
    steps, times = np.concatenate([4 * labels, 4 * labels + ENDS]), np.concatenate([table["start"], table["end"]])
    order = np.lexsort((steps, times, owners))
    near, span = np.empty((0, 0), np.bool_), np.inf
    if max_distance is not None:
        require_number("max_distance", max_distance, 0)
        if data.distances is None:
            raise InputError("max_distance needs a 'location' column, or 'x', 'y' and 'z'")
        near = data.distances <= max_distance * (1 + 1e-12)
    if max_span is not None:
        require_number("max_span", max_span, 0)
        span = max_span + 2 * float(np.spacing(np.abs(times).max(initial=0)))  # inclusive despite rounding
    starts = np.searchsorted(owners[order], np.arange(len(data) + 1))
    return Endpoints(steps[order], times[order].astype(float), owners[order], starts, near, span)


def _single_starts(data: Endpoints) -> Prefixes:
    positions = np.flatnonzero(data.steps & ENDS == 0)
    positions = positions[np.argsort(data.steps[positions], kind="stable")]
    steps, starts = np.unique(data.steps[positions], return_index=True)
    return Prefixes(steps.reshape(-1, 1), steps, np.append(starts, len(positions)), positions, data.times[positions])


def _children(data: Endpoints, parents: Prefixes, minimum: int, max_intervals: int) -> Iterator[Prefixes]:
    """In batches, which bounds memory and lets Ctrl-C through. Each batch reuses the last one's arrays."""
    scratch = np.empty((5, data.steps.max() + 2), np.int64)
    rows, cells = _BATCH_PREFIXES + scratch.shape[1], _BATCH_OCCURRENCES + 2 * len(data.steps)
    paths, (supports, starts) = (
        np.empty((rows, parents.paths.shape[1] + 1), np.int64),
        np.empty((2, rows + 1), np.int64),
    )
    out = Prefixes(paths, supports, starts, np.empty(cells, np.int64), np.empty(cells))
    first = 0
    while first < len(parents.paths):
        first, n_children = extend(data, parents, first, minimum, max_intervals, scratch, out)
        yield out._replace(paths=paths[:n_children], supports=supports[:n_children])
