"""Whether one model is really better than another, from their answers on the same labelled rows."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from antrules.data.dataset import group_numbers
from antrules.data.metrics import auc_pairs, concordant_pairs
from antrules.monitoring.drift.chance import rate_p_value
from antrules.study.answers import Predictions, Truth
from antrules.study.tasks import AMOUNT, SURVIVAL

Floats = NDArray[np.float64]

_LEVEL = 0.05
_N_BLOCKS = 50  # each costs two passes over the rows
_LEAST_PROBABILITY = 1e-15


class _Measure(NamedTuple):
    """The variance of `new - old` is that of the sum of the `shares`, each of which is from independent rows."""

    name: str
    old: float
    new: float
    shares: NDArray[Any]
    is_loss: bool = False
    exact_p_value: float | None = None


def paired_tests(truth: Truth, old: Predictions, new: Predictions, groups: Any = None) -> pd.DataFrame:
    """A row for each measure. They share the 5% chance of a wrong `verdict`."""
    units = np.arange(len(truth.values)) if groups is None else group_numbers(groups)
    measures = list(_measures(truth, old, new, units))
    rows = []
    for measure in measures:
        change = measure.new - measure.old
        reach, p_value = _t_test(change, measure.shares)
        p_value = p_value if measure.exact_p_value is None else measure.exact_p_value
        verdict = "worse" if (change > 0) == measure.is_loss else "better"
        verdict = verdict if p_value < _LEVEL / len(measures) else "unclear"
        rows.append([measure.name, measure.old, measure.new, change, change - reach, change + reach, p_value, verdict])
    return pd.DataFrame(rows, columns=["measure", "old", "new", "change", "low", "high", "p_value", "verdict"])


def _t_test(change: float, shares: Floats) -> tuple[float, float]:
    """Half the width of the 95% interval, and the p-value."""
    freedom = len(shares) - 1
    if freedom < 1 or math.isnan(change):
        return math.nan, math.nan
    error = math.sqrt(np.square(shares).sum() * len(shares) / freedom)
    if not error:  # every row changed alike, which is as likely as that many heads
        return 0.0, 0.5**freedom if change else 1.0
    return float(stdtrit(freedom, 1 - _LEVEL / 2) * error), float(2 * stdtr(freedom, -abs(change) / error))


def _measures(truth: Truth, old: Predictions, new: Predictions, units: NDArray[Any]) -> Iterator[_Measure]:
    if truth.task == SURVIVAL:
        yield _concordance(truth, old.values, new.values, units)
        return
    if truth.task == AMOUNT:
        errors = [np.square(each.values - truth.values) for each in (old, new)]
        yield _mean("mean squared error", *errors, units=units)._replace(is_loss=True)
        return
    was_right = old.values == truth.values
    is_right = new.values == truth.values
    accuracy = _mean("accuracy", was_right * 1.0, is_right * 1.0, units=units)
    if len(accuracy.shares) == len(units):  # McNemar's exact test
        lost = int((was_right & ~is_right).sum())
        gained = int((is_right & ~was_right).sum())
        accuracy = accuracy._replace(exact_p_value=rate_p_value(lost, 1, gained, 1))
    yield accuracy
    assert old.scores is not None and new.scores is not None
    if len(truth.classes) > 2:
        rows = np.arange(len(units))
        losses = [
            -np.log(np.maximum(each[rows, truth.values], _LEAST_PROBABILITY)) for each in (old.scores, new.scores)
        ]
        yield _mean("log loss", *losses, units=units)._replace(is_loss=True)
    elif np.ptp(truth.values):
        yield _auc(truth.values == 1, old.scores[:, 1], new.scores[:, 1], units)


def _mean(name: str, *values: Floats, units: NDArray[Any]) -> _Measure:
    old, new = values
    changes = new - old
    return _Measure(name, old.mean(), new.mean(), np.bincount(units, changes - changes.mean()) / len(units))


def _auc(is_positive: NDArray[np.bool_], old: Floats, new: Floats, units: NDArray[Any]) -> _Measure:
    """DeLong's method: a row's part in the AUC is the share of the other class that it is rightly ordered against."""
    shares = np.zeros(len(units))
    for side, sign in ((is_positive, 1), (~is_positive, -1)):
        changes = sign * (_share_below(new[side], new[~side]) - _share_below(old[side], old[~side]))
        shares[side] = (changes - changes.mean()) / len(changes)
    before, after = (auc_pairs(is_positive, scores, np.ones(len(units))).share for scores in (old, new))
    return _Measure("AUC", before, after, np.bincount(units, shares))


def _share_below(scores: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / 2 / len(others)


def _concordance(truth: Truth, old: Floats, new: Floats, units: NDArray[Any]) -> _Measure:
    """The jackknife, leaving out one block of rows at a time."""

    def both(rows: NDArray[np.bool_]) -> list[float]:
        times, events = truth.values[rows].T
        if not events.any():
            return [math.nan, math.nan]
        return [concordant_pairs(times, events == 1, each[rows], np.ones(len(times))).share for each in (old, new)]

    blocks = np.random.default_rng(0).permutation(units.max() + 1)[units] % _N_BLOCKS
    changes = np.diff([both(blocks != block) for block in range(blocks.max() + 1)])[:, 0]
    before, after = both(blocks >= 0)
    return _Measure("concordance", before, after, (changes - changes.mean()) * (1 - 1 / len(changes)))
