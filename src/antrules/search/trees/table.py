"""Training rows as the grower reads them: a small whole number for every cell."""

from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Flags, Floats, Indices, Ints
from antrules.kernels.entropy import xlogx_table
from antrules.search.shared.ranked_columns import is_ordered, ranked_columns

_LONGEST_LOG_TABLE = 1 << 20  # 8 MB; larger counts take their logarithm when needed


class Table(NamedTuple):
    codes: Indices  # by column, then row: a category's position or a value's rank
    n_values: Ints  # also the code of a missing value
    is_sorted: Flags  # the column is cut in two, not split by category
    has_missing: Flags
    values: Floats  # the distinct values of every sorted column, end to end
    first_value: Ints
    weights: Floats
    xlogx: Floats


def make_table(dataset: Dataset, weights: Floats) -> Table:
    columns = dataset.schema.columns
    codes = np.empty((len(columns), dataset.n_rows), np.uint32)
    values = []
    for position, ranked in enumerate(ranked_columns(dataset)):
        codes[position] = ranked.ranks
        values.append(ranked.distinct)
    n_values = np.array(list(map(len, values)), np.int64)
    return Table(
        codes=codes,
        n_values=n_values,
        is_sorted=np.array([is_ordered(column) for column in columns]),
        has_missing=codes.max(axis=1) == n_values,
        values=np.concatenate(values),
        first_value=np.cumsum(n_values) - n_values,
        weights=weights,
        xlogx=xlogx_table(int(min(weights.sum(), _LONGEST_LOG_TABLE))),
    )


def row_weights(dataset: Dataset, class_weights: tuple[float, ...] | None) -> tuple[Floats, Floats]:
    """Each row's weight in the search, and the factor that this applies to each class.

    Small class weights would leave nothing to split, so they are scaled up until the total weight is what it was.
    """
    weights = dataset.all_weights
    if class_weights is None:
        return weights, np.ones(dataset.n_classes)
    factors = np.array(class_weights)
    factors *= max(1.0, weights.sum() / (factors[dataset.labels] * weights).sum())
    return factors[dataset.labels] * weights, factors
