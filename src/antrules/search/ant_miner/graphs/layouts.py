"""Builds the construction graph that a recipe asks for."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from antrules.data.schema import Column
from antrules.kernels.arrays import Ints
from antrules.search.ant_miner.graphs import dag
from antrules.search.ant_miner.graphs.attribute_walk import AttributeWalk
from antrules.search.ant_miner.graphs.term_walk import TermWalk
from antrules.search.ant_miner.graphs.terms import NO_COLUMN, UNDECIDED, Graph, Span, new_graph
from antrules.search.ant_miner.pheromone.archives import new_archives
from antrules.search.ant_miner.pheromone.mixture import new_mixture
from antrules.search.ant_miner.pheromone.trails import Trails, new_trails
from antrules.search.ant_miner.recipes.recipe import Recipe
from antrules.search.ant_miner.table.bins import bin_edges
from antrules.search.ant_miner.table.ranks import Ranks
from antrules.search.shared.ranked_columns import is_ordered
from antrules.search.shared.sorted_rows import Rows, as_weight

# MYRA's value. It is above any ceiling, so the first update brings every trail to the ceiling.
MAX_MIN_INITIAL = 10.0
_MAX_ARCHIVES = 1 << 16


class Construction(NamedTuple):
    layout: Any
    graph: Graph
    trails: Trails


def build_graph(recipe: Recipe, columns: Sequence[Column], ranks: Ranks, rows: Rows, n_tables: int) -> Construction:
    is_numeric = np.array([is_ordered(column) for column in columns], dtype=bool)
    if recipe.graph == "attribute":
        return _attribute_graph(recipe, is_numeric, ranks, n_tables)
    edges = None
    if recipe.continuous in ("c45_bins", "mdl_bins", "kernel"):
        edges = bin_edges(ranks, rows, np.flatnonzero(is_numeric), by_mdl=recipe.continuous == "mdl_bins")
    values = {column: _usable_ranks(recipe, ranks, rows, column) for column in np.flatnonzero(~is_numeric).tolist()}
    if recipe.graph == "dag":
        return _dag(recipe, values, edges or {}, ranks, rows)
    spans: list[Span] = []
    for column in range(len(columns)):
        if column in values:
            negations = (False, True) if recipe.negation and ranks.n_ranks[column] > 2 else (False,)
            spans += [(column, rank, rank + 1, negated) for negated in negations for rank in values[column].tolist()]
        elif edges is None:
            spans.append((column, 0, UNDECIDED, False))
        else:
            spans += [(column, low, high, False) for low, high in pairwise(edges.get(column, ()))]
    graph = new_graph(spans, ranks)
    mixed = np.flatnonzero(is_numeric & (recipe.continuous == "kernel"))
    # Rare categories have no vertex, but count towards the pheromone's bounds as they would with one.
    n_vertices = len(spans) + sum(int(ranks.n_ranks[column]) - len(usable) for column, usable in values.items())
    return Construction(TermWalk(new_mixture(graph, ranks, mixed)), graph, _trails(recipe, n_vertices, n_tables))


def _trails(recipe: Recipe, n_vertices: int, n_tables: int) -> Trails:
    initial = MAX_MIN_INITIAL if recipe.update == "max_min" else 1 / max(1, n_vertices)
    return new_trails(n_vertices, recipe.graph != "vertex", n_tables, initial)


def _usable_ranks(recipe: Recipe, ranks: Ranks, rows: Rows, column: int) -> Ints:
    """The categories that are common enough ever to be in a rule."""
    below = ranks.rows_below[column, : ranks.n_ranks[column] + 1]
    if len(rows.weights):
        below = np.concatenate(([0], np.cumsum(rows.weights[ranks.order[column]])))[below]
    return np.flatnonzero(below[1:] - below[:-1] >= as_weight(rows, recipe.min_cases))


def _attribute_graph(recipe: Recipe, is_numeric: Any, ranks: Ranks, n_tables: int) -> Construction:
    n_columns = len(is_numeric)
    spans: list[Span] = [(column, 0, UNDECIDED, False) for column in range(n_columns)]
    archives = new_archives(n_columns * max(1, min(n_tables, _MAX_ARCHIVES // max(1, n_columns))), recipe.archive_size)
    graph = new_graph([*spans, (NO_COLUMN, 0, 1, False)], ranks)
    return Construction(AttributeWalk(archives, is_numeric), graph, _trails(recipe, n_columns + 1, n_tables))


def _dag(recipe: Recipe, values: dict[int, Ints], edges: dict[int, Ints], ranks: Ranks, rows: Rows) -> Construction:
    values = {column: usable for column, usable in values.items() if len(usable) and ranks.n_ranks[column] > 1}
    layout, spans = dag.new_dag(values, edges, ranks.n_ranks, len(rows.class_totals))
    initial = 2 / (dag.DEPOSIT_DIVISOR * (1 - recipe.persistence))
    return Construction(layout, new_graph(spans, ranks), new_trails(len(layout.places), True, 1, initial))
