"""Loops over small arrays. NumPy's own forms allocate, or take seconds to compile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.kernels.arrays import Floats, Ints
from antrules.kernels.compiler import inline


@inline
def copy(source: NDArray[Any], out: NDArray[Any]) -> None:
    for index in range(len(source)):
        out[index] = source[index]


@inline
def fill(out: NDArray[Any], value: Any) -> None:
    for index in range(len(out)):
        out[index] = value


@inline
def total(values: Floats) -> float:
    # Four running sums hide the latency of an addition, in an order that is the same on every machine.
    first = second = third = fourth = 0.0
    for block in range(len(values) >> 2):
        first += values[4 * block]
        second += values[4 * block + 1]
        third += values[4 * block + 2]
        fourth += values[4 * block + 3]
    for index in range(len(values) & ~3, len(values)):
        first += values[index]
    return (first + second) + (third + fourth)


@inline
def first_above(rising: Floats, threshold: float, low: int, high: int) -> int:
    """The first position from `low` to `high` whose value is above the threshold, or else `high`."""
    width = high - low
    while width > 3:  # three comparisons at once take no longer than one, and their sum needs no branch
        quarter = width >> 2
        first = np.uint64(low + quarter - 1)
        step = np.uint64(quarter)
        n_passed = int(rising[first] <= threshold) + (rising[first + step] <= threshold)
        low += quarter * (n_passed + (rising[first + step + step] <= threshold))
        width -= 3 * quarter
    n_passed = 0
    for offset in range(3):
        n_passed += (offset < width) & (rising[np.uint64(min(low + offset, len(rising) - 1))] <= threshold)
    return low + n_passed


@inline
def whole_total(values: Ints) -> int:
    result = 0
    for index in range(len(values)):
        result += values[index]
    return result
