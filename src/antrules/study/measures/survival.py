"""Kaplan-Meier survival of the rows in each band of score."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.study.intervals import Floats, Rate, Sample, survival_interval
from antrules.study.measures.bands import Positions, bands, members, percentiles

_N_BANDS = 5  # more curves could not be told apart
_N_TIMES = 61
# A curve stops where fewer than this share of its rows are still followed, since one event there would halve it.
_FOLLOWED_SHARE = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Survival:
    """Each row's time and event, beside its score.

    Attributes:
        folds: Which model scored each row. Scores are ranked within a fold, since each has a scale of its own.
        horizon: The time at which rates are given.
        predicted: Each row's chance of the event by the horizon, if the model gives one.
    """

    times: Floats
    is_event: NDArray[np.bool_]
    scores: Floats
    sample: Sample
    folds: NDArray[Any]
    horizon: float
    predicted: Floats | None = None

    @cached_property
    def bands(self) -> pd.DataFrame:
        """Fifths of the score, riskiest first, with the `predicted` and observed `rate` of events by the horizon."""
        found = pd.DataFrame(map(self._band, self._members))
        found.insert(0, "band", found.index + 1)
        return found

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Each band's `survival` and its interval, at evenly spaced times."""
        grid = np.linspace(0, np.quantile(self.times, 1 - _FOLLOWED_SHARE), _N_TIMES)
        curves = [self.estimates(rows, grid).assign(band=band) for band, rows in enumerate(self._members, 1)]
        return pd.concat(curves, ignore_index=True).dropna()[["band", "time", "survival", "low", "high"]]

    def rate(self, rows: Positions) -> Rate:
        """The share of these rows that have the event by the horizon."""
        if not len(rows):
            return Rate(math.nan, math.nan, math.nan)
        found = self.estimates(rows, np.array([self.horizon])).iloc[0]
        return Rate(1 - found["survival"], 1 - found["high"], 1 - found["low"])

    def estimates(self, rows: Positions, at: Floats) -> pd.DataFrame:
        """Survival at these times. It is unknown after the last row was followed, unless all had the event."""
        sample = self.sample.take(rows)
        size = sample.effective_size(self.is_event[rows])
        weights = sample.weights * (size / sample.weights.sum())
        times, places = np.unique(self.times[rows], return_inverse=True)
        events = np.bincount(places, weights * self.is_event[rows])
        at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
        survival = np.append(1, np.cumprod(1 - events / at_risk))
        with np.errstate(divide="ignore"):
            greenwood = np.append(0, np.cumsum(events / at_risk / (at_risk - events)))
        reached = times.searchsorted(at, "right")
        shares = np.where((at > times[-1]) & (survival[reached] > 0), np.nan, survival[reached])
        ends = [survival_interval(*pair, size) for pair in zip(shares, greenwood[reached], strict=True)]
        return pd.DataFrame({"time": at, "survival": shares}).join(pd.DataFrame(ends, columns=["low", "high"]))

    @cached_property
    def _members(self) -> list[Positions]:
        ranks = np.zeros(len(self.scores))
        for rows in filter(len, members(self.folds, self.folds.max() + 1)):
            ranks[rows] = percentiles(self.scores[rows], self.sample.weights[rows])
        return bands(-ranks, self.sample.weights, _N_BANDS)

    def _band(self, rows: Positions) -> dict[str, Any]:
        weights = self.sample.weights[rows]
        rate, low, high = self.rate(rows)
        return {
            "rows": weights.sum(),
            "events": weights @ self.is_event[rows],
            "predicted": math.nan if self.predicted is None else np.average(self.predicted[rows], weights=weights),
            "rate": rate,
            "low": low,
            "high": high,
        }


def horizon_of(model: Any) -> float | None:
    """The middle one of the times for which a model gives survival."""
    times = getattr(getattr(model, "outcome", None), "times", ())
    return times[len(times) // 2] if times else None


def risks_by(horizon: float, model: Any, inputs: Any) -> Floats:
    """Each row's chance of the event by then. Between the model's own times, the hazard is taken as constant."""
    survival = model.predict_survival(inputs)
    times = np.append(0, survival.columns.to_numpy(np.float64))
    hazards = -np.log(np.maximum(survival.to_numpy(), 1e-300))
    hazards = np.column_stack([np.zeros(len(hazards)), hazards])
    after = int(np.clip(times.searchsorted(horizon), 1, len(times) - 1))
    share = (horizon - times[after - 1]) / (times[after] - times[after - 1])
    return -np.expm1(-(hazards[:, after - 1] + share * (hazards[:, after] - hazards[:, after - 1])))
