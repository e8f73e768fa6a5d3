"""The most precise single test of some rows.

A row's *rank* in a column is the position of its value among the distinct ones; a blank comes after them all.
Weights are whole numbers held as floats, so sums are exact and equal precisions compare as equal.
"""

from typing import Any, NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Flags, Floats, Indices, Ints
from antrules.kernels.bitsets import list_rows, set_bit
from antrules.kernels.compiler import inline, kernel

NONE = -1
EQUALS = 0
AT_MOST = 1
ABOVE = 2
KNOWN = 3
# With this many more ranks than rows, noting the ranks in use is cheaper than looking at them all.
_SPARSE = 4


class Table(NamedTuple):
    ranks: Indices  # columns x rows
    starts: Ints  # where each column's ranks begin in a histogram of all the columns
    is_ordered: Flags
    weights: Floats


class Scratch(NamedTuple):
    """One column's histogram, which is all zeros between uses."""

    totals: Floats
    positives: Floats
    marks: Bits
    in_use: Indices


class Term(NamedTuple):
    """A bound cuts between `rank` and `next_rank`. It covers `total` weight, of which `positive` is of the class."""

    test: int
    column: int
    rank: Any
    next_rank: Any
    positive: float
    total: float


@kernel
def best_term(
    table: Table, rows: Indices, positives: Indices, totals: Floats, least: float, scratch: Scratch
) -> tuple[int, int, int, int, float, float]:
    """The fields of the best `Term` that excludes a row. `totals` is the histogram of `rows`, or else empty."""
    best = Term(NONE, 0, np.uint32(0), np.uint32(0), 0.0, 1.0)
    for column in range(len(table.ranks)):
        start = table.starts[column]
        stop = table.starts[column + 1]
        ranks = table.ranks[column]
        if len(totals):
            histogram = totals[start:stop]
        else:
            histogram = scratch.totals[: stop - start]
            _add(histogram, ranks, rows, table.weights, 1.0)
        in_use = scratch.in_use[: _list_ranks(histogram, ranks, rows, scratch)]
        _add(scratch.positives, ranks, positives, table.weights, 1.0)
        if len(in_use) > 1:
            best = _scan(best, column, table.is_ordered[column], in_use, histogram, scratch.positives, least)
        for rank in in_use:
            scratch.totals[rank] = scratch.positives[rank] = 0.0
    return best.test, best.column, best.rank, best.next_rank, best.positive, best.total


@kernel
def add_rows(table: Table, rows: Indices, sign: float, totals: Floats) -> None:
    """Add rows to the histogram of all the columns, or take them out."""
    for column in range(len(table.ranks)):
        _add(totals[table.starts[column] :], table.ranks[column], rows, table.weights, sign)


@kernel
def keep_between(ranks: Indices, low: int, high: int, rows: Indices, out: Indices) -> int:
    """Write the rows whose rank is from `low` to `high`, and return how many there are."""
    size = 0
    for row in rows:
        out[np.uint64(size)] = row
        size += (low <= ranks[row]) & (ranks[row] <= high)
    return size


@inline
def _add(histogram: Floats, ranks: Indices, rows: Indices, weights: Floats, sign: float) -> None:
    for row in rows:
        histogram[ranks[row]] += sign * weights[row]


@inline
def _list_ranks(histogram: Floats, ranks: Indices, rows: Indices, scratch: Scratch) -> int:
    size = 0
    if len(histogram) <= _SPARSE * len(rows):
        for rank in range(len(histogram)):
            scratch.in_use[np.uint64(size)] = rank
            size += histogram[rank] > 0
        return size
    marks = scratch.marks[: (len(histogram) + 63) >> 6]
    for row in rows:
        set_bit(marks, np.int64(ranks[row]))  # type: ignore[arg-type]
    size = list_rows(marks, scratch.in_use)
    for word in range(len(marks)):
        marks[word] = 0
    return size


@inline
def _scan(
    best: Term, column: int, is_ordered: bool, in_use: Indices, totals: Floats, positives: Floats, least: float
) -> Term:
    n_bounded = len(in_use) - (in_use[-1] == len(totals) - 1) if is_ordered else 0
    all_positive = all_total = positive = total = 0.0
    for rank in in_use[:n_bounded]:
        all_positive += positives[rank]
        all_total += totals[rank]
    for at in range(n_bounded - 1):
        rank = in_use[at]
        positive += positives[rank]
        total += totals[rank]
        if _beats(positive, total, best, least):
            best = Term(AT_MOST, column, rank, in_use[at + 1], positive, total)
        if _beats(all_positive - positive, all_total - total, best, least):
            best = Term(ABOVE, column, rank, in_use[at + 1], all_positive - positive, all_total - total)
    if 0 < n_bounded < len(in_use) and _beats(all_positive, all_total, best, least):
        best = Term(KNOWN, column, in_use[0], in_use[0], all_positive, all_total)
    for rank in in_use[n_bounded:]:
        if _beats(positives[rank], totals[rank], best, least):
            best = Term(EQUALS, column, rank, rank, positives[rank], totals[rank])
    return best


@inline
def _beats(positive: float, total: float, best: Term, least: float) -> bool:
    ours = positive * best.total
    theirs = best.positive * total
    return ours >= theirs and positive >= least and (ours > theirs or positive > best.positive)
