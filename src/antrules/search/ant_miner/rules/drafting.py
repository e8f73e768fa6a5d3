"""One ant, one rule: choose its class and measure, grow it, prune it and store it."""

from antrules.kernels.compiler import inline, routine
from antrules.kernels.streams import below, normal, spin
from antrules.kernels.vectors import copy, fill, total
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.pheromone.trails import START, trail_of, weigh
from antrules.search.ant_miner.recipes.modules import DRAWN_QUALITY, Pruner, PruneWhen, Update
from antrules.search.ant_miner.rules.pruning import load_term_rows, prune, rebuild_covers
from antrules.search.ant_miner.rules.solutions import append_rule, begin_solution, head_of, rules_of, terms_of
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.shared.sorted_rows import NO_CLASS, tally

# An ant that chooses its own measure draws among the first so many of `Quality`.
N_DRAWN_MEASURES = 10
# A gated rule needs more than this confidence, and more than its class's share of the remaining rows.
_LEAST_GATE = 0.5


@routine
def draft_rule(search: Search, ant: Ant, level: int, label: int) -> None:
    """Build a rule on the remaining rows, which have been surveyed. `label` is its class, if that is given."""
    draft = ant.draft[0]
    settings = search.settings
    draft.n_terms = 0
    draft.table = level if settings.levelled else 0
    if settings.class_per_ant and label == NO_CLASS:
        label = _draw_class(ant)
        draft.table = draft.table * len(ant.totals) + label
    draft.label = label
    draft.has_fixed_label = label != NO_CLASS
    draft.measure = _draw_measure(search, ant, level) if settings.quality == DRAWN_QUALITY else settings.quality
    draft.alpha = settings.alpha
    draft.beta = settings.beta
    if settings.own_exponents:
        draft.alpha = _draw_exponent(ant)
        draft.beta = _draw_exponent(ant)
    hooks.grow(search.layout, search, ant)
    prune(search, ant, settings.pruner if settings.prune_when == PruneWhen.ALWAYS else Pruner.NONE.value)


@routine
def store_rule(search: Search, ant: Ant, slot: int) -> None:
    """Append the draft to a solution, and leave its class totals in `ant.counts`."""
    draft = ant.draft[0]
    cover = ant.covers[draft.n_terms]
    size = ant.sizes[draft.n_terms]
    tally(search.rows, cover, cover, ant.totals, ant.counts)
    append_rule(search.solutions, slot, draft, ant.terms, ant.counts[draft.label] / max(size, 1))
    head_of(search.solutions, slot).quality = draft.quality
    if search.settings.update == Update.GATED:
        search.solutions.rules[slot, 0].passes_gate = _passes_gate(search, ant)


@routine
def prune_stored_rule(search: Search, ant: Ant, slot: int) -> None:
    """Prune a solution of one rule that was stored as it grew."""
    draft = ant.draft[0]
    rule = rules_of(search.solutions, slot)[0]
    copy(search.remaining, ant.covers[0])
    hooks.survey(search.task, search, ant)
    copy(terms_of(search.solutions, slot, rule), ant.terms)
    draft.n_terms = rule.n_terms
    draft.label = rule.label
    draft.table = rule.table
    draft.measure = rule.measure
    draft.alpha = rule.alpha
    draft.beta = rule.beta
    draft.has_fixed_label = search.settings.class_per_ant or search.progress[0].label != NO_CLASS
    load_term_rows(search, ant)
    rebuild_covers(search, ant, 0)
    prune(search, ant, search.settings.pruner)
    begin_solution(search.solutions, slot, head_of(search.solutions, slot).ticket)
    store_rule(search, ant, slot)


@inline
def _passes_gate(search: Search, ant: Ant) -> bool:
    draft = ant.draft[0]
    unit = search.rows.unit
    laplace = (ant.counts[draft.label] * unit + 1) / (ant.sizes[draft.n_terms] * unit + len(ant.counts))
    return laplace > max(_LEAST_GATE, ant.totals[draft.label] / ant.sizes[0])


@inline
def _draw_exponent(ant: Ant) -> float:
    """A normal draw around 2, kept from 1 to 3."""
    return min(3.0, max(1.0, 2 + normal(ant.stream)))


@inline
def _draw_class(ant: Ant) -> int:
    rest = below(ant.stream, ant.sizes[0])
    label = 0
    while rest >= ant.totals[label]:
        rest -= ant.totals[label]
        label += 1
    return label


@routine
def _draw_measure(search: Search, ant: Ant, level: int) -> int:
    trails = search.measure_trails
    ones = ant.measure_weights[0]
    weights = ant.measure_weights[1]
    fill(ones, 1.0)
    weigh(trails, trail_of(trails, level, START), 1.0, ones, weights)
    return spin(ant.stream, weights, total(weights))
