"""What one ant builds for each task: a rule, or for classes perhaps a whole model."""

from antrules.kernels.compiler import inline
from antrules.kernels.vectors import copy
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.rules.drafting import draft_rule, store_rule
from antrules.search.ant_miner.rules.pittsburgh import build_list, build_set, score_rules
from antrules.search.ant_miner.rules.solutions import copy_solution, head_of
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.ant_miner.tasks.classes import Classes
from antrules.search.ant_miner.tasks.outputs import Outputs


@hooks.construct.register
def _for_classes(task: Classes, search: Search, ant: Ant) -> None:
    head = head_of(search.solutions, ant.slot)
    if not search.settings.builds_lists:
        _build_rule(search, ant)
    elif search.settings.per_class:
        build_set(search, ant)
    elif head.ticket == 0 and search.progress[0].incumbent > 0:  # it competes, and wins ties, as the first ant
        copy_solution(search.solutions, search.progress[0].incumbent, ant.slot)
        head.quality = score_rules(search, ant, ant.slot, True)
    else:
        build_list(search, ant)


@hooks.construct.register
def _for_outputs(task: Outputs, search: Search, ant: Ant) -> None:
    _build_rule(search, ant)


@inline
def _build_rule(search: Search, ant: Ant) -> None:
    copy(search.remaining, ant.covers[0])
    hooks.survey(search.task, search, ant)
    draft_rule(search, ant, 0, search.progress[0].label)
    store_rule(search, ant, ant.slot)
