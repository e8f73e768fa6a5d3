"""Steers the compiled search, in batches, which bound its memory and let Ctrl-C through."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from antrules.kernels.arrays import Flags, Ints
from antrules.patterns.intervals.search import ENDS, Endpoints, Prefixes, extend

_BATCH_PREFIXES = 20_000
_BATCH_OCCURRENCES = 500_000


def sorted_endpoints(intervals: pd.DataFrame, n_sequences: int, near: Flags, max_span: float) -> Endpoints:
    labels = intervals["label"].to_numpy(np.int64)
    owners = np.tile(intervals["sequence"].to_numpy(np.int64), 2)
    steps = np.concatenate([4 * labels, 4 * labels + ENDS])
    times = np.concatenate([intervals["start"], intervals["end"]]).astype(float)
    order = np.lexsort((steps, times, owners))
    starts = np.searchsorted(owners[order], np.arange(n_sequences + 1))
    return Endpoints(steps[order], times[order], owners[order], starts, near, max_span)


def finished_patterns(
    data: Endpoints, minimum: int, max_intervals: int, is_wanted: Callable[[Ints], Flags] | None = None
) -> Iterator[tuple[Ints, Ints]]:
    """Batches of patterns, as rows of steps, with their supports. `is_wanted` picks the prefixes to pursue."""
    pending = [iter([_single_starts(data)])]
    while pending and len(data.steps):
        if (prefixes := next(pending[-1], None)) is None:
            pending.pop()
            continue
        if is_wanted:
            prefixes = _selected(prefixes, is_wanted(prefixes.paths))
        n_steps = prefixes.paths.shape[1]
        is_finished = 2 * (prefixes.paths & ENDS > 0).sum(axis=1) == n_steps
        yield prefixes.paths[is_finished].astype(np.int32), prefixes.supports[is_finished]
        if n_steps < 2 * max_intervals:
            pending.append(_children(data, prefixes, minimum, max_intervals))


def _single_starts(data: Endpoints) -> Prefixes:
    positions = np.flatnonzero(data.steps & ENDS == 0)
    positions = positions[np.argsort(data.steps[positions], kind="stable")]
    steps, starts = np.unique(data.steps[positions], return_index=True)
    uncounted = np.zeros_like(steps)  # a lone start is never reported
    return Prefixes(
        steps.reshape(-1, 1), uncounted, np.append(starts, len(positions)), positions, data.times[positions]
    )


def _selected(prefixes: Prefixes, keep: Flags) -> Prefixes:
    sizes = np.diff(prefixes.starts[: len(keep) + 1])
    occurrences = np.flatnonzero(np.repeat(keep, sizes))
    return Prefixes(
        paths=prefixes.paths[keep],
        supports=prefixes.supports[keep],
        starts=np.append(0, sizes[keep].cumsum()),
        positions=prefixes.positions[occurrences],
        origins=prefixes.origins[occurrences],
    )


def _children(data: Endpoints, parents: Prefixes, minimum: int, max_intervals: int) -> Iterator[Prefixes]:
    """Each batch reuses the last one's arrays."""
    scratch = np.empty((5, data.steps.max() + 2), np.int64)
    n_rows = _BATCH_PREFIXES + scratch.shape[1]
    n_cells = _BATCH_OCCURRENCES + 2 * len(data.steps)
    out = Prefixes(
        paths=np.empty((n_rows, parents.paths.shape[1] + 1), np.int64),
        supports=np.empty(n_rows + 1, np.int64),
        starts=np.empty(n_rows + 1, np.int64),
        positions=np.empty(n_cells, np.int64),
        origins=np.empty(n_cells),
    )
    first = 0
    while first < len(parents.paths):
        first, n_children = extend(data, parents, first, minimum, max_intervals, scratch, out)
        yield out._replace(paths=out.paths[:n_children], supports=out.supports[:n_children])
