"""95% score intervals, for rows that may be weighted or come in groups. SciPy's need a whole number of trials."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Interval = tuple[float, float]

_Z = 1.959963984540054
_AUC_STEPS = 10_001


class Rate(NamedTuple):
    """A share or a mean, and the two ends of its interval."""

    value: float
    low: float
    high: float


class Sample(NamedTuple):
    """How much some rows say.

    Attributes:
        counts: How many observations each row stands for.
        units: A number that dependent rows share, or None if all are independent.
    """

    weights: Floats
    counts: Floats
    units: NDArray[Any] | None = None

    def take(self, rows: NDArray[Any]) -> "Sample":
        return Sample(self.weights[rows], self.counts[rows], None if self.units is None else self.units[rows])

    def effective_size(self, values: NDArray[Any]) -> float:
        """How many independent rows would give the mean of these values as precisely, by the design effect."""
        if not len(values):
            return 0.0
        shares = self.weights / self.weights.sum()
        size = float(1 / (np.square(shares) / self.counts).sum())
        if self.units is None:
            return size
        units = np.unique(self.units, return_inverse=True)[1]
        n_units = int(units.max()) + 1
        if n_units == len(values):
            return size
        if n_units == 1 or values.min() == values.max():  # nothing shows how alike a unit's rows are
            return float(1 / np.square(np.bincount(units, shares)).sum())
        from scipy.special import stdtrit  # slow to load, and only groups need it

        errors = values - shares @ values
        variance = np.square(np.bincount(units, shares * errors)).sum() * n_units / (n_units - 1)
        size /= max(1.0, size * variance / (shares @ np.square(errors)))
        return float(size * (_Z / stdtrit(n_units - 1, 0.975)) ** 2)

    def rate(self, hits: NDArray[np.bool_]) -> Rate:
        """The share of hits."""
        if not len(hits):
            return Rate(math.nan, math.nan, math.nan)
        share = float(np.average(hits, weights=self.weights))
        return Rate(share, *wilson_interval(share, self.effective_size(hits)))

    def mean(self, values: NDArray[Any]) -> Rate:
        """With Student's interval."""
        return self.ratio(values, np.ones(len(values)))

    def ratio(self, above: NDArray[Any], below: NDArray[Any]) -> Rate:
        """The ratio of two sums, with an interval by the delta method."""
        if not (self.weights @ below):
            return Rate(math.nan, math.nan, math.nan)
        from scipy.special import stdtrit

        ratio = float(self.weights @ above / (self.weights @ below))
        errors = (above - ratio * below) / np.average(below, weights=self.weights)
        freedom = self.effective_size(errors) - 1
        if freedom < 0.5:
            return Rate(ratio, math.nan, math.nan)
        variance = np.average(np.square(errors), weights=self.weights) / freedom
        reach = float(stdtrit(freedom, 0.975) * math.sqrt(variance))
        return Rate(ratio, ratio - reach, ratio + reach)


def is_beyond(figure: Any, observed: Rate, n_looks: int) -> Any:
    """Whether it lies outside the interval, once that is widened for being one of so many. Takes arrays too."""
    widening = NormalDist().inv_cdf(1 - 0.025 / n_looks) / _Z
    gap = (figure - observed.value) / widening
    return (gap < observed.low - observed.value) | (gap > observed.high - observed.value)


def wilson_interval(share: float, size: float) -> Interval:
    middle = (share * size + _Z**2 / 2) / (size + _Z**2)
    reach = _Z * math.sqrt(max(0.0, size * share * (1 - share)) + _Z**2 / 4) / (size + _Z**2)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def survival_interval(survival: float, greenwood: float, size: float) -> Interval:
    """Greenwood's, on the log-log scale. That has no width at a survival of 0 or 1, so Wilson's serves there."""
    if math.isnan(survival):
        return math.nan, math.nan
    if not 0 < survival < 1:
        return wilson_interval(survival, size)
    power = math.exp(min(_Z * math.sqrt(greenwood) / -math.log(survival), 100))
    return survival**power, survival ** (1 / power)


def auc_interval(auc: float, n_positive: float, n_negative: float) -> Interval:
    """The true values under which the AUC seen is likely enough, if scores are exponentially distributed."""
    if math.isnan(auc):
        return math.nan, math.nan
    true = np.append(np.linspace(0, 1, _AUC_STEPS), min(auc, 1.0))
    shared = max(0.0, (n_positive + n_negative) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variance = true * (1 - true) * (1 + shared) / n_positive / n_negative
    likely = true[(true - true[-1]) ** 2 <= _Z**2 * variance]
    return float(likely.min()), float(likely.max())
