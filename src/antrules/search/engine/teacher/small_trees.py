"""Boosted small trees on the binned rows, for one output. One model for each fold grows, and all stop together."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Bytes, Floats, Indices, Ints, Records, record_type
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.references import by_reference
from antrules.kernels.streams import below, new_stream, seed_stream, uniform
from antrules.kernels.vectors import fill, whole_total
from antrules.search.engine.histograms import best_split, curvature_of, pack_rows, residual_of
from antrules.search.engine.objectives.losses import Loss
from antrules.search.engine.table import Bins

# These were chosen on the field tables, for the accuracy of the models that they teach. Nearby values do as well.
_DEPTH = 3
_RATE = 0.1
_MOST_ROUNDS = 200
_IN_BAG = 0.6
_COLUMN_SHARE = 0.4
_FEWEST_COLUMNS = 3
_MOST_COLUMNS = 25
_RIDGE = 5.0
_ROUNDS_PER_CHECK = 5
_PATIENCE = 2  # checks without a gain

# A node sends right the bins from `first` to `last` of a column.
_SPLIT = record_type(gain=np.float64, column=np.int64, first=np.int64, last=np.int64)


class _Grower(NamedTuple):
    bins: Bins  # [column, row]: the training rows, then any others to predict
    columns: Records
    folds: Ints
    n_tried: int
    rate: float
    stream: Bits
    column_order: Ints
    bag: Indices
    packed: Ints
    bag_nodes: Indices  # by place in the bag
    nodes: Bytes  # by row
    entries: Ints
    splits: Records


def boosted_scores(bins: Bins, columns: Records, loss: Loss, folds: Ints, start: Floats, seed: int) -> Floats:
    """For each fold, the scores that a model trained without it gives every row of `bins`, going on from `start`."""
    n_rows = len(folds)
    grower = _Grower(
        bins=bins,
        columns=columns,
        folds=folds,
        n_tried=min(len(columns), int(np.clip(_COLUMN_SHARE * len(columns), _FEWEST_COLUMNS, _MOST_COLUMNS))),
        rate=_RATE,
        stream=new_stream(),
        column_order=np.arange(len(columns)),
        bag=np.empty(n_rows + 1, np.uint32),
        packed=np.empty(n_rows, np.int64),
        bag_nodes=np.empty(n_rows, np.uint32),
        nodes=np.empty(bins.shape[1], np.uint8),
        entries=np.empty(int(columns["n_bins"].max()) << _DEPTH, np.int64),
        splits=np.empty(1 << _DEPTH, _SPLIT),
    )
    scores = start.copy()
    held_out = (folds, np.arange(n_rows))
    best = start
    least_loss = loss.total(start[held_out][None])
    n_failures = 0
    for number in range(1, _MOST_ROUNDS + 1):
        _grow_trees(grower, *loss.derivatives(scores[:, :n_rows]), seed, number, scores)
        if number % _ROUNDS_PER_CHECK:
            continue
        n_failures += 1
        if (found := loss.total(scores[held_out][None])) < least_loss:
            least_loss = found
            best = scores.copy()
            n_failures = 0
        if n_failures == _PATIENCE:
            break
    return best


@kernel
def _grow_trees(grower: _Grower, residuals: Floats, curvatures: Floats, seed: int, number: int, scores: Floats) -> None:
    shared = by_reference(grower)
    seed_stream(shared.stream, seed, number)
    for fold in range(len(scores)):
        bag = shared.bag[: _fill_bag(shared, fold)]
        residual_unit, curvature_unit = pack_rows(residuals[fold], curvatures[fold], bag, shared.packed)
        ridge = _RIDGE / curvature_unit
        fill(shared.nodes, np.uint8(0))
        for level in range(_DEPTH):
            _choose_splits(shared, bag, 1 << level, ridge)
            _route_rows(shared)
        _add_leaves(shared, bag, shared.rate * residual_unit / curvature_unit, ridge, scores[fold])


@inline
def _fill_bag(grower: _Grower, fold: int) -> int:
    size = 0
    for row in range(len(grower.folds)):
        grower.bag[np.uint64(size)] = row
        size += (grower.folds[row] != fold) & (uniform(grower.stream) < _IN_BAG)
    return size


@routine
def _choose_splits(grower: _Grower, bag: Indices, n_nodes: int, ridge: float) -> None:
    """The best split of each node of a level, among some random columns."""
    order = grower.column_order
    for node in range(n_nodes):
        grower.splits[node].gain = -1.0
    for position in range(len(bag)):
        grower.bag_nodes[position] = grower.nodes[bag[position]]
    for drawn in range(grower.n_tried):
        other = drawn + below(grower.stream, len(order) - drawn)
        order[drawn], order[other] = order[other], order[drawn]
        column = grower.columns[order[drawn]]
        _fill_entries(grower, bag, grower.bins[order[drawn]], column.n_bins, n_nodes)
        for node in range(n_nodes):
            entries = grower.entries[node * column.n_bins : (node + 1) * column.n_bins]
            gain, first, last = best_split(column, entries, whole_total(entries), ridge)
            split = grower.splits[node]
            if gain > split.gain:
                split.gain = gain
                split.column = order[drawn]
                split.first = first
                split.last = last


@inline
def _fill_entries(grower: _Grower, bag: Indices, bins: Bins, n_bins: int, n_nodes: int) -> None:
    entries = grower.entries
    nodes = grower.bag_nodes
    packed = grower.packed
    fill(entries[: n_bins * n_nodes], 0)
    for position in range(len(bag)):
        entries[np.uint64(nodes[position]) * np.uint64(n_bins) + np.uint64(bins[bag[position]])] += packed[position]


@routine
def _route_rows(grower: _Grower) -> None:
    nodes = grower.nodes
    splits = grower.splits
    bins = grower.bins
    for row in range(len(nodes)):
        split = splits[nodes[row]]
        place = np.int64(bins[np.uint64(split.column), row])
        nodes[row] = 2 * nodes[row] + ((split.first <= place) & (place <= split.last))


@routine
def _add_leaves(grower: _Grower, bag: Indices, scale: float, ridge: float, scores: Floats) -> None:
    entries = grower.entries[: len(grower.splits)]
    nodes = grower.nodes
    leaves = grower.splits  # their gains are free to hold the leaves' values
    fill(entries, 0)
    for position in range(len(bag)):
        entries[nodes[bag[position]]] += grower.packed[position]
    for leaf in range(len(entries)):
        leaves[leaf].gain = scale * residual_of(entries[leaf]) / (curvature_of(entries[leaf]) + ridge)
    for row in range(len(nodes)):
        scores[row] += leaves[nodes[row]].gain
