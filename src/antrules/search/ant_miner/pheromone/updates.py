"""The pheromone updates."""

import math

from antrules.kernels.compiler import inline, routine
from antrules.search.ant_miner.pheromone.trails import (
    NO_CEILING,
    START,
    Trails,
    adjust,
    apply_formula,
    evaporate,
    mark_step,
    normalise,
    open_tables,
    trail_of,
)
from antrules.search.ant_miner.recipes.modules import DRAWN_QUALITY, OWN_FUNCTION, Update
from antrules.search.ant_miner.rules.solutions import rules_of, terms_of
from antrules.search.ant_miner.state import Search

# MAX-MIN deposits a solution's quality divided by this.
DEPOSIT_DIVISOR = 5.0
# The chance that a converged MAX-MIN colony builds its best path.
_P_BEST = 0.05
# Our choices for the contrast update: the confidences of a good and a bad rule, and the harshest punishment.
_GOOD_CONFIDENCE = 0.85
_BAD_CONFIDENCE = 0.35
_LEAST_FACTOR = 0.1


@routine
def max_min_bounds(best_deposit: float, kept: float, n_steps: float, n_choices: float) -> tuple[float, float]:
    """The floor and ceiling that give a converged colony the chance `_P_BEST` of building its best path."""
    ceiling = best_deposit / (1 - kept)
    if n_choices <= 1:
        return ceiling, ceiling
    per_step = math.pow(_P_BEST, 1 / n_steps)
    return min(ceiling, ceiling * (1 - per_step) / ((n_choices - 1) * per_step)), ceiling


@routine
def deposit_on_rules(search: Search, slot: int, deposit: float) -> None:
    """Reinforce the path of each rule in a solution."""
    trails = search.trails
    kind = search.settings.update
    rules = rules_of(search.solutions, slot)
    for rule in rules:
        open_tables(trails, rule.table + 1)
    if kind == OWN_FUNCTION:
        _update_by_formula(search, slot, deposit)
        return
    ceiling = NO_CEILING
    if kind == Update.MAX_MIN:
        if search.progress[0].best_deposit == 0:
            return
        ceiling = _evaporate_within_bounds(search, trails, trails.n_vertices + 1)
    for rule in rules:
        factor, amount = _change(kind, deposit, rule.confidence, search.settings.persistence)
        terms = terms_of(search.solutions, slot, rule)
        previous = START
        for step in range(len(terms)):
            trail = trail_of(trails, rule.table, previous)
            previous = terms[step].vertex
            adjust(trails, trail, previous, factor, amount, ceiling)
            if kind < Update.MAX_MIN and (trails.table_size > 1 or step == len(terms) - 1):
                normalise(trails, trail)


@routine
def deposit_on_measures(search: Search, slot: int, deposit: float) -> None:
    """Reinforce the quality measure that pruned each rule, when ants choose their own."""
    if search.settings.quality == DRAWN_QUALITY and search.progress[0].best_deposit > 0:
        trails = search.measure_trails
        rules = rules_of(search.solutions, slot)
        open_tables(trails, len(rules))
        ceiling = _evaporate_within_bounds(search, trails, trails.n_vertices)
        for level in range(len(rules)):
            trail = trail_of(trails, level, START)
            adjust(trails, trail, rules[level].measure, 1.0, deposit / DEPOSIT_DIVISOR, ceiling)


@routine
def _update_by_formula(search: Search, slot: int, deposit: float) -> None:
    trails = search.trails
    progress = search.progress[0]
    for rule in rules_of(search.solutions, slot):
        previous = START
        for term in terms_of(search.solutions, slot, rule):
            mark_step(trails, trail_of(trails, rule.table, previous), term.vertex)
            previous = term.vertex
    apply_formula(trails, search.settings.update_function, deposit, progress.best_deposit, progress.iteration + 1.0)


@inline
def _evaporate_within_bounds(search: Search, trails: Trails, n_vertices: int) -> float:
    kept = search.settings.persistence
    best = search.progress[0].best_deposit / DEPOSIT_DIVISOR
    floor, ceiling = max_min_bounds(best, kept, float(n_vertices), n_vertices / 2)
    evaporate(trails, kept, floor, ceiling)
    return ceiling


@inline
def _change(kind: int, deposit: float, confidence: float, kept: float) -> tuple[float, float]:
    """What a used step's pheromone is multiplied by, and what is then added."""
    if kind == Update.MAX_MIN:
        return 1.0, deposit / DEPOSIT_DIVISOR
    if kind == Update.ACS:
        return kept, (1 - kept) * deposit
    if kind == Update.ANT_MINER3:
        return kept + deposit / (1 + deposit), 0.0
    if kind == Update.CONTRAST and confidence >= _GOOD_CONFIDENCE:
        return 1 + 2 * deposit, 0.0
    if kind == Update.CONTRAST and confidence <= _BAD_CONFIDENCE:
        return max(_LEAST_FACTOR, deposit - 1), 0.0
    return 1 + deposit, 0.0
