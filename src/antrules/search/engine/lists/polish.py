"""Improving one rule while the rest of the list stays fixed.

A row that reaches the rule gains what it pays for the rule's answer, less what it would pay further down. One
histogram of those gains then scores every test that could be added, and one more for each test present scores
everything that could replace it.
"""

import numpy as np

from antrules.kernels.arrays import Bits, Ints
from antrules.kernels.bitsets import ONE, ZERO, count_common, intersect
from antrules.kernels.compiler import inline, routine
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.vectors import copy, fill, whole_total
from antrules.search.engine.lists.best_test import best_gain, best_test
from antrules.search.engine.lists.slots import MAX_TESTS, head_of
from antrules.search.engine.lists.state import Ant, Search
from antrules.search.engine.table import add_to_histogram, rows_of_test, size_of_test
from antrules.search.shared.colony import must_stop

NO_COLUMN = -1


@routine
def polish(search: Search, ant: Ant, rule: int, reach: Bits) -> int:
    """Apply the best change until none pays. Returns what the rule gains, before its price."""
    draft = ant.draft[0]
    lists = search.lists
    stored = lists.rules[draft.slot, rule]
    covered = ant.spare[0]
    limit_length(search, ant, rule)
    while True:
        update_cover(search, ant, rule)
        intersect(lists.covers[draft.slot, rule], reach, covered)
        if search.settings.relabels:
            _relabel(search, ant, rule, covered)
        n_rows = list_gains(search, ant, stored.answer, covered)
        gain = whole_total(ant.amounts[:n_rows])
        if not search.settings.polishes or must_stop(search.board):
            return gain
        fill(ant.histograms[0], 0)
        add_to_histogram(search.table, ant.rows[:n_rows], ant.amounts, ant.histograms[0])
        draft.gain = gain
        draft.test = -1
        _mark_columns(search, ant, rule, True)
        if stored.n_tests < MAX_TESTS and stored.n_conditions < draft.longest:
            _try_columns(search, ant, rule, stored.n_tests, 0, ant.histograms[0], covered)
        for test in range(stored.n_tests):
            _try_without(search, ant, rule, test, gain, reach)
        _mark_columns(search, ant, rule, False)
        if draft.test < 0:
            return gain
        set_test(search, ant, rule, draft.test, draft.column, ant.masks[1])


@routine
def limit_length(search: Search, ant: Ant, rule: int) -> None:
    """Work out how many conditions the rule may have, beside those of the other rules."""
    draft = ant.draft[0]
    room = search.settings.max_size
    for position in range(head_of(search.lists, draft.slot).n_rules):
        other = search.lists.order[draft.slot, position]
        if other != rule:
            room -= search.lists.rules[draft.slot, other].n_conditions
    draft.longest = min(room, search.settings.max_conditions)


@routine
def update_cover(search: Search, ant: Ant, rule: int) -> None:
    """Work out the rows of each of the rule's tests, the rule's cover and its size."""
    lists = search.lists
    slot = ant.draft[0].slot
    table = search.table
    stored = lists.rules[slot, rule]
    cover = lists.covers[slot, rule]
    copy(table.all_rows, cover)
    stored.n_conditions = 0
    for test in range(stored.n_tests):
        column = lists.columns[slot, rule, test]
        mask = lists.masks[slot, rule, test]
        rows_of_test(table, column, mask, ant.test_rows[test])
        intersect(cover, ant.test_rows[test], cover)
        stored.n_conditions += size_of_test(table.columns[column], mask)


@routine
def set_test(search: Search, ant: Ant, rule: int, test: int, column: int, mask: Bits) -> None:
    """Replace a test, add one past the last, or with NO_COLUMN remove one."""
    lists = search.lists
    slot = ant.draft[0].slot
    stored = lists.rules[slot, rule]
    columns = lists.columns[slot, rule]
    masks = lists.masks[slot, rule]
    if column == NO_COLUMN:
        stored.n_tests -= 1
        columns[test] = columns[stored.n_tests]
        copy(masks[stored.n_tests], masks[test])
    else:
        stored.n_tests = max(stored.n_tests, test + 1)
        columns[test] = column
        copy(mask, masks[test])


@routine
def list_gains(search: Search, ant: Ant, answer: int, rows: Bits) -> int:
    """List the rows to which the answer makes a difference, with that difference, and return how many."""
    payoffs = search.table.payoffs[answer]
    paid = ant.paid
    listed = ant.rows
    amounts = ant.amounts
    n_listed = np.uint64(0)
    for word in range(len(rows)):
        rest = rows[word]
        while rest != ZERO:
            row = np.uint64(64 * word + lowest_bit(rest))
            listed[n_listed] = row
            amounts[n_listed] = payoffs[row] - paid[row]
            n_listed += np.uint64(payoffs[row] != paid[row])
            rest &= rest - ONE
    return np.int64(n_listed)  # type: ignore[return-value]


@inline
def _mark_columns(search: Search, ant: Ant, rule: int, is_used: bool) -> None:
    slot = ant.draft[0].slot
    for test in range(search.lists.rules[slot, rule].n_tests):
        ant.is_used[search.lists.columns[slot, rule, test]] = is_used


@inline
def _try_without(search: Search, ant: Ant, rule: int, test: int, gain: int, reach: Bits) -> None:
    """Consider removing a test, or replacing it."""
    draft = ant.draft[0]
    lists = search.lists
    others = ant.spare[1]
    kept_out = ant.spare[2]
    stored = lists.rules[draft.slot, rule]
    column = lists.columns[draft.slot, rule, test]
    copy(reach, others)
    for other in range(stored.n_tests):
        if other != test:
            intersect(others, ant.test_rows[other], others)
    own_rows = ant.test_rows[test]
    for word in range(len(others)):
        kept_out[word] = others[word] & ~own_rows[word]
    n_rows = list_gains(search, ant, stored.answer, kept_out)
    freed = size_of_test(search.table.columns[column], lists.masks[draft.slot, rule, test])
    without = gain + whole_total(ant.amounts[:n_rows]) + freed * draft.price
    if stored.n_tests > 1 and without > draft.gain:
        draft.gain = without
        draft.test = test
        draft.column = NO_COLUMN
    copy(ant.histograms[0], ant.histograms[1])
    add_to_histogram(search.table, ant.rows[:n_rows], ant.amounts, ant.histograms[1])
    ant.is_used[column] = False
    _try_columns(search, ant, rule, test, freed, ant.histograms[1], others)
    ant.is_used[column] = True


@routine
def _try_columns(search: Search, ant: Ant, rule: int, test: int, freed: int, histogram: Ints, rows: Bits) -> None:
    """Consider the best test of each unused column in one place of the rule, where `freed` conditions stood."""
    draft = ant.draft[0]
    table = search.table
    mask = ant.masks[0]
    stored = search.lists.rules[draft.slot, rule]
    refund = freed * draft.price
    room = draft.longest - stored.n_conditions + freed
    for position in range(len(table.columns)):
        column = table.columns[position]
        gains = histogram[column.start : column.start + column.n_bins]
        if best_gain(column, gains, draft.price) + refund <= draft.gain or ant.is_used[position]:
            continue
        direction = column.direction * table.answer_directions[stored.answer]
        gain = best_test(column, gains, draft.price, room, direction, search.settings, mask) + refund
        if gain > draft.gain and _leaves_enough(search, ant, position, mask, rows):
            draft.gain = gain
            draft.test = test
            draft.column = position
            copy(mask, ant.masks[1])


@inline
def _leaves_enough(search: Search, ant: Ant, column: int, mask: Bits, rows: Bits) -> bool:
    left = ant.spare[2]
    rows_of_test(search.table, column, mask, left)
    intersect(left, rows, left)
    return count_common(left, search.table.real_rows) >= search.settings.min_cases


@routine
def _relabel(search: Search, ant: Ant, rule: int, covered: Bits) -> None:
    """Move to a neighbouring answer while that pays: risk levels are in order."""
    stored = search.lists.rules[ant.draft[0].slot, rule]
    directions = search.table.answer_directions
    best = whole_total(ant.amounts[: list_gains(search, ant, stored.answer, covered)])
    for step in (-1, 1):
        while 0 <= stored.answer + step < len(directions):
            gain = whole_total(ant.amounts[: list_gains(search, ant, stored.answer + step, covered)])
            if gain <= best or directions[stored.answer + step] != directions[stored.answer]:
                break
            best = gain
            stored.answer = stored.answer + step
