"""Choosing the columns of a wide table that are worth searching."""

import numpy as np

from antrules.kernels.arrays import Floats, Ints, Records
from antrules.kernels.compiler import kernel, routine
from antrules.kernels.vectors import fill, total
from antrules.search.engine.sample import Sample
from antrules.search.engine.table import MISSING_BIN, Bins

MAX_COLUMNS = 250


def promising_columns(bins: Bins, columns: Records, sample: Sample, n_classes: int) -> Ints:
    """The positions of all the columns, or if there are too many, of those with the most telling single test."""
    if len(columns) <= MAX_COLUMNS:
        return np.arange(len(columns))
    totals = np.bincount(sample.labels, sample.weights, n_classes).astype(float)
    counts = np.empty((int(columns["n_bins"].max()), n_classes))
    strengths = np.empty(len(columns))
    _rate_columns(np.ascontiguousarray(bins.T), columns, sample.labels, sample.weights, totals, counts, strengths)
    return np.sort(np.argsort(-strengths, kind="stable")[:MAX_COLUMNS])


@kernel
def _rate_columns(
    by_column: Bins, columns: Records, labels: Ints, weights: Floats, totals: Floats, counts: Floats, out: Floats
) -> None:
    """Each column's highest chi-square, over its cuts or its categories, and its blanks."""
    for position in range(len(columns)):
        column, out[position] = columns[position], 0.0
        for at in range(column.n_bins):
            fill(counts[at], 0.0)
        for row in range(len(labels)):
            counts[by_column[position, row], labels[row]] += weights[row]
        for at in range(column.n_bins):
            for label in range(len(totals) if column.is_ordered and at > MISSING_BIN + 1 else 0):
                counts[at, label] += counts[at - 1, label]
            out[position] = max(out[position], _chi_square(counts[at], totals))


@routine
def _chi_square(part: Floats, totals: Floats) -> float:
    size, whole, result = total(part), total(totals), 0.0
    for label in range(len(part)):
        expected = size * totals[label] / whole
        result += (part[label] - expected) ** 2 / (expected + 1e-12)
    return result * whole / max(whole - size, 1e-6)
