"""ACO_R archives: the best values tried so far for one column, from which new ones are drawn."""

import math
from typing import NamedTuple

import numpy as np

from antrules.kernels.arrays import Bits, Floats, Ints
from antrules.kernels.compiler import inline, routine
from antrules.kernels.streams import below, normal, spin, uniform
from antrules.kernels.vectors import total

# ACO_R's q (how much the best entries are favoured) and xi (how widely a draw strays), at MYRA's values.
_LOCALITY = 0.05099
_SPREAD = 0.6795
# The share of its quality that an entry keeps from one search of a stream to the next.
_AGEING = 0.95
FRESH = -1


class Archives(NamedTuple):
    """Each array has a row per archive, and a column per entry, best first.

    The odds have one more column, for a value drawn afresh from the whole domain, and each row of them sums to 1.
    """

    sizes: Ints
    qualities: Floats
    values: Floats  # a threshold, or a category's code
    sides: Floats  # 1 for "above the threshold"
    deviations: Floats
    value_odds: Floats
    side_odds: Floats
    rank_weights: Floats
    total_weight: float


def new_archives(n_archives: int, n_entries: int) -> Archives:
    width = _LOCALITY * n_entries
    weights = np.exp(-(np.arange(n_entries) ** 2) / (2 * width**2)) / (width * math.sqrt(2 * math.pi))
    qualities, values, sides, deviations = np.zeros((4, n_archives, n_entries))
    value_odds, side_odds = np.empty((2, n_archives, n_entries + 1))
    return Archives(
        np.zeros(n_archives, np.int64),
        qualities,
        values,
        sides,
        deviations,
        value_odds,
        side_odds,
        weights,
        float(weights.sum()),
    )


def age(archives: Archives) -> None:
    """Make room for new rows. A full archive of one threshold, scored on easier rows, would never change again."""
    archives.qualities[:] *= _AGEING
    np.minimum(archives.sizes, len(archives.rank_weights) // 2, out=archives.sizes)


@inline
def draw_entry(archives: Archives, archive: int, odds: Floats, stream: Bits) -> int:
    """The entry whose category or side is to be used again, or FRESH."""
    if archives.sizes[archive] < len(archives.rank_weights):
        return FRESH
    entry = spin(stream, odds[archive], 1.0)
    return FRESH if entry == len(archives.rank_weights) else entry


@inline
def draw_side(archives: Archives, archive: int, stream: Bits) -> bool:
    entry = draw_entry(archives, archive, archives.side_odds, stream)
    return below(stream, 2) == 1 if entry == FRESH else archives.sides[archive, entry] == 1


@inline
def draw_threshold(archives: Archives, archive: int, lowest: float, highest: float, stream: Bits) -> float:
    if archives.sizes[archive] < len(archives.rank_weights):
        return lowest + uniform(stream) * (highest - lowest)
    entry = spin(stream, archives.rank_weights, archives.total_weight)
    drawn = archives.values[archive, entry] + archives.deviations[archive, entry] * normal(stream)
    return min(highest, max(lowest, drawn))


@routine
def offer(archives: Archives, archive: int, quality: float, value: float, side: float, n_values: int) -> None:
    """Enter a term, unless the archive is full of terms at least as good."""
    qualities = archives.qualities[archive]
    values = archives.values[archive]
    sides = archives.sides[archive]
    capacity = len(qualities)
    if archives.sizes[archive] == capacity and quality <= qualities[capacity - 1]:
        return
    entry = min(archives.sizes[archive], capacity - 1)
    archives.sizes[archive] = entry + 1
    while entry > 0 and qualities[entry - 1] < quality:
        qualities[entry] = qualities[entry - 1]
        values[entry] = values[entry - 1]
        sides[entry] = sides[entry - 1]
        entry -= 1
    qualities[entry] = quality
    values[entry] = value
    sides[entry] = side
    if archives.sizes[archive] == capacity:
        _set_odds(archives.rank_weights, values, n_values, archives.value_odds[archive])
        _set_odds(archives.rank_weights, sides, 2, archives.side_odds[archive])
        _set_deviations(values, archives.deviations[archive])


@routine
def _set_odds(rank_weights: Floats, values: Floats, n_values: int, odds: Floats) -> None:
    n_unused = n_values
    for entry in range(len(values)):
        n_better = 0
        n_users = 0
        for other in range(len(values)):
            n_users += values[other] == values[entry]
            n_better += values[other] == values[entry] and other < entry
        odds[entry] = rank_weights[entry] / n_users if n_better == 0 else 0.0
        n_unused -= n_better == 0
    odds[len(values)] = n_values * _LOCALITY / n_unused if n_unused > 0 else 0.0
    whole = total(odds)
    for entry in range(len(odds)):
        odds[entry] /= whole


@inline
def _set_deviations(values: Floats, deviations: Floats) -> None:
    for entry in range(len(values)):
        distance = 0.0
        for other in range(len(values)):
            distance += abs(values[other] - values[entry])
        deviations[entry] = _SPREAD * distance / (len(values) - 1)
