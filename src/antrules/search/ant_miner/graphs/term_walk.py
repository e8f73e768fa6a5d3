"""Growing a rule term by term on a vertex, edge or level graph, checking each term against the rows."""

from typing import NamedTuple

from antrules.kernels.arrays import Bits
from antrules.kernels.bitsets import fingerprint, intersect
from antrules.kernels.compiler import inline, routine
from antrules.kernels.streams import uniform
from antrules.kernels.vectors import copy, fill
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.graphs.heuristic import heuristic_of, interval_for, open_heuristic
from antrules.search.ant_miner.graphs.steps import NO_VERTEX, choose, cross, narrowed_size, try_term
from antrules.search.ant_miner.graphs.terms import is_fixed, rows_of_term
from antrules.search.ant_miner.pheromone.mixture import Mixture, reshape_pheromone
from antrules.search.ant_miner.pheromone.trails import START, power, trail_of, weigh
from antrules.search.ant_miner.pheromone.updates import deposit_on_rules
from antrules.search.ant_miner.recipes.modules import Continuous, Heuristic
from antrules.search.ant_miner.rules.solutions import NO_TICKET, head_of, rules_of, terms_of
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.ant_miner.table.ranks import rows_between

# After this many refusals in one step, it is cheaper to test every vertex than to keep drawing.
_REFUSALS_BEFORE_SWEEP = 2
# A stubborn ant adds its best rule's quality to a term's factor. No bounded measure exceeds this.
_MOST_STUBBORN = 2.0


class TermWalk(NamedTuple):
    mixture: Mixture


@hooks.grow.register
def _grow(layout: TermWalk, search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    settings = search.settings
    previous = START
    adapts = settings.dynamic_heuristic or settings.heuristic == Heuristic.CORRELATION
    fill(ant.barred, False)
    while ant.sizes[draft.n_terms] > settings.min_weight:
        if hooks.is_settled(search.task, search, ant.covers[draft.n_terms]):
            break
        if adapts or previous == START:
            _set_heuristics(search, ant)
        trail = trail_of(search.trails, draft.table, previous)
        weigh(search.trails, trail, draft.alpha, ant.heuristics, ant.weights)
        previous = draw_term(search, ant)
        if previous == NO_VERTEX:
            break
        cross(search, ant, trail, previous)
        bar_column(search, ant, previous)


@hooks.reinforce.register
def _reinforce(layout: TermWalk, search: Search, slot: int, deposit: float) -> None:
    deposit_on_rules(search, slot, deposit)
    if search.settings.continuous == Continuous.KERNEL:
        reshape_pheromone(layout.mixture, search, slot)


@hooks.has_converged.register
def _has_converged(layout: TermWalk, search: Search) -> bool:
    return False


@inline
def _set_heuristics(search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    kind = search.settings.heuristic
    base = ant.covers[draft.n_terms]
    if kind == Heuristic.CORRELATION and draft.n_terms == 0:
        kind = Heuristic.LAPLACE.value
    elif not search.settings.dynamic_heuristic and draft.n_terms > 0:  # correlate with the previous term alone
        base = ant.spare[1]
        rows_of_term(search.graph, search.ranks, ant.terms[draft.n_terms - 1], base)
        intersect(base, ant.covers[0], base)
    vector = ant.vectors.vectors[open_heuristic(search, ant, base, kind)]
    heuristics = ant.heuristics
    deferred = search.deferred
    ceiling = search.settings.heuristic_ceiling
    for vertex in range(len(vector)):
        heuristics[vertex] = ceiling if deferred[vertex] else vector[vertex]
    copy(deferred, ant.presumed)
    if draft.beta != 1 or draft.n_terms > 0:
        _raise_open_vertices(ant)
    if search.settings.stubborn:
        _favour_own_best(search, ant)


@routine
def _raise_open_vertices(ant: Ant) -> None:
    heuristics = ant.heuristics
    barred = ant.barred
    beta = ant.draft[0].beta
    for vertex in range(len(heuristics)):
        heuristics[vertex] = 0.0 if barred[vertex] or heuristics[vertex] == 0 else power(heuristics[vertex], beta)


@inline
def _deserves_draw(search: Search, ant: Ant, vertex: int) -> bool:
    """Rejection sampling: keeping the draw with probability (true / presumed heuristic) gives the true odds."""
    value = heuristic_of(search, ant, ant.covers[0], search.settings.heuristic, vertex)
    share = power(value / search.settings.heuristic_ceiling, ant.draft[0].beta) if value > 0 else 0.0
    ant.heuristics[vertex] *= share
    ant.weights[vertex] *= share
    ant.presumed[vertex] = False
    return uniform(ant.stream) < share


@routine
def _favour_own_best(search: Search, ant: Ant) -> None:
    slot = ant.draft[0].own_best
    if head_of(search.solutions, slot).ticket != NO_TICKET:
        for rule in rules_of(search.solutions, slot):
            for term in terms_of(search.solutions, slot, rule):
                ant.heuristics[term.vertex] *= 1 + min(max(rule.quality, 0.0), _MOST_STUBBORN)


@inline
def draw_term(search: Search, ant: Ant) -> int:
    """Draw vertices by `ant.weights` until one narrows the rule acceptably, and return it."""
    draft = ant.draft[0]
    cover = ant.covers[draft.n_terms]
    term = ant.terms[draft.n_terms]
    n_refused = 0
    while True:
        vertex = choose(search, ant, ant.weights)
        if vertex == NO_VERTEX:
            return vertex
        if ant.presumed[vertex] and not _deserves_draw(search, ant, vertex):
            continue
        ant.terms[draft.n_terms] = search.graph.vertices[vertex]
        rows = search.graph.rows[vertex]
        if not is_fixed(term):
            rows = ant.spare[0]
            term.low, term.high = interval_for(search, ant, term.column, cover, fingerprint(cover))
            rows_between(search.ranks, term.column, term.low, term.high, rows)
        if try_term(search, ant, rows):
            return vertex
        _bar(ant, vertex)
        n_refused += 1
        if n_refused == _REFUSALS_BEFORE_SWEEP:
            _bar_hopeless(search, ant, cover)


@routine
def _bar_hopeless(search: Search, ant: Ant, cover: Bits) -> None:
    """Bar the vertices that would be refused now and after any further term. The odds among the rest stay."""
    can_cut = ant.sizes[ant.draft[0].n_terms] >= 2 * search.settings.min_weight
    vertices = search.graph.vertices
    heuristics = ant.heuristics
    for vertex in range(len(vertices)):
        if heuristics[vertex] > 0:
            if is_fixed(vertices[vertex]):
                if narrowed_size(search, ant, cover, search.graph.rows[vertex]) == 0:
                    _bar(ant, vertex)
            elif not can_cut:
                _bar(ant, vertex)


@inline
def bar_column(search: Search, ant: Ant, vertex: int) -> None:
    column = search.graph.vertices[vertex].column
    for sibling in range(search.graph.column_starts[column], search.graph.column_starts[column + 1]):
        _bar(ant, sibling)


@inline
def _bar(ant: Ant, vertex: int) -> None:
    ant.heuristics[vertex] = 0.0
    ant.weights[vertex] = 0.0
    ant.barred[vertex] = True
