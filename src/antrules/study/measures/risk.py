"""How well probabilities sort the rows with an event from the rest, and whether they can be taken at their word."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.study.intervals import Floats, Sample
from antrules.study.measures.bands import bands

_ROUND_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.075, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002, 0.001)


@dataclass(frozen=True, eq=False, repr=False)
class Risk:
    """Each row's risk, beside whether the event came. A cut-off flags the rows whose risk is at least that high.

    Attributes:
        costs: What a missed event and a false alarm cost, if the model was told.
        usual_rate: The event rate from which costs follow otherwise. By default it is that of these rows.
    """

    is_event: NDArray[np.bool_]
    risks: Floats
    sample: Sample
    costs: tuple[float, float] | None = None
    usual_rate: float | None = None

    @property
    def event_rate(self) -> float:
        return float(np.average(self.is_event, weights=self.sample.weights))

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The ROC, precision-recall and gains curves: a row for each `cutoff` that flags more rows, from none to all.

        `flagged` is a share of all rows, `recall` of the events, `false_alarm_rate` of the others, and `precision` is
        the share of events among the flagged.
        """
        cutoffs, levels = np.unique(-self.risks, return_inverse=True)
        caught = np.append(0, np.bincount(levels, self.sample.weights * self.is_event).cumsum())
        alarms = np.append(0, np.bincount(levels, self.sample.weights * ~self.is_event).cumsum())
        flagged = caught + alarms
        with np.errstate(invalid="ignore"):
            return pd.DataFrame(
                {
                    "cutoff": np.append(np.nan, -cutoffs),
                    "flagged": flagged / flagged[-1],
                    "recall": caught / caught[-1],
                    "false_alarm_rate": alarms / alarms[-1],
                    "precision": caught / flagged,
                }
            )

    def outline(self, n_steps: int) -> pd.DataFrame:
        """The `curve`, thinned to a point whenever recall or false alarms have grown by one of so many steps."""
        steps = np.floor(self.curve[["recall", "false_alarm_rate"]].fillna(0) * n_steps).sum(axis=1)
        return self.curve[(steps != steps.shift()) | (steps != steps.shift(-1)) & (steps.diff(-1) < -1)]

    @property
    def ks(self) -> float:
        """The widest gap between the shares of events and of other rows that any cut-off flags."""
        return float((self.curve["recall"] - self.curve["false_alarm_rate"]).abs().max())

    @property
    def average_precision(self) -> float:
        return float((self.curve["recall"].diff() * self.curve["precision"]).sum(min_count=1))

    @property
    def brier(self) -> float:
        return float(np.average(np.square(self.risks - self.is_event), weights=self.sample.weights))

    @cached_property
    def bands(self) -> pd.DataFrame:
        """Gains, lift and calibration by tenths, riskiest first. `flagged` and `caught` include the bands above."""
        found = pd.DataFrame(map(self._band, bands(-self.risks, self.sample.weights)))
        found.insert(0, "band", found.index + 1)
        return found.assign(
            lift=found["rate"] / (self.event_rate or math.nan),
            flagged=found["rows"].cumsum() / found["rows"].sum(),
            caught=found["events"].cumsum() / (found["events"].sum() or math.nan),
        )

    @property
    def calibration_error(self) -> float:
        """The mean gap between a band's predicted risk and its event rate."""
        return float(np.average((self.bands["predicted"] - self.bands["rate"]).abs(), weights=self.bands["rows"]))

    @property
    def usual_costs(self) -> tuple[float, float]:
        """The model's own. Or else a miss costs the odds against the event, so that flagging all or none cost alike."""
        rate = self.usual_rate or self.event_rate
        odds = (1 - rate) / rate if rate else 1.0
        return self.costs or (max(1, round(odds)), 1)

    def cutoffs(self, miss_cost: float | None = None, alarm_cost: float = 1.0) -> pd.DataFrame:
        """What each round cut-off would flag, catch and cost. `cost` is the mean for a row."""
        costs = self.usual_costs if miss_cost is None else (miss_cost, alarm_cost)
        found = pd.DataFrame([{"cutoff": cut, **self.decided(self.risks >= cut, costs)} for cut in _ROUND_CUTOFFS])
        return found[found["flagged"] > 0].drop_duplicates("flagged", ignore_index=True)

    def decided(self, is_flagged: NDArray[np.bool_], costs: tuple[float, float]) -> dict[str, float]:
        """What comes of flagging these rows."""
        outcomes = np.bincount(2 * self.is_event + is_flagged, self.sample.weights, 4)
        _, alarms, missed, caught = outcomes.tolist()
        total = float(outcomes.sum())
        return {
            "flagged": (caught + alarms) / total,
            "recall": caught / (caught + missed or math.nan),
            "precision": caught / (caught + alarms or math.nan),
            "caught": caught,
            "missed": missed,
            "false_alarms": alarms,
            "cost": (missed * costs[0] + alarms * costs[1]) / total,
        }

    def _band(self, rows: NDArray[np.intp]) -> dict[str, Any]:
        sample = self.sample.take(rows)
        rate, low, high = sample.rate(self.is_event[rows])
        return {
            "lowest": self.risks[rows].min(),
            "highest": self.risks[rows].max(),
            "rows": sample.weights.sum(),
            "events": sample.weights @ self.is_event[rows],
            "predicted": np.average(self.risks[rows], weights=sample.weights),
            "rate": rate,
            "low": low,
            "high": high,
        }
