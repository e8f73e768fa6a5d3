"""Choosing an interval of a numeric column while a rule grows, from the classes of the rows it covers so far."""

import math

from antrules.kernels.compiler import inline, routine
from antrules.kernels.vectors import whole_total
from antrules.search.ant_miner.recipes.modules import Continuous
from antrules.search.ant_miner.state import Ant, Search
from antrules.search.ant_miner.table.ranks import rank_between, sift
from antrules.search.shared.entropy_cuts import NO_CUT, Splitter, discretise, merge_cells, ranks_around
from antrules.search.shared.quality import TOLERANCE

# As in C4.5, each side of a cut needs this share of an average class, but never more than so many rows.
_SIDE_SHARE = 0.1
_MOST_SIDE_ROWS = 25


@routine
def class_interval(search: Search, ant: Ant, column: int) -> tuple[int, int]:
    splitter = ant.splitter
    method = search.settings.continuous
    covered = ant.listed[: ant.draft[0].n_listed]
    n_runs = merge_cells(splitter, sift(search.ranks, column, covered, search.rows.weights, ant.sieve, splitter))
    least = side_minimum(search, whole_total(splitter.pending_totals[0]))
    if n_runs < 2:
        return 0, 0
    if method == Continuous.MDL or method == Continuous.ENTROPY:
        max_cuts = n_runs if method == Continuous.MDL else 1
        start, stop = _purest_interval(splitter, discretise(splitter, n_runs, least, 1, max_cuts))
    else:
        start, stop = _best_side(splitter, n_runs, least, ant.draft[0].label, method == Continuous.LAPLACE)
    if stop - start == n_runs:
        return 0, 0
    low = 0 if start == 0 else _rank_of_cut(search, splitter, column, start)
    high = search.ranks.n_ranks[column] if stop == n_runs else _rank_of_cut(search, splitter, column, stop)
    return low, high


@inline
def side_minimum(search: Search, known_weight: int) -> int:
    """The weight that a cut must leave on each side."""
    share = min(_MOST_SIDE_ROWS / search.rows.unit, _SIDE_SHARE * known_weight / len(search.rows.class_totals))
    return max(search.settings.min_weight, math.ceil(share - 1e-10))


@inline
def _rank_of_cut(search: Search, splitter: Splitter, column: int, cut: int) -> int:
    below, above = ranks_around(splitter, cut)
    return rank_between(search.ranks, column, below, above)


@inline
def _purest_interval(splitter: Splitter, n_intervals: int) -> tuple[int, int]:
    """The runs of the interval with the lowest entropy; on a tie the heaviest, then the lowest."""
    intervals = splitter.intervals
    entropies = splitter.entropies
    best = 0
    for other in range(1, n_intervals):
        heavier = intervals[other, 2] - intervals[best, 2]
        lower = intervals[other, 0] < intervals[best, 0]
        is_tied = abs(entropies[other] - entropies[best]) <= TOLERANCE
        wins_tie = heavier > 0 or (heavier == 0 and lower)
        if wins_tie if is_tied else entropies[other] < entropies[best]:
            best = other
    return intervals[best, 0], intervals[best, 1]


@routine
def _best_side(splitter: Splitter, n_runs: int, least: int, label: int, by_laplace: bool) -> tuple[int, int]:
    """The runs on the side of one cut that best suits a class: by Laplace's estimate, or by discrimination."""
    totals = splitter.pending_totals[0]
    labels = splitter.run_labels
    weights = splitter.run_weights
    size = whole_total(totals)
    n_classes = len(totals)
    unit = splitter.unit
    best_score = 0.0
    best_size = size
    best_cut = NO_CUT
    best_is_lower = False
    below = 0
    hits_below = 0
    for run in range(n_runs - 1):
        below += weights[run]
        hits_below += weights[run] * (labels[run] == label)
        above = size - below
        hits_above = totals[label] - hits_below
        if below < least or above < least or splitter.run_barriers[run] > 0:
            continue
        if by_laplace:
            lower = (hits_below * unit + 1) / (below * unit + n_classes) * (hits_below > 0)
            upper = (hits_above * unit + 1) / (above * unit + n_classes) * (hits_above > 0)
            score = max(lower, upper)
        else:
            lower = hits_below / below + hits_below / size
            upper = hits_above / above + hits_above / size
            score = abs(lower - upper)
        if score < best_score - TOLERANCE:
            continue
        is_lower = below >= above if abs(lower - upper) <= TOLERANCE else lower > upper
        side = below if is_lower else above
        if score > best_score + TOLERANCE or side > best_size:
            best_score = score
            best_size = side
            best_cut = run + 1
            best_is_lower = is_lower
    if best_cut == NO_CUT:
        return 0, n_runs
    return (0, best_cut) if best_is_lower else (best_cut, n_runs)
