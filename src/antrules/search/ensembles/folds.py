"""The three folds that every stage uses."""

from dataclasses import replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.subsets import subset
from antrules.kernels.arrays import Ints
from antrules.search.fuzzy.rows import shuffled
from antrules.search.shared.sorted_rows import counted_weights

N_FOLDS = 3


def deal(dataset: Dataset, seed: int) -> tuple[Dataset, Ints]:
    """The rows, and each one's fold. Classes are dealt out in turn, and a row that weighs n is dealt as n rows."""
    weights = counted_weights(dataset.weights)
    if weights is not dataset.weights:
        order = np.random.default_rng(seed).permutation(dataset.n_rows)
        by_class = order[np.argsort(dataset.labels[order], kind="stable")]
        return subset(replace(dataset, weights=weights), by_class), np.arange(dataset.n_rows) % N_FOLDS
    distinct = shuffled(dataset, seed)
    distinct = subset(distinct, np.argsort(distinct.labels, kind="stable"))
    ends = np.arange(distinct.n_rows + 1) if distinct.weights is None else np.append(0, distinct.weights.cumsum())
    portions = np.diff((ends[:, None] + np.arange(N_FOLDS)[::-1]) // N_FOLDS, axis=0).astype(np.float64)
    rows, folds = np.nonzero(portions)
    return replace(subset(distinct, rows), weights=portions[rows, folds]), folds
