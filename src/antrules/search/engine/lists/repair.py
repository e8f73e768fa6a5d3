"""Keeping an ant's list within the user's limits, so that the colony compares only lists that are allowed."""

from antrules.kernels.bitsets import count_common, has_bit, intersect, list_rows
from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import copy
from antrules.search.engine.lists.slots import head_of, move_rule, remove_rule
from antrules.search.engine.lists.state import Ant, Search

_NONE = -1


@routine
def find_reach(search: Search, ant: Ant, start: int) -> None:
    """Work out which rows reach each position after `start`."""
    lists = search.lists
    slot = ant.draft[0].slot
    copy(search.table.all_rows, ant.reach[0])
    for position in range(start, head_of(lists, slot).n_rules):
        before = ant.reach[position]
        after = ant.reach[position + 1]
        cover = lists.covers[slot, lists.order[slot, position]]
        for word in range(len(after)):
            after[word] = before[word] & ~cover[word]


@routine
def enforce_limits(search: Search, ant: Ant) -> None:
    """Drop rules that decide too few real rows. A rule whose risk is out of order sinks, or else goes too."""
    lists = search.lists
    slot = ant.draft[0].slot
    position = 0
    swaps_left = 2 * head_of(lists, slot).n_rules
    while True:
        find_reach(search, ant, position)
        position = _first_too_small(search, ant)
        can_sink = False
        if position == _NONE and search.table.risk.shape[1] > 0:
            position = _last_out_of_order(search, ant)
            can_sink = swaps_left > 0 and position + 1 < head_of(lists, slot).n_rules
        if position == _NONE:
            return
        if can_sink and _direction(search, ant, position) == _direction(search, ant, position + 1):
            move_rule(lists, slot, position, position + 1)
            swaps_left -= 1
        else:
            remove_rule(lists, slot, position)


@inline
def _first_too_small(search: Search, ant: Ant) -> int:
    lists = search.lists
    slot = ant.draft[0].slot
    decided = ant.spare[0]
    for position in range(head_of(lists, slot).n_rules):
        intersect(lists.covers[slot, lists.order[slot, position]], ant.reach[position], decided)
        if count_common(decided, search.table.real_rows) < search.settings.min_cases:
            return position
    return _NONE


@inline
def _direction(search: Search, ant: Ant, position: int) -> int:
    slot = ant.draft[0].slot
    return search.table.answer_directions[search.lists.rules[slot, search.lists.order[slot, position]].answer]


@routine
def _last_out_of_order(search: Search, ant: Ant) -> int:
    """A rule that bounds a monotone column needs the highest risk from there on, or if it is a safe one, the lowest."""
    n_rules = head_of(search.lists, ant.draft[0].slot).n_rules
    lowest = highest = _risk(search, ant, n_rules)
    for position in range(n_rules - 1, -1, -1):
        risk = _risk(search, ant, position)
        is_in_order = risk >= highest if _direction(search, ant, position) > 0 else risk <= lowest
        if not is_in_order and _bounds_monotone_column(search, ant, position):
            return position
        lowest = min(lowest, risk)
        highest = max(highest, risk)
    return _NONE


@routine
def _risk(search: Search, ant: Ant, position: int) -> float:
    lists = search.lists
    slot = ant.draft[0].slot
    table = search.table
    decided = ant.spare[0]
    intersect(ant.reach[position], table.real_rows, decided)
    if position < head_of(lists, slot).n_rules:
        intersect(decided, lists.covers[slot, lists.order[slot, position]], decided)
    safe = search.settings.safe_prior
    risky = search.settings.risky_prior
    for row in ant.rows[: list_rows(decided, ant.rows)]:
        safe += table.risk[0, row]
        risky += table.risk[1, row]
    return risky / (safe + risky)


@inline
def _bounds_monotone_column(search: Search, ant: Ant, position: int) -> bool:
    lists = search.lists
    slot = ant.draft[0].slot
    rule = lists.order[slot, position]
    for test in range(lists.rules[slot, rule].n_tests):
        column = search.table.columns[lists.columns[slot, rule, test]]
        mask = lists.masks[slot, rule, test]
        if column.direction != 0 and has_bit(mask, 1) != has_bit(mask, column.n_bins - 1):
            return True
    return False
