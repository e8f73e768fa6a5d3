"""The rows to search: in an order that ignores the table's own, with repeats merged, and few enough to be quick."""

import math
from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Bits, Flags, Floats, Ints
from antrules.kernels.compiler import kernel
from antrules.kernels.streams import scramble


class Sample(NamedTuple):
    """Weights are scaled so that they sum to the effective number of rows, (Σw)² / Σw²."""

    rows: Ints  # positions in the data set
    labels: Ints
    weights: Floats
    groups: Ints  # numbered from 0
    row_weight: float  # one effective row, in the units of the user's weights

    def memberships(self, n_classes: int) -> Floats:
        """For each class and row: the row's weight if it has that class, else 0."""
        table = np.zeros((n_classes, len(self.labels)))
        table[self.labels, np.arange(len(self.labels))] = self.weights
        return table


def draw_sample(dataset: Dataset, class_weights: Floats, groups: Ints | None, limit: int, few: int) -> Sample:
    """At most about `limit` rows, or fewer than `few` where the groups are worth no more than half that many."""
    keys = _row_keys(dataset)
    rows = np.argsort(keys)
    scale = 1.0 if dataset.weights is None else float(dataset.weights.max())
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows] / scale
    is_first = np.concatenate(([True], np.diff(keys[rows]) != 0))
    has_twins, redundancy = not is_first.all(), 1.0
    if has_twins and groups is None and _are_repeats(dataset, rows[is_first]):
        rows, weights = rows[is_first], np.add.reduceat(weights, np.flatnonzero(is_first))
    elif has_twins:  # twins would sit side by side, and the search samples neighbouring rows
        order = np.lexsort((weights, keys[rows]))[np.random.default_rng(0).permutation(len(rows))]
        rows, weights = rows[order], weights[order]
    row_weight = scale * weights.sum() / _effective_rows(weights)
    weights *= class_weights[dataset.labels[rows]]
    if groups is not None:
        design_effects = _design_effects(dataset.labels, groups)[groups[rows]]
        weights, redundancy = (
            weights / design_effects,
            float(np.average(design_effects, weights=weights / design_effects)),
        )
    n_effective = _effective_rows(weights) / redundancy
    if groups is not None and n_effective < few / 2:
        limit = int(0.9 * few)
    if len(rows) > limit:
        rows, weights = _thinned(rows, weights, dataset.labels[rows], None if groups is None else groups[rows], limit)
    weights *= min(n_effective, _effective_rows(weights)) / weights.sum()
    numbers = np.arange(len(rows)) if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    return Sample(rows, dataset.labels[rows], weights, numbers, float(row_weight))


def _effective_rows(weights: Floats) -> float:
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _design_effects(labels: Ints, groups: Ints) -> Floats:
    """How many of each group's rows count as one: all where groups share their labels, and 1 where they do not."""
    sizes = np.bincount(groups).astype(np.float64)
    cells = np.unique(groups * (labels.max() + 1) + labels, return_counts=True)[1]
    agreeing = (cells * (cells - 1.0)).sum() / max(1.0, (sizes * (sizes - 1)).sum())
    by_chance = np.square(np.bincount(labels) / len(labels)).sum()
    return 1 + (sizes - 1) * np.clip((agreeing - by_chance) / max(1 - by_chance, 1e-12), 0, 1)


def _row_keys(dataset: Dataset) -> Bits:
    keys = np.ones(dataset.n_rows, np.uint64)
    for values in (*(dataset.values[column.name] for column in dataset.schema.columns), dataset.labels):
        readable = np.ascontiguousarray(values, np.float64).view()
        readable.flags.writeable = False  # one compiled version serves every input
        _mix_in(keys, readable)
    return keys


@kernel
def _mix_in(keys: Bits, values: Floats) -> None:
    for row in range(len(keys)):
        value = values[row] + 0.0 if values[row] == values[row] else 1e-300
        keys[row] = scramble(keys[row] + np.float64(value).view(np.uint64))


def _are_repeats(dataset: Dataset, distinct: Ints) -> bool:
    """Whether identical rows must be copies: among this many rows, chance would not produce even one pair."""
    log_pairs = 2 * math.log(len(distinct))
    for column in dataset.schema.columns:
        counts = np.unique(dataset.values[column.name][distinct[:10_000]], return_counts=True)[1]
        log_pairs += math.log(np.square(counts / counts.sum()).sum())
        if log_pairs < 0:
            return True
    return False


def _thinned(rows: Ints, weights: Floats, labels: Ints, groups: Ints | None, limit: int) -> tuple[Ints, Floats]:
    """About `limit` rows. Heavy rows and rare classes are kept more often, and weigh less to make up for it."""
    totals = np.bincount(labels, weights)
    importance = weights / np.sqrt(totals[labels])
    chances = np.minimum(1.0, importance * (limit / importance.sum()))
    kept = np.random.default_rng(0).random(len(rows)) < chances if groups is None else _fair_draw(chances, groups)
    return rows[kept], weights[kept] / chances[kept]


def _fair_draw(chances: Floats, groups: Ints) -> Flags:
    """Each group keeps its share to within a row. Left to luck, some would count double and some not at all."""
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    order, kept = np.argsort(firsts[numbers], kind="stable"), np.empty(len(groups), bool)
    kept[order] = np.diff(np.floor(np.cumsum(chances[order]) + 0.5), prepend=0) > 0
    return kept
