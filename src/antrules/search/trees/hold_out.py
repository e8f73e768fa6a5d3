"""Rows that a search sets aside for scoring."""

import numpy as np

from antrules.kernels.arrays import Flags, Ints


def stratified_hold_out(labels: Ints, fraction: float, rng: np.random.Generator) -> Flags:
    """That share of each class, drawn at random. Every class keeps at least one row to learn from."""
    is_held_out = np.zeros(len(labels), np.bool_)
    for label in np.unique(labels) if fraction else ():
        rows = np.flatnonzero(labels == label)
        is_held_out[rng.choice(rows, min(round(fraction * len(rows)), len(rows) - 1), replace=False)] = True
    return is_held_out
