"""Can one more item fit anywhere into a pattern? This decides closed and maximal without storing patterns.

In each supporting sequence the pattern is matched as early and as late as it can be. A new itemset fits
between the early match of one itemset and the late match of the next; an item can join an itemset at any
event between that itemset's own two matches. This is the test of BIDE (Wang and Han), extended to itemsets.
It holds only without timing constraints.
"""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Indices, Ints
from antrules.kernels.compiler import inline, routine
from antrules.patterns.constants import signed
from antrules.patterns.sequences.index import LOW_HALF, Index
from antrules.patterns.sequences.projection import event_of


class Fitting(NamedTuple):
    """One thread's scratch space."""

    items: Ints  # the pattern's items
    bounds: Ints  # where each of its itemsets starts
    early: Indices  # the matched events, stored from each sequence's first event on
    late: Indices
    clock: Ints
    stamps: Ints
    votes: Ints


def new_fitting(index: Index, longest: int) -> Fitting:
    items, bounds = np.empty((2, longest + 16), np.int64)
    early, late = np.empty((2, len(index.sequence_of)), np.uint32)
    stamps, votes = np.zeros((2, index.n_items + 16), np.int64)
    return Fitting(items, bounds, early, late, np.zeros(16, np.int64), stamps, votes)


@routine
def load_pattern(index: Index, fitting: Fitting, steps: Ints) -> int:
    """Prepare to test the pattern that `steps` build, and return its number of itemsets."""
    n_itemsets = 0
    for depth in range(len(steps)):
        joins = steps[depth] >= index.n_items
        fitting.items[depth] = steps[depth] - joins * index.n_items
        fitting.bounds[n_itemsets] = depth
        n_itemsets += not joins
    fitting.bounds[n_itemsets] = len(steps)
    return n_itemsets


@routine
def can_grow(
    index: Index, fitting: Fitting, n_itemsets: int, own: Ints, support: int, needed: int, anchored: bool
) -> bool:
    """Whether one item fits at one place in `needed` of the supporting sequences.

    If `anchored`, it must fit before the earliest match of the last itemset. It then fits into every
    descendant of the pattern too, so none of them is closed.
    """
    matched = -1
    # Even places lie before an itemset, odd ones inside it.
    for place in range(2 * n_itemsets - 2 if anchored else 2 * n_itemsets, -1, -1):
        if place % 2 and not index.has_itemsets:
            continue
        began = fitting.clock[0] + 1
        previous = -1
        unseen = support
        most = 0
        for occurrence in own:
            sequence = signed(index.sequence_of[event_of(index, occurrence)])
            if sequence == previous:
                continue
            if sequence > matched:
                _match(index, fitting, n_itemsets, sequence, anchored)
                matched = sequence
            fitting.clock[0] += 1
            most = max(most, _vote_at(index, fitting, n_itemsets, sequence, place, began))
            previous = sequence
            unseen = unseen - 1
            if most >= needed:
                return True
            if most + unseen < needed:
                break
    return False


@routine
def skips_companion(index: Index, fitting: Fitting, n_itemsets: int, own: Ints) -> bool:
    """Whether the last itemset has passed over an item that always comes with it, and so can never close."""
    itemset = fitting.items[fitting.bounds[n_itemsets - 1] : fitting.bounds[n_itemsets]]
    began = fitting.clock[0] + 1
    for seen in range(len(own)):
        fitting.clock[0] += 1
        if _vote_beside(index, fitting, event_of(index, own[seen]), itemset, itemset[-1], began) <= seen:
            return False
    return True


@routine
def _match(index: Index, fitting: Fitting, n_itemsets: int, sequence: int, anchored: bool) -> None:
    first = index.sequence_starts[sequence]
    stop = index.sequence_starts[sequence + 1]
    event = first - 1
    for number in range(n_itemsets):
        itemset = fitting.items[fitting.bounds[number] : fitting.bounds[number + 1]]
        event = _seek(index, itemset, signed(index.event_starts[event + 1]), 1)
        fitting.early[first + number] = event
    event = event + 1 if anchored else stop
    for number in range(n_itemsets - 1, -1, -1):
        itemset = fitting.items[fitting.bounds[number] : fitting.bounds[number + 1]]
        event = _seek(index, itemset, signed(index.event_starts[event]) - 1, -1)
        fitting.late[first + number] = event


@inline
def _seek(index: Index, itemset: Ints, position: int, direction: int) -> int:
    """The nearest event that holds the itemset. There is one, as the sequence supports the pattern."""
    while True:
        token = index.tokens[np.uint64(position)]
        if token & LOW_HALF == itemset[0] and _holds(index, position, itemset):
            return token >> 32
        position += direction


@inline
def _holds(index: Index, position: int, itemset: Ints) -> bool:
    """Whether the event of the token at `position` holds the itemset, from that token on."""
    event = index.tokens[np.uint64(position)] & ~LOW_HALF
    for item in itemset:
        while index.tokens[np.uint64(position)] < event | item:
            position += 1
        if index.tokens[np.uint64(position)] != event | item:
            return False
    return True


@inline
def _vote_at(index: Index, fitting: Fitting, n_itemsets: int, sequence: int, place: int, began: int) -> int:
    """Vote for the items that fit at one place in one sequence, and return the most votes among them."""
    first = index.sequence_starts[sequence]
    stop = index.sequence_starts[sequence + 1]
    number = place // 2
    most = 0
    if place % 2:
        itemset = fitting.items[fitting.bounds[number] : fitting.bounds[number + 1]]
        for event in range(fitting.early[first + number], fitting.late[first + number] + 1):
            start = signed(index.event_starts[event])
            if index.event_starts[event + 1] - start > len(itemset) and _holds(index, start, itemset):
                most = max(most, _vote_beside(index, fitting, event, itemset, index.n_items, began))
        return most
    after = fitting.early[first + number - 1] + 1 if number else first
    before = signed(fitting.late[first + number]) if number < n_itemsets else stop
    for token in index.tokens[index.event_starts[after] : index.event_starts[before]]:
        most = max(most, _vote(fitting, token & LOW_HALF, began))
    return most


@routine
def _vote_beside(index: Index, fitting: Fitting, event: int, itemset: Ints, below: int, began: int) -> int:
    """Vote for the event's other items, up to `below`."""
    most = passed = 0
    for token in index.tokens[index.event_starts[event] : index.event_starts[event + 1]]:
        item = token & LOW_HALF
        if passed < len(itemset) and item == itemset[passed]:
            passed += 1
        elif item < below:
            most = max(most, _vote(fitting, item, began))
    return most


@inline
def _vote(fitting: Fitting, item: int, began: int) -> int:
    """An item gets one vote per tick of the clock."""
    slot = np.uint64(item)
    last_seen = fitting.stamps[slot]
    votes = (fitting.votes[slot] & -signed(last_seen >= began)) + (last_seen != fitting.clock[0])
    fitting.votes[slot] = votes
    fitting.stamps[slot] = fitting.clock[0]
    return votes
