"""Grows patterns one endpoint at a time.

Intervals of one label never touch, so a pattern's open labels and its last matched endpoint determine which
intervals are open. An occurrence is therefore one endpoint, and it can look ahead as far as the first end of
an open label. A *step* is `4 * label + 2 * is_end + joins_last_group`.
"""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.kernels.compiler import inline, kernel, routine
from antrules.patterns.constants import NO, YES

ENDS = 2
JOINS = 1


class Endpoints(NamedTuple):
    """Sorted by sequence, time and label."""

    steps: Ints
    times: Floats
    sequence_of: Ints
    sequence_starts: Ints
    near: Flags  # which labels may share a pattern; empty if all may
    max_span: float


class Prefixes(NamedTuple):
    """Unfinished patterns of one length, with their occurrences from `starts[k]` to `starts[k + 1]`."""

    paths: Ints
    supports: Ints
    starts: Ints
    positions: Ints
    origins: Floats  # the latest time at which each occurrence can have begun


@kernel
def extend(
    data: Endpoints, parents: Prefixes, first: int, minimum: int, max_intervals: int, scratch: Ints, out: Prefixes
) -> tuple[int, int]:
    """Extend parents from `first` on, while their children are sure to fit. Return the next, and the children."""
    counts = scratch[0]
    stamps = scratch[1]
    totals = scratch[2]
    cursors = scratch[3]
    is_open = scratch[4]
    n_children = effort = out.starts[0] = 0
    for parent in range(first, len(parents.paths)):
        crowded = out.starts[n_children] + 2 * len(data.steps) > len(out.positions)
        if crowded or n_children + len(counts) > len(out.paths) or effort > 10_000_000:
            return parent, n_children
        path = parents.paths[parent]
        for step in range(len(counts)):
            counts[step] = stamps[step] = totals[step] = cursors[step] = is_open[step] = 0
        n_intervals = 0
        for step in path:
            is_open[step >> 2] = step & ENDS == 0
            n_intervals += step & ENDS == 0
        _look_ahead(data, parents, parent, scratch, out, NO)
        before = n_children
        for step in range(len(counts)):
            effort += 1 + totals[step]
            if counts[step] >= minimum and (step & ENDS or (n_intervals < max_intervals and _near(data, path, step))):
                for depth in range(len(path)):
                    out.paths[n_children, depth] = path[depth]
                out.paths[n_children, len(path)] = step
                out.supports[n_children] = counts[step]
                cursors[step] = out.starts[n_children] + 1
                out.starts[n_children + 1] = out.starts[n_children] + totals[step]
                n_children += 1
        if n_children > before:
            _look_ahead(data, parents, parent, scratch, out, YES)
    return len(parents.paths), n_children


@inline
def _near(data: Endpoints, path: Ints, step: int) -> bool:
    near = True
    for other in path[: len(path) * (len(data.near) > 0)]:
        near &= data.near[other >> 2, step >> 2]
    return near


@routine
def _look_ahead(data: Endpoints, parents: Prefixes, parent: int, scratch: Ints, out: Prefixes, writing: bool) -> None:
    """Count the steps that follow a parent's occurrences, or write those that have a cursor."""
    counts = scratch[0]
    stamps = scratch[1]
    totals = scratch[2]
    cursors = scratch[3]
    is_open = scratch[4]
    stop = parents.starts[parent + 1]
    for at in range(parents.starts[parent], stop):
        last = parents.positions[at]
        origin = parents.origins[at]
        sequence = data.sequence_of[last]
        following = parents.positions[at + 1] if at + 1 < stop else len(data.steps)
        for position in range(last + 1, data.sequence_starts[sequence + 1]):
            time = data.times[position]
            step = data.steps[position]
            if time - origin > data.max_span or (position > following and time > data.times[following]):
                break  # out of reach, or the next occurrence takes over
            closes = step & ENDS != 0
            if closes and not is_open[step >> 2]:
                continue
            step += time == data.times[last]
            if not writing:
                counts[step] += stamps[step] != sequence + 1
                stamps[step] = sequence + 1
                totals[step] += 1
            elif cursors[step]:
                out.positions[cursors[step] - 1] = position
                out.origins[cursors[step] - 1] = origin
                cursors[step] += 1
            if closes:
                break


@kernel
def earliest(data: Endpoints, path: Ints, scratch: Ints, out: Ints) -> None:
    """Write each sequence's lexicographically first occurrence as a row of `out`, or start the row with -1."""
    for sequence in range(len(out)):
        out[sequence, 0] = -1
        for first in range(data.sequence_starts[sequence], data.sequence_starts[sequence + 1]):
            if data.steps[first] == path[0] and _complete(data, path, first, scratch, out[sequence]):
                break
            out[sequence, 0] = -1


@routine
def _complete(data: Endpoints, path: Ints, first: int, failed: Ints, match: Ints) -> bool:
    """Backtracking. Dead ends are remembered: for this start only, if a span makes the start matter."""
    stamp = first + 1 if data.max_span < np.inf else 1
    stop = data.sequence_starts[data.sequence_of[first] + 1]
    match[0] = first
    depth = 1
    position = first
    while 0 < depth < len(path):
        position += 1
        last = match[depth - 1]
        blocked = position >= stop or (position - 1 > last and _closes(path[:depth], data.steps[position - 1]))
        if blocked or data.times[position] - data.times[first] > data.max_span:
            depth -= 1
            failed[depth, last] = stamp
            position = last
        elif data.steps[position] + (data.times[position] == data.times[last]) == path[depth]:
            match[depth] = position
            depth += failed[depth, position] != stamp
    return depth > 0


@inline
def _closes(path: Ints, step: int) -> bool:
    is_open = False
    for earlier in path:
        is_open ^= earlier >> 2 == step >> 2
    return is_open and step & ENDS != 0
