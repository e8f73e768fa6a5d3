"""The colony schemes: what one ant does, what ends an iteration, and when a colony stops."""

import math

from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.references import by_reference
from antrules.kernels.streams import seed_stream
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.pheromone.trails import clear
from antrules.search.ant_miner.pheromone.updates import deposit_on_measures
from antrules.search.ant_miner.recipes.modules import Colony, PruneWhen, Update
from antrules.search.ant_miner.rules.drafting import prune_stored_rule
from antrules.search.ant_miner.rules.solutions import (
    BEST,
    NO_TICKET,
    begin_solution,
    compare,
    copy_solution,
    head_of,
    rules_of,
    signature,
    thread_best_slot,
    working_slot,
)
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.ant_miner.tasks import constructions  # noqa: F401  (it registers hooks)
from antrules.search.shared import colony
from antrules.search.shared.quality import Quality

# The share of a step's pheromone that an ant colony system's ant wears off: the usual value.
LOCAL_EVAPORATION = 0.1
# A dynamic colony that is wholly stuck wears off this much more.
_EXTRA_EVAPORATION = 0.4
# The self-adjusting hybrid pruner lets a rule keep this many terms more than the best rule so far has.
_SPARE_TERMS = 2
# Gives the update a random stream that is not the winning ant's.
_UPDATE_SALT = 0x5DEECE66D


@kernel
def run_colony(search: Search, ant: Ant) -> bool:
    return colony.work(by_reference(search), by_reference(ant))


@colony.build.register
def _build(search: Search, ant: Ant, ticket: int) -> None:
    if _must_end(search):
        return
    settings = search.settings
    solutions = search.solutions
    draft = ant.draft[0]
    seed_stream(ant.stream, settings.seed, ticket)
    begin_solution(solutions, ant.slot, ticket)
    draft.own_best = working_slot(settings.n_threads) + ticket % settings.n_ants
    hooks.construct(search.task, search, ant)
    if len(search.ant_log):
        _log_ant(search, ant.slot, ticket)
    _keep_if_better(search, ant.slot, ant.slot + 1)
    if settings.stubborn:
        _keep_if_better(search, ant.slot, draft.own_best)


@colony.update.register
def _update(search: Search, ant: Ant) -> bool:
    settings = search.settings
    solutions = search.solutions
    progress = search.progress[0]
    winner = _iteration_best(search)
    if head_of(solutions, winner).ticket != NO_TICKET:
        seed_stream(ant.stream, settings.seed ^ _UPDATE_SALT, head_of(solutions, winner).ticket)
        if settings.prune_when == PruneWhen.ITERATION_BEST:
            prune_stored_rule(search, ant, winner)
        _track(search, winner)
        _deposit(search, ant, BEST if settings.update == Update.ACS else winner)
        progress.iteration += 1
    for thread in range(settings.n_threads):
        head_of(solutions, thread_best_slot(thread)).ticket = NO_TICKET
    goes_on = not _must_end(search) and _goes_on(search)
    if not goes_on and settings.prune_when == PruneWhen.BEST_SO_FAR and progress.iteration > 0:
        prune_stored_rule(search, ant, BEST)
    progress.is_paused = goes_on and len(search.ant_log) > 0
    return goes_on and not progress.is_paused


@inline
def _must_end(search: Search) -> bool:
    return colony.must_stop(search.board) or search.progress[0].must_end


@routine
def _log_ant(search: Search, slot: int, ticket: int) -> None:
    head = head_of(search.solutions, slot)
    entry = search.ant_log[ticket % len(search.ant_log)]
    entry.is_built = True
    entry.quality = head.quality
    entry.n_rules = head.n_rules
    entry.n_terms = head.n_terms
    entry.signature = signature(search.solutions, slot)


@inline
def _keep_if_better(search: Search, slot: int, keeper: int) -> None:
    if compare(search.solutions, slot, keeper) > 0:
        copy_solution(search.solutions, slot, keeper)


@inline
def _iteration_best(search: Search) -> int:
    """The best of the threads' bests. The earliest ant wins a tie, as it would on one thread."""
    solutions = search.solutions
    winner = thread_best_slot(0)
    for thread in range(1, search.settings.n_threads):
        slot = thread_best_slot(thread)
        order = compare(solutions, slot, winner)
        if order > 0 or (order == 0 and head_of(solutions, slot).ticket < head_of(solutions, winner).ticket):
            winner = slot
    return winner


@routine
def _track(search: Search, winner: int) -> None:
    """Keep the best solution, and count how long the colony has stood still."""
    settings = search.settings
    solutions = search.solutions
    progress = search.progress[0]
    order = compare(solutions, winner, BEST)
    if settings.colony == Colony.SINGLE:
        latest = signature(solutions, winner)
        progress.stagnation = progress.stagnation + 1 if latest == progress.last_signature else 1
        progress.last_signature = latest
    elif order > 0:
        progress.stagnation = 0
    elif order == 0 or settings.colony == Colony.DYNAMIC:
        progress.stagnation += 1
    if order > 0:
        copy_solution(solutions, winner, BEST)
    best = head_of(solutions, BEST)
    if settings.hybrid_terms == 0:
        progress.hybrid_terms = math.ceil(best.n_terms / max(1, best.n_rules)) + _SPARE_TERMS
    search.history[progress.iteration, 0] = head_of(solutions, winner).quality
    search.history[progress.iteration, 1] = best.quality


@routine
def _deposit(search: Search, ant: Ant, slot: int) -> None:
    settings = search.settings
    progress = search.progress[0]
    quality = head_of(search.solutions, slot).quality
    if settings.update == Update.GATED and not rules_of(search.solutions, slot)[0].passes_gate:
        return
    deposit = 1.0 if quality == math.inf else max(quality, 0.0)
    if not settings.builds_lists and settings.quality == Quality.COST:
        deposit /= progress.remaining_rows
    if not settings.builds_lists and settings.quality == Quality.COLLECTIVE_STRENGTH and quality < math.inf:
        deposit /= 1 + deposit
    progress.best_deposit = max(progress.best_deposit, deposit)
    hooks.reinforce(search.layout, search, slot, deposit)
    deposit_on_measures(search, slot, deposit)


@inline
def _goes_on(search: Search) -> bool:
    settings = search.settings
    progress = search.progress[0]
    if progress.iteration >= settings.iterations or hooks.has_converged(search.layout, search):
        return False
    if settings.colony == Colony.SINGLE:
        return progress.stagnation < settings.stagnation
    if settings.colony == Colony.DYNAMIC:
        stuck = min(1.0, progress.stagnation / settings.stagnation)
        progress.q0 = settings.q0 * (1 - stuck)
        progress.local_evaporation = LOCAL_EVAPORATION + _EXTRA_EVAPORATION * stuck
        return progress.stagnation <= 2 * settings.stagnation
    if progress.stagnation > settings.stagnation and settings.builds_lists and not progress.has_restarted:
        clear(search.trails)
        clear(search.measure_trails)
        progress.stagnation = 0
        progress.has_restarted = True
    return progress.stagnation <= settings.stagnation
