"""One ant's work on its copy of the list: break part of it, add rules while they pay, and polish."""

import math

import numpy as np

from antrules.kernels.arrays import Bits
from antrules.kernels.bitsets import ONE, ZERO, count_common, has_bit, intersect
from antrules.kernels.compiler import inline, routine
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.streams import below, uniform
from antrules.kernels.vectors import copy, fill, whole_total
from antrules.search.engine.lists.growth import grow
from antrules.search.engine.lists.polish import list_gains, polish
from antrules.search.engine.lists.repair import enforce_limits, find_reach
from antrules.search.engine.lists.slots import head_of, insert_free_rule, move_rule, remove_rule
from antrules.search.engine.lists.state import Ant, ColonySettings, Search
from antrules.search.shared.colony import must_stop

# A rule costs this many conditions, on top of its own.
RULE_PRICE = 0.5
# An ant gives up after this many new rules in a row that do not pay.
_PATIENCE = 3
_PATIENCE_PER_RULE = 0.3


@inline
def marginal_price(settings: ColonySettings, length: float) -> float:
    return settings.price + settings.taper / (3 + length)


@routine
def rebuild(search: Search, ant: Ant, disturbs: bool) -> None:
    draft = ant.draft[0]
    lists = search.lists
    head = head_of(lists, draft.slot)
    draft.price = max(1, int(marginal_price(search.settings, head.n_conditions + RULE_PRICE * head.n_rules)))
    fill(ant.touched, ZERO)
    if disturbs:
        _disturb(search, ant)
    else:
        copy(search.table.all_rows, ant.touched)
    find_reach(search, ant, 0)
    _sweep(search, ant, False)
    n_failures = 0
    while n_failures < _PATIENCE + _PATIENCE_PER_RULE * head.n_rules:
        if head.n_rules == search.settings.max_rules or must_stop(search.board):
            break
        n_failures = 0 if _add_rule(search, ant) else n_failures + 1
    _sweep(search, ant, True)
    score_list(search, ant)


@routine
def score_list(search: Search, ant: Ant) -> None:
    """Drop the rules that break a limit, give the default its best answer, and record what the list is worth."""
    slot = ant.draft[0].slot
    table = search.table
    head = head_of(search.lists, slot)
    enforce_limits(search, ant)
    _sweep(search, ant, False)
    best_gain = 0
    for answer in range(len(table.payoffs)):
        gain = whole_total(ant.amounts[: list_gains(search, ant, answer, ant.reach[head.n_rules])])
        if gain > best_gain:
            best_gain = gain
            head.default = answer
    head.payoff = whole_total(ant.paid) + best_gain  # type: ignore[arg-type]
    head.n_conditions = 0
    for position in range(head.n_rules):
        head.n_conditions += search.lists.rules[slot, search.lists.order[slot, position]].n_conditions
    length = head.n_conditions + RULE_PRICE * head.n_rules
    head.score = head.payoff - search.settings.price * length - search.settings.taper * math.log(1 + length / 3)


@inline
def _disturb(search: Search, ant: Ant) -> None:
    lists = search.lists
    slot = ant.draft[0].slot
    stream = ant.stream
    head = head_of(lists, slot)
    chance = uniform(stream)
    if chance < 0.15 or head.n_rules == 0:
        head.default = search.table.best_answers[below(stream, len(ant.paid))]
        copy(search.table.all_rows, ant.touched)
    if head.n_rules > 1 and chance > 0.85:
        position = below(stream, head.n_rules)
        _touch(ant, lists.covers[slot, lists.order[slot, position]])
        move_rule(lists, slot, position, below(stream, head.n_rules))
        return
    for _ in range(min(head.n_rules, 1 + below(stream, 2))):
        position = below(stream, head.n_rules)
        _touch(ant, lists.covers[slot, lists.order[slot, position]])
        remove_rule(lists, slot, position)


@inline
def _touch(ant: Ant, rows: Bits) -> None:
    touched = ant.touched
    for word in range(len(rows)):
        touched[word] |= rows[word]


@routine
def _pay(search: Search, ant: Ant, answer: int, rows: Bits) -> None:
    payoffs = search.table.payoffs[answer]
    paid = ant.paid
    for word in range(len(rows)):
        rest = rows[word]
        while rest != ZERO:
            row = np.uint64(64 * word + lowest_bit(rest))
            paid[row] = payoffs[row]
            rest &= rest - ONE


@routine
def _sweep(search: Search, ant: Ant, polishes: bool) -> None:
    """Work out what each row pays, from the last rule to the first, so that each rule sees what lies below it."""
    lists = search.lists
    draft = ant.draft[0]
    decided = ant.spare[0]
    copy(search.table.payoffs[head_of(lists, draft.slot).default], ant.paid)
    for position in range(head_of(lists, draft.slot).n_rules - 1, -1, -1):
        rule = lists.order[draft.slot, position]
        reach = ant.reach[position]
        stored = lists.rules[draft.slot, rule]
        cover = lists.covers[draft.slot, rule]
        if not polishes:
            intersect(cover, reach, decided)
            _pay(search, ant, stored.answer, decided)
        elif _is_worth_polishing(ant, cover) and not _pays(ant, polish(search, ant, rule, reach), stored.n_conditions):
            remove_rule(lists, draft.slot, position)
        else:
            _pay(search, ant, stored.answer, cover)


@inline
def _is_worth_polishing(ant: Ant, cover: Bits) -> bool:
    """A rule far from every change is polished only now and then."""
    return count_common(cover, ant.touched) > 0 or uniform(ant.stream) < 0.1


@inline
def _pays(ant: Ant, gain: int, size: int) -> bool:
    return gain > ant.draft[0].price * (size + RULE_PRICE)


@inline
def _add_rule(search: Search, ant: Ant) -> bool:
    lists = search.lists
    slot = ant.draft[0].slot
    row = _draw_seed_row(search, ant)
    if row < 0:
        return False
    n_rules = head_of(lists, slot).n_rules
    catcher = 0
    while catcher < n_rules and has_bit(ant.reach[catcher + 1], row):
        catcher += 1
    position = catcher if uniform(ant.stream) < 0.5 else below(ant.stream, catcher + 1)
    rule = lists.order[slot, n_rules]
    reach = ant.reach[position]
    stored = lists.rules[slot, rule]
    decided = ant.spare[0]
    stored.answer = _draw_answer(search, ant, row)
    grow(search, ant, rule, row, reach)
    if stored.n_tests == 0 or not _pays(ant, polish(search, ant, rule, reach), stored.n_conditions):
        return False
    intersect(lists.covers[slot, rule], reach, decided)
    _pay(search, ant, stored.answer, decided)
    _touch(ant, decided)
    insert_free_rule(lists, slot, position)
    find_reach(search, ant, position)
    return True


@inline
def _draw_answer(search: Search, ant: Ant, row: int) -> int:
    """The row's best class, or any level of risk that would suit it better than its present one."""
    payoffs = search.table.payoffs
    while search.settings.relabels:
        answer = below(ant.stream, len(payoffs))
        if payoffs[answer, row] > ant.paid[row]:
            return answer
    return np.int64(search.table.best_answers[row])  # type: ignore[return-value]


@inline
def _draw_seed_row(search: Search, ant: Ant) -> int:
    """Of the next few badly served rows from a random start, one in proportion to its loss. Rows are shuffled."""
    table = search.table
    paid = ant.paid
    row = below(ant.stream, len(paid))
    chosen = -1
    total = 0
    n_found = 0
    for _ in range(len(paid)):
        row = row + 1 if row + 1 < len(paid) else 0
        loss = table.payoffs[table.best_answers[row], row] - paid[row]
        if loss > 0:
            total += loss
            n_found += 1
            chosen = row if uniform(ant.stream) * total < loss else chosen
            if n_found == 8:
                break
    return chosen
