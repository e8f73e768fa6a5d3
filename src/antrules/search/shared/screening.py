"""Choosing the columns of a wide table that a chi-square test ties most firmly to the class.

`bins` has a row for each column, and gives each table row's bin there. Bin 0 holds the blanks.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Flags, Floats, Indices, Ints
from antrules.search.shared.ranked_columns import RankedColumn, ranked_columns

_DECILES = np.linspace(0, 1, 11)[1:-1]
_CELLS_AT_ONCE = 1 << 15  # few enough to stay in the processor's cache
_TINY = 1e-12


def screened(dataset: Dataset, n_columns: int) -> Dataset:
    """AntMiner+'s filter: only the `n_columns` best columns, each judged on all its known values. 0 keeps all."""
    columns = dataset.schema.columns
    if not 0 < n_columns < len(columns):
        return dataset
    pairs = zip(columns, ranked_columns(dataset), strict=True)
    bins = np.array([_bins(ranked, column.is_continuous) for column, ranked in pairs])
    evidence = [_deviates(tables[:, 1:]) for _, tables in _class_tables(bins, dataset.labels, dataset.weights)]
    kept = tuple(columns[at] for at in _highest(evidence, n_columns))
    return replace(dataset, schema=replace(dataset.schema, columns=kept))


def best_single_tests(bins: NDArray[Any], is_ordered: Flags, labels: Ints, weights: Floats, n_columns: int) -> Ints:
    """The positions of the `n_columns` columns with the most telling cut, category or test for a blank."""
    strengths = []
    for block, tables in _class_tables(bins, labels, weights):
        totals = tables.sum(axis=1, keepdims=True)
        tables[is_ordered[block], 1:] = tables[is_ordered[block], 1:].cumsum(axis=1)
        outside = np.maximum(1 - tables.sum(axis=2) / totals.sum(axis=2), _TINY)
        strengths.append((_chi_squares(tables, totals) / outside).max(axis=1))
    return _highest(strengths, n_columns)


def _bins(ranked: RankedColumn, by_deciles: bool) -> Indices:
    is_known = ~np.isnan(ranked.numbers)
    known = ranked.numbers[is_known]
    if by_deciles and len(known):
        known = np.searchsorted(np.quantile(known, _DECILES, method="lower"), known).astype(np.float64)
    bins = np.zeros(len(is_known), np.uint32)
    bins[is_known] = known + 1
    return bins


def _class_tables(bins: NDArray[Any], labels: Ints, weights: Floats | None) -> Iterator[tuple[slice, Floats]]:
    """For each block of columns, the weights as columns x bins x classes."""
    n_classes = int(labels.max()) + 1
    step = max(1, _CELLS_AT_ONCE // len(labels))
    for start in range(0, len(bins), step):
        block = slice(start, start + step)
        shape = (len(bins[block]), int(bins[block].max()) + 1, n_classes)
        cells = (np.arange(shape[0])[:, None] * shape[1] + bins[block]) * n_classes + labels
        repeated = None if weights is None else np.tile(weights, shape[0])
        yield block, np.bincount(cells.ravel(), repeated, np.prod(shape)).reshape(shape).astype(np.float64)


def _chi_squares(tables: Floats, totals: Floats) -> Floats:
    """Each bin's part of Pearson's statistic."""
    expected = tables.sum(axis=2, keepdims=True) * totals / np.maximum(totals.sum(axis=2, keepdims=True), _TINY)
    return ((tables - expected) ** 2 / (expected + _TINY)).sum(axis=2)


def _deviates(tables: Floats) -> Floats:
    """Each table's test as a normal deviate (Wilson and Hilferty), because p-values underflow to a tie at 0."""
    statistics = _chi_squares(tables, tables.sum(axis=1, keepdims=True)).sum(axis=1)
    freedom = (tables.any(axis=2).sum(axis=1) - 1).clip(0) * (tables.any(axis=1).sum(axis=1) - 1)
    variance = 2 / (9 * freedom.clip(1))
    deviates = (np.cbrt(statistics / freedom.clip(1)) - 1 + variance) / np.sqrt(variance)
    return np.where(freedom > 0, deviates, -np.inf)


def _highest(scores: list[Floats], count: int) -> Ints:
    return np.sort(np.argsort(-np.concatenate(scores), kind="stable")[:count])
