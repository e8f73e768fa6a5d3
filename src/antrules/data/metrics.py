"""Figures of weighted rows. scikit-learn's spend longer checking their input than a small fit takes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_LEAST_PROBABILITY = np.finfo(np.float64).eps  # as in scikit-learn


class Pairs(NamedTuple):
    """The weight of the pairs of rows that a score could put in order, and of those that it does. A tie counts half."""

    ordered: float
    total: float

    @property
    def share(self) -> float:
        return self.ordered / self.total if self.total else math.nan


def auc_pairs(is_positive: Flags, scores: Floats, weights: Floats) -> Pairs:
    """Pairs of a positive and a negative row."""
    levels = np.unique(scores, return_inverse=True)[1]
    positives = np.bincount(levels, weights * is_positive)
    negatives = np.bincount(levels, weights * ~is_positive)
    beaten = negatives.cumsum() - negatives / 2
    return Pairs(float(positives @ beaten), float(positives.sum() * negatives.sum()))


def concordant_pairs(times: Floats, events: Flags, risks: Floats, weights: Floats) -> Pairs:
    """Harrell's pairs: an event, and a row that outlasted it or was censored at the same time."""
    turns = 2 * np.unique(times, return_inverse=True)[1] + ~events
    order = np.argsort(turns, kind="stable")
    first_later = turns[order].searchsorted(turns[events], "right")
    levels = np.unique(risks, return_inverse=True)[1]
    lower, equal = _weight_below(levels[order], weights[order], first_later, levels[events])
    later = weights.sum() - _running(weights[order])[first_later]
    later[first_later == len(times)] = 0
    return Pairs(float(weights[events] @ (lower + equal / 2)), float(weights[events] @ later))


def within_folds(pairs: Callable[..., Pairs], folds: NDArray[Any], *columns: NDArray[Any]) -> float:
    """The share of pairs in order. Two models' scores need not share a scale, so pairs are taken within folds."""
    counted = [pairs(*(column[folds == fold] for column in columns)) for fold in np.unique(folds)]
    total = Pairs(*np.sum(counted, axis=0).tolist())
    return total.share if total.total or len(counted) == 1 else pairs(*columns).share


def log_loss(true_probabilities: Floats, weights: Floats) -> float:
    """Takes the probability that each row's true class was given."""
    return float(-np.average(np.log(np.maximum(true_probabilities, _LEAST_PROBABILITY)), weights=weights))


def root_mean_square(errors: Floats, weights: Floats) -> float:
    return math.sqrt(np.average(np.square(errors), weights=weights))


def shares_right(predicted: NDArray[Any], truth: NDArray[Any]) -> tuple[Floats, Floats]:
    """Takes a column for each label. Gives each row's right labels, and all its labels."""
    return (predicted == truth).sum(axis=1), np.full(len(truth), truth.shape[1])


def path_f1_parts(predicted: NDArray[Any], truth: NDArray[Any]) -> tuple[Floats, Floats]:
    """For cells such as a/b@c: each row's part above and below the line of F1 over labels and their ancestors."""
    pairs = [(_nodes(guess), _nodes(answer)) for guess, answer in zip(predicted[:, 0], truth[:, 0], strict=True)]
    shared = np.array([len(guess & answer) for guess, answer in pairs])
    return 2.0 * shared, np.array([len(guess) + len(answer) for guess, answer in pairs], np.float64)


def _nodes(cell: str) -> set[tuple[str, ...]]:
    paths = [tuple(path.split("/")) for path in cell.split("@") if path]
    return {path[: depth + 1] for path in paths for depth in range(len(path))}


def _weight_below(
    levels: NDArray[np.intp], weights: Floats, starts: NDArray[np.intp], limits: NDArray[np.intp]
) -> tuple[Floats, Floats]:
    """For each start and limit: the weight of the rows from there on whose level is below the limit, and equal to it.

    This is a wavelet matrix. Each pass splits the rows by one bit of their level, highest first, and narrows every
    range to the rows that agree with its limit so far. It takes O(n log n) steps, all of them in NumPy.
    """
    ends = np.full(len(starts), len(levels))
    below = np.zeros(len(starts))
    for bit in reversed(range(int(levels.max()).bit_length())):
        is_low = (levels >> bit) & 1 == 0
        n_low = _running(is_low)
        low_weight = _running(weights * is_low)
        is_high_limit = (limits >> bit) & 1 == 1
        below += is_high_limit * (low_weight[ends] - low_weight[starts])
        starts = np.where(is_high_limit, n_low[-1] + starts - n_low[starts], n_low[starts])
        ends = np.where(is_high_limit, n_low[-1] + ends - n_low[ends], n_low[ends])
        low_first = np.argsort(~is_low, kind="stable")
        levels = levels[low_first]
        weights = weights[low_first]
    running = _running(weights)
    return below, running[ends] - running[starts]


def _running(values: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate(([0], np.cumsum(values)))
