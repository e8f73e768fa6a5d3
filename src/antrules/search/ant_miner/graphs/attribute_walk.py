"""Growing a rule on the attribute graph: the ant picks columns until it picks the end; archives supply terms."""

import math
from typing import Any, NamedTuple

import numpy as np

from antrules.kernels.arrays import Flags, Floats
from antrules.kernels.compiler import inline, routine, view
from antrules.kernels.streams import below, uniform
from antrules.kernels.vectors import fill, first_above
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.graphs.steps import NO_VERTEX, choose, cross, try_term
from antrules.search.ant_miner.memo import claim_vector
from antrules.search.ant_miner.pheromone.archives import FRESH, Archives, draw_entry, draw_side, draw_threshold, offer
from antrules.search.ant_miner.pheromone.trails import START, trail_of, version_of, weigh
from antrules.search.ant_miner.pheromone.updates import deposit_on_rules
from antrules.search.ant_miner.rules.solutions import rules_of, terms_of
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.ant_miner.table.ranks import Ranks, rows_between
from antrules.search.shared.sorted_rows import common_weight

# Draws among all the vertices before the closed ones are taken out, which costs a pass over them.
_QUICK_DRAWS = 2


class AttributeWalk(NamedTuple):
    """The graph has a vertex for each column, then one for the end."""

    archives: Archives  # for each table, one for each column
    is_numeric: Flags


@hooks.grow.register
def _grow(layout: AttributeWalk, search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    end = len(layout.is_numeric)
    previous = START
    fill(ant.heuristics, 1.0)
    while ant.sizes[draft.n_terms] > search.settings.min_weight:
        trail = trail_of(search.trails, draft.table, previous)
        ant.heuristics[end] = previous != START
        previous = _draw_vertex(search, ant, trail)
        if previous in (end, NO_VERTEX):
            return
        ant.heuristics[previous] = 0.0
        term = ant.terms[draft.n_terms]
        rows = ant.spare[0]
        ant.terms[draft.n_terms] = search.graph.vertices[previous]
        _draw_term(layout, search, ant, term)
        rows_between(search.ranks, term.column, term.low, term.high, rows)
        if try_term(search, ant, rows):
            cross(search, ant, trail, previous)
            if hooks.is_settled(search.task, search, ant.covers[draft.n_terms]):
                return
        elif (
            draft.n_terms > 0 and common_weight(search.rows, ant.covers[draft.n_terms], rows) < ant.sizes[draft.n_terms]
        ):
            return  # no longer prefix could cover enough rows, so the rest of the walk would be pruned anyway


@hooks.reinforce.register
def _reinforce(layout: AttributeWalk, search: Search, slot: int, deposit: float) -> None:
    deposit_on_rules(search, slot, deposit)
    for rule in rules_of(search.solutions, slot):
        for term in terms_of(search.solutions, slot, rule):
            archive = _archive_of(layout, rule.table, term.column)
            n_values = search.ranks.n_ranks[term.column]
            offer(layout.archives, archive, deposit, term.threshold, 1.0 * (term.low > 0), n_values)


@hooks.has_converged.register
def _has_converged(layout: AttributeWalk, search: Search) -> bool:
    return False


@inline
def _draw_vertex(search: Search, ant: Ant, trail: int) -> int:
    """Draw among all the vertices, and again if that one is closed. The odds among the open ones stay exact."""
    if search.progress[0].q0 == 0:
        sums = _running_sums(search, ant, trail)
        last = len(sums) - 1
        for _ in range(_QUICK_DRAWS):
            vertex = first_above(sums, uniform(ant.stream) * sums[last], 0, last)
            if ant.heuristics[vertex] > 0:
                return vertex
    weigh(search.trails, trail, ant.draft[0].alpha, ant.heuristics, ant.weights)
    return choose(search, ant, ant.weights)


@view
def _running_sums(search: Search, ant: Ant, trail: int) -> Floats:
    """Of a trail's pheromone. All the ants of an iteration can use the same."""
    alpha = ant.draft[0].alpha
    key = np.uint64(trail + (version_of(search.trails) << 32)), np.float64(alpha).view(np.uint64)
    found, slot = claim_vector(ant.vectors, key)
    sums = ant.vectors.vectors[slot]
    if not found:
        _accumulate(search, ant, trail, sums)
    return sums


@routine
def _accumulate(search: Search, ant: Ant, trail: int, sums: Floats) -> None:
    fill(ant.weights, 1.0)
    weigh(search.trails, trail, ant.draft[0].alpha, ant.weights, sums)
    for vertex in range(1, len(sums)):
        sums[vertex] += sums[vertex - 1]


@inline
def _archive_of(layout: AttributeWalk, table: int, column: int) -> int:
    n_columns = len(layout.is_numeric)
    return min(table * n_columns, len(layout.archives.sizes) - n_columns) + column


@inline
def _draw_term(layout: AttributeWalk, search: Search, ant: Ant, term: Any) -> None:
    archives = layout.archives
    archive = _archive_of(layout, ant.draft[0].table, term.column)
    values = search.ranks.values[term.column]
    n_ranks = search.ranks.n_ranks[term.column]
    if n_ranks == 0:
        return
    if layout.is_numeric[term.column]:
        lowest = values[int(n_ranks > 1 and values[0] == -math.inf)]
        highest = values[n_ranks - 1 - int(n_ranks > 1 and values[n_ranks - 1] == math.inf)]
        term.threshold = draw_threshold(archives, archive, lowest, highest, ant.stream)
        is_above = draw_side(archives, archive, ant.stream)
        _locate(layout, search.ranks, term, is_above)
    else:
        entry = draw_entry(archives, archive, archives.value_odds, ant.stream)
        term.threshold = values[below(ant.stream, n_ranks)] if entry == FRESH else archives.values[archive, entry]
        _locate(layout, search.ranks, term, False)


@inline
def _locate(layout: AttributeWalk, ranks: Ranks, term: Any, is_above: bool) -> None:
    n_ranks = ranks.n_ranks[term.column]
    cut = first_above(ranks.values[term.column], term.threshold, 0, n_ranks)
    if layout.is_numeric[term.column]:
        term.low = cut if is_above else 0
        term.high = n_ranks if is_above else cut
    else:
        is_present = cut > 0 and ranks.values[term.column, cut - 1] == term.threshold
        term.low = cut - is_present
        term.high = cut
