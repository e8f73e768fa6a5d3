"""Entropy, in bits, of whole-number counts."""

import math

import numpy as np

from antrules.kernels.arrays import Floats, Ints
from antrules.kernels.compiler import inline


def xlogx_table(largest: int) -> Floats:
    counts = np.arange(largest + 1, dtype=np.float64)
    return counts * np.log2(np.maximum(counts, 1))


@inline
def xlogx(table: Floats, count: int) -> float:
    """count · log2(count). Only weighted rows run past the table."""
    if np.uint64(count) < np.uint64(len(table)):
        return table[np.uint64(count)]
    return count * math.log2(count)


@inline
def information(table: Floats, counts: Ints) -> float:
    """The entropy of the class counts, times their sum."""
    size = 0
    spread = 0.0
    for label in range(len(counts)):
        size += counts[label]
        spread += xlogx(table, counts[label])
    return xlogx(table, size) - spread
