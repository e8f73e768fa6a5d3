"""AntMiner+'s directed acyclic graph: an ant takes one vertex from each group, in a fixed order.

The groups are alpha, beta, the class, and then each column: one group for a category, and two (the lower and
the upper bound) for a binned number. A *place* is a vertex as somewhere to stand, and has its own trail. A
*choice* is a vertex as seen from a place: an entry of `Graph.vertices`, with its term and heuristic value.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats, Ints, Records, record_type
from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import fill
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.graphs.heuristic import open_heuristic
from antrules.search.ant_miner.graphs.steps import NO_VERTEX, choose, try_term
from antrules.search.ant_miner.graphs.terms import NO_COLUMN, Span
from antrules.search.ant_miner.pheromone.trails import adjust, evaporate, open_tables, power, value_of, weigh
from antrules.search.ant_miner.pheromone.updates import max_min_bounds
from antrules.search.ant_miner.rules.solutions import BEST, rules_of, terms_of
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.shared.sorted_rows import NO_CLASS, majority

# AntMiner+ deposits a rule's quality divided by this.
DEPOSIT_DIVISOR = 10.0
# Pheromone only approaches its bounds, so this close to one counts as reaching it.
_NEAR_CEILING = 0.95
_NEAR_FLOOR = 1.05
N_EXPONENTS = 3
# The places before the columns: the start, then one for each alpha, each beta and each class.
AT_ALPHA = 1
AT_BETA = 1 + N_EXPONENTS
AT_CLASS = 1 + 2 * N_EXPONENTS
_PLACE = record_type(first_choice=np.int64, n_choices=np.int64, column=np.int64, sets_lower_bound=np.bool_)


class Dag(NamedTuple):
    places: Records  # the last group's places have no choices
    destinations: Ints  # the place that each choice leads to
    n_groups: int
    mean_group_size: float


def new_dag(
    values: Mapping[int, Ints], edges: Mapping[int, Ints], n_ranks: Ints, n_classes: int
) -> tuple[Dag, list[Span]]:
    """From the usable ranks of each category column, and the bin edges of each numeric one."""
    places = [(0, 0, NO_COLUMN, False)] * AT_CLASS
    spans: list[Span] = []
    destinations: list[int] = []
    sizes = [N_EXPONENTS, N_EXPONENTS, n_classes]

    def add_group(column: int, options: list[list[tuple[int, int, int]]], size: int, is_lower: bool) -> None:
        """`options` holds (low, high, vertex) for the choices from each place, or once for all of them."""
        arrival = len(places) + sizes[-1]
        whole = (0, n_ranks[column])
        added = []
        for choices in options:
            added.append((len(spans), len(choices), column, is_lower))
            spans.extend((NO_COLUMN if (low, high) == whole else column, low, high, False) for low, high, _ in choices)
            destinations.extend(arrival + vertex for _, _, vertex in choices)
        places.extend(added * (sizes[-1] // len(options)))
        sizes.append(size)

    for column in sorted({*values, *edges}):
        if column in values:
            ranges = [(0, n_ranks[column]), *((rank, rank + 1) for rank in values[column])]
            add_group(column, [[(*span, vertex) for vertex, span in enumerate(ranges)]], len(ranges), False)
        else:
            bounds = edges[column]
            bins = range(len(edges[column]) - 1)
            add_group(column, [[(bounds[low], bounds[-1], low) for low in bins]], len(bins), True)
            uppers = [[(bounds[low], bounds[high + 1], high) for high in reversed(bins[low:])] for low in bins]
            add_group(column, uppers, len(bins), False)
    places += [(0, 0, NO_COLUMN, False)] * sizes[-1]
    return Dag(np.array(places, _PLACE), np.array(destinations, np.int64), len(sizes), float(np.mean(sizes))), spans


@hooks.grow.register
def _grow(layout: Dag, search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    _choose_exponents_and_class(search, ant)
    vector = ant.vectors.vectors[open_heuristic(search, ant, ant.covers[0], search.settings.heuristic)]
    at = AT_CLASS + draft.label
    while layout.places[at].n_choices > 0:
        place = layout.places[at]
        heuristics = ant.heuristics[: place.n_choices]
        for option in range(len(heuristics)):
            heuristics[option] = power(vector[place.first_choice + option], draft.beta)
        choice = place.first_choice + max(0, _step(search, ant, at, draft.alpha, heuristics))
        if not place.sets_lower_bound and search.graph.vertices[choice].column != NO_COLUMN:
            ant.terms[draft.n_terms] = search.graph.vertices[choice]
            try_term(search, ant, search.graph.rows[choice])  # a term that cannot be added counts as "any"
        at = layout.destinations[choice]


@hooks.reinforce.register
def _reinforce(layout: Dag, search: Search, slot: int, deposit: float) -> None:
    if search.progress[0].best_deposit == 0:
        return
    trails = search.trails
    rule = rules_of(search.solutions, slot)[0]
    amount = deposit / DEPOSIT_DIVISOR
    floor, ceiling = _bounds(layout, search)
    open_tables(trails, 1)
    evaporate(trails, search.settings.persistence, floor, ceiling)
    alpha = int(rule.alpha) - 1
    beta = int(rule.beta) - 1
    for at, option in ((0, alpha), (AT_ALPHA + alpha, beta), (AT_BETA + beta, rule.label)):
        adjust(trails, at, option, 1.0, amount, ceiling)
    at = AT_CLASS + rule.label
    while layout.places[at].n_choices > 0:
        option = _option_taken(layout, search, at, terms_of(search.solutions, slot, rule))
        adjust(trails, at, option, 1.0, amount, ceiling)
        at = layout.destinations[layout.places[at].first_choice + option]


@hooks.has_converged.register
def _has_converged(layout: Dag, search: Search) -> bool:
    """Whether the best path is at the ceiling, and every other way off it at the floor."""
    if search.progress[0].best_deposit == 0:
        return False
    rule = rules_of(search.solutions, BEST)[0]
    floor, ceiling = _bounds(layout, search)
    at = AT_CLASS + rule.label
    while layout.places[at].n_choices > 0:
        taken = _option_taken(layout, search, at, terms_of(search.solutions, BEST, rule))
        for option in range(layout.places[at].n_choices):
            pheromone = value_of(search.trails, at, option)
            if pheromone < _NEAR_CEILING * ceiling if option == taken else pheromone > _NEAR_FLOOR * floor:
                return False
        at = layout.destinations[layout.places[at].first_choice + taken]
    return True


@inline
def _bounds(layout: Dag, search: Search) -> tuple[float, float]:
    best = search.progress[0].best_deposit / DEPOSIT_DIVISOR
    return max_min_bounds(best, search.settings.persistence, float(layout.n_groups), layout.mean_group_size)


@inline
def _step(search: Search, ant: Ant, at: int, alpha: float, heuristics: Floats) -> int:
    weights = ant.weights[: len(heuristics)]
    weigh(search.trails, at, alpha, heuristics, weights)
    return choose(search, ant, weights)


@routine
def _choose_exponents_and_class(search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    at = 0
    fill(ant.heuristics[:N_EXPONENTS], 1.0)
    for group in (AT_ALPHA, AT_BETA):
        option = _step(search, ant, at, 1.0, ant.heuristics[:N_EXPONENTS])
        if group == AT_ALPHA:
            draft.alpha = option + 1.0
        else:
            draft.beta = option + 1.0
        at = group + option
    shares = ant.heuristics[: len(ant.totals)]
    default = majority(search.rows, search.rows.class_totals, NO_CLASS)
    for label in range(len(shares)):
        shares[label] = 0.0 if label == default else power(ant.totals[label] / ant.sizes[0], draft.beta)
    label = _step(search, ant, at, draft.alpha, shares)
    draft.label = default if label == NO_VERTEX else label
    draft.has_fixed_label = True
    draft.table = 0


@routine
def _option_taken(layout: Dag, search: Search, at: int, terms: Records) -> int:
    """Which of a place's choices leads to these terms. The first is always "any"."""
    place = layout.places[at]
    for term in terms:
        if term.column == place.column:
            for option in range(place.n_choices):
                choice = search.graph.vertices[place.first_choice + option]
                if choice.low == term.low and (place.sets_lower_bound or choice.high == term.high):
                    return option
    return 0
