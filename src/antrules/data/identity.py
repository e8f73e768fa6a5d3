"""Which rows are the same. A row's key depends on its values alone, so sorting by key ignores the table's order."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset

Keys = NDArray[np.uint64]

_BLOCK_ROWS = 16_384  # stays in the processor's cache
_MANY_ROWS = 50_000
_BLANK = 1e-300
_SCRAMBLE_STEPS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))  # SplitMix64's


def row_keys(dataset: Dataset) -> Keys:
    """A number for each row, which is equal for rows with equal inputs. Keys of two tables cannot be compared."""
    keys = np.ones(dataset.n_rows, np.uint64)
    for n_columns, column in enumerate(dataset.schema.columns, 1):
        _mix_in(keys, dataset.values[column.name])
        # Once every row of a large table differs, the other columns would only cost time.
        is_check_due = n_columns > 2 and n_columns.bit_count() == 1 and dataset.n_rows > _MANY_ROWS
        if is_check_due and np.diff(np.sort(keys)).all():
            break
    return keys


def extended_keys(keys: Keys, columns: Iterable[NDArray[Any]]) -> Keys:
    """Keys that also tell rows apart by these columns of numbers, such as their labels."""
    keys = keys.copy()
    for values in columns:
        _mix_in(keys, values)
    return keys


def _mix_in(keys: Keys, values: NDArray[Any]) -> None:
    for start in range(0, len(keys), _BLOCK_ROWS):
        block = keys[start : start + _BLOCK_ROWS]
        numbers = np.add(values[start : start + _BLOCK_ROWS], 0.0, dtype=np.float64)  # turns -0.0 into 0.0
        numbers[np.isnan(numbers)] = _BLANK
        block += numbers.view(np.uint64)
        for shift, factor in _SCRAMBLE_STEPS:
            block ^= block >> np.uint64(shift)
            block *= np.uint64(factor)
        block ^= block >> np.uint64(31)
