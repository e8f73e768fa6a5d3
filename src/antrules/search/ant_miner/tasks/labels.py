"""MuLAM: each ant walks one path, and each label gets a rule from the first prefix that predicts it well.

Each label has its own pheromone table. A rule's `table` is its label, and its `label` is 1 for "present".
"""

import math
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Flags
from antrules.kernels.bitsets import intersect, pack
from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import copy, fill
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.graphs.heuristic import open_heuristic
from antrules.search.ant_miner.graphs.steps import NO_VERTEX
from antrules.search.ant_miner.graphs.term_walk import bar_column, draw_term
from antrules.search.ant_miner.pheromone.trails import START, trail_of, weigh
from antrules.search.ant_miner.rules.pruning import load_term_rows, prune, rebuild_covers
from antrules.search.ant_miner.rules.solutions import append_rule, head_of
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.ant_miner.tasks.outputs import Outputs, less_varied_side, outputs_task
from antrules.search.shared.quality import rule_quality
from antrules.search.shared.sorted_rows import NO_CLASS, common_weight

_CHI_SQUARE_AT_5_PERCENT = 3.841
# Our choice: halfway between a coin and certainty.
_LEAST_CONFIDENCE = 0.75
# The row of `Ant.sums` that marks the labels still without a rule.
_WAITING = 3


class Labels(NamedTuple):
    outputs: Outputs  # numbers are cut where the labels vary least
    label_rows: Bits
    n_sums: int


def labels_task(present: Flags) -> Labels:
    return Labels(outputs_task(present.astype(np.float64), False), pack(present.T), present.shape[1] + 1)


@hooks.construct.register
def _construct(task: Labels, search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    waiting = ant.sums[_WAITING]
    n_labels = len(task.label_rows)
    copy(search.remaining, ant.covers[0])
    hooks.survey(task, search, ant)
    draft.n_terms = 0
    draft.measure = search.settings.quality
    draft.has_fixed_label = False
    fill(waiting, 1.0)
    fill(ant.barred, False)
    while head_of(search.solutions, ant.slot).n_rules < n_labels and _extend(task, search, ant):
        for label in range(n_labels):
            if waiting[label] and _predicts(task, search, ant, label):
                _store(task, search, ant, label)
    n_terms = draft.n_terms
    copy(ant.terms[:n_terms], ant.path)
    for label in range(n_labels):
        if waiting[label]:
            copy(ant.path[:n_terms], ant.terms)
            draft.n_terms = n_terms
            draft.table = label
            load_term_rows(search, ant)
            rebuild_covers(search, ant, 0)
            prune(search, ant, search.settings.pruner)
            _store(task, search, ant, label)
    head = head_of(search.solutions, ant.slot)
    head.quality = 0.0
    for label in range(n_labels):
        head.quality += search.solutions.rules[ant.slot, label].quality / n_labels


@hooks.survey.register
def _survey(task: Labels, search: Search, ant: Ant) -> None:
    ant.sizes[0] = common_weight(search.rows, ant.covers[0], ant.covers[0])
    ant.totals[0] = ant.sizes[0]


@hooks.assess.register
def _assess(task: Labels, search: Search, ant: Ant, first: Bits, second: Bits, length: int) -> tuple[float, int]:
    """For the draft's label. The rule predicts whichever value most of its rows have."""
    present, absent, other_present, other_absent = _counts(task, search, ant, ant.draft[0].table, first, second)
    if present > absent:
        return rule_quality(ant.draft[0].measure, present, absent, other_present, other_absent, 2), 1
    return rule_quality(ant.draft[0].measure, absent, present, other_absent, other_present, 2), 0


@hooks.prepare_heuristic.register
def _prepare_heuristic(task: Labels, search: Search, ant: Ant, base: Bits) -> None:
    pass


@hooks.term_heuristic.register
def _term_heuristic(task: Labels, search: Search, ant: Ant, base: Bits, term_rows: Bits, kind: int) -> float:
    """One bit, less the entropy of the draft's label."""
    present, absent, _, _ = _counts(task, search, ant, ant.draft[0].table, base, term_rows)
    if present == 0 or absent == 0:
        return 1.0 * (present + absent > 0)
    share = present / (present + absent)
    return 1 + share * math.log2(share) + (1 - share) * math.log2(1 - share)


@hooks.propose_interval.register
def _propose_interval(task: Labels, search: Search, ant: Ant, column: int, cover: Bits) -> tuple[int, int]:
    return less_varied_side(task.outputs, search, ant, column, cover)


@inline
def _extend(task: Labels, search: Search, ant: Ant) -> bool:
    """Add a term, by the pheromone and the heuristic of the waiting labels, each summed."""
    draft = ant.draft[0]
    heuristics = ant.heuristics
    pheromone = ant.pheromone
    if ant.sizes[draft.n_terms] <= search.settings.min_weight:
        return False
    fill(heuristics, 0.0)
    fill(pheromone, 0.0)
    for label in range(len(task.label_rows)):
        if ant.sums[_WAITING, label]:
            draft.table = label
            draft.label = label  # the heuristic's memo tells its vectors apart by the class
            vector = ant.vectors.vectors[open_heuristic(search, ant, ant.covers[0], search.settings.heuristic)]
            fill(ant.weights, 1.0)
            weigh(search.trails, trail_of(search.trails, label, START), 1.0, ant.weights, ant.spare_weights)
            for vertex in range(len(heuristics)):
                heuristics[vertex] += 0.0 if ant.barred[vertex] else vector[vertex]
                pheromone[vertex] += ant.spare_weights[vertex]
    for vertex in range(len(heuristics)):
        ant.weights[vertex] = heuristics[vertex] * pheromone[vertex]
    draft.label = NO_CLASS
    vertex = draw_term(search, ant)
    if vertex != NO_VERTEX:
        bar_column(search, ant, vertex)
    return vertex != NO_VERTEX


@inline
def _predicts(task: Labels, search: Search, ant: Ant, label: int) -> bool:
    """Whether Cramér's V between "covered" and the label is significant, and the rule would be confident."""
    cover = ant.covers[ant.draft[0].n_terms]
    present, absent, other_present, other_absent = _counts(task, search, ant, label, cover, cover)
    covered = present + absent
    others = other_present + other_absent
    margins = covered * others * (present + other_present) * (absent + other_absent)
    imbalance = (covered + others) * (present * other_absent - absent * other_present) ** 2
    return (
        margins > 0
        and imbalance >= _CHI_SQUARE_AT_5_PERCENT * margins
        and max(present, absent) >= _LEAST_CONFIDENCE * covered
    )


@routine
def _store(task: Labels, search: Search, ant: Ant, label: int) -> None:
    draft = ant.draft[0]
    draft.table = label
    ant.sums[_WAITING, label] = 0.0
    cover = ant.covers[draft.n_terms]
    draft.quality, draft.label = hooks.assess(task, search, ant, cover, cover, draft.n_terms)
    append_rule(search.solutions, ant.slot, draft, ant.terms, 1.0)


@routine
def _counts(
    task: Labels, search: Search, ant: Ant, label: int, first: Bits, second: Bits
) -> tuple[float, float, float, float]:
    """The rows with and without the label: among the covered, then among the other remaining ones."""
    rows = search.rows
    covered = ant.spare[1]
    intersect(first, second, covered)
    size = common_weight(rows, covered, covered)
    present = common_weight(rows, covered, task.label_rows[label])
    other_present = common_weight(rows, ant.covers[0], task.label_rows[label]) - present
    unit = rows.unit
    return present * unit, (size - present) * unit, other_present * unit, (ant.sizes[0] - size - other_present) * unit
