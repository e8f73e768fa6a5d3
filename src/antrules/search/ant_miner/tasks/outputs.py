"""The task of predicting numbers: one (regression), or a sparse vector of them (labels in a hierarchy).

All that matters about a set of rows is its weight, each output's sum, and the sum of all the squares.
"""

import math
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Floats, Indices, Ints
from antrules.kernels.bitsets import ONE, ZERO, fingerprint, first_row, has_bit, intersect
from antrules.kernels.compiler import inline, routine
from antrules.kernels.intrinsics import lowest_bit
from antrules.kernels.vectors import fill
from antrules.search.ant_miner import hooks
from antrules.search.ant_miner.memo import paired, recall_word, store_word
from antrules.search.ant_miner.recipes.modules import Heuristic
from antrules.search.ant_miner.rules.intervals import side_minimum
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.ant_miner.table.ranks import rank_between
from antrules.search.shared.quality import ratio
from antrules.search.shared.sorted_rows import common_weight

# The rows of `Ant.sums`.
_REMAINING = 0
_COVERED = 1
_LOWER = 2
# In a regression rule's quality, the weight of its error against its coverage, at MYRA's value.
_ERROR_SHARE = 0.59
# Sums of squares lose digits when they are subtracted.
_MARGIN = 1e-9


class Outputs(NamedTuple):
    """The outputs that are not 0, row by row."""

    starts: Ints
    positions: Indices
    amounts: Floats
    squares: Floats  # by row
    patterns: Ints  # equal for rows with equal outputs
    is_regression: bool
    n_sums: int  # one for each output, then one for the squares


def outputs_task(outputs: Floats, is_regression: bool) -> Outputs:
    rows, positions = np.nonzero(outputs)
    patterns = np.unique(outputs @ np.random.default_rng(0).random(outputs.shape[1]), return_inverse=True)[1]
    return Outputs(
        starts=np.searchsorted(rows, np.arange(len(outputs) + 1)),
        positions=positions.astype(np.uint32),
        amounts=outputs[rows, positions],
        squares=np.square(outputs).sum(axis=1),
        patterns=patterns,
        is_regression=is_regression,
        n_sums=outputs.shape[1] + 1,
    )


@hooks.survey.register
def _survey(task: Outputs, search: Search, ant: Ant) -> None:
    draft = ant.draft[0]
    remaining = ant.covers[0]
    key = fingerprint(remaining)
    if draft.surveyed_first != key[0] or draft.surveyed_second != key[1]:
        draft.surveyed_first, draft.surveyed_second = key
        ant.sizes[0] = _add_up(task, search, remaining, remaining, ant.sums[_REMAINING])
        ant.totals[0] = ant.sizes[0]


@hooks.is_settled.register
def _is_settled(task: Outputs, search: Search, cover: Bits) -> bool:
    pattern = task.patterns[first_row(cover)]
    for word in range(len(cover)):
        rest = cover[word]
        while rest != ZERO:
            if task.patterns[64 * word + lowest_bit(rest)] != pattern:
                return False
            rest &= rest - ONE
    return True


@hooks.assess.register
def _assess(task: Outputs, search: Search, ant: Ant, first: Bits, second: Bits, length: int) -> tuple[float, int]:
    draft = ant.draft[0]
    cover = ant.spare[1]
    intersect(first, second, cover)
    question = paired(fingerprint(cover), (draft.surveyed_first, draft.surveyed_second))
    found, quality = recall_word(search.memo, question)
    if not found:
        quality = np.float64(_quality(task, search, ant, cover)).view(np.uint64)
        store_word(search.memo, question, quality)
    return np.uint64(quality).view(np.float64), 0


@routine
def _quality(task: Outputs, search: Search, ant: Ant, cover: Bits) -> float:
    whole = ant.sums[_REMAINING]
    part = ant.sums[_COVERED]
    size = ant.sizes[0]
    covered = _add_up(task, search, cover, cover, part)
    offset = 0.0  # the squared distance between the covered rows' mean and the remaining rows'
    for output in range(task.n_sums - 1):
        offset += (part[output] / covered - whole[output] / size) ** 2
    if not task.is_regression:  # the variance that the split into covered and uncovered explains
        return ratio(offset * covered, size - covered)
    explained = ratio(covered * offset, _squared_error(part, covered) + covered * offset)
    return _ERROR_SHARE * explained + (1 - _ERROR_SHARE) * covered / size


@hooks.prepare_heuristic.register
def _prepare_heuristic(task: Outputs, search: Search, ant: Ant, base: Bits) -> None:
    pass


@hooks.term_heuristic.register
def _term_heuristic(task: Outputs, search: Search, ant: Ant, base: Bits, term_rows: Bits, kind: int) -> float:
    size = common_weight(search.rows, base, term_rows)
    if size == 0 or kind == Heuristic.NONE:
        return 1.0 * (size > 0)
    _add_up(task, search, base, term_rows, ant.sums[_COVERED])
    variance = _squared_error(ant.sums[_REMAINING], ant.sizes[0]) / ant.sizes[0]
    return 1 - _squared_error(ant.sums[_COVERED], size) / size / variance if variance > _MARGIN else 0.0


@hooks.propose_interval.register
def _propose_interval(task: Outputs, search: Search, ant: Ant, column: int, cover: Bits) -> tuple[int, int]:
    return less_varied_side(task, search, ant, column, cover)


@routine
def less_varied_side(task: Outputs, search: Search, ant: Ant, column: int, cover: Bits) -> tuple[int, int]:
    """Of the cut that most reduces the spread (deviation for regression, else variance), the side with less of it."""
    ranks = search.ranks
    rows = ant.splitter.ranks
    whole = ant.sums[_COVERED]
    lower = ant.sums[_LOWER]
    n_rows, size = _sort_covered(task, search, ant, column, cover)
    least = side_minimum(search, size)
    cells = ranks.cell_of_row[column]
    squares = task.n_sums - 1
    lower_norm = 0.0
    upper_norm = _norm(whole)
    below = 0
    best = _spread(task, whole[squares] - ratio(upper_norm, size), size) * (1 - _MARGIN) - _MARGIN
    low = 0
    high = 0
    fill(lower, 0.0)
    for position in range(n_rows - 1):
        row = rows[position]
        weight = _weight(search, row)
        below += weight
        if size - below < least:
            break
        lower[squares] += weight * task.squares[row]
        for entry in range(task.starts[row], task.starts[row + 1]):
            output = task.positions[entry]
            moved = weight * task.amounts[entry]
            lower_norm += moved * (2 * lower[output] + moved)
            upper_norm -= moved * (2 * (whole[output] - lower[output]) - moved)
            lower[output] += moved
        if below >= least and cells[row] != cells[rows[position + 1]]:
            lower_spread = _spread(task, lower[squares] - lower_norm / below, below)
            upper_spread = _spread(task, whole[squares] - lower[squares] - upper_norm / (size - below), size - below)
            if lower_spread + upper_spread < best:
                best = (lower_spread + upper_spread) * (1 - _MARGIN)
                # With one class, a row's cell is its rank plus one.
                cut = rank_between(ranks, column, cells[row] - 1, cells[rows[position + 1]] - 1)
                lower_varies_less = lower_spread / below <= upper_spread / (size - below)
                low = 0 if lower_varies_less else cut
                high = cut if lower_varies_less else ranks.n_ranks[column]
    return low, high


@inline
def _sort_covered(task: Outputs, search: Search, ant: Ant, column: int, cover: Bits) -> tuple[int, int]:
    """List the covered rows with a known value in its order, add them up, and return their number and weight."""
    ranks = search.ranks
    rows = ant.splitter.ranks
    n_rows = 0
    size = 0
    for row in ranks.order[column][: ranks.rows_below[column, ranks.n_ranks[column]]]:
        rows[np.uint64(n_rows)] = row
        n_rows += has_bit(cover, row)
    fill(ant.sums[_COVERED], 0.0)
    for row in rows[:n_rows]:
        size += _add_row(task, search, row, ant.sums[_COVERED])
    return n_rows, size


@inline
def _spread(task: Outputs, squared_error: float, size: int) -> float:
    """The weight times the deviation, or times the variance."""
    return math.sqrt(max(squared_error, 0.0) * size) if task.is_regression else max(squared_error, 0.0)


@inline
def _weight(search: Search, row: int) -> int:
    return search.rows.weights[row] if len(search.rows.weights) else 1


@inline
def _add_row(task: Outputs, search: Search, row: int, sums: Floats) -> int:
    weight = _weight(search, row)
    sums[task.n_sums - 1] += weight * task.squares[row]
    for entry in range(task.starts[row], task.starts[row + 1]):
        sums[task.positions[np.uint64(entry)]] += weight * task.amounts[np.uint64(entry)]
    return weight


@routine
def _add_up(task: Outputs, search: Search, first: Bits, second: Bits, sums: Floats) -> int:
    size = 0
    fill(sums, 0.0)
    for word in range(len(first)):
        rest = first[word] & second[word]
        while rest != ZERO:
            size += _add_row(task, search, 64 * word + lowest_bit(rest), sums)
            rest &= rest - ONE
    return size


@inline
def _norm(sums: Floats) -> float:
    total = 0.0
    for output in range(len(sums) - 1):
        total += sums[output] * sums[output]
    return total


@inline
def _squared_error(sums: Floats, size: int) -> float:
    return max(0.0, sums[len(sums) - 1] - _norm(sums) / size)
