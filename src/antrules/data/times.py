"""The order of rows in time: as the user gives it, or as the table shows it."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data import column_names as names
from antrules.data.dataset import Dataset
from antrules.data.encoding import encode, learn_column
from antrules.data.frames import as_frame
from antrules.data.identifiers import is_serial
from antrules.data.schema import Column, Kind

Floats = NDArray[np.float64]

_FEWEST_ROWS = 30
_FEWEST_PERIODS = 5
# A file is sorted although a few rows were entered late.
_SORTED_CORRELATION = 0.98
# Neighbours in time are alike if their answers correlate this much, and by this many standard errors.
_ALIKE_CORRELATION = 0.2
_ALIKE_ERRORS = 4
# Runs, unlike a trend, lose this much of that correlation over a twentieth of the rows.
_FADING = 0.3
_FAR_SHARE = 0.05


def time_numbers(order: pd.Series) -> Floats:
    """Dates, numbers, ordered categories or text such as 2020-12-31, as numbers that sort in the same way."""
    name = str(order.name or "order")
    column, values = learn_column(name, order, as_frame(order.to_frame(name)))
    if column.kind is Kind.CATEGORY:
        kind = Kind.NUMBER if column.coded else Kind.DATE
        values = encode(Column(name, kind), order.astype(object))
    return np.asarray(values, np.float64)


def find_order(dataset: Dataset, tested: Collection[str] = (), answers: NDArray[Any] | None = None) -> str | None:
    """The date or counter, if any, along which shuffled folds would let a model peek at a test row's neighbours.

    Args:
        tested: The columns that the rules use, if they are known.
        answers: What is predicted, as one number for each row, if not the data set's labels.
    """
    answers = dataset.labels if answers is None else answers
    for column in dataset.schema.columns:
        is_time = column.kind is Kind.DATE or (column.kind is Kind.NUMBER and names.is_time(column.name))
        if not (is_time or (column.kind is Kind.NUMBER and not names.is_quantity(column.name))):
            continue
        values = dataset.values[column.name]
        is_known = ~np.isnan(values)
        times = values[is_known]
        if len(times) < max(_FEWEST_ROWS, dataset.n_rows / 2):
            continue
        is_sorted = _is_sorted(times) if is_time else is_serial(times)
        if is_sorted and (column.name in tested or _are_alike(answers[is_known])):
            return column.name
        is_free_date = column.kind is Kind.DATE and not is_sorted and dataset.groups is None
        if is_free_date and _come_in_runs(times, answers[is_known]):
            return column.name
    return None


def column_times(dataset: Dataset, name: str) -> Floats:
    """The times in a column that `find_order` chose. A row without one counts as early."""
    return np.nan_to_num(dataset.values[name], nan=np.nanmin(dataset.values[name]))


def _is_sorted(times: Floats) -> bool:
    if len(pd.unique(times)) < _FEWEST_PERIODS:
        return False
    steps = np.diff(times)
    if (steps >= 0).all() or (steps <= 0).all():
        return True
    return abs(_correlation(np.sort(times).searchsorted(times), np.arange(len(times)))) > _SORTED_CORRELATION


def _are_alike(answers: NDArray[Any]) -> bool:
    return _likeness(answers, 1) > max(_ALIKE_CORRELATION, _ALIKE_ERRORS / np.sqrt(len(answers)))


def _come_in_runs(times: Floats, answers: NDArray[Any]) -> bool:
    shuffled = np.random.default_rng(0).permutation(len(times))  # so that ties are in no order
    answers = answers[shuffled[np.argsort(times[shuffled], kind="stable")]]
    far = max(2, int(_FAR_SHARE * len(answers)))
    return _are_alike(answers) and _likeness(answers, 1) - _likeness(answers, far) > _FADING


def _likeness(answers: NDArray[Any], lag: int) -> float:
    """The correlation between answers this many rows apart. For classes, it is their agreement beyond chance."""
    if answers.dtype.kind == "f":
        return _correlation(answers[lag:], answers[:-lag])
    by_chance = np.square(np.bincount(answers) / len(answers)).sum()
    return float((np.mean(answers[lag:] == answers[:-lag]) - by_chance) / max(1 - by_chance, 1e-12))


def _correlation(first: NDArray[Any], second: NDArray[Any]) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0
