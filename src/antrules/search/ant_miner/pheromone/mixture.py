"""Swaminathan's mixed kernel: a bin's pheromone is its share of a mixture of Gaussians, one or more per bin."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from antrules.kernels.arrays import Flags, Floats, Ints
from antrules.kernels.compiler import routine
from antrules.search.ant_miner.graphs.terms import Graph
from antrules.search.ant_miner.pheromone.trails import START, share_out, trail_of
from antrules.search.ant_miner.rules.solutions import rules_of, terms_of
from antrules.search.ant_miner.state import Search
from antrules.search.ant_miner.table.ranks import Ranks


class Mixture(NamedTuple):
    areas: Floats  # [vertex, bin of its column]: the area of the vertex's Gaussian over the bin; 0 for a category
    masses: Floats  # the mixture's area over each vertex
    marks: Flags  # scratch space


def new_mixture(graph: Graph, ranks: Ranks, binned_columns: Ints) -> Mixture:
    widths = np.diff(graph.column_starts)[binned_columns]
    areas = np.zeros((len(graph.vertices), widths.max(initial=1)))
    for column in binned_columns:
        first, last = graph.column_starts[column : column + 2]
        if first < last:
            areas[first:last, : last - first] = _bin_areas(ranks, column, graph.vertices["low"][first:last])
    return Mixture(areas, np.empty(len(areas)), np.empty(len(areas), bool))


def _bin_areas(ranks: Ranks, column: int, lows: Ints) -> Floats:
    n_ranks = ranks.n_ranks[column]
    values = np.clip(ranks.values[column, :n_ranks], -1e150, 1e150)
    counts = np.diff(ranks.rows_below[column, : n_ranks + 1])
    sizes = np.add.reduceat(counts, lows)
    means = np.add.reduceat(counts * values, lows) / sizes
    offsets = values - np.repeat(means, np.diff(lows, append=n_ranks))
    deviations = np.sqrt(np.add.reduceat(counts * offsets**2, lows) / sizes)
    deviations = np.maximum(deviations, max(1e-6 * (values[-1] - values[0]), 1e-300))
    edges = np.concatenate(([-np.inf], (values[lows[1:] - 1] + values[lows[1:]]) / 2, [np.inf]))
    return np.diff(ndtr((edges - means[:, None]) / deviations[:, None]), axis=1)


@routine
def reshape_pheromone(mixture: Mixture, search: Search, slot: int) -> None:
    """Add a Gaussian for each bin that the rule used, and share out that column's pheromone by area."""
    if search.progress[0].iteration == 0:
        _start_mixture(mixture, search)
    for rule in rules_of(search.solutions, slot):
        for term in terms_of(search.solutions, slot, rule):
            first = search.graph.column_starts[term.column]
            last = search.graph.column_starts[term.column + 1]
            if mixture.masses[term.vertex] > 0:
                _add_gaussian(mixture, term.vertex, first, last)
                trail = trail_of(search.trails, rule.table, START)
                share_out(search.trails, trail, first, mixture.masses[first:last], mixture.marks[first:last])


@routine
def _start_mixture(mixture: Mixture, search: Search) -> None:
    starts = search.graph.column_starts
    for vertex in range(len(mixture.masses)):
        mixture.masses[vertex] = 0.0
    for vertex in search.graph.vertices:
        _add_gaussian(mixture, vertex.vertex, starts[vertex.column], starts[vertex.column + 1])


@routine
def _add_gaussian(mixture: Mixture, vertex: int, first: int, last: int) -> None:
    for other in range(first, min(last, first + mixture.areas.shape[1])):
        mixture.masses[other] += mixture.areas[vertex, other - first]
