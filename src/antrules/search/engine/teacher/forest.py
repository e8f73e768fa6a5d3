"""A small forest of extremely randomised trees on the binned rows. It teaches the list, and is then thrown away."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Flags, Floats, Indices, Ints, Records, record_type
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.references import by_reference
from antrules.kernels.streams import below, new_stream, seed_stream
from antrules.kernels.vectors import fill
from antrules.search.engine.sample import N_STRATA, Sample
from antrules.search.engine.table import Bins

_IN_BAG = 0.8
N_TREES = 60  # more gain nothing measurable on the suite

# A node sends left the bins from `first` to `first + width`. Its rows are a span of the tree's row order.
_NODE = record_type(
    start=np.int32,
    stop=np.int32,
    query_start=np.int32,
    query_stop=np.int32,
    column=np.int32,
    first=np.int32,
    width=np.int32,
)


class Grove(NamedTuple):
    """Trees are never stored: the rows to be predicted are sent down each one as it grows."""

    bins: Bins  # [column, row]: the training rows, then any others to predict
    is_ordered: Flags
    labels: Indices
    weights: Floats
    n_tried: int
    least_split: float  # a lighter node is a leaf
    stream: Bits
    rows: Indices
    queries: Indices
    spare: Indices
    columns: Ints
    pending: Records
    totals: Floats  # of a node, then of its left side
    votes: Floats  # [row, class]


def forest_votes(
    bins: Bins, is_ordered: Flags, sample: Sample, n_classes: int, least_split: float, n_trees: int, seed: int
) -> Floats:
    """Class probabilities for every row of `bins`. The sample's rows come first, judged by trees that lack them."""
    (n_rows, n_columns) = bins.shape
    labels = sample.labels
    weights = sample.weights
    groups = sample.groups
    grove = Grove(
        bins=np.ascontiguousarray(bins.T),
        is_ordered=is_ordered,
        labels=labels.astype(np.uint32),
        weights=weights,
        n_tried=max(1, round(np.sqrt(n_columns))),
        least_split=least_split,
        stream=new_stream(),
        rows=np.empty(len(labels), np.uint32),
        queries=np.empty(n_rows, np.uint32),
        spare=np.empty(n_rows + 1, np.uint32),
        columns=np.arange(n_columns),
        pending=np.empty(len(labels) + 2, _NODE),
        totals=np.empty((2, n_classes)),
        votes=np.zeros((n_rows, n_classes)),
    )
    chance = np.random.default_rng(seed)
    in_bag = chance.random((n_trees, groups.max() + 1)) < _IN_BAG
    for tree in range(n_trees):
        _grow_tree(grove, in_bag[tree][groups], seed, tree)
    votes = grove.votes + 1e-9 * np.bincount(labels, weights, n_classes)
    return votes / votes.sum(axis=1, keepdims=True)


def forest_estimates(values: Floats, bins: Bins, columns: Records, sample: Sample, seed: int) -> Floats:
    """Each row's value, as estimated by the trees that have not seen it. The sample's labels are their bands."""
    votes = forest_votes(bins, columns["is_ordered"].copy(), sample, N_STRATA, 2.0, N_TREES, seed)
    sums = np.bincount(sample.labels, sample.weights * values, N_STRATA)
    sizes = np.bincount(sample.labels, sample.weights, N_STRATA)
    expected = np.column_stack([np.ones(len(values)), votes @ (sums / np.where(sizes > 0, sizes, 1))])
    roots = np.sqrt(sample.weights)
    # A forest pulls towards the mean, which a fitted line undoes.
    line = np.linalg.lstsq(expected * roots[:, None], values * roots)[0]
    return expected @ line


@kernel
def _grow_tree(grove: Grove, in_bag: Flags, seed: int, tree: int) -> None:
    shared = by_reference(grove)
    seed_stream(shared.stream, seed, tree)
    n_rows = n_queries = 0
    for row in range(len(shared.queries)):
        if row < len(in_bag) and in_bag[row]:
            shared.rows[n_rows] = row
            n_rows += 1
        else:
            shared.queries[n_queries] = row
            n_queries += 1
    root = shared.pending[0]
    root.start = 0
    root.stop = n_rows
    root.query_start = 0
    root.query_stop = n_queries
    top = 0 if n_rows > 0 else -1
    while top >= 0:
        top += 1 if _split_or_vote(shared, top) else -1


@inline
def _split_or_vote(grove: Grove, top: int) -> bool:
    node = grove.pending[top]
    totals = grove.totals[0]
    rows = grove.rows[node.start : node.stop]
    queries = grove.queries[node.query_start : node.query_stop]
    if len(queries) == 0:
        return False
    fill(totals, 0.0)
    weight = 0.0
    is_pure = True
    for row in rows:
        totals[grove.labels[row]] += grove.weights[row]
        weight += grove.weights[row]
        is_pure &= grove.labels[row] == grove.labels[rows[0]]
    if is_pure or weight < grove.least_split or not _choose_split(grove, top, rows, weight):
        for label in range(len(totals)):
            if totals[label] > 0:
                for row in queries:
                    grove.votes[row, label] += totals[label] / weight
        return False
    left = grove.pending[top + 1]
    left.start = node.start
    left.query_start = node.query_start
    left.stop = node.start = node.start + _partition(grove, top, rows)
    left.query_stop = node.query_start = node.query_start + _partition(grove, top, queries)
    return True


@inline
def _choose_split(grove: Grove, top: int, rows: Indices, weight: float) -> bool:
    """Of a random cut in each of a few random columns, keep the one with the lowest Gini impurity."""
    node = grove.pending[top]
    columns = grove.columns
    best = -1.0
    n_tried = 0
    for drawn in range(len(columns)):
        other = drawn + below(grove.stream, len(columns) - drawn)
        columns[drawn], columns[other] = columns[other], columns[drawn]
        bins = grove.bins[columns[drawn]]
        lowest = 65535
        highest = 0
        for row in rows:
            lowest = min(lowest, bins[row])
            highest = max(highest, bins[row])
        if lowest == highest:
            continue
        first = 0
        width = lowest + below(grove.stream, highest - lowest)
        if not grove.is_ordered[columns[drawn]]:
            first = bins[rows[below(grove.stream, len(rows))]]
            width = 0
        purity = _purity(grove, bins, rows, first, width, weight)
        if purity > best:
            best = purity
            node.column = columns[drawn]
            node.first = first
            node.width = width
        n_tried += 1
        if n_tried == grove.n_tried:
            break
    return best > 0


@inline
def _goes_left(value: int, first: int, width: int) -> bool:
    return np.uint64(np.int64(value) - first) <= np.uint64(width)  # type: ignore[return-value]


@routine
def _purity(grove: Grove, bins: Bins, rows: Indices, first: int, width: int, weight: float) -> float:
    totals = grove.totals[0]
    left = grove.totals[1]
    labels = grove.labels
    weights = grove.weights
    fill(left, 0.0)
    for row in rows:
        left[labels[row]] += weights[row] * _goes_left(bins[row], first, width)
    left_weight = left_squares = right_squares = 0.0
    for label in range(len(totals)):
        left_weight += left[label]
        left_squares += left[label] * left[label]
        right_squares += (totals[label] - left[label]) * (totals[label] - left[label])
    return left_squares / left_weight + right_squares / max(weight - left_weight, 1e-300)


@routine
def _partition(grove: Grove, top: int, rows: Indices) -> int:
    node = grove.pending[top]
    spare = grove.spare
    bins = grove.bins[node.column]
    first = node.first
    width = node.width
    n_left = 0
    n_right = 0
    for position in range(len(rows)):
        row = rows[position]
        goes_left = _goes_left(bins[row], first, width)
        rows[np.uint64(n_left)] = spare[np.uint64(n_right)] = row
        n_left += goes_left
        n_right += not goes_left
    for position in range(n_right):
        rows[n_left + position] = spare[position]
    return n_left
