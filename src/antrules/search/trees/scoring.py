"""The gain and gain ratio of a column at a node, for rows with fractional weights.

The rows are first summed into *cells*, one for each (value, class) that occurs, in order of value. A bitset of the
filled cells gives that order without sorting, so the work follows the node's size and not the table's.
"""

import math
from typing import Any

import numpy as np

from antrules.kernels.arrays import Floats, Indices
from antrules.kernels.compiler import inline, routine
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.vectors import fill
from antrules.search.trees.state import EPSILON, NONE, Grower

_ONE = np.uint64(1)
_WORD_SHIFT = np.uint64(6)  # a word of a bitset has 2**6 bits
_LOW_BITS = np.uint64(63)
_TIE = 1e-10
_FREE = 2**62  # deeper than any node: the column is not banned
# Both are C4.5's: each side of a cut needs this share of the rows for each class, up to this many.
_MIN_SIDE_SHARE = 0.1
_LARGEST_MIN_SIDE = 25.0
# Up to this many more possible cells than rows, looking at them all is quicker than marking the filled ones.
_SPARE_CELLS = 16


@inline
def lift_bans(grower: Grower, depth: int) -> None:
    """Forget the bans of other subtrees. Afterwards a column is banned if its `banned_at` is under `depth`."""
    banned_at = grower.banned_at
    for column in range(len(banned_at)):
        banned_at[column] = _FREE if banned_at[column] >= depth else banned_at[column]


@routine
def score_columns(grower: Grower, depth: int) -> None:
    for column in range(len(grower.splits)):
        if grower.banned_at[column] > depth:
            score_column(grower, depth, column)
        else:
            grower.splits[column].is_valid = False


@routine
def score_column(grower: Grower, depth: int, column: int) -> None:
    """Fill in the column's entry in `splits`. A sorted column's gain is less the cost of choosing its cut."""
    frame = grower.frames[depth]
    split = grower.splits[column]
    size = grower.nodes[frame.node].weight
    n_cells = _gather(grower, grower.rows[frame.start : frame.stop], column)
    keys = grower.cell_keys
    weights = grower.cell_weights
    totals = grower.class_sums[0]
    first_missing = grower.table.n_values[column] << grower.label_bits
    label_mask = (1 << grower.label_bits) - 1
    while n_cells > 0 and keys[n_cells - 1] >= first_missing:
        n_cells -= 1
    split.is_valid = False
    split.gain = 0.0
    split.ratio = 0.0
    if n_cells == 0 or keys[0] >> grower.label_bits == keys[n_cells - 1] >> grower.label_bits:
        return
    fill(totals, 0.0)
    known = 0.0
    for cell in range(n_cells):
        totals[np.uint64(keys[cell] & label_mask)] += weights[cell]
        known += weights[cell]
    keys[n_cells] = keys[n_cells + 1] = first_missing
    if grower.table.is_sorted[column]:
        saved, branch_terms = _best_cut(grower, n_cells, known, split)
    else:
        saved, branch_terms = _by_category(grower, n_cells, known, size, split)
    table = grower.table.xlogx
    split_bits = _xlogx(table, size) - branch_terms - _xlogx(table, size - known)
    split.gain = saved / size
    split.ratio = saved / split_bits if split_bits > EPSILON else 0.0


@inline
def cut_code(grower: Grower, column: int) -> int:
    """The highest value in the whole table that is not above the middle of the column's best gap."""
    if not grower.table.is_sorted[column]:
        return NONE
    values = grower.table.values[grower.table.first_value[column] :]
    split = grower.splits[column]
    low = split.below
    high = split.above
    middle = values[low] / 2 + values[high] / 2
    while high - low > 1:
        probe = (low + high) >> 1
        low, high = (probe, high) if values[probe] <= middle else (low, probe)
    return low


@inline
def _xlogx(table: Floats, weight: float) -> float:
    whole = np.int64(weight)
    if whole == weight and np.uint64(whole) < np.uint64(len(table)):
        return table[np.uint64(whole)]
    return weight * math.log2(weight) if weight > 1e-12 else 0.0


@inline
def _gather(grower: Grower, rows: Indices, column: int) -> int:
    codes = grower.table.codes[column]
    labels = grower.labels
    weights = grower.weights
    histogram = grower.histogram
    keys = grower.cell_keys
    cell_weights = grower.cell_weights
    shift = np.uint64(grower.label_bits)
    n_keys = (grower.table.n_values[column] + grower.table.has_missing[column]) << grower.label_bits
    n_cells = 0
    if n_keys <= len(rows) + _SPARE_CELLS:
        for row in rows:
            histogram[np.uint64(codes[row]) << shift | np.uint64(labels[row])] += weights[row]
        for place in range(n_keys):
            keys[np.uint64(n_cells)] = place
            cell_weights[np.uint64(n_cells)] = histogram[place]
            n_cells += histogram[place] > 0
            histogram[place] = 0.0
        return n_cells
    filled = grower.filled
    filled_words = grower.filled_words
    for row in rows:
        key = np.uint64(codes[row]) << shift | np.uint64(labels[row])
        histogram[key] += weights[row]
        filled[key >> _WORD_SHIFT] |= _ONE << (key & _LOW_BITS)
        filled_words[key >> _WORD_SHIFT >> _WORD_SHIFT] |= _ONE << (key >> _WORD_SHIFT & _LOW_BITS)
    for block in range((n_keys >> 12) + 1):
        words = filled_words[block]
        filled_words[block] = 0
        while words:
            word = np.uint64(block * 64 + lowest_bit(words))
            bits = filled[word]
            filled[word] = 0
            while bits:
                key = word << _WORD_SHIFT | np.uint64(lowest_bit(bits))
                keys[np.uint64(n_cells)] = key
                cell_weights[np.uint64(n_cells)] = histogram[key]
                histogram[key] = 0.0
                n_cells += 1
                bits &= bits - _ONE
            words &= words - _ONE
    return n_cells


@inline
def _by_category(grower: Grower, n_cells: int, known: float, size: float, split: Any) -> tuple[float, float]:
    """The bits saved over all the rows, and the sum of x·log x over the branches."""
    table = grower.table.xlogx
    keys = grower.cell_keys
    weights = grower.cell_weights
    shift = grower.label_bits
    # An ant counts a branch's share of the rows without a value.
    least = grower.settings.min_cases * (known / size if grower.settings.by_ants else 1.0) - EPSILON
    saved = _xlogx(table, known)
    branch_terms = 0.0
    branch = 0.0
    n_heavy = 0
    for total in grower.class_sums[0]:
        saved -= _xlogx(table, total)
    for cell in range(n_cells):
        saved += _xlogx(table, weights[cell])
        branch += weights[cell]
        if keys[cell] >> shift != keys[cell + 1] >> shift:
            branch_terms += _xlogx(table, branch)
            n_heavy += branch >= least
            branch = 0.0
    split.is_valid = n_heavy >= 2
    return saved - branch_terms, branch_terms


@inline
def _best_cut(grower: Grower, n_cells: int, known: float, split: Any) -> tuple[float, float]:
    """As `_by_category`, for the cut with the most gain. Ants try only the cuts at which the class changes."""
    table = grower.table.xlogx
    keys = grower.cell_keys
    weights = grower.cell_weights
    shift = grower.label_bits
    settings = grower.settings
    totals = grower.class_sums[0]
    left = grower.class_sums[1]
    costs = grower.class_sums[2]
    least = max(settings.min_cases, min(_LARGEST_MIN_SIDE, _MIN_SIDE_SHARE * known / settings.n_classes)) - EPSILON
    spread = 0.0
    label_mask = (1 << shift) - 1
    tries_all = not settings.by_ants
    for position in range(len(totals)):
        left[position] = 0.0
        costs[position] = _xlogx(table, totals[position])
        spread += costs[position]
    uncut = _xlogx(table, known) - spread
    margin = _TIE * known
    to_beat = uncut - margin
    best = NONE
    best_below = 0.0
    below = 0.0
    n_cuts = 0
    previous = NONE
    for cell in range(n_cells - 1):
        below += weights[cell]
        if known - below < least:
            break
        label = np.uint64(keys[cell] & label_mask)
        value = keys[cell] >> shift
        following = keys[cell + 1] >> shift
        left[label] += weights[cell]
        class_cost = _xlogx(table, left[label]) + _xlogx(table, totals[label] - left[label])
        spread += class_cost - costs[label]
        costs[label] = class_cost
        is_mixed = (previous == value) | (following == keys[cell + 2] >> shift)
        is_boundary = is_mixed | ((keys[cell] ^ keys[cell + 1]) & label_mask != 0)
        is_cut = (value != following) & (below >= least) & (is_boundary | tries_all)
        previous = value
        n_cuts += is_cut
        cost = _xlogx(table, below) + _xlogx(table, known - below) - spread
        if is_cut & (cost < to_beat):
            to_beat = cost - margin
            best = cell
            best_below = below
    if best == NONE:
        return 0.0, 0.0
    saved = uncut - margin - to_beat - math.log2(n_cuts)
    split.below = keys[best] >> shift
    split.above = keys[best + 1] >> shift
    split.is_valid = settings.by_ants or saved > EPSILON
    return saved, _xlogx(table, best_below) + _xlogx(table, known - best_below)
