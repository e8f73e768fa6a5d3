"""The colony. In each round several ants rework the best list, and their best replaces it unless it is worse."""

from antrules.kernels.bitsets import has_bit
from antrules.kernels.compiler import inline, kernel
from antrules.kernels.references import by_reference
from antrules.kernels.streams import seed_stream
from antrules.search.engine.lists.growth import ABOVE, AT_MOST
from antrules.search.engine.lists.polish import update_cover
from antrules.search.engine.lists.rebuild import rebuild
from antrules.search.engine.lists.slots import BEST, copy_list, head_of
from antrules.search.engine.lists.state import Ant, Search
from antrules.search.engine.table import MISSING_BIN
from antrules.search.shared import colony

FIRST_ANT_SLOT = 1
_PERSISTENCE = 0.9


@kernel
def run_colony(search: Search, ant: Ant) -> bool:
    return colony.work(by_reference(search), by_reference(ant))


@colony.build.register
def _build(search: Search, ant: Ant, ticket: int) -> None:
    draft = ant.draft[0]
    lists = search.lists
    draft.slot = FIRST_ANT_SLOT + ticket % search.settings.n_ants
    seed_stream(ant.stream, search.settings.seed, ticket)
    is_first = search.progress[0].iteration == 0
    copy_list(lists, BEST, draft.slot)
    if is_first:  # the list may come from a search on other rows
        for position in range(head_of(lists, draft.slot).n_rules):
            update_cover(search, ant, lists.order[draft.slot, position])
    rebuild(search, ant, not is_first)


@colony.update.register
def _update(search: Search, ant: Ant) -> bool:
    lists = search.lists
    settings = search.settings
    progress = search.progress[0]
    winner = FIRST_ANT_SLOT
    for slot in range(FIRST_ANT_SLOT + 1, FIRST_ANT_SLOT + settings.n_ants):
        if head_of(lists, slot).score > head_of(lists, winner).score:
            winner = slot
    score = head_of(lists, winner).score
    is_first = progress.iteration == 0
    if is_first or score >= head_of(lists, BEST).score:
        copy_list(lists, winner, BEST)
    _reinforce(search, winner)
    search.history[progress.iteration, 0] = score
    search.history[progress.iteration, 1] = head_of(lists, BEST).score
    progress.iteration += 1
    return progress.iteration < settings.rounds


@inline
def _reinforce(search: Search, slot: int) -> None:
    """Trails fade towards 1, and those of the round's best list grow towards 1 + `trail_strength`."""
    lists = search.lists
    trails = search.trails
    deposit = (1 - _PERSISTENCE) * search.settings.trail_strength
    for answer in range(len(trails)):
        for column in range(trails.shape[1]):
            for side in (AT_MOST, ABOVE):
                trails[answer, column, side] = 1 + _PERSISTENCE * (trails[answer, column, side] - 1)
    for position in range(head_of(lists, slot).n_rules):
        rule = lists.order[slot, position]
        for test in range(lists.rules[slot, rule].n_tests):
            column = lists.columns[slot, rule, test]
            mask = lists.masks[slot, rule, test]
            is_lower = has_bit(mask, MISSING_BIN) or has_bit(mask, 1) == search.table.columns[column].is_ordered
            trail = trails[lists.rules[slot, rule].answer, column]
            side = AT_MOST if is_lower else ABOVE
            trail[side] = min(trail[side] + deposit, 1 + search.settings.trail_strength)
