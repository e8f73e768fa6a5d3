"""A term is a range of ranks in one column. The construction graph has a vertex for each term an ant may add."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Ints, Records, record_type
from antrules.kernels.bitsets import word_count
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.references import by_reference
from antrules.kernels.vectors import copy
from antrules.search.ant_miner.table.ranks import Ranks, rows_between

# Ranks from `low` up to, but not including, `high`. An archive also remembers the threshold that it drew.
TERM = record_type(
    vertex=np.int32, column=np.int32, low=np.int32, high=np.int32, negated=np.bool_, threshold=np.float64
)
# The `high` of a vertex whose range is chosen while the rule grows.
UNDECIDED = 0
# The `column` of a vertex that adds no test.
NO_COLUMN = -1

Span = tuple[int, int, int, bool]


class Graph(NamedTuple):
    vertices: Records
    rows: Bits  # of each vertex with a fixed range
    column_starts: Ints  # a column's vertices are consecutive


def new_graph(spans: Sequence[Span], ranks: Ranks) -> Graph:
    """A graph from each vertex's (column, low, high, negated)."""
    vertices = np.array([(vertex, *span, 0.0) for vertex, span in enumerate(spans)], TERM)
    starts = np.searchsorted(vertices["column"], np.arange(len(ranks.n_ranks) + 1))
    graph = Graph(vertices, np.empty((len(spans), word_count(ranks.order.shape[1])), np.uint64), starts)
    _fill_rows(graph, ranks, np.empty(graph.rows.shape[1], np.uint64))
    return graph


@inline
def is_fixed(vertex: Any) -> bool:
    return vertex.high != UNDECIDED


@routine
def rows_of_term(graph: Graph, ranks: Ranks, term: Any, out: Bits) -> None:
    if is_fixed(graph.vertices[term.vertex]):
        copy(graph.rows[term.vertex], out)
    else:
        rows_between(ranks, term.column, term.low, term.high, out)


@kernel
def _fill_rows(graph: Graph, ranks: Ranks, known: Bits) -> None:
    shared = by_reference(ranks)
    for vertex in graph.vertices:
        rows = graph.rows[vertex.vertex]
        if vertex.column == NO_COLUMN:
            for word in range(len(rows)):
                rows[word] = ~np.uint64(0)
        elif is_fixed(vertex):
            rows_between(shared, vertex.column, vertex.low, vertex.high, rows)
        if vertex.negated:
            rows_between(shared, vertex.column, 0, shared.n_ranks[vertex.column], known)
            for word in range(len(rows)):
                rows[word] ^= known[word]
