"""Fitting the table that turns a score into a risk. Rows with equal scores are pooled first, so this is quick."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from antrules.model.answers import Weights

Floats = NDArray[np.float64]

# New rows must gain this many nats to replace a table: chance does so about one time in 400.
CONTRADICTION = 6.0
_GOLDEN = (math.sqrt(5) - 1) / 2
_SEARCH_STEPS = 32
_WIDEST_CHANGE = 3.0  # the natural log of the most by which refitting changes a scale
_PULL_TO_PRESENT = 0.5  # nats for each e-fold, squared; it keeps the scale finite if the scores make no error


def evidence_weights(weights: Weights, n_rows: int) -> Floats:
    """Weights that sum to the effective number of rows."""
    if weights is None:
        return np.ones(n_rows)
    relative = weights / weights.max()
    return relative * (relative.sum() / np.square(relative).sum())


def refitted_doubling(present: float, loss_of: Callable[[float], float]) -> float:
    """The points that double the risk, at which the loss is least."""

    def penalised(change: float) -> float:
        return loss_of(present * math.exp(change)) + _PULL_TO_PRESENT * change**2

    low = -_WIDEST_CHANGE
    high = _WIDEST_CHANGE
    for _ in range(_SEARCH_STEPS):  # golden section, because SciPy is slow to load
        reach = _GOLDEN * (high - low)
        if penalised(high - reach) < penalised(low + reach):
            high = low + reach
        else:
            low = high - reach
    return present * math.exp((low + high) / 2)


def risks(scores: Floats, even: float, doubling: float) -> Floats:
    return 1 / (1 + np.exp2(np.clip((even - scores) / doubling, -1000, 1000)))


def even_score(scores: Floats, events: Floats, totals: Floats, doubling: float) -> float:
    """The score of even odds at which the expected events are those seen, with a tenth of a row added to each side."""
    wanted = (events.sum() + 0.1) / (totals.sum() + 0.2)
    low = scores.min() - 40 * doubling
    high = scores.max() + 40 * doubling
    for _ in range(_SEARCH_STEPS):
        middle = (low + high) / 2
        if np.average(risks(scores, middle, doubling), weights=totals) > wanted:
            low = middle
        else:
            high = middle
    return float(low + high) / 2


def cumulative_hazards(times: Floats, events: Floats, hazards: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Breslow's estimate: the distinct times, and by each the cumulative hazard of a row whose relative hazard is 1."""
    distinct, places = np.unique(times, return_inverse=True)
    at_risk = np.bincount(places, weights * hazards)[::-1].cumsum()[::-1]
    return distinct, (np.bincount(places, weights * events) / np.maximum(at_risk, 1e-300)).cumsum()


def partial_loss(places: NDArray[np.intp], events: Floats, log_hazards: Floats, weights: Floats) -> float:
    """Cox's negative log-likelihood. `places` rank the times."""
    relative = log_hazards - log_hazards.max()
    at_risk = np.bincount(places, weights * np.exp(relative))[::-1].cumsum()[::-1]
    return float((weights * events) @ (np.log(np.maximum(at_risk, 1e-300))[places] - relative))
