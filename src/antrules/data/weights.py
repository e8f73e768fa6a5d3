"""What weights and repeated rows are worth as evidence. This is the one policy, for every learner.

A row of weight 3 is the same as three identical rows. What identical rows mean depends on the table:

- Where rows can coincide by chance, as with a few yes/no columns, each is an observation of its own. A table of
  counts is then worth as much as the table that it sums up.
- Where they cannot, they are *copies* of one observation, and their weight only says how much that one matters.
  Only the ratios of such weights count, and a few very heavy rows are held back so that they cannot drown the rest.

Searches use these weights. The counts that a model prints are always the user's own.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.identity import Keys, extended_keys, row_keys

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

# This many distinct rows would not all repeat by multiples of one number by chance.
_FEWEST_FOR_COMMON_UNIT = 20
# At most this many distinct rows, each repeated this often on average, describe a few kinds of case, such as plans.
_FEW_KINDS = 50
_OFTEN = 20
# Where this share of the weight lies in identical rows whose answers differ, rows evidently coincide by chance.
_DISAGREEING_SHARE = 0.25
# No observation counts for more than the larger of these: a multiple of the median, or this quantile of the weights.
_HEAVIEST_MULTIPLE = 20
_HEAVIEST_QUANTILE = 0.98
# Drawn by chance, rows that fill under half of the possible cells repeat less than 1.4 times on average.
_BEYOND_CHANCE = 1.5
_PROBED_ROWS = 10_000


class Evidence(NamedTuple):
    """A *cell* is a set of rows with the same inputs and answer. Cells are numbered in the order of their keys."""

    weights: Floats  # by row
    cells: Positions  # by row
    examples: Positions  # by cell: one of its rows
    observations: Floats  # by cell: how many independent rows it stands for
    are_copies: bool  # whether identical rows are one observation, and so belong in one fold


def as_evidence(dataset: Dataset, answers: NDArray[Any] | None = None) -> Dataset:
    """The data set with the weights that a search should use, or with none if all are 1."""
    weights = weigh(dataset, answers).weights
    return replace(dataset, weights=None if np.allclose(weights, 1, rtol=1e-9, atol=0) else weights)


def rows_behind(dataset: Dataset) -> Floats:
    """How many rows each stands for: many in a table of counts, but one if its weight only says how much it matters."""
    if dataset.weights is None:
        return np.ones(dataset.n_rows)
    evidence = weigh(dataset)
    return np.maximum(1.0, evidence.observations / np.bincount(evidence.cells))[evidence.cells]


def weigh(dataset: Dataset, answers: NDArray[Any] | None = None) -> Evidence:
    """Judge the rows. `answers` are numbers, in one column or several, for a task other than classes."""
    inputs = row_keys(dataset)
    answers = dataset.labels if answers is None else answers
    cells, examples = _numbered(extended_keys(inputs, answers.reshape(dataset.n_rows, -1).T))
    weights = np.ones(dataset.n_rows) if dataset.weights is None else dataset.weights
    if dataset.weights is None and len(examples) == dataset.n_rows:
        return Evidence(weights, cells, examples, weights, are_copies=False)
    if weights.max() > 2**60:  # sums and squares must stay finite
        weights = weights / weights.max()
    totals = _totals(cells, weights)
    patterns = _numbered(inputs[examples])[0]
    disagrees = np.bincount(patterns)[patterns] > 1
    is_counted = _are_multiples(weights, 1.0) or _are_multiples(weights, weights.min())
    if not _can_coincide(dataset, examples, totals, disagrees):
        return _as_copies(weights, cells, examples, disagrees, is_counted)
    if is_counted or len(examples) == dataset.n_rows:
        has_unit = len(totals) >= _FEWEST_FOR_COMMON_UNIT and _are_multiples(totals, totals.min())
        unit = totals.min() if has_unit else min(1.0, weights.min())
        return Evidence(weights / unit, cells, examples, totals / unit, are_copies=False)
    limited = np.minimum(weights, _heaviest(weights))
    return Evidence(limited / _unit(limited), cells, examples, np.bincount(cells).astype(float), are_copies=False)


def _totals(cells: Positions, weights: Floats) -> Floats:
    return np.asarray(np.bincount(cells, weights), float)


def _as_copies(
    weights: Floats, cells: Positions, examples: Positions, disagrees: NDArray[np.bool_], is_counted: bool
) -> Evidence:
    """Identical rows whose answers differ are no copies, even in a table that has some, and keep their full weight."""
    totals = _totals(cells, weights)
    limited = np.minimum(totals, _heaviest(totals))
    unit = _unit(limited)
    if is_counted and np.median(totals) == totals.min():  # most rows are single, so the counts stay as they are
        unit = totals.min()
    limited[disagrees] = totals[disagrees]
    observations = np.where(disagrees, np.maximum(1.0, totals / unit), 1.0)
    return Evidence(weights * (limited / totals / unit)[cells], cells, examples, observations, are_copies=True)


def _can_coincide(dataset: Dataset, examples: Positions, totals: Floats, disagrees: NDArray[np.bool_]) -> bool:
    if totals[disagrees].sum() >= _DISAGREEING_SHARE * totals.sum():
        return True
    if len(totals) <= _FEW_KINDS and np.median(totals) >= _OFTEN:
        return True
    return _give_pairs(dataset, examples, 1)


def may_be_copies(dataset: Dataset, evidence: Evidence) -> bool:
    """Whether folds should keep identical rows together. They err on the safe side, as a search need not.

    In a resampled table of few columns, some rows coincide by chance, but far more repeat than chance explains.
    """
    if evidence.are_copies:
        return True
    examples = evidence.examples
    if len(examples) <= _FEW_KINDS or not _BEYOND_CHANCE <= evidence.observations.mean() < _OFTEN:
        return False
    patterns = _numbered(row_keys(dataset)[examples])[0]
    disagrees = np.bincount(patterns)[patterns] > 1
    if np.average(disagrees, weights=evidence.observations) >= _DISAGREEING_SHARE:
        return False
    return not _give_pairs(dataset, examples, len(examples) / 2)


def _give_pairs(dataset: Dataset, examples: Positions, n_pairs: float) -> bool:
    """Whether independent columns would give this many pairs of identical rows."""
    log_pairs = math.log(len(examples) ** 2 / n_pairs)
    for column in dataset.schema.columns:
        counts = np.unique(dataset.values[column.name][examples[:_PROBED_ROWS]], return_counts=True)[1]
        log_pairs += math.log(np.square(counts / counts.sum()).sum())
        if log_pairs < 0:
            return False
    return True


def _numbered(keys: Keys) -> tuple[Positions, Positions]:
    """Each key's number among the distinct keys, and a position of each of those."""
    order = np.argsort(keys)
    is_new = np.concatenate(([True], np.diff(keys[order]) != 0))
    numbers = np.empty(len(keys), np.intp)
    numbers[order] = np.cumsum(is_new) - 1
    return numbers, order[is_new]


def _are_multiples(amounts: Floats, unit: float) -> bool:
    multiples = amounts / unit
    return bool(
        multiples.min() > 0.5 and multiples.max() < 2**40 and np.abs(multiples - multiples.round()).max() < 1e-6
    )


def _heaviest(weights: Floats) -> float:
    median, high = np.quantile(weights, [0.5, _HEAVIEST_QUANTILE], method="lower")
    return float(max(_HEAVIEST_MULTIPLE * median, high))


def _unit(weights: Floats) -> float:
    """The weight of one effective row: weights divided by it sum to (Σw)² / Σw², after Kish."""
    relative = weights / weights.max()
    return float(weights.max() * np.square(relative).sum() / relative.sum())
