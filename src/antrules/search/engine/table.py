"""The rows that the search sees: small bin numbers, and what each row pays for each answer.

A *test* of a column is the set of bins that it accepts, as a bit mask. Bin 0 holds the missing values. In a
category column, bin 1 holds the values that no rule may name, so a test that accepts it is a negation.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from antrules.kernels.arrays import Bits, Floats, Ints, Records, record_type
from antrules.kernels.bitsets import ONE, ZERO, count, has_bit, set_bit, word_count
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.vectors import fill

Bins = NDArray[np.uint16]
Payoffs = NDArray[np.int32]

MISSING_BIN = 0
OTHER_BIN = 1
# `direction` is 1 if higher values may only raise the risk, and -1 if they may only lower it.
COLUMN = record_type(start=np.int64, n_bins=np.int64, is_ordered=np.bool_, direction=np.int64)


class Table(NamedTuple):
    bins: Bins  # [row, column]
    columns: Records
    starts: NDArray[np.uint32]  # where each column's bins begin in a histogram
    rows_up_to: Bits  # for each bin of each column: the rows in it and in the bins before
    payoffs: Payoffs  # [answer, row]; whole numbers, so that ties are exact
    best_answers: NDArray[np.uint32]
    answer_directions: Ints  # 1 for an answer that means high risk, else -1
    all_rows: Bits
    real_rows: Bits  # not the teacher's
    risk: Floats  # [safe or risky, real row]: the row's weight in that class; empty unless some column is monotone


def cumulative_rows(bins: Bins, columns: Records) -> Bits:
    rows = np.zeros((int(columns["n_bins"].sum()), word_count(len(bins))), np.uint64)
    _accumulate_rows(bins, columns, rows)
    return rows


@kernel
def _accumulate_rows(bins: Bins, columns: Records, out: Bits) -> None:
    for row in range(len(bins)):
        for column in range(len(columns)):
            set_bit(out[columns[column].start + bins[row, column]], row)
    for column in range(len(columns)):
        for position in range(columns[column].start + 1, columns[column].start + columns[column].n_bins):
            rows = out[position]
            earlier = out[position - 1]
            for word in range(len(rows)):
                rows[word] |= earlier[word]


@routine
def rows_of_test(table: Table, column: int, mask: Bits, out: Bits) -> None:
    """Each place where the mask changes from one bin to the next toggles the rows up to there."""
    start = table.columns[column].start
    fill(out, ZERO)
    for part in range(len(mask)):
        carried = mask[part + 1] << np.uint64(63) if part + 1 < len(mask) else ZERO
        changes = mask[part] ^ (mask[part] >> ONE | carried)
        while changes != ZERO:
            rows = table.rows_up_to[start + 64 * part + lowest_bit(changes)]
            for word in range(len(out)):
                out[word] ^= rows[word]
            changes &= changes - ONE


@inline
def accept_range(mask: Bits, first: int, last: int) -> None:
    fill(mask, ZERO)
    for accepted in range(first, last + 1):
        set_bit(mask, accepted)


@routine
def size_of_test(column: Any, mask: Bits) -> int:
    """How many conditions it takes to write the test."""
    if has_bit(mask, MISSING_BIN):
        return 1
    if column.is_ordered:
        return max(1, 2 - has_bit(mask, 1) - has_bit(mask, column.n_bins - 1))
    return max(1, column.n_bins - 1 - count(mask)) if has_bit(mask, OTHER_BIN) else count(mask)


@routine
def add_to_histogram(table: Table, rows: NDArray[np.uint32], amounts: Ints, histogram: Ints) -> None:
    starts = table.starts
    for position in range(len(rows)):
        bins = table.bins[rows[position]]
        amount = amounts[position]
        for column in range(len(starts)):
            histogram[np.uint64(starts[column]) + np.uint64(bins[column])] += amount
