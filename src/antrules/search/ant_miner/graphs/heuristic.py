"""Heuristic values and dynamic intervals for a set of rows, worked out once and then recalled."""

from antrules.kernels.arrays import Bits
from antrules.kernels.bitsets import fingerprint, list_rows
from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import fill
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.graphs.terms import is_fixed
from antrules.search.ant_miner.memo import Key, claim_vector, recall_interval, salted, store_interval
from antrules.search.ant_miner.recipes.modules import Continuous
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.ant_miner.table.ranks import rows_between
from antrules.search.shared.colony import must_stop
from antrules.search.shared.sorted_rows import common_weight

UNKNOWN = -1.0
_NEGLIGIBLE = 1e-15
# More than there are heuristics, so that each pair of a class and a heuristic has its own key in the memo.
_N_KINDS = 16


@routine
def open_heuristic(search: Search, ant: Ant, base: Bits, kind: int) -> int:
    """The slot in the ant's memo for every vertex's heuristic value on the rows in `base`.

    The values of deferred vertices are UNKNOWN until `heuristic_of` is asked for them.
    """
    draft = ant.draft[0]
    key = fingerprint(base)
    draft.base_first, draft.base_second = key
    found, draft.vector = claim_vector(ant.vectors, salted(key, (draft.label + 1) * _N_KINDS + kind))
    draft.is_prepared = False
    if not found:
        fill(ant.vectors.vectors[draft.vector], UNKNOWN)
        for vertex in range(len(search.deferred)):
            if not search.deferred[vertex]:
                _work_out_heuristic(search, ant, base, kind, vertex)
    return draft.vector


@inline
def heuristic_of(search: Search, ant: Ant, base: Bits, kind: int, vertex: int) -> float:
    """One value of the heuristic that was opened last."""
    vector = ant.vectors.vectors[ant.draft[0].vector]
    if vector[vertex] == UNKNOWN:
        _work_out_heuristic(search, ant, base, kind, vertex)
    return vector[vertex]


@routine
def _work_out_heuristic(search: Search, ant: Ant, base: Bits, kind: int, vertex: int) -> None:
    draft = ant.draft[0]
    term = search.graph.vertices[vertex]
    rows = search.graph.rows[vertex]
    if not draft.is_prepared:
        hooks.prepare_heuristic(search.task, search, ant, base)
        draft.is_prepared = True
    if not is_fixed(term):
        rows = ant.spare[0]
        low, high = interval_for(search, ant, term.column, base, (draft.base_first, draft.base_second))
        rows_between(search.ranks, term.column, low, high, rows)
    elif common_weight(search.rows, base, rows) < search.settings.min_weight:  # no ant could ever add it
        ant.vectors.vectors[draft.vector, vertex] = 0.0
        return
    value = hooks.term_heuristic(search.task, search, ant, base, rows, kind)
    ant.vectors.vectors[draft.vector, vertex] = value if value >= _NEGLIGIBLE else 0.0


@inline
def interval_for(search: Search, ant: Ant, column: int, cover: Bits, key: Key) -> tuple[int, int]:
    """The interval that a column offers for the covered rows, whose fingerprint is `key`, or (0, 0)."""
    method = search.settings.continuous
    suits_class = method == Continuous.DISCRIMINATION or method == Continuous.LAPLACE
    question = salted(key, suits_class * (ant.draft[0].label + 1) * len(search.ranks.n_ranks) + column)
    found, low, high = recall_interval(search.memo, question)
    if not found:
        if must_stop(search.board):
            return 0, 0
        low, high = _work_out_interval(search, ant, column, cover, key)
        store_interval(search.memo, question, low, high)
    return low, high


@routine
def _work_out_interval(search: Search, ant: Ant, column: int, cover: Bits, key: Key) -> tuple[int, int]:
    draft = ant.draft[0]
    if draft.listed_first != key[0] or draft.listed_second != key[1]:
        draft.listed_first, draft.listed_second = key
        draft.n_listed = list_rows(cover, ant.listed)
    return hooks.propose_interval(search.task, search, ant, column, cover)
