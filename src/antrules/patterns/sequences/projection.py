"""Where a pattern occurs, and where its extensions do.

A *step* extends a pattern: step `item` appends a new itemset, and `n_items + item` joins the last one.
An *occurrence* is packed as `limit << 32 | position`: the token that the pattern's last item matched, and the
first event out of reach. Occurrences are kept in rising order. Each looks ahead only as far as the next one's
window, which reaches at least as far, so no token is visited twice.
"""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bytes, Ints
from antrules.kernels.compiler import inline, routine
from antrules.patterns.constants import signed
from antrules.patterns.sequences.index import END_OF_TOKENS, LOW_HALF, Index

# Constant flags, so that each use of the scan is compiled without the cases it does not need.
_COUNTING = signed(1)
_PLAIN = signed(2)
_WINDOWED = signed(4)
_DELIVERING = signed(0)


class Tally(NamedTuple):
    """One thread's counts per step. Stamps only rise, so nothing is cleared between patterns."""

    clock: Ints
    stamps: Ints  # the scan and sequence that last saw the step
    counts: Ints  # sequences << 32 | occurrences
    frequent: Ints  # the steps that reached the minimum
    cursors: Ints  # where a wanted step's next occurrence goes; 0 for the others
    kept: Bytes  # the items that `shrink` keeps


def new_tally(n_items: int) -> Tally:
    stamps, counts, frequent, cursors = np.zeros((4, 2 * n_items + 16), np.int64)
    return Tally(np.zeros(16, np.int64), stamps, counts, frequent, cursors, np.zeros(n_items + 64, np.uint8))


@routine
def seed(index: Index, item: int, occurrences: Ints, first: int) -> int:
    """Write the occurrences of a one-item pattern from `first` on, and return where they stop."""
    stop = first
    previous = -1
    for position in index.item_tokens[index.item_starts[item] : index.item_stops[item]]:
        event = np.uint64(index.tokens[position] >> 32)
        sequence = signed(index.sequence_of[event])
        limit = signed(index.span_stops[event]) if index.windowed else index.sequence_starts[sequence + 1]
        occurrences[np.uint64(stop)] = limit << 32 | signed(position)
        stop += (sequence != previous) | _always_matters(index, signed(position))
        previous = sequence
    return stop


@routine
def count_steps(index: Index, tally: Tally, own: Ints, minimum: int) -> tuple[int, int]:
    """Count every step from the occurrences `own`. Return how many are frequent, and the tokens visited."""
    if not (index.has_itemsets or index.windowed):
        return _scan(index, tally, own, own, minimum, _COUNTING | _PLAIN)
    if index.windowed:
        return _scan(index, tally, own, own, minimum, _COUNTING | _WINDOWED)
    return _scan(index, tally, own, own, minimum, _COUNTING)


@routine
def deliver(index: Index, tally: Tally, own: Ints, occurrences: Ints) -> None:
    """Write the occurrences of every step that has a cursor."""
    if not (index.has_itemsets or index.windowed):
        _scan(index, tally, own, occurrences, signed(0), _DELIVERING | _PLAIN)
    elif index.windowed:
        _scan(index, tally, own, occurrences, signed(0), _DELIVERING | _WINDOWED)
    else:
        _scan(index, tally, own, occurrences, signed(0), _DELIVERING)


@routine
def shrink(index: Index, tally: Tally, own: Ints, top: int) -> int:
    """Copy the kept tokens in reach of `own` to `top`, point `own` at them, and return the new top."""
    tokens = index.tokens
    for at in range(len(own)):
        position = own[at] & LOW_HALF
        limit = own[at] & ~LOW_HALF
        until = limit
        if (index.has_itemsets or index.expiring) and at + 1 < len(own):
            until = min(until, tokens[np.uint64(own[at + 1] & LOW_HALF)])
        own[at] = limit | top
        tokens[np.uint64(top)] = tokens[np.uint64(position)]
        top += 1
        position += 1
        while tokens[np.uint64(position)] < until:
            token = tokens[np.uint64(position)]
            tokens[np.uint64(top)] = token
            top += tally.kept[np.uint64(token & LOW_HALF)]
            position += 1
    tokens[top] = END_OF_TOKENS
    return top + 1


@inline
def event_of(index: Index, occurrence: int) -> int:
    return index.tokens[np.uint64(occurrence & LOW_HALF)] >> 32


@inline
def _scan(index: Index, tally: Tally, own: Ints, out: Ints, minimum: int, mode: int) -> tuple[int, int]:
    counting = mode & _COUNTING != 0
    plain = mode & _PLAIN != 0
    windowed = mode & _WINDOWED != 0
    tokens = index.tokens
    began = tally.clock[0] + 1
    tally.clock[0] = began + len(index.sequence_of)
    n_frequent = visited = 0
    for at in range(len(own)):
        position = (own[at] & LOW_HALF) + 1
        limit = own[at] & ~LOW_HALF
        stamp = began + (limit >> 32)
        until = limit
        visited -= position
        if not plain:
            event = event_of(index, own[at])
            if windowed:
                stamp = began + signed(index.sequence_of[np.uint64(event)])
            while tokens[np.uint64(position)] >> 32 == event:
                step = index.n_items + (tokens[np.uint64(position)] & LOW_HALF)
                if counting:
                    n_frequent = _count(tally, step, stamp, began, minimum, n_frequent)
                else:
                    _place(tally, step, stamp, limit | position, _always_matters(index, position), out)
                position += 1
            if windowed:
                position, until = _window(index, own, at, event, position)
            elif at + 1 < len(own):
                until = min(until, tokens[np.uint64(own[np.uint64(at + 1)] & LOW_HALF)] | LOW_HALF)
        while tokens[np.uint64(position)] < until:
            step = tokens[np.uint64(position)] & LOW_HALF
            if counting:
                n_frequent = _count(tally, step, stamp, began, minimum, n_frequent)
            else:
                _place(tally, step, stamp, limit | position, not plain and _always_matters(index, position), out)
            position += 1
        visited += position
    return n_frequent, visited


@inline
def _window(index: Index, own: Ints, at: int, event: int, position: int) -> tuple[int, int]:
    """The first position that can start a new itemset after `own[at]`, and a bound on the tokens that can."""
    stop = min(own[at] >> 32, signed(index.closes[event]))
    if at + 1 < len(own):
        stop = min(stop, signed(index.opens[event_of(index, own[np.uint64(at + 1)])]))
    while index.tokens[np.uint64(position)] >> 32 < min(stop, signed(index.opens[event])):
        position += 1
    return position, stop << 32


@inline
def _always_matters(index: Index, position: int) -> bool:
    """Whether an occurrence that is not its sequence's first can lead to anything that the first cannot."""
    joinable = (index.tokens[np.uint64(position)] ^ index.tokens[np.uint64(position + 1)]) >> 32 == 0
    return joinable | index.expiring


@inline
def _count(tally: Tally, step: int, stamp: int, began: int, minimum: int, n_frequent: int) -> int:
    slot = np.uint64(step)
    last_seen = tally.stamps[slot]
    new_sequence = signed(last_seen != stamp)
    count = (tally.counts[slot] & -signed(last_seen >= began)) + (new_sequence << 32) + 1
    tally.counts[slot] = count
    tally.stamps[slot] = stamp
    if (count >> 32) * new_sequence == minimum:
        tally.frequent[n_frequent] = step
        return n_frequent + 1
    return n_frequent


@inline
def _place(tally: Tally, step: int, stamp: int, occurrence: int, even_if_later: bool, out: Ints) -> None:
    slot = np.uint64(step)
    cursor = tally.cursors[slot]
    if (cursor != 0) & ((tally.stamps[slot] != stamp) | even_if_later):
        out[np.uint64(cursor)] = occurrence
        tally.cursors[slot] = cursor + 1
        tally.stamps[slot] = stamp
