"""Histograms of residuals and curvatures, and the split of one column that they favour.

An entry packs both sums into one whole number: one addition then serves both, and is exact in any order.
"""

from typing import Any

from antrules.kernels.arrays import Floats, Indices, Ints
from antrules.kernels.compiler import inline, routine
from antrules.search.engine.table import MISSING_BIN

_HALF_BITS = 32
_LOWER_HALF = 2**_HALF_BITS - 1
_TOTAL = 2.0**30  # each sum must fit in its half


@routine
def pack_rows(residuals: Floats, curvatures: Floats, rows: Indices, packed: Ints) -> tuple[float, float]:
    """Pack these rows, in their order here. Returns what one unit of each half is worth."""
    residual_total = curvature_total = 1e-300
    for row in rows:
        residual_total += abs(residuals[row])
        curvature_total += curvatures[row]
    per_residual = _TOTAL / max(residual_total, 1e-200)
    per_curvature = _TOTAL / max(curvature_total, 1e-200)
    for position in range(len(rows)):
        row = rows[position]
        packed[position] = (int(residuals[row] * per_residual) << _HALF_BITS) + int(curvatures[row] * per_curvature)
    return 1 / per_residual, 1 / per_curvature


@inline
def residual_of(entry: int) -> float:
    return float(entry >> _HALF_BITS)


@inline
def curvature_of(entry: int) -> float:
    return float(entry & _LOWER_HALF)


@inline
def split_gain(part: int, whole: int, ridge: float) -> float:
    """What it gains to give these rows a score apart from the others', but for a constant and a factor."""
    rest = whole - part
    own = residual_of(part) ** 2 / (curvature_of(part) + ridge)
    return own + residual_of(rest) ** 2 / (curvature_of(rest) + ridge)


@routine
def best_split(column: Any, entries: Ints, whole: int, ridge: float) -> tuple[float, int, int]:
    """The best range of bins to set apart, as its gain and its first and last bin.

    That is the blanks, one category, or the values on one side of a cut.
    """
    top = len(entries) - 1
    best = split_gain(entries[MISSING_BIN], whole, ridge)
    first = last = MISSING_BIN
    has_blanks = entries[MISSING_BIN] != 0
    part = 0
    for position in range(1 if column.is_ordered else 2, top if column.is_ordered else top + 1):
        part = part + entries[position] if column.is_ordered else entries[position]
        if entries[position] == 0:
            continue
        gain = split_gain(part, whole, ridge)
        if gain > best:
            best = gain
            first = 1 if column.is_ordered else position
            last = position
        if has_blanks and column.is_ordered:
            gain = split_gain(part + entries[MISSING_BIN], whole, ridge)
            if gain > best:
                best = gain
                first = position + 1
                last = top
    return best, first, last
