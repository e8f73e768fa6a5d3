"""Numbered slots that each hold one rule list. Rules stay where they are stored, and `order` arranges them."""

from typing import Any, NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Ints, Records, record_type
from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import copy

BEST = 0
MAX_TESTS = 16

_HEAD = record_type(n_rules=np.int64, default=np.int64, n_conditions=np.int64, payoff=np.int64, score=np.float64)
_RULE = record_type(answer=np.int64, n_tests=np.int64, n_conditions=np.int64)


class Lists(NamedTuple):
    heads: Records  # a row of four for each slot, so that threads do not share a cache line
    order: Ints  # [slot, position]: the rules in use come first, and the free ones after
    rules: Records  # [slot, rule]
    columns: Ints  # [slot, rule, test]
    masks: Bits  # [slot, rule, test, word]
    covers: Bits  # [slot, rule, word]: the rows that satisfy the rule, wherever it stands


def new_lists(n_slots: int, max_rules: int, mask_words: int, row_words: int) -> Lists:
    """Room is reserved for the longest list, but memory is only taken as it is written."""
    shape = (n_slots, max_rules + 1)
    return Lists(
        heads=np.zeros((n_slots, 4), _HEAD),
        order=np.tile(np.arange(shape[1]), (n_slots, 1)),
        rules=np.empty(shape, _RULE),
        columns=np.empty((*shape, MAX_TESTS), np.int64),
        masks=np.empty((*shape, MAX_TESTS, mask_words), np.uint64),
        covers=np.empty((*shape, row_words), np.uint64),
    )


@inline
def head_of(lists: Lists, slot: int) -> Any:
    return lists.heads[slot, 0]


@routine
def move_rule(lists: Lists, slot: int, source: int, target: int) -> None:
    order = lists.order[slot]
    moved = order[source]
    step = 1 if target > source else -1
    for position in range(source, target, step):
        order[position] = order[position + step]
    order[target] = moved


@inline
def remove_rule(lists: Lists, slot: int, position: int) -> None:
    head_of(lists, slot).n_rules -= 1
    move_rule(lists, slot, position, head_of(lists, slot).n_rules)


@inline
def insert_free_rule(lists: Lists, slot: int, position: int) -> None:
    """Take the first free rule, which the caller has filled in, into the list."""
    move_rule(lists, slot, head_of(lists, slot).n_rules, position)
    head_of(lists, slot).n_rules += 1


@routine
def copy_list(lists: Lists, source: int, target: int) -> None:
    lists.heads[target, 0] = head_of(lists, source)
    for position in range(head_of(lists, source).n_rules):
        rule = lists.order[source, position]
        place = lists.order[target, position]
        lists.rules[target, place] = lists.rules[source, rule]
        copy(lists.covers[source, rule], lists.covers[target, place])
        for test in range(lists.rules[source, rule].n_tests):
            lists.columns[target, place, test] = lists.columns[source, rule, test]
            copy(lists.masks[source, rule, test], lists.masks[target, place, test])
