"""Dividing rows into bands of score, or by any other number that they share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

N_BANDS = 10


def members(places: NDArray[Any], n_places: int) -> list[Positions]:
    """The rows at each place, such as a class or a rule."""
    order = np.argsort(places, kind="stable")
    return np.split(order, places[order].searchsorted(np.arange(1, n_places)))


def percentiles(scores: Floats, weights: Floats) -> Floats:
    """For each row, the share of the weight that scores lower. Rows that tie with it count half."""
    levels = np.unique(scores, return_inverse=True)[1]
    shares = np.bincount(levels, weights) / weights.sum()
    return (shares.cumsum() - shares / 2)[levels]


def bands(scores: Floats, weights: Floats, n_bands: int = N_BANDS) -> list[Positions]:
    """The rows of each band, lowest score first. Equal scores stay together, and a few scores get a band each."""
    levels = np.unique(scores, return_inverse=True)[1]
    if levels.max() >= n_bands:
        parts = np.minimum((percentiles(scores, weights) * n_bands).astype(np.intp), n_bands - 1)
        levels = np.unique(parts, return_inverse=True)[1]
    return members(levels, levels.max() + 1)
