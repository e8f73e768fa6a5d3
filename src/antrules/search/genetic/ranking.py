"""Rules from best to worst: by non-dominated front, then crowding distance, then effectiveness."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats, Ints, Records
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.vectors import fill
from antrules.search.genetic.trees import ROOT, copy_tree

# Keys sort from low to high. Each front has a band of them: 0 and 1 for its ends, and up to 5 for the most crowded.
_BAND = 8
_MOST_CROWDED = 5
_LAST = 1e9  # the key of a repeat, or of a rule with no effectiveness


class Desk(NamedTuple):
    """Scratch space. After `select`, `fronts` has the front of each rule that was ranked, from 0."""

    order: Ints
    spare: Ints
    keys: Floats
    fronts: Ints
    previous: Ints
    firsts: Ints
    lasts: Ints
    seen: Ints


def new_desk(count: int) -> Desk:
    order, spare, fronts, previous, firsts, lasts = np.zeros((6, count), np.int64)
    return Desk(
        order, spare, np.zeros(count), fronts, previous, firsts, lasts, np.zeros(2 << count.bit_length(), np.int64)
    )


@kernel
def select(trees: Records, scores: Records, best_trees: Records, best_scores: Records, desk: Desk) -> tuple[int, int]:
    """Copy the best rules, in order. Returns how many are distinct and useful, and how many are not blank slots.

    The most effective rule always comes first: it ends the first front, and wins the tie with the other end.
    """
    order = desk.order
    keys = desk.keys
    count = 0
    for rule in range(len(scores)):
        if scores[rule].size:
            order[count] = rule
            keys[rule] = 2 * scores[rule].size - scores[rule].effectiveness
            count += 1
    _sort(order, desk.spare, keys, count)
    n_distinct = _assign_fronts(scores, desk, count)
    _assign_keys(scores, desk, count)
    _sort(order, desk.spare, keys, count)
    for place in range(min(count, len(best_scores))):
        copy_tree(trees[order[place]], ROOT, best_trees[place], ROOT)
        best_scores[place] = scores[order[place]]
    return n_distinct, count


@inline
def _assign_fronts(scores: Records, desk: Desk, count: int) -> int:
    """Rules come smallest first, then most effective. So only a front's latest member can dominate the next."""
    n_fronts = n_distinct = 0
    fill(desk.seen, -1)
    for place in range(count):
        rule = desk.order[place]
        front = 0
        if scores[rule].effectiveness == 0 or _is_repeat(scores, desk.seen, rule):
            desk.fronts[rule] = -1
            continue
        while front < n_fronts and _dominates(scores, desk.lasts[front], rule):
            front += 1
        if front == n_fronts:
            desk.firsts[front] = desk.lasts[front] = rule
            n_fronts += 1
        desk.fronts[rule] = front
        desk.previous[rule] = desk.lasts[front]
        desk.lasts[front] = rule
        n_distinct += 1
    return n_distinct


@inline
def _is_repeat(scores: Records, seen: Ints, rule: int) -> bool:
    pattern = scores[rule].pattern
    mask = len(seen) - 1
    slot = np.int64(pattern & np.uint64(mask))
    while seen[slot] >= 0:
        if scores[seen[slot]].pattern == pattern:
            return True
        slot = (slot + 1) & mask
    seen[slot] = rule
    return False


@inline
def _dominates(scores: Records, earlier: int, later: int) -> bool:
    lead = scores[earlier].effectiveness - scores[later].effectiveness
    return lead > 0 or (lead == 0 and scores[earlier].size < scores[later].size)


@inline
def _assign_keys(scores: Records, desk: Desk, count: int) -> None:
    """In each front: its two ends, the more effective first, then the rest by a crowding of 0 to 2."""
    for place in range(count):
        rule = desk.order[place]
        front = desk.fronts[rule]
        if front < 0:
            desk.keys[rule] = _LAST
            continue
        desk.keys[rule] = _BAND * front + (rule != desk.lasts[front])
        middle = desk.previous[rule]
        first = scores[desk.firsts[front]]
        last = scores[desk.lasts[front]]
        if desk.previous[middle] != middle:
            before = scores[desk.previous[middle]]
            after = scores[rule]
            crowding = 0.0
            if last.size > first.size:
                gain = (after.effectiveness - before.effectiveness) / (last.effectiveness - first.effectiveness)
                crowding = gain + (after.size - before.size) / (last.size - first.size)
            desk.keys[middle] = _BAND * front + _MOST_CROWDED - crowding - 1e-9 * scores[middle].effectiveness


@routine
def _sort(order: Ints, spare: Ints, keys: Floats, count: int) -> None:
    """A stable merge sort, which compiles in a fraction of the time of NumPy's and does not allocate."""
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle = min(start + width, count)
            stop = min(start + 2 * width, count)
            left = start
            right = middle
            for place in range(start, stop):
                if right == stop or (left < middle and keys[order[left]] <= keys[order[right]]):
                    spare[place] = order[left]
                    left += 1
                else:
                    spare[place] = order[right]
                    right += 1
        for place in range(count):
            order[place] = spare[place]
        width *= 2
