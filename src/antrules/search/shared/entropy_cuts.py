"""Entropy cuts on one numeric column, and Fayyad and Irani's recursive discretisation.

The rows arrive as *cells*: the weight of each (value, class) pair, in order of value. Cells that no useful cut
can separate are merged into *runs*, and every later pass works on those.
"""

import math
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Floats, Indices, Ints, private_zeros
from antrules.kernels.compiler import inline, routine
from antrules.kernels.entropy import information, xlogx
from antrules.kernels.vectors import copy, fill, whole_total
from antrules.search.shared.quality import TOLERANCE

NO_CUT = -1
_NO_RANK = np.uint32(2**32 - 1)
_LOG2_3 = math.log2(3)
# The smaller side of a cut is always split first, so 2**64 runs would fit.
_MAX_PENDING = 66


class Splitter(NamedTuple):
    """Scratch space. The caller fills `ranks`, `labels` and `weights` from position 1, and calls `merge_cells`."""

    ranks: Indices
    labels: Indices
    weights: Ints
    run_labels: Indices
    run_weights: Ints
    run_ends: Indices  # the last cell of each run
    run_barriers: Floats  # 0 where a cut may follow the run, else infinity
    pending_spans: Ints
    pending_totals: Ints
    left: Ints
    class_costs: Floats
    intervals: Ints  # the first run, the run after the last, and the weight, of each final interval
    entropies: Floats
    xlogx: Floats
    unit: float  # how many rows a weight of 1 stands for


def new_splitter(n_cells: int, n_classes: int, table: Floats, unit: float) -> Splitter:
    room = n_cells + 3
    return Splitter(
        ranks=np.empty(room, np.uint32),
        labels=np.empty(room, np.uint32),
        weights=np.empty(room, np.int64),
        run_labels=np.empty(room, np.uint32),
        run_weights=np.empty(room, np.int64),
        run_ends=np.empty(room, np.uint32),
        run_barriers=np.empty(room),
        pending_spans=np.empty((_MAX_PENDING, 2), np.int64),
        pending_totals=np.empty((_MAX_PENDING, n_classes), np.int64),
        left=private_zeros((n_classes,), np.int64),
        class_costs=private_zeros((n_classes,), np.float64),
        intervals=np.empty((room, 3), np.int64),
        entropies=np.empty(room),
        xlogx=table,
        unit=unit,
    )


@routine
def merge_cells(splitter: Splitter, n_cells: int) -> int:
    """Form the runs, leave their class totals in `pending_totals[0]`, and return how many there are."""
    ranks = splitter.ranks
    labels = splitter.labels
    weights = splitter.weights
    run_labels = splitter.run_labels
    run_weights = splitter.run_weights
    run_ends = splitter.run_ends
    run_barriers = splitter.run_barriers
    totals = splitter.pending_totals[0]
    ranks[0] = ranks[n_cells + 1] = ranks[n_cells + 2] = _NO_RANK
    fill(totals, 0)
    n_runs = 0
    weight = 0
    for before in range(n_cells):  # no branches: the classes are as unpredictable as the data
        cell = before + 1
        after = before + 2
        run = np.uint64(n_runs)
        same_value = ranks[cell] == ranks[after]
        mixed = (ranks[before] == ranks[cell]) | (ranks[after] == ranks[before + 3])
        closes = same_value | mixed | (labels[cell] != labels[after])
        totals[labels[cell]] += weights[cell]
        weight += weights[cell]
        run_labels[run] = labels[cell]
        run_weights[run] = weight
        run_ends[run] = cell
        run_barriers[run] = math.inf if same_value else 0.0
        n_runs += closes
        weight *= not closes
    return n_runs  # the two sentinels are equal, so the last cell always closes its run


@routine
def best_cut(splitter: Splitter, start: int, stop: int, totals: Ints, least: int) -> tuple[int, float]:
    """The first run of the upper side for the cut with the most gain, and that gain times the weight.

    Each side must weigh at least `least`. The lowest cut wins a tie, and no gain gives `NO_CUT`.
    """
    if whole_total(totals) < len(splitter.xlogx):  # a second copy of the loop, without range checks
        return _scan(splitter, start, stop, totals, least, True)
    return _scan(splitter, start, stop, totals, least, False)


@inline
def _xlogx(table: Floats, fits: bool, count: int) -> float:
    return table[np.uint64(count)] if fits else xlogx(table, count)


@inline
def _scan(splitter: Splitter, start: int, stop: int, totals: Ints, least: int, fits: bool) -> tuple[int, float]:
    table = splitter.xlogx
    left = splitter.left
    class_costs = splitter.class_costs
    labels = splitter.run_labels
    weights = splitter.run_weights
    barriers = splitter.run_barriers
    size = 0
    spread = 0.0
    for label in range(len(totals)):
        left[label] = 0
        class_costs[label] = _xlogx(table, fits, totals[label])
        size += totals[label]
        spread += class_costs[label]
    uncut = _xlogx(table, fits, size) - spread
    margin = TOLERANCE * size
    to_beat = uncut - margin
    cut = NO_CUT
    below = 0
    for position in range(start, stop):
        run = np.uint64(position)
        label = labels[run]
        below += weights[run]
        if size - below < least:
            break
        moved = left[label] + weights[run]
        class_cost = _xlogx(table, fits, moved) + _xlogx(table, fits, totals[label] - moved)
        spread += class_cost - class_costs[label]
        left[label] = moved
        class_costs[label] = class_cost
        cost = _xlogx(table, fits, below) + _xlogx(table, fits, size - below) - spread
        if cost + barriers[run] < to_beat and below >= least:
            to_beat = cost - margin
            cut = position + 1
    return cut, uncut - margin - to_beat


@routine
def discretise(splitter: Splitter, n_runs: int, least: int, forced_cuts: int, max_cuts: int) -> int:
    """Cut recursively while the description gets shorter, and return the number of final intervals.

    The first `forced_cuts` cuts need only a positive gain. The intervals come in no particular order.
    """
    spans = splitter.pending_spans
    totals = splitter.pending_totals
    spans[0, 0] = 0
    spans[0, 1] = n_runs
    top = n_intervals = n_cuts = 0
    while top >= 0:
        start = spans[top, 0]
        stop = spans[top, 1]
        size = whole_total(totals[top])
        cut = NO_CUT
        gain = 0.0
        if n_cuts < max_cuts and stop - start > 1 and size >= 2 * least:
            cut, gain = best_cut(splitter, start, stop, totals[top], least)
        if cut != NO_CUT and _try_cut(splitter, top, cut, gain, n_cuts < forced_cuts):
            top += 1
            n_cuts += 1
        else:
            interval = splitter.intervals[n_intervals]
            interval[0] = start
            interval[1] = stop
            interval[2] = size
            splitter.entropies[n_intervals] = information(splitter.xlogx, totals[top]) / size
            n_intervals += 1
            top -= 1
    return n_intervals


@inline
def ranks_around(splitter: Splitter, cut: int) -> tuple[int, int]:
    """The ranks of the values just below and just above a cut."""
    cell = splitter.run_ends[cut - 1]
    return np.int64(splitter.ranks[cell]), np.int64(splitter.ranks[cell + 1])  # type: ignore[return-value]


@inline
def _try_cut(splitter: Splitter, top: int, cut: int, gain: float, forced: bool) -> bool:
    """If the cut pays, replace the span on top of the stack by its two sides, the shorter above."""
    spans = splitter.pending_spans
    whole = splitter.pending_totals[top]
    shorter = splitter.pending_totals[top + 1]
    start = spans[top, 0]
    stop = spans[top, 1]
    lower_is_shorter = cut - start <= stop - cut
    first, last = (start, cut) if lower_is_shorter else (cut, stop)
    labels = splitter.run_labels
    weights = splitter.run_weights
    longer = splitter.left
    fill(shorter, 0)
    for run in range(np.uint64(first), np.uint64(last)):
        shorter[labels[run]] += weights[run]
    for label in range(len(whole)):
        longer[label] = whole[label] - shorter[label]
    if not forced and gain * splitter.unit <= _description_cost(splitter, whole, shorter, longer):
        return False
    copy(longer, whole)
    spans[top, 0], spans[top, 1] = (cut, stop) if lower_is_shorter else (start, cut)
    spans[top + 1, 0] = first
    spans[top + 1, 1] = last
    return True


@inline
def _description_cost(splitter: Splitter, whole: Ints, one_side: Ints, other_side: Ints) -> float:
    """The bits that a cut must save."""
    n_present, whole_bits = _class_code(splitter.xlogx, whole)
    side_bits = _class_code(splitter.xlogx, one_side)[1] + _class_code(splitter.xlogx, other_side)[1]
    positions = max(whole_total(whole) * splitter.unit - 1, 1.0)
    if n_present > 30:
        return math.log2(positions) + n_present * _LOG2_3 - whole_bits + side_bits
    return math.log2(positions * (3.0**n_present - 2)) - whole_bits + side_bits


@routine
def _class_code(table: Floats, counts: Ints) -> tuple[int, float]:
    """The number of classes present, and that number times the entropy."""
    n_present = 0
    for label in range(len(counts)):
        n_present += counts[label] > 0
    return n_present, n_present * information(table, counts) / whole_total(counts)
