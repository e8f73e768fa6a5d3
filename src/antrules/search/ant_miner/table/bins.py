"""Discretising a numeric column once, before the search."""

import numpy as np

from antrules.kernels.arrays import Floats, Indices, Ints
from antrules.kernels.compiler import kernel, routine
from antrules.kernels.references import by_reference
from antrules.kernels.vectors import fill, whole_total
from antrules.search.ant_miner.table.ranks import Ranks, Sieve, new_sieve, sift
from antrules.search.shared.entropy_cuts import (
    NO_CUT,
    Splitter,
    best_cut,
    discretise,
    merge_cells,
    new_splitter,
    ranks_around,
)
from antrules.search.shared.quality import TOLERANCE, pessimistic_errors
from antrules.search.shared.sorted_rows import Rows, as_weight

_START, _STOP, _PARENT, _IS_SPLIT = range(4)
# On noise a tree splits off a few rows at a time, which would take quadratic time without this limit.
_MAX_LEAVES = 1000


def bin_edges(ranks: Ranks, rows: Rows, columns: Ints, by_mdl: bool) -> dict[int, Ints]:
    """Each column's edges, as ranks from 0 to its number of ranks. Columns left without a cut are dropped."""
    n_rows = len(rows.labels)
    sieve = new_sieve(n_rows)
    splitter = new_splitter(n_rows, len(rows.class_totals), rows.xlogx, rows.unit)
    everything = np.arange(n_rows, dtype=np.uint32)
    cuts = np.empty(n_rows + 1, np.int64)
    nodes = np.empty((2 * n_rows + 1, 4), np.int64)
    costs = np.empty((2 * n_rows + 1, 2))
    least_leaf = max(as_weight(rows, 2), int(rows.class_totals.sum()) // _MAX_LEAVES)
    least = as_weight(rows, 1) if by_mdl else least_leaf
    edges = {}
    for column in columns.tolist():
        n_runs = _load_column(ranks, column, everything, rows.weights, sieve, splitter)
        if n_runs > 1:
            n_cuts = (
                _mdl_cuts(splitter, n_runs, least, cuts)
                if by_mdl
                else _tree_cuts(splitter, n_runs, least, nodes, costs, cuts)
            )
            if n_cuts:
                edges[column] = np.sort([0, *cuts[:n_cuts], ranks.n_ranks[column]])
    return edges


@kernel
def _load_column(ranks: Ranks, column: int, covered: Indices, weights: Ints, sieve: Sieve, splitter: Splitter) -> int:
    shared = by_reference(splitter)
    return merge_cells(shared, sift(by_reference(ranks), column, covered, weights, by_reference(sieve), shared))


@kernel
def _mdl_cuts(splitter: Splitter, n_runs: int, least: int, out: Ints) -> int:
    shared = by_reference(splitter)
    n_cuts = 0
    for interval in range(discretise(shared, n_runs, least, 0, n_runs)):
        if shared.intervals[interval, 0] > 0:
            out[n_cuts] = ranks_around(shared, shared.intervals[interval, 0])[1]
            n_cuts += 1
    return n_cuts


@kernel
def _tree_cuts(splitter: Splitter, n_runs: int, least: int, nodes: Ints, costs: Floats, out: Ints) -> int:
    """C4.5-Disc: the cuts of a pruned tree grown on this column alone. `costs` is (as a leaf, of its leaves)."""
    shared = by_reference(splitter)
    n_cuts = 0
    n_nodes = _grow_tree(shared, n_runs, least, nodes, costs)
    for node in range(n_nodes - 1, -1, -1):
        nodes[node, _IS_SPLIT] &= costs[node, 0] > costs[node, 1] + TOLERANCE
        if node > 0:
            costs[nodes[node, _PARENT], 1] += costs[node, nodes[node, _IS_SPLIT]]
    for node in range(1, n_nodes):
        parent = nodes[nodes[node, _PARENT]]
        nodes[node, _IS_SPLIT] &= parent[_IS_SPLIT]
        if parent[_IS_SPLIT] and nodes[node, _START] > parent[_START]:
            out[n_cuts] = ranks_around(shared, nodes[node, _START])[1]
            n_cuts += 1
    return n_cuts


@routine
def _grow_tree(splitter: Splitter, n_runs: int, least: int, nodes: Ints, costs: Floats) -> int:
    totals = splitter.pending_totals[0]
    node = 0
    n_nodes = 1
    nodes[0, _START] = 0
    nodes[0, _STOP] = n_runs
    while node < n_nodes:
        start = nodes[node, _START]
        stop = nodes[node, _STOP]
        largest = 0
        fill(totals, 0)
        for run in range(start, stop):
            totals[splitter.run_labels[run]] += splitter.run_weights[run]
            largest = max(largest, totals[splitter.run_labels[run]])
        size = whole_total(totals)
        costs[node, 0] = pessimistic_errors(size * splitter.unit, (size - largest) * splitter.unit)
        costs[node, 1] = 0.0
        cut = best_cut(splitter, start, stop, totals, least)[0]
        nodes[node, _IS_SPLIT] = cut != NO_CUT
        if cut != NO_CUT:
            for low, high in ((start, cut), (cut, stop)):
                nodes[n_nodes, _START] = low
                nodes[n_nodes, _STOP] = high
                nodes[n_nodes, _PARENT] = node
                n_nodes += 1
        node += 1
    return n_nodes
