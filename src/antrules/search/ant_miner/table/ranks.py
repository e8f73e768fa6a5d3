"""Columns, sorted once. The search then works on ranks: positions among a column's distinct values."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Floats, Indices, Ints
from antrules.kernels.bitsets import ONE, ZERO, flip_bit, set_bit, word_count
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.references import by_reference
from antrules.kernels.vectors import copy, fill, first_above
from antrules.search.shared.entropy_cuts import Splitter
from antrules.search.shared.ranked_columns import RankedColumn
from antrules.search.shared.sorted_rows import Rows

_MAX_CHECKPOINTS = 256
_CHECKPOINT_BYTES = 64 << 20
_MISSING_CELL = 0


class Ranks(NamedTuple):
    """Every array has a row for each column.

    A *cell* is a distinct (value, class) pair. A *checkpoint* is the bitset of the rows below some rank; the
    rows below any other rank differ from the nearest checkpoint in a few bits.
    """

    n_ranks: Ints
    values: Floats  # by rank
    rows_below: Indices  # by rank
    nearest_checkpoint: Indices  # by rank
    order: Indices  # the rows by rising value
    n_cells: Ints
    cell_of_row: Indices
    cell_ranks: Indices
    cell_labels: Indices
    checkpoints: Bits
    checkpoint_sizes: Indices


class Sieve(NamedTuple):
    """One thread's scratch space for sorting covered rows into cells. It is all zero between uses."""

    cell_weights: Ints
    occupied: Bits


def rank_columns(columns: Iterable[RankedColumn], n_columns: int, rows: Rows) -> Ranks:
    n_rows = len(rows.labels)
    words = word_count(n_rows)
    affordable = _CHECKPOINT_BYTES // (8 * words * max(1, n_columns))
    n_checkpoints = max(2, min(_MAX_CHECKPOINTS, affordable, n_rows))
    by_rank = (n_columns, n_rows + 1)
    ranks = Ranks(
        n_ranks=np.zeros(n_columns, np.int64),
        values=np.empty(by_rank),
        rows_below=np.empty(by_rank, np.uint32),
        nearest_checkpoint=np.empty(by_rank, np.uint32),
        order=np.empty((n_columns, n_rows), np.uint32),
        n_cells=np.zeros(n_columns, np.int64),
        cell_of_row=np.zeros((n_columns, n_rows), np.uint32),
        cell_ranks=np.empty(by_rank, np.uint32),
        cell_labels=np.empty(by_rank, np.uint32),
        checkpoints=np.empty((n_columns, n_checkpoints + 2, words), np.uint64),
        checkpoint_sizes=np.empty((n_columns, n_checkpoints + 2), np.uint32),
    )
    spacing = -(-n_rows // n_checkpoints)
    for column, ranked in enumerate(columns):
        ranks.order[column] = ranked.stable_order  # equal values stay in order of class
        _index_column(ranks, column, ranked.numbers, rows.labels, spacing)
    return ranks


def new_sieve(n_rows: int) -> Sieve:
    return Sieve(np.zeros(n_rows + 1, np.int64), np.zeros(word_count(n_rows + 1), np.uint64))


@routine
def rows_between(ranks: Ranks, column: int, low: int, high: int, out: Bits) -> None:
    """The rows whose rank is at least `low` and below `high`."""
    lower = ranks.nearest_checkpoint[column, low]
    upper = ranks.nearest_checkpoint[column, high]
    below_low = ranks.checkpoints[column, lower]
    below_high = ranks.checkpoints[column, upper]
    for word in range(len(out)):
        out[word] = below_low[word] ^ below_high[word]
    _flip_rows(ranks.order[column], ranks.checkpoint_sizes[column, lower], ranks.rows_below[column, low], out)
    _flip_rows(ranks.order[column], ranks.checkpoint_sizes[column, upper], ranks.rows_below[column, high], out)


@inline
def rank_between(ranks: Ranks, column: int, below: int, above: int) -> int:
    """The first rank above the midpoint of two values."""
    midpoint = ranks.values[column, below] / 2 + ranks.values[column, above] / 2
    return first_above(ranks.values[column], midpoint, below + 1, above)


@routine
def sift(ranks: Ranks, column: int, covered: Indices, weights: Ints, sieve: Sieve, splitter: Splitter) -> int:
    """Give the splitter the cells of the covered rows with a known value, and return how many there are."""
    cell_of_row = ranks.cell_of_row[column]
    cell_weights = sieve.cell_weights
    occupied = sieve.occupied
    n_cells = ranks.n_cells[column]
    is_sparse = n_cells > len(covered)
    for position in range(len(covered)):
        row = covered[position]
        cell_weights[cell_of_row[row]] += weights[row] if len(weights) else 1
        if is_sparse:
            set_bit(occupied, cell_of_row[row])
    cell_weights[_MISSING_CELL] = 0
    occupied[0] &= ~ONE
    n_found = 0
    if is_sparse:
        for word in range((n_cells + 63) >> 6):
            rest = occupied[word]
            occupied[word] = ZERO
            while rest != ZERO:
                n_found += _take_cell(ranks, column, 64 * word + lowest_bit(rest), sieve, splitter, n_found)
                rest &= rest - ONE
    else:
        for cell in range(1, n_cells):
            n_found += _take_cell(ranks, column, cell, sieve, splitter, n_found)
    return n_found


@inline
def _take_cell(ranks: Ranks, column: int, cell: int, sieve: Sieve, splitter: Splitter, n_found: int) -> bool:
    source = np.uint64(cell)
    target = np.uint64(n_found + 1)
    weight = sieve.cell_weights[source]
    sieve.cell_weights[source] = 0
    splitter.ranks[target] = ranks.cell_ranks[np.uint64(column), source]
    splitter.labels[target] = ranks.cell_labels[np.uint64(column), source]
    splitter.weights[target] = weight
    return weight > 0


@inline
def _flip_rows(order: Indices, one_end: int, other_end: int, bits: Bits) -> None:
    for position in range(min(one_end, other_end), max(one_end, other_end)):
        flip_bit(bits, order[position])


@kernel
def _index_column(ranks: Ranks, column: int, values: Floats, labels: Indices, spacing: int) -> None:
    shared = by_reference(ranks)
    _number_cells(shared, column, values, labels)
    _lay_checkpoints(shared, column, spacing)


@routine
def _number_cells(ranks: Ranks, column: int, values: Floats, labels: Indices) -> None:
    n_ranks = 0
    n_cells = 1
    n_known = 0
    for row in ranks.order[column]:
        if np.isnan(values[row]):
            break
        is_new_value = n_ranks == 0 or values[row] != ranks.values[column, n_ranks - 1]
        if is_new_value:
            ranks.values[column, n_ranks] = values[row]
            ranks.rows_below[column, n_ranks] = n_known
            n_ranks += 1
        if is_new_value or labels[row] != ranks.cell_labels[column, n_cells - 1]:
            ranks.cell_ranks[column, n_cells] = n_ranks - 1
            ranks.cell_labels[column, n_cells] = labels[row]
            n_cells += 1
        ranks.cell_of_row[column, row] = n_cells - 1
        n_known += 1
    ranks.rows_below[column, n_ranks] = n_known
    ranks.n_ranks[column] = n_ranks
    ranks.n_cells[column] = n_cells


@routine
def _lay_checkpoints(ranks: Ranks, column: int, spacing: int) -> None:
    checkpoints = ranks.checkpoints[column]
    sizes = ranks.checkpoint_sizes[column]
    rows_below = ranks.rows_below[column]
    nearest = ranks.nearest_checkpoint[column]
    n_ranks = ranks.n_ranks[column]
    fill(checkpoints[0], ZERO)
    latest = 0
    sizes[0] = 0
    nearest[0] = 0
    for rank in range(1, n_ranks + 1):
        if rank == n_ranks or rows_below[rank] >= sizes[latest] + spacing:
            copy(checkpoints[latest], checkpoints[latest + 1])
            _flip_rows(ranks.order[column], sizes[latest], rows_below[rank], checkpoints[latest + 1])
            latest += 1
            sizes[latest] = rows_below[rank]
        nearest[rank] = latest
