"""Growing a new rule around one badly served row, by FOIL gain under pheromone and chance."""

from typing import Any

import numpy as np

from antrules.kernels.arrays import Bits, Ints
from antrules.kernels.bitsets import count, count_common, flip_bit, intersect
from antrules.kernels.compiler import inline, routine
from antrules.kernels.streams import below, uniform
from antrules.kernels.vectors import copy, fill, whole_total
from antrules.search.engine.lists.polish import limit_length, list_gains, set_test
from antrules.search.engine.lists.slots import MAX_TESTS
from antrules.search.engine.lists.state import Ant, Search
from antrules.search.engine.table import (
    MISSING_BIN,
    OTHER_BIN,
    accept_range,
    add_to_histogram,
    rows_of_test,
    size_of_test,
)

# The two sides of a trail: `<=` or `=`, and `>` or `!=`.
AT_MOST = 0
ABOVE = 1
# A histogram entry holds the gains in its upper half and the losses in its lower half.
_LOSSES = 2**32 - 1
_MAX_STEPS = 12
# A test's score is cut by a random share of up to this.
_CHANCE = 0.5
_SAMPLE_ROWS = 512


@routine
def grow(search: Search, ant: Ant, rule: int, seed_row: int, reach: Bits) -> None:
    """Add tests that hold for the seed row until no covered row loses."""
    draft = ant.draft[0]
    table = search.table
    settings = search.settings
    stored = search.lists.rules[draft.slot, rule]
    covered = ant.spare[0]
    narrowed = ant.spare[1]
    stored.n_tests = stored.n_conditions = 0
    limit_length(search, ant, rule)
    copy(reach, covered)
    for step in range(_MAX_STEPS):
        whole = _fill_histogram(search, ant, stored.answer, covered)
        if step > 0 and whole & _LOSSES == 0:
            return
        column = _choose_test(search, ant, stored.answer, seed_row, whole, ant.masks[0])
        if column < 0:
            return
        rows_of_test(table, column, ant.masks[0], narrowed)
        intersect(covered, narrowed, covered)
        if count_common(covered, table.real_rows) < settings.min_cases or not _narrow(search, ant, rule, column):
            return


@inline
def _fill_histogram(search: Search, ant: Ant, answer: int, covered: Bits) -> int:
    """Returns the total entry. While the rule is still wide, a sample of its rows shows the way well enough."""
    sample = covered
    stride = 1 + count(covered) // _SAMPLE_ROWS
    if stride > 1:
        sample = ant.spare[1]
        fill(sample, np.uint64(0))
        for word in range(below(ant.stream, stride), len(covered), stride):
            sample[word] = covered[word]
    n_rows = list_gains(search, ant, answer, sample)
    amounts = ant.amounts
    for position in range(n_rows):
        amounts[position] = (max(amounts[position], 0) << 32) + max(-amounts[position], 0)
    fill(ant.histograms[0], 0)
    add_to_histogram(search.table, ant.rows[:n_rows], amounts, ant.histograms[0])
    return whole_total(amounts[:n_rows])


@inline
def _foil_gain(part: int, precision: float) -> float:
    """FOIL's gain, with ln(r) replaced by (r - 1) / (r + 1), which ranks much alike at a fraction of the cost."""
    gains = float(part >> 32)
    expected = precision * (gains + float(part & _LOSSES))
    return gains * (gains - expected) / (gains + expected + 1)


@inline
def _choose_test(search: Search, ant: Ant, answer: int, seed_row: int, whole: int, mask: Bits) -> int:
    table = search.table
    trails = search.trails[answer]
    precision = ((whole >> 32) + 1) / ((whole >> 32) + (whole & _LOSSES) + 1)
    best = 0.0
    best_column = -1
    best_side = 0
    best_bin = 0
    for position in range(len(table.columns)):
        column = table.columns[position]
        own_bin = table.bins[seed_row, position] + 0  # now signed
        parts = ant.histograms[0][column.start : column.start + column.n_bins]
        direction = column.direction * table.answer_directions[answer]
        for side in (AT_MOST, ABOVE):
            if own_bin != MISSING_BIN and direction == (1 if side == AT_MOST else -1):
                continue
            if side == ABOVE and not column.is_ordered and not search.settings.negates:
                continue
            gain, chosen_bin = _best_on_side(column, parts, own_bin, side, whole, precision)
            gain *= trails[position, side] * (1 - _CHANCE * uniform(ant.stream))
            if gain > best:
                best = gain
                best_column = position
                best_side = side
                best_bin = chosen_bin
    if best_column >= 0:
        _write_mask(table.columns[best_column], best_side, best_bin, mask)
    return best_column


@inline
def _best_on_side(column: Any, parts: Ints, own_bin: int, side: int, whole: int, precision: float) -> tuple[float, int]:
    if own_bin == MISSING_BIN or (side == AT_MOST and not column.is_ordered):
        can_be_named = side == AT_MOST and own_bin != OTHER_BIN
        return (_foil_gain(parts[own_bin], precision) if can_be_named else 0.0), own_bin
    best = 0.0
    best_bin = 0
    part = whole - parts[MISSING_BIN]
    first = 1
    stop = own_bin
    step = 1
    if not column.is_ordered:
        first = OTHER_BIN + 1
        stop = len(parts)
    elif side == AT_MOST:
        first = len(parts) - 1
        stop = own_bin
        step = -1
    for dropped in range(first, stop, step):
        rest = part - parts[np.uint64(dropped)]
        part = rest if column.is_ordered else part
        gain = _foil_gain(rest, precision)
        if gain > best and dropped != own_bin:
            best = gain
            best_bin = dropped
    return best, best_bin


@inline
def _write_mask(column: Any, side: int, chosen_bin: int, mask: Bits) -> None:
    """The chosen bin is the one named, or the one nearest the seed row that is shut out."""
    if chosen_bin == MISSING_BIN or (side == AT_MOST and not column.is_ordered):
        first = chosen_bin
        last = chosen_bin
    elif side == AT_MOST:
        first = 1
        last = chosen_bin - 1
    else:
        first = chosen_bin + 1 if column.is_ordered else 1
        last = column.n_bins - 1
    accept_range(mask, first, last)
    if side == ABOVE and not column.is_ordered:
        flip_bit(mask, chosen_bin)


@inline
def _narrow(search: Search, ant: Ant, rule: int, column: int) -> bool:
    """Join the new test to the rule, unless that would make it too long."""
    lists = search.lists
    slot = ant.draft[0].slot
    mask = ant.masks[0]
    stored = lists.rules[slot, rule]
    described = search.table.columns[column]
    place = stored.n_tests
    size = stored.n_conditions
    for test in range(stored.n_tests):
        if lists.columns[slot, rule, test] == column:
            place = test
            size = size - size_of_test(described, lists.masks[slot, rule, test])
            intersect(mask, lists.masks[slot, rule, test], mask)
    length = size_of_test(described, mask)
    size += length
    if described.is_ordered and length > 1 and not search.settings.brackets:
        return False
    if size > ant.draft[0].longest or place == MAX_TESTS:
        return False
    set_test(search, ant, rule, place, column, mask)
    stored.n_conditions = size
    return True
