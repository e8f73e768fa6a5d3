"""Runs epochs until the rules are still."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from antrules.kernels.arrays import Bytes, Floats, Ints
from antrules.kernels.bitsets import ALL, word_count
from antrules.search.fuzzy.epochs import Boxes, Problem, Shrink, run_rows
from antrules.search.shared.ranked_columns import RankedColumn

_BINS = 32  # for each feature, in the index of the rules that may hold a row
_LEAST_ROOM = 32  # with fewer free places for rules, the arrays are doubled
# Rows x rules x features in one kernel call, at most: a fraction of a second, so that Ctrl-C is prompt.
_WORK_AT_ONCE = 200_000_000


class Formed(NamedTuple):
    """For each rule that covers a row: cores and supports as features x (low, high), its class and its rows."""

    cores: Floats
    supports: Floats
    labels: Ints
    counts: Floats
    owners: Ints  # by row
    n_epochs: int


def form_rules(points: Floats, labels: Ints, weights: Floats, exponent: float, shrink: Shrink, limit: int) -> Formed:
    """The rows are taken in their order, and must be finite or NaN."""
    n_rows, n_features = points.shape
    bins, bin_ends, n_bins = _binned(points)
    extremes = np.column_stack([bin_ends[:, 0, 0], bin_ends[np.arange(n_features), n_bins - 1, 1]])
    owners = np.empty(n_rows, np.int64)
    problem = Problem(points, labels, weights, extremes, bins, bin_ends, n_bins, float(exponent), int(shrink), owners)
    boxes = _empty_boxes(0, n_features)
    n_rules = 0
    n_epochs = 0
    n_changes = 1
    while n_changes and n_epochs < limit:
        start = n_changes = 0
        while start < n_rows:
            if len(boxes.labels) - n_rules < _LEAST_ROOM:
                boxes = _enlarged(boxes)
            affordable = 1 + _WORK_AT_ONCE // (len(boxes.labels) * max(1, n_features))
            stop = min(n_rows, start + min(affordable, len(boxes.labels) - n_rules))
            n_rules, changed = run_rows(problem, boxes, n_rules, start, stop)
            start = stop
            n_changes += changed
        n_epochs += 1
    if n_changes:
        message = f"the fuzzy rules were still changing after {limit} epoch(s); raise max_epochs"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    kept = np.flatnonzero(boxes.counts[:n_rules])
    owners = kept.searchsorted(owners)
    return Formed(boxes.cores[kept], boxes.supports[kept], boxes.labels[kept], boxes.counts[kept], owners, n_epochs)


def _binned(points: Floats) -> tuple[Bytes, Floats, Ints]:
    """Bins with about equally many distinct values. They only save time, and have no effect on the rules."""
    bins = np.empty(points.shape, np.uint8)
    ends = np.zeros((points.shape[1], _BINS, 2))
    n_bins = np.zeros(points.shape[1], np.int64)
    for feature, values in enumerate(np.ascontiguousarray(points.T)):
        distinct = RankedColumn(values).distinct
        n_bins[feature] = size = min(_BINS, len(distinct))
        starts = np.arange(size + 1) * len(distinct) // max(1, size)
        ends[feature, :size, 0] = distinct[starts[:-1]]
        ends[feature, :size, 1] = distinct[starts[1:] - 1]
        bins[:, feature] = distinct[starts[1:] - 1].searchsorted(values)
    return bins, ends, n_bins


def _empty_boxes(room: int, n_features: int) -> Boxes:
    return Boxes(
        anchors=np.zeros((room, n_features)),
        cores=np.zeros((room, n_features, 2)),
        supports=np.zeros((room, n_features, 2)),
        labels=np.zeros(room, np.int64),
        counts=np.zeros(room),
        reach=np.full((n_features, _BINS + 1, word_count(room)), ALL),
        candidates=np.zeros(word_count(room), np.uint64),
    )


def _enlarged(boxes: Boxes) -> Boxes:
    larger = _empty_boxes(max(128, 2 * len(boxes.labels)), boxes.anchors.shape[1])
    for old, new in zip(boxes, larger, strict=True):
        new[tuple(map(slice, old.shape))] = old
    return larger
