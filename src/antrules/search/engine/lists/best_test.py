"""The test of one column that pays best, given what each of its bins would gain."""

from typing import Any

from antrules.kernels.arrays import Bits, Ints
from antrules.kernels.bitsets import flip_bit, has_bit
from antrules.kernels.compiler import inline, routine
from antrules.search.engine.table import MISSING_BIN, OTHER_BIN, accept_range

NOTHING = -(2**60)


@inline
def best_gain(column: Any, gains: Ints, price: int) -> int:
    """What the best test gains after its price, ignoring limits. This runs for every column, so it has no branches."""
    total = 0
    if column.is_ordered:
        lowest = highest = between = 0
        for position in range(1, len(gains)):
            total += gains[position]
            between = max(between, total - lowest)
            lowest = min(lowest, total)
            highest = max(highest, total)
        return max(gains[MISSING_BIN], highest, total - lowest, between - price) - price
    named = excluded = 0
    for position in range(OTHER_BIN + 1, len(gains)):
        total += gains[position]
        named += max(0, gains[position] - price)
        excluded += max(0, -gains[position] - price)
    return max(gains[MISSING_BIN] - price, named, total + gains[OTHER_BIN] + excluded)


@routine
def best_test(column: Any, gains: Ints, price: int, room: int, direction: int, allowed: Any, mask: Bits) -> int:
    """Write the best test of at most `room` conditions, and return its gain after their price.

    A positive `direction` allows only lower bounds, and a negative one only upper bounds. `allowed` says whether
    the test may be a negation (`negates`) or an interval (`brackets`).
    """
    known = 0
    for position in range(1, len(gains)):
        known += gains[position]
    if column.is_ordered:
        gain = _best_range(gains, known, price, room > 1 and direction == 0 and allowed.brackets, direction, mask)
    elif allowed.negates:
        gain = _best_levels(gains, known, price, room, mask)
    else:
        gain = _pick_levels(gains, 1, price, room, mask)
    if max(known, gains[MISSING_BIN]) - price <= gain:
        return gain
    if known > gains[MISSING_BIN]:
        accept_range(mask, 1, len(gains) - 1)
    else:
        accept_range(mask, MISSING_BIN, MISSING_BIN)
    return max(known, gains[MISSING_BIN]) - price


@inline
def _best_range(gains: Ints, known: int, price: int, two_sided: bool, direction: int, mask: Bits) -> int:
    top = len(gains) - 1
    best = NOTHING
    first = 1
    last = top
    total = 0
    lowest = -NOTHING
    after_lowest = 0
    for cut in range(1, top):
        total += gains[cut]
        if direction <= 0 and total - price > best:
            best = total - price
            first = 1
            last = cut
        if direction >= 0 and known - total - price > best:
            best = known - total - price
            first = cut + 1
            last = top
        if two_sided and total - lowest - 2 * price > best:
            best = total - lowest - 2 * price
            first = after_lowest
            last = cut
        if total < lowest:
            lowest = total
            after_lowest = cut + 1
    first = first if first == 1 else _middle_of_gap(gains, first - 1, last - 1) + 1
    accept_range(mask, first, last if last == top else max(first, _middle_of_gap(gains, last, top - 1)))
    return best


@inline
def _middle_of_gap(gains: Ints, cut: int, highest: int) -> int:
    """Bins that gain nothing leave a choice of cuts. The middle one is furthest from both sides."""
    last = cut
    while last < highest and gains[last + 1] == 0:
        last += 1
    return (cut + last + 1) // 2


@inline
def _best_levels(gains: Ints, known: int, price: int, room: int, mask: Bits) -> int:
    excluding = known + _pick_levels(gains, -1, price, room, mask)
    naming = _pick_levels(gains, 1, price, room, mask)
    if naming >= excluding:
        return naming
    _pick_levels(gains, -1, price, room, mask)
    for level in range(OTHER_BIN, len(gains)):
        flip_bit(mask, level)
    return excluding


@routine
def _pick_levels(gains: Ints, sign: int, price: int, room: int, mask: Bits) -> int:
    """Mark the levels whose signed gain covers their price, the best first if they do not all fit."""
    accept_range(mask, 1, 0)
    total = n_levels = 0
    for level in range(OTHER_BIN + 1, len(gains)):
        if sign * gains[level] > price:
            flip_bit(mask, level)
            total += sign * gains[level] - price
            n_levels += 1
    for _ in range(n_levels - room):
        weakest = -1
        for level in range(OTHER_BIN + 1, len(gains)):
            if has_bit(mask, level) and (weakest < 0 or sign * gains[level] < sign * gains[weakest]):
                weakest = level
        flip_bit(mask, weakest)
        total -= sign * gains[weakest] - price
    return total if n_levels > 0 else NOTHING
