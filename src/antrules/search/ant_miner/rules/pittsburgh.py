"""One ant, one whole model: an ordered list, or an unordered set learnt class by class."""

import math

from antrules.kernels.arrays import Bits, Records
from antrules.kernels.bitsets import intersect, subtract, subtract_between
from antrules.kernels.compiler import inline, routine
from antrules.kernels.formulas import call_formula
from antrules.kernels.vectors import copy, whole_total
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.graphs.terms import rows_of_term
from antrules.search.ant_miner.recipes.modules import ListQuality
from antrules.search.ant_miner.rules.drafting import draft_rule, store_rule
from antrules.search.ant_miner.rules.solutions import has_room, head_of, rules_of, terms_of
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.shared.colony import must_stop
from antrules.search.shared.quality import pessimistic_errors
from antrules.search.shared.sorted_rows import NO_CLASS, majority, tally

# The priority of a rule that has had its turn.
_SCORED = -1e300


@routine
def build_list(search: Search, ant: Ant) -> None:
    _start_from_all_rows(search, ant)
    size = ant.sizes[0]
    errors = 0.0
    enough = uncovered_limit(search, size)
    while ant.sizes[0] >= enough and _add_rule(search, ant, NO_CLASS):
        draft = ant.draft[0]
        errors += _errors(search, ant.sizes[draft.n_terms], ant.counts[draft.label])
        subtract(ant.covers[0], ant.covers[draft.n_terms])
        ant.sizes[0] -= ant.sizes[draft.n_terms]
        for label in range(len(ant.totals)):
            ant.totals[label] -= ant.counts[label]
    errors += _errors(search, ant.sizes[0], ant.totals[majority(search.rows, ant.totals, NO_CLASS)])
    head_of(search.solutions, ant.slot).quality = _list_quality(search, ant.slot, errors, size)


@routine
def build_set(search: Search, ant: Ant) -> None:
    starts = search.rows.class_starts
    for label in range(len(ant.totals)):
        _start_from_all_rows(search, ant)
        enough = uncovered_limit(search, ant.totals[label])
        while ant.totals[label] >= enough and _add_rule(search, ant, label):
            subtract_between(ant.covers[0], ant.covers[ant.draft[0].n_terms], starts[label], starts[label + 1])
            ant.totals[label] -= ant.counts[label]
            ant.sizes[0] -= ant.counts[label]
    _rank_rules(search, ant)
    head_of(search.solutions, ant.slot).quality = score_rules(search, ant, ant.slot, False)


@routine
def score_rules(search: Search, ant: Ant, slot: int, is_ordered: bool) -> float:
    """The quality of stored rules on all the rows. Unordered rules decide in order of priority."""
    rules = rules_of(search.solutions, slot)
    cover = ant.covers[1]
    _start_from_all_rows(search, ant)
    size = ant.sizes[0]
    errors = 0.0
    for position in range(len(rules)):
        rule = rules[position if is_ordered else _take_foremost(rules)]
        _cover_of(search, ant, terms_of(search.solutions, slot, rule), cover)
        tally(search.rows, cover, cover, ant.totals, ant.counts)
        errors += _errors(search, whole_total(ant.counts), ant.counts[rule.label])
        subtract(ant.covers[0], cover)
    hooks.survey(search.task, search, ant)
    default = majority(search.rows, ant.totals if is_ordered else search.rows.class_totals, NO_CLASS)
    return _list_quality(search, slot, errors + _errors(search, ant.sizes[0], ant.totals[default]), size)


@routine
def _start_from_all_rows(search: Search, ant: Ant) -> None:
    copy(search.all_rows, ant.covers[0])
    copy(search.rows.class_totals, ant.totals)
    ant.sizes[0] = whole_total(ant.totals)


@inline
def uncovered_limit(search: Search, size: int) -> int:
    """Rules are added while at least this weight remains, out of `size`."""
    allowed = search.settings.max_uncovered
    unit = search.rows.unit
    if allowed >= 1:
        return int(allowed / unit) + 1
    return max(1, int(int(allowed * size * unit + 0.5) / unit))


@routine
def _add_rule(search: Search, ant: Ant, label: int) -> bool:
    if must_stop(search.board) or not has_room(search.solutions, ant.slot, len(ant.terms)):
        return False
    draft_rule(search, ant, head_of(search.solutions, ant.slot).n_rules, label)
    if ant.draft[0].n_terms == 0:
        return False
    store_rule(search, ant, ant.slot)
    return True


@routine
def _list_quality(search: Search, slot: int, errors: float, size: int) -> float:
    n_rows = size * search.rows.unit
    address = search.settings.list_quality_function
    if not address:
        return 1 - errors / n_rows
    head = head_of(search.solutions, slot)
    quality = call_formula(address, errors, n_rows, float(head.n_rules), float(head.n_terms), 0.0)
    return 0.0 if math.isnan(quality) else quality


@inline
def _errors(search: Search, size: int, correct: int) -> float:
    unit = search.rows.unit
    if search.settings.list_quality == ListQuality.PESSIMISTIC:
        return pessimistic_errors(size * unit, (size - correct) * unit)
    return (size - correct) * unit


@inline
def _rank_rules(search: Search, ant: Ant) -> None:
    cover = ant.covers[1]
    unit = search.rows.unit
    _start_from_all_rows(search, ant)
    for rule in rules_of(search.solutions, ant.slot):
        _cover_of(search, ant, terms_of(search.solutions, ant.slot, rule), cover)
        tally(search.rows, cover, cover, ant.totals, ant.counts)
        laplace = (ant.counts[rule.label] * unit + 1) / (whole_total(ant.counts) * unit + len(ant.counts))
        rule.priority = rule.quality if search.settings.ranks_by_quality else laplace


@inline
def _take_foremost(rules: Records) -> int:
    foremost = 0
    for position in range(1, len(rules)):
        if rules[position].priority > rules[foremost].priority:
            foremost = position
    rules[foremost].priority = _SCORED
    return foremost


@routine
def _cover_of(search: Search, ant: Ant, terms: Records, out: Bits) -> None:
    copy(ant.covers[0], out)
    for term in terms:
        rows_of_term(search.graph, search.ranks, term, ant.spare[0])
        intersect(out, ant.spare[0], out)
