"""The pruners. Each works on the draft, and leaves its terms, covers, class and quality consistent."""

from antrules.kernels.bitsets import intersect
from antrules.kernels.compiler import inline, routine
from antrules.kernels.formulas import call_formula
from antrules.kernels.streams import below, spin
from antrules.kernels.vectors import copy, total
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.graphs.terms import rows_of_term
from antrules.search.ant_miner.recipes.modules import Heuristic, Pruner
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.shared.quality import TOLERANCE, Quality
from antrules.search.shared.sorted_rows import common_weight


@routine
def prune(search: Search, ant: Ant, pruner: int) -> None:
    draft = ant.draft[0]
    if pruner == Pruner.BEST_PREFIX:
        _keep_best_prefix(search, ant)
        return
    _settle(search, ant)
    if pruner == Pruner.BACKTRACK:
        _backtrack(search, ant)
    elif pruner != Pruner.NONE and draft.n_terms > 1:
        was_fixed = draft.has_fixed_label
        measure = draft.measure
        draft.has_fixed_label |= pruner == Pruner.GREEDY_FIXED or pruner == Pruner.CONFIDENCE
        if pruner == Pruner.CONFIDENCE:
            draft.measure = Quality.CONFIDENCE.value
        load_term_rows(search, ant)
        if pruner == Pruner.HYBRID and draft.n_terms > search.progress[0].hybrid_terms:
            _keep_by_roulette(search, ant, search.progress[0].hybrid_terms)
        _remove_greedily(search, ant)
        draft.measure = measure
        _settle(search, ant)
        draft.has_fixed_label = was_fixed


@routine
def load_term_rows(search: Search, ant: Ant) -> None:
    for position in range(ant.draft[0].n_terms):
        rows_of_term(search.graph, search.ranks, ant.terms[position], ant.term_rows[position])


@routine
def rebuild_covers(search: Search, ant: Ant, start: int) -> None:
    """Work out the covers again, from the term at `start` on."""
    for position in range(start, ant.draft[0].n_terms):
        ant.sizes[position + 1] = common_weight(search.rows, ant.covers[position], ant.term_rows[position])
        intersect(ant.covers[position], ant.term_rows[position], ant.covers[position + 1])


@routine
def _assess_prefix(search: Search, ant: Ant, n_terms: int) -> tuple[float, int]:
    return hooks.assess(search.task, search, ant, ant.covers[n_terms], ant.covers[n_terms], n_terms)


@inline
def _settle(search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    draft.quality, draft.label = _assess_prefix(search, ant, draft.n_terms)


@inline
def _backtrack(search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    while draft.n_terms > 1:
        quality, label = _assess_prefix(search, ant, draft.n_terms - 1)
        if quality < draft.quality - TOLERANCE:
            break
        draft.n_terms = draft.n_terms - 1
        draft.quality = quality
        draft.label = label


@inline
def _keep_best_prefix(search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    n_terms = draft.n_terms
    draft.n_terms = min(1, draft.n_terms)
    _settle(search, ant)
    for length in range(2, n_terms + 1):
        quality, label = _assess_prefix(search, ant, length)
        if quality > draft.quality + TOLERANCE:
            draft.n_terms = length
            draft.quality = quality
            draft.label = label


@routine
def _remove_greedily(search: Search, ant: Ant) -> None:
    """Make the removal of most merit, again and again. A user's pruner says what the merit is; else it is the quality.

    With the ANDs of all prefixes and suffixes at hand, trying every removal takes one pass.
    """
    draft = ant.draft[0]
    own_pruner = search.settings.pruner_function
    _settle(search, ant)
    while draft.n_terms > 1:
        last = draft.n_terms - 1
        copy(search.all_rows, ant.suffixes[last])
        for position in range(last, 0, -1):
            intersect(ant.suffixes[position], ant.term_rows[position], ant.suffixes[position - 1])
        best = -1
        best_merit = 0.0 if own_pruner else draft.quality
        best_quality = draft.quality
        best_label = draft.label
        for position in range(last + 1):
            quality, label = hooks.assess(search.task, search, ant, ant.covers[position], ant.suffixes[position], last)
            merit = quality
            if own_pruner:
                merit = call_formula(own_pruner, draft.quality, quality, position + 1.0, last + 1.0, 0.0)
            if merit >= best_merit - TOLERANCE:
                best = position
                best_merit = merit
                best_quality = quality
                best_label = label
        if best < 0:
            break
        draft.quality = best_quality
        draft.label = best_label
        _remove_term(ant, best)
        rebuild_covers(search, ant, best)


@routine
def _keep_by_roulette(search: Search, ant: Ant, n_kept: int) -> None:
    """Keep some of the terms, drawn by their entropy heuristic, in their order."""
    n_terms = ant.draft[0].n_terms
    remaining = ant.covers[0]
    weights = ant.weights[:n_terms]
    is_kept = ant.barred
    hooks.prepare_heuristic(search.task, search, ant, remaining)
    for position in range(n_terms):
        rows = ant.term_rows[position]
        gain = hooks.term_heuristic(search.task, search, ant, remaining, rows, Heuristic.ENTROPY.value)
        weights[position] = max(gain, 0.0)
        is_kept[position] = False
    for _ in range(n_kept):
        weight = total(weights)
        position = spin(ant.stream, weights, weight) if weight > 0 else below(ant.stream, n_terms)
        while is_kept[position]:
            position = below(ant.stream, n_terms)
        weights[position] = 0.0
        is_kept[position] = True
    for position in range(n_terms - 1, -1, -1):
        if not is_kept[position]:
            _remove_term(ant, position)
    rebuild_covers(search, ant, 0)


@routine
def _remove_term(ant: Ant, position: int) -> None:
    ant.draft[0].n_terms -= 1
    for later in range(position, ant.draft[0].n_terms):
        ant.terms[later] = ant.terms[later + 1]
        copy(ant.term_rows[later + 1], ant.term_rows[later])
