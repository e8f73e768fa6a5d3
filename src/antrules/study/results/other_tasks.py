"""The results for amounts, survival, several labels and hierarchies."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data import metrics
from antrules.study.intervals import Rate, auc_interval
from antrules.study.measures.amounts import amount_bands
from antrules.study.measures.bands import Positions
from antrules.study.measures.survival import Survival
from antrules.study.results.base import Headline, Results, json_figures, json_records
from antrules.study.tasks import AMOUNT, HIERARCHY, LABELS, SURVIVAL

_MEASURE_NAMES = {
    AMOUNT: "root mean squared error",
    SURVIVAL: "concordance",
    LABELS: "share of labels right",
    HIERARCHY: "hierarchical F1",
}


@dataclass(frozen=True, eq=False, repr=False)
class Measure(Results):
    """The results of any other task: one `value`, beside the `baseline` of the simplest answer.

    An amount also has `rmse`, `mae` and `r2`, and survival has `concordance`. They are NaN for the other tasks.

    Attributes:
        horizon: For survival, the time at which rates are given. By default it is the median time.
    """

    horizon: float | None = None

    def __repr__(self) -> str:
        return (
            f"Measure(name={self.name!r}, value={self.value:.4g}, baseline={self.baseline:.4g}, n_rows={self.n_rows})"
        )

    @property
    def name(self) -> str:
        return _MEASURE_NAMES[self.truth.task]

    @property
    def value(self) -> float:
        return self.rmse if self.truth.task == AMOUNT else self.headline.value

    @property
    def baseline(self) -> float:
        if self.truth.task == AMOUNT:
            return metrics.root_mean_square(self._deviations, self.sample.weights)
        return self.headline.baseline

    @property
    def rmse(self) -> float:
        return metrics.root_mean_square(self._errors, self.sample.weights) if self.truth.task == AMOUNT else math.nan

    @property
    def mae(self) -> float:
        is_amount = self.truth.task == AMOUNT
        return float(np.average(np.abs(self._errors), weights=self.sample.weights)) if is_amount else math.nan

    @property
    def r2(self) -> float:
        return self.headline.value if self.truth.task == AMOUNT else math.nan

    @property
    def concordance(self) -> float:
        return self.headline.value if self.truth.task == SURVIVAL else math.nan

    @cached_property
    def headline(self) -> Headline:
        if self.truth.task == AMOUNT:
            variances = np.square(self._deviations)
            r2, low, high = self.sample.ratio(variances - np.square(self._errors), variances)
            return Headline("R²", r2, low, min(high, 1.0), 0.0)
        if self.survival is not None:
            return self._concordance(self.survival)
        value, low, high = self.sample.ratio(*self._own_credit)
        baseline = self.sample.ratio(*self._credit(self._usual_labels)).value
        return Headline(self.name, value, max(low, 0.0), min(high, 1.0), baseline, self.truth.task == LABELS)

    @property
    def gain(self) -> Rate:
        if self.truth.task == LABELS:
            right, n_labels = self._own_credit
            return self.sample.ratio(right - self._credit(self._usual_labels)[0], n_labels)
        found = self.headline
        return Rate(*(figure - found.baseline for figure in (found.value, found.low, found.high)))

    @cached_property
    def survival(self) -> Survival | None:
        """For survival: the curves and rates of each band of score."""
        if self.truth.task != SURVIVAL:
            return None
        times, events = self.truth.values.T
        horizon = self.horizon or float(np.median(times))
        predicted = None if self.predictions.scores is None else self.predictions.scores[:, 0]
        return Survival(times, events == 1, self.predictions.values, self.sample, self.folds, horizon, predicted)

    @cached_property
    def bands(self) -> pd.DataFrame | None:
        if self.truth.task == AMOUNT:
            return amount_bands(self.truth.values, self.predictions.values, self.sample)
        return None if self.survival is None else self.survival.bands

    def rate(self, rows: Positions, named: int | None = None) -> Rate:
        if self.truth.task == AMOUNT:
            return self.sample.take(rows).mean(self.truth.values[rows])
        if self.survival is not None:
            return self.survival.rate(rows)
        value, low, high = self.sample.take(rows).ratio(*(part[rows] for part in self._own_credit))
        return Rate(value, max(low, 0.0), min(high, 1.0))

    def group_figures(self) -> dict[str, Rate]:
        sample = self.sample
        if self.truth.task == AMOUNT:
            amounts = {"predicted": self.predictions.values, "actual": self.truth.values}
            errors = {"bias": self._errors, "mae": np.abs(self._errors)}
            return {name: sample.mean(values) for name, values in (amounts | errors).items()}
        found = self.headline
        figures = {found.name: Rate(found.value, found.low, found.high)}
        if self.survival is not None:
            if self.survival.predicted is not None:
                figures["predicted_risk"] = sample.mean(self.survival.predicted)
            figures["event_rate"] = self.survival.rate(np.arange(len(self.folds)))
        return figures

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {
            "name": self.name,
            **json_figures(value=self.value, baseline=self.baseline),
            "rows": self.n_rows,
        }
        if self.truth.task == AMOUNT:
            record |= json_figures(rmse=self.rmse, mae=self.mae, r2=self.r2)
        if self.survival is not None:
            record |= json_figures(concordance=self.concordance, horizon=self.survival.horizon)
            record["curves"] = json_records(self.survival.curves)
        return record | super().to_dict()

    @property
    def _errors(self) -> NDArray[np.float64]:
        return self.predictions.values - self.truth.values

    @property
    def _deviations(self) -> NDArray[np.float64]:
        """The errors of always answering the mean."""
        true = self.truth.values
        return true - np.average(true, weights=self.sample.weights) if np.ptp(true) else np.zeros(len(true))

    @cached_property
    def _usual_labels(self) -> NDArray[Any]:
        true = self.truth.values
        commonest = [pd.Series(self.sample.weights).groupby(column).sum().idxmax() for column in true.T]
        return np.broadcast_to(np.array(commonest, object), true.shape)

    @cached_property
    def _own_credit(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return self._credit(self.predictions.values)

    def _credit(self, answers: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """What these labels earn on each row, and the most that they could."""
        return (metrics.shares_right if self.truth.task == LABELS else metrics.path_f1_parts)(
            answers, self.truth.values
        )

    def _concordance(self, rows: Survival) -> Headline:
        """Its interval is that of an AUC of the events against all the rows, which is a little too wide."""
        columns = (rows.times, rows.is_event, rows.scores, self.sample.weights)
        share = metrics.within_folds(metrics.concordant_pairs, self.folds, *columns)
        n_events = self.sample.take(rows.is_event).effective_size(rows.scores[rows.is_event])
        return Headline(
            "concordance", share, *auc_interval(share, n_events, self.sample.effective_size(rows.scores)), 0.5
        )
