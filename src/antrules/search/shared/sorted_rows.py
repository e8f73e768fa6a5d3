"""The training rows, sorted by class, so that a class count is a popcount over a range of bits."""

import math
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Bits, Floats, Indices, Ints
from antrules.kernels.bitsets import ONE, ZERO, count_common, count_common_between, first_row, has_row_from
from antrules.kernels.compiler import inline, routine
from antrules.kernels.entropy import xlogx_table
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.vectors import fill

NO_CLASS = -1
_FIXED_POINT = 2**16


class Rows(NamedTuple):
    """Weights are whole numbers, so that sums are exact in any order. `unit` turns them back into rows."""

    labels: Indices
    class_starts: Ints
    class_totals: Ints
    weights: Ints  # empty when every row weighs 1
    unit: float
    xlogx: Floats


def sort_rows(dataset: Dataset) -> tuple[Rows, Ints]:
    """The rows, and where each came from."""
    order = np.argsort(dataset.labels, kind="stable")
    labels = dataset.labels[order]
    class_starts = np.searchsorted(labels, np.arange(dataset.n_classes + 1))
    weights = np.empty(0, np.int64)
    unit = 1.0
    totals = np.diff(class_starts)
    if dataset.weights is not None:
        unit = 1.0 if (dataset.weights == np.rint(dataset.weights)).all() else 1 / _FIXED_POINT
        weights = np.maximum(1, np.rint(dataset.weights[order] / unit)).astype(np.int64)
        totals = np.bincount(labels, weights, dataset.n_classes).astype(np.int64)
    table = xlogx_table(min(int(totals.sum()), 8 * dataset.n_rows))
    return Rows(labels.astype(np.uint32), class_starts, totals, weights, unit, table), order


def as_weight(rows: Rows, n_rows: float) -> int:
    """The least whole weight that amounts to `n_rows` rows."""
    return math.ceil(n_rows / rows.unit)


@inline
def common_weight(rows: Rows, first: Bits, second: Bits) -> int:
    if len(rows.weights) == 0:
        return count_common(first, second)
    return _summed_weight(rows.weights, first, second)


@inline
def tally(rows: Rows, first: Bits, second: Bits, at_most: Ints, out: Ints) -> None:
    """The class totals of the rows in both sets. Classes that are 0 in `at_most` are known to be absent."""
    if len(rows.weights) != 0:
        _summed_by_class(rows, first, second, out)
        return
    starts = rows.class_starts
    for label in range(len(out)):
        out[label] = count_common_between(first, second, starts[label], starts[label + 1]) if at_most[label] else 0


@inline
def is_pure(rows: Rows, cover: Bits) -> bool:
    """Whether the rows, of which there is at least one, all have one class."""
    return not has_row_from(cover, rows.class_starts[rows.labels[first_row(cover)] + 1])


@inline
def majority(rows: Rows, counts: Ints, current: int) -> int:
    """The largest class. A tie goes to `current`, then to the larger class in all the rows, then the first."""
    overall = rows.class_totals
    best = 0
    for label in range(1, len(counts)):
        if counts[label] > counts[best] or (counts[label] == counts[best] and overall[label] > overall[best]):
            best = label
    return current if current != NO_CLASS and counts[current] == counts[best] else best


@routine
def _summed_weight(weights: Ints, first: Bits, second: Bits) -> int:
    total = 0
    for word in range(len(first)):
        rest = first[word] & second[word]
        while rest != ZERO:
            total += weights[np.uint64(64 * word + lowest_bit(rest))]
            rest &= rest - ONE
    return total


@routine
def _summed_by_class(rows: Rows, first: Bits, second: Bits, out: Ints) -> None:
    labels = rows.labels
    weights = rows.weights
    fill(out, 0)
    for word in range(len(first)):
        rest = first[word] & second[word]
        while rest != ZERO:
            row = np.uint64(64 * word + lowest_bit(rest))
            out[labels[row]] += weights[row]
            rest &= rest - ONE
