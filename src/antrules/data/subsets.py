"""Parts of a data set."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.dataset import Dataset


def subset(dataset: Dataset, rows: NDArray[Any] | slice) -> Dataset:
    """The chosen rows, with the same columns and classes."""
    values = {column.name: dataset.values[column.name][rows] for column in dataset.schema.columns}
    weights = None if dataset.weights is None else dataset.weights[rows]
    groups = None if dataset.groups is None else numbered(dataset.groups[rows])
    return replace(dataset, values=values, labels=dataset.labels[rows], weights=weights, groups=groups)


def numbered(keys: NDArray[Any]) -> NDArray[np.intp]:
    """Numbers from 0 in order of first appearance, equal where the keys are."""
    return pd.factorize(keys)[0]


def deal_folds(labels: NDArray[Any], n_folds: int, seed: int) -> NDArray[np.intp]:
    """Each row's fold. Classes are dealt out in turn, so even a class of one row is no obstacle."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    folds = np.empty(len(labels), np.intp)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds
