"""One step of an ant: picking a vertex, and adding its term if that narrows the rule."""

from antrules.kernels.arrays import Bits, Floats
from antrules.kernels.bitsets import count_common_between, intersect
from antrules.kernels.compiler import inline, routine
from antrules.kernels.streams import below, spin, uniform
from antrules.kernels.vectors import total
from antrules.search.ant_miner.pheromone.trails import NO_CEILING, adjust, open_tables
from antrules.search.ant_miner.recipes.modules import Colony
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.shared.sorted_rows import common_weight

NO_VERTEX = -1


@inline
def choose(search: Search, ant: Ant, weights: Floats) -> int:
    """The heaviest vertex with probability q0, or else one in proportion to its weight."""
    weight = total(weights)
    q0 = search.progress[0].q0
    if not weight > 0:
        return NO_VERTEX
    if q0 > 0 and uniform(ant.stream) < q0:
        return _heaviest(ant, weights)
    return spin(ant.stream, weights, weight)


@inline
def cross(search: Search, ant: Ant, trail: int, vertex: int) -> None:
    """In an ant colony system, crossing an edge wears its pheromone back towards the initial value."""
    if search.settings.colony >= Colony.ACS:
        worn = search.progress[0].local_evaporation
        open_tables(search.trails, ant.draft[0].table + 1)
        adjust(search.trails, trail, vertex, 1 - worn, worn * search.trails.initial, NO_CEILING)


@inline
def try_term(search: Search, ant: Ant, rows: Bits) -> bool:
    """Keep the term that stands just past the draft's last, if the rule may narrow to these rows."""
    draft = ant.draft[0]
    size = narrowed_size(search, ant, ant.covers[draft.n_terms], rows)
    if size > 0:
        intersect(ant.covers[draft.n_terms], rows, ant.covers[draft.n_terms + 1])
        draft.n_terms += 1
        ant.sizes[draft.n_terms] = size
    return size > 0


@inline
def narrowed_size(search: Search, ant: Ant, cover: Bits, rows: Bits) -> int:
    """The weight that the rule would cover with these rows as its next term, or 0 if that is not allowed."""
    draft = ant.draft[0]
    size = common_weight(search.rows, cover, rows)
    if size < search.settings.min_weight or size == ant.sizes[draft.n_terms]:
        return 0
    if draft.has_fixed_label:
        starts = search.rows.class_starts
        if count_common_between(cover, rows, starts[draft.label], starts[draft.label + 1]) == 0:
            return 0
    return size


@routine
def _heaviest(ant: Ant, weights: Floats) -> int:
    best = 0
    n_tied = 1
    for vertex in range(1, len(weights)):
        if weights[vertex] > weights[best]:
            best = vertex
            n_tied = 1
        elif weights[vertex] == weights[best] and weights[vertex] > 0:
            n_tied += 1
            if below(ant.stream, n_tied) == 0:
                best = vertex
    return best
