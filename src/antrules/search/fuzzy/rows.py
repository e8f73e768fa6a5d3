"""Repeated and contradictory rows, and an order that depends only on the rows' contents and the seed."""

from dataclasses import replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.identity import extended_keys
from antrules.data.subsets import numbered, subset
from antrules.data.weights import weigh
from antrules.kernels.arrays import Flags, Floats, Ints


def shuffled(dataset: Dataset, seed: int) -> Dataset:
    """Each distinct row once, weighing as much as all its repeats."""
    evidence = weigh(dataset)
    examples = evidence.examples
    weights = np.bincount(evidence.cells, dataset.all_weights).astype(np.float64)
    order = np.random.default_rng(seed).permutation(len(examples))
    return replace(subset(dataset, examples[order]), weights=None if (weights == 1).all() else weights[order])


def not_outvoted(points: Floats, labels: Ints, weights: Floats) -> Flags:
    """False for a row if another class weighs more among the rows with the same values."""
    places = numbered(extended_keys(np.ones(len(points), np.uint64), points.T))
    pairs = numbered(places * (labels.max() + 1) + labels)
    votes = np.bincount(pairs, weights)[pairs]
    most = np.zeros(len(points))
    np.maximum.at(most, places, votes)
    return votes == most[places]
