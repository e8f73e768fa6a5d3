"""The classification task: what a rule's quality, a term's heuristic and a good interval are."""

import math
from typing import NamedTuple

from antrules.kernels.arrays import Bits, Ints
from antrules.kernels.compiler import inline, routine
from antrules.kernels.entropy import information
from antrules.kernels.formulas import call_formula
from antrules.kernels.vectors import whole_total
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.recipes.modules import OWN_FUNCTION, Heuristic
from antrules.search.ant_miner.rules.intervals import class_interval
from antrules.search.ant_miner.state import Ant, Search, SearchSettings
from antrules.search.shared.quality import rule_quality
from antrules.search.shared.sorted_rows import NO_CLASS, is_pure, majority, tally

# Leaves room to raise a user's heuristic to the power beta.
_MOST_HEURISTIC = 1e30


class Classes(NamedTuple):
    n_classes: int
    max_entropy: float
    n_sums: int = 0


def classes_task(n_classes: int) -> Classes:
    return Classes(n_classes, math.log2(n_classes))


@hooks.survey.register
def _survey(task: Classes, search: Search, ant: Ant) -> None:
    tally(search.rows, ant.covers[0], ant.covers[0], search.rows.class_totals, ant.totals)
    ant.sizes[0] = whole_total(ant.totals)


@hooks.is_settled.register
def _is_settled(task: Classes, search: Search, cover: Bits) -> bool:
    return is_pure(search.rows, cover)


@hooks.assess.register
def _assess(task: Classes, search: Search, ant: Ant, first: Bits, second: Bits, length: int) -> tuple[float, int]:
    draft = ant.draft[0]
    tally(search.rows, first, second, ant.totals, ant.counts)
    label = draft.label if draft.has_fixed_label else majority(search.rows, ant.counts, draft.label)
    tp, fp, fn, tn = _confusion(search, ant.counts, ant.totals, label)
    return measured(search.settings, draft.measure, tp, fp, fn, tn, length, task.n_classes), label


@inline
def measured(
    settings: SearchSettings, measure: int, tp: float, fp: float, fn: float, tn: float, length: int, n_classes: int
) -> float:
    """A rule's quality, by a built-in measure or the user's."""
    if measure != OWN_FUNCTION:
        return rule_quality(measure, tp, fp, fn, tn, n_classes)
    quality = call_formula(settings.quality_function, tp, fp, fn, tn, float(length))
    return 0.0 if math.isnan(quality) else quality


@hooks.prepare_heuristic.register
def _prepare_heuristic(task: Classes, search: Search, ant: Ant, base: Bits) -> None:
    tally(search.rows, base, base, ant.totals, ant.base_totals)


@hooks.term_heuristic.register
def _term_heuristic(task: Classes, search: Search, ant: Ant, base: Bits, term_rows: Bits, kind: int) -> float:
    tally(search.rows, base, term_rows, ant.base_totals, ant.counts)
    size = whole_total(ant.counts)
    if size == 0:
        return 0.0
    if kind == Heuristic.ENTROPY:
        return task.max_entropy - information(search.rows.xlogx, ant.counts) / size
    return 1.0 if kind == Heuristic.NONE else _class_heuristic(search, ant, kind)


@hooks.propose_interval.register
def _propose_interval(task: Classes, search: Search, ant: Ant, column: int, cover: Bits) -> tuple[int, int]:
    return class_interval(search, ant, column)


@routine
def _class_heuristic(search: Search, ant: Ant, kind: int) -> float:
    """The heuristics that look at one class: the rule's if it has one yet, or else the term's majority."""
    label = ant.draft[0].label
    if kind == Heuristic.DENSITY or label == NO_CLASS:
        label = majority(search.rows, ant.counts, NO_CLASS)
    tp, fp, fn, tn = _confusion(search, ant.counts, ant.base_totals, label)
    if kind == Heuristic.LAPLACE:
        return (tp + 1) / (tp + fp + len(ant.counts))
    if kind == Heuristic.CORRELATION:
        return tp / (tp + fn) * tp / (tp + fp) if tp > 0 else 0.0
    if kind == OWN_FUNCTION:
        value = call_formula(search.settings.heuristic_function, tp, fp, fn, tn, 0.0)
        return min(value, _MOST_HEURISTIC) if value > 0 else 0.0
    return tp / (tp + fp)


@inline
def _confusion(search: Search, counts: Ints, totals: Ints, label: int) -> tuple[float, float, float, float]:
    tp = counts[label]
    unit = search.rows.unit
    fp = whole_total(counts) - tp
    fn = totals[label] - tp
    return tp * unit, fp * unit, fn * unit, (whole_total(totals) - tp - fp - fn) * unit
