"""Repeated and contradictory rows, and an order that depends only on the rows' contents and the seed."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.subsets import subset
from antrules.kernels.arrays import Flags, Floats, Ints


def shuffled(dataset: Dataset, seed: int) -> Dataset:
    """Each distinct row once, weighing as much as all its repeats."""
    examples, groups = _distinct(np.column_stack([dataset.labels, *dataset.values.values()]))
    weights = np.bincount(groups, dataset.weights).astype(np.float64)
    order = np.random.default_rng(seed).permutation(len(examples))
    return replace(subset(dataset, examples[order]), weights=None if (weights == 1).all() else weights[order])


def not_outvoted(points: Floats, labels: Ints, weights: Floats) -> Flags:
    """False for a row if another class weighs more among the rows with the same values."""
    examples, groups = _distinct(np.column_stack([points, np.zeros(len(points))]))
    _, pairs = np.unique(groups * (labels.max() + 1) + labels, return_inverse=True)
    votes = np.bincount(pairs, weights)[pairs]
    most = np.zeros(len(examples))
    np.maximum.at(most, groups, votes)
    return votes == most[groups]


def _distinct(cells: NDArray[Any]) -> tuple[Ints, Ints]:
    """One of each distinct row, in an order set by their contents, and which of those each row is."""
    alike = np.where(np.isnan(cells), np.nan, cells + 0.0)  # one NaN, and one zero
    as_bytes = np.ascontiguousarray(alike, ">f8").view(np.dtype((np.void, 8 * cells.shape[1])))[:, 0]
    return np.unique(as_bytes, return_index=True, return_inverse=True)[1:]
