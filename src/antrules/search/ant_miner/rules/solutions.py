"""Numbered slots that each hold one solution: a single rule, or a whole list without its default rule.

The first slot holds the best solution so far. Then each thread has two: the one it is building, and its best of the
iteration. The rest are for each stubborn ant's own best, or for a stream's current list.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from antrules.kernels.arrays import Records, record_type
from antrules.kernels.compiler import inline, routine, view
from antrules.kernels.streams import scramble
from antrules.search.ant_miner.graphs.terms import TERM
from antrules.search.shared.quality import TOLERANCE

BEST = 0
NO_TICKET = -1

_HEAD = record_type(ticket=np.int64, n_rules=np.int64, n_terms=np.int64, quality=np.float64)
_RULE = record_type(
    first_term=np.int64,
    n_terms=np.int64,
    label=np.int64,
    table=np.int64,
    measure=np.int64,
    quality=np.float64,
    confidence=np.float64,
    priority=np.float64,
    alpha=np.float64,
    beta=np.float64,
    passes_gate=np.bool_,  # whether a gated update lets it deposit
)
_MAX_TERMS = 1 << 20


class Solutions(NamedTuple):
    heads: Records  # a row of four for each slot, so that threads do not share a cache line
    rules: Records
    terms: Records


def new_solutions(n_slots: int, max_rules: int, max_rule_terms: int) -> Solutions:
    n_terms = min(max_rules * max_rule_terms, _MAX_TERMS) + max_rule_terms
    heads = np.zeros((n_slots, 4), _HEAD)
    return Solutions(heads, np.empty((n_slots, max_rules + 1), _RULE), np.empty((n_slots, n_terms + 2), TERM))


@inline
def working_slot(thread: int) -> int:
    """Where a thread builds. The slots of all `n` threads end at `working_slot(n)`."""
    return 1 + 2 * thread


@inline
def thread_best_slot(thread: int) -> int:
    return working_slot(thread) + 1


def load_solution(solutions: Solutions, slot: int, rules: Sequence[tuple[Records, int]]) -> None:
    """Store a list, given as each rule's terms and class, as far as it fits."""
    n_terms = 0
    rules = rules[: solutions.rules.shape[1] - 1]
    for position, (terms, label) in enumerate(rules):
        solutions.rules[slot, position] = (n_terms, len(terms), label, position, 0, 0.0, 0.0, 0.0, 1.0, 1.0, True)
        solutions.terms[slot, n_terms : n_terms + len(terms)] = terms
        n_terms += len(terms)
    solutions.heads[slot, 0] = (0, len(rules), n_terms, 0.0)


@inline
def head_of(solutions: Solutions, slot: int) -> Any:
    return solutions.heads[slot, 0]


@view
def rules_of(solutions: Solutions, slot: int) -> Records:
    return solutions.rules[slot][: head_of(solutions, slot).n_rules]


@view
def terms_of(solutions: Solutions, slot: int, rule: Any) -> Records:
    return solutions.terms[slot][rule.first_term : rule.first_term + rule.n_terms]


@inline
def begin_solution(solutions: Solutions, slot: int, ticket: int) -> None:
    head = head_of(solutions, slot)
    head.ticket = ticket
    head.n_rules = 0
    head.n_terms = 0


@inline
def has_room(solutions: Solutions, slot: int, n_terms: int) -> bool:
    head = head_of(solutions, slot)
    return head.n_rules < solutions.rules.shape[1] and head.n_terms + n_terms <= solutions.terms.shape[1]


@routine
def append_rule(solutions: Solutions, slot: int, draft: Any, terms: Records, confidence: float) -> None:
    head = head_of(solutions, slot)
    rule = solutions.rules[slot, head.n_rules]
    rule.first_term = head.n_terms
    rule.n_terms = draft.n_terms
    rule.label = draft.label
    rule.table = draft.table
    rule.measure = draft.measure
    rule.quality = draft.quality
    rule.confidence = confidence
    rule.alpha = draft.alpha
    rule.beta = draft.beta
    for position in range(draft.n_terms):
        solutions.terms[slot, head.n_terms + position] = terms[position]
    head.n_rules += 1
    head.n_terms += draft.n_terms


@routine
def copy_solution(solutions: Solutions, source: int, target: int) -> None:
    head = head_of(solutions, source)
    solutions.heads[target, 0] = head
    for rule in range(head.n_rules):
        solutions.rules[target, rule] = solutions.rules[source, rule]
    for term in range(head.n_terms):
        solutions.terms[target, term] = solutions.terms[source, term]


@routine
def compare(solutions: Solutions, slot: int, other: int) -> int:
    """Positive if the first solution is better: by quality, then fewer rules, then fewer terms. Empty slots lose."""
    first = head_of(solutions, slot)
    second = head_of(solutions, other)
    if first.ticket == NO_TICKET or second.ticket == NO_TICKET:
        return int(first.ticket != NO_TICKET) - int(second.ticket != NO_TICKET)
    if abs(first.quality - second.quality) > TOLERANCE:
        return 1 if first.quality > second.quality else -1
    if first.n_rules != second.n_rules:
        return second.n_rules - first.n_rules
    return second.n_terms - first.n_terms


@routine
def signature(solutions: Solutions, slot: int) -> np.uint64:
    """A hash that is equal for the same rules, whatever the order of their terms."""
    result = np.uint64(1)
    for rule in rules_of(solutions, slot):
        result = scramble(result + np.uint64(rule.label + 1))
        for term in terms_of(solutions, slot, rule):
            bounds = np.uint64(term.low) << np.uint64(32) | np.uint64(term.high)
            result += scramble(scramble(np.uint64(term.vertex + 1)) + bounds)
    return result
