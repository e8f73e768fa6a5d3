"""One ant's look at some columns: the test and the ramp that would best extend a line, judged by the residuals."""

from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Flags, Floats, Indices, Ints, Records, record_type
from antrules.kernels.compiler import inline, kernel, routine
from antrules.kernels.vectors import fill, whole_total
from antrules.search.engine.histograms import best_split, curvature_of, pack_rows, residual_of, split_gain
from antrules.search.engine.scores.terms import Space
from antrules.search.engine.table import Bins

_FINDING = record_type(gain=np.float64, first=np.int64, last=np.int64)
TESTS = 0
RAMPS = 1


class Scanner(NamedTuple):
    """`heights` has, for each bin of a column that may have a ramp, its lowest, mean and highest value."""

    bins: Bins  # [column, row]
    columns: Records
    heights: Floats
    has_ramps: Flags  # by column
    ridge: float


def new_scanner(space: Space, ridge: float) -> Scanner:
    heights = np.zeros((int(space.columns["n_bins"].sum()), 3))
    for column, values in space.values.items():
        start, n_bins = space.columns[column].item()[:2]
        spans = space.spans[column][1:]
        sums = np.bincount(space.bins[column], np.nan_to_num(values), n_bins)[1:]
        means = sums / np.bincount(space.bins[column], minlength=n_bins)[1:]
        own = np.column_stack([spans[:, 0], means, spans[:, 1]])
        heights[start + 1 : start + n_bins] = (own - spans[0, 0]) / np.ptp(spans)
    has_ramps = np.isin(np.arange(len(space.columns)), list(space.values))
    return Scanner(space.bins, space.columns, heights, has_ramps, ridge)


def scan(scanner: Scanner, residuals: Floats, curvatures: Floats, within: Flags, chosen: Ints, ramps: bool) -> Records:
    """For `TESTS` and `RAMPS`, and each chosen column: the best one on these rows, and what it gains."""
    findings = np.zeros((2, len(chosen)), _FINDING)
    _scan(scanner, residuals, curvatures, within, chosen, ramps, findings)
    return findings


@kernel(allocates=True)
def _scan(
    scanner: Scanner, residuals: Floats, curvatures: Floats, within: Flags, chosen: Ints, ramps: bool, findings: Records
) -> None:
    listed = np.empty(len(within) + 1, np.uint32)
    rows = listed[: _list_rows(within, listed)]
    packed = np.empty(len(rows), np.int64)
    residual_unit, curvature_unit = pack_rows(residuals, curvatures, rows, packed)
    ridge = scanner.ridge / curvature_unit
    scale = residual_unit**2 / curvature_unit / 2
    whole = whole_total(packed)
    for place in range(len(chosen)):
        column = scanner.columns[chosen[place]]
        entries = np.empty(column.n_bins, np.int64)
        _fill_entries(scanner.bins[chosen[place]], rows, packed, entries)
        found = findings[TESTS, place]
        found.gain, found.first, found.last = best_split(column, entries, whole, ridge)
        found.gain = scale * (found.gain - split_gain(0, whole, ridge))
        if ramps and scanner.has_ramps[chosen[place]]:
            found = findings[RAMPS, place]
            heights = scanner.heights[column.start : column.start + column.n_bins]
            found.gain, found.first, found.last = _best_ramp(heights, entries, whole, ridge)
            found.gain *= scale


@inline
def _list_rows(within: Flags, rows: Indices) -> int:
    size = 0
    for row in range(len(within)):
        rows[np.uint64(size)] = row
        size += within[row]
    return size


@inline
def _fill_entries(bins: Bins, rows: Indices, packed: Ints, entries: Ints) -> None:
    fill(entries, 0)
    for position in range(len(rows)):
        entries[bins[rows[position]]] += packed[position]


@routine
def _best_ramp(heights: Floats, entries: Ints, whole: int, ridge: float) -> tuple[float, int, int]:
    total_curvature = curvature_of(whole) + ridge
    best = 0.0
    best_first = best_last = 0
    from_first = whole - entries[0]
    for first in range(1, len(entries) - 1):
        # Sums over the bins of the ramp, of their height above its foot, weighted in three ways.
        pull = mass = square = 0.0
        above = from_first
        for last in range(first, len(entries)):
            height = heights[last, 1] - heights[first, 0]
            pull += height * residual_of(entries[last])
            mass += height * curvature_of(entries[last])
            square += height * height * curvature_of(entries[last])
            above -= entries[last]
            top = heights[last, 2] - heights[first, 0]
            whole_mass = mass + top * curvature_of(above)
            covariance = pull + top * residual_of(above) - whole_mass * residual_of(whole) / total_curvature
            variance = square + top * top * (curvature_of(above) + ridge) - whole_mass**2 / total_curvature
            if last > first and covariance**2 > best * variance > -1:
                best = covariance**2 / variance
                best_first = first
                best_last = last
        from_first -= entries[first]
    return best, best_first, best_last
