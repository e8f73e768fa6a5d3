"""The results of a classifier."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data import metrics
from antrules.data.schema import Label
from antrules.study.intervals import Interval, Rate, auc_interval
from antrules.study.measures.bands import Positions, members
from antrules.study.measures.risk import Risk
from antrules.study.results.base import Headline, Results, json_figures, json_records, whole_counts

# Accuracy says little if a class is rarer than this, or if the model avoids less than this of the baseline's errors.
_RARE_SHARE = 0.2
_SMALL_GAIN = 0.2
_CURVE_STEPS = 50  # in JSON, a curve has at most about twice as many points


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Results):
    """A classifier's results.

    Attributes:
        event: For two classes, the position of the one whose risk is measured.
        costs, usual_rate: As in `Risk`.
    """

    event: int | None = None
    costs: tuple[float, float] | None = None
    usual_rate: float | None = None

    def __repr__(self) -> str:
        return f"Evaluation(n_rows={self.n_rows}, accuracy={self.accuracy:.4f}, auc={self.auc:.4f})"

    @property
    def classes(self) -> tuple[Label, ...]:
        """The model's classes, then any that only these rows have."""
        return self.truth.classes

    @cached_property
    def confusion(self) -> NDArray[Any]:
        """Rows by true class (down) and predicted class (across)."""
        size = len(self.classes)
        cells = self.truth.values * size + self.predictions.values
        return whole_counts(np.bincount(cells, self.sample.weights, size * size)).reshape(size, size)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def interval(self) -> Interval:
        return self.sample.rate(self._is_right)[1:]

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(self._class_shares.max())

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that these rows have."""
        totals = self.confusion.sum(axis=1)
        return float(np.mean(self.confusion.diagonal()[totals > 0] / totals[totals > 0]))

    @cached_property
    def aucs(self) -> tuple[float, ...]:
        """For each class, the AUC of its probability against the rest; NaN if either side has no rows."""
        if self.predictions.scores is None:
            return (math.nan,) * len(self.classes)
        return tuple(
            metrics.within_folds(metrics.auc_pairs, self.folds, self.truth.values == at, scores, self.sample.weights)
            for at, scores in enumerate(self.predictions.scores.T)
        )

    @property
    def auc(self) -> float:
        """The mean over the classes that have one."""
        known = [auc for auc in self.aucs if not math.isnan(auc)]
        return sum(known) / len(known) if known else math.nan

    @property
    def log_loss(self) -> float:
        if self.predictions.scores is None or not self.predictions.are_probabilities:
            return math.nan
        given = np.take_along_axis(self.predictions.scores, self.truth.values[:, None], axis=1)
        return metrics.log_loss(given[:, 0], self.sample.weights)

    @property
    def log_loss_skill(self) -> float:
        """The share of the base rates' log loss that the model saves: 0 is no skill, and 1 is certainty."""
        base = metrics.log_loss(self._class_shares[self.truth.values], self.sample.weights)
        return 1 - self.log_loss / base if base else math.nan

    @property
    def accuracy_says_little(self) -> bool:
        """Whether two classes are better judged by AUC."""
        if len(self.classes) != 2 or math.isnan(self.auc):
            return False
        base_error = 1 - self.baseline
        return base_error < _RARE_SHARE or self.accuracy - self.baseline < _SMALL_GAIN * base_error

    @cached_property
    def headline(self) -> Headline:
        if self.event is None or math.isnan(self.aucs[self.event]):
            return Headline("accuracy", self.accuracy, *self.interval, self.baseline, is_share=True)
        return Headline("AUC", self.aucs[self.event], *self.auc_interval(self.event), 0.5)

    @property
    def gain(self) -> Rate:
        return self.sample.mean(1.0 * self._is_right - (self.truth.values == self._class_shares.argmax()))

    @cached_property
    def risk(self) -> Risk | None:
        """For two classes: the curves, bands and cut-offs of the event's probability."""
        if self.event is None or self.predictions.scores is None or not self.predictions.are_probabilities:
            return None
        risks = self.predictions.scores[:, self.event]
        return Risk(self.truth.values == self.event, risks, self.sample, self.costs, self.usual_rate)

    @cached_property
    def confidence(self) -> Risk | None:
        """The probability of the predicted class, beside whether it was right."""
        if self.predictions.scores is None or not self.predictions.are_probabilities:
            return None
        given = np.take_along_axis(self.predictions.scores, self.predictions.values[:, None], axis=1)
        return Risk(self._is_right, given[:, 0], self.sample)

    @property
    def bands(self) -> pd.DataFrame | None:
        measured = self.risk or self.confidence
        return None if measured is None else measured.bands

    @property
    def decisions(self) -> dict[str, float] | None:
        """For two classes: what the model's own predictions flag, catch and cost."""
        if self.risk is None:
            return None
        return self.risk.decided(self.predictions.values == self.event, self.risk.usual_costs)

    @property
    def rule_classes(self) -> NDArray[Any] | None:
        """Rows by rule (down) and true class (across)."""
        if self.rule_rows is None:
            return None
        size = len(self.classes)
        counts = [np.bincount(self.truth.values[rows], self.sample.weights[rows], size) for rows in self.rule_rows.rows]
        return whole_counts(counts).reshape(-1, size)

    def rate(self, rows: Positions, named: int | None = None) -> Rate:
        counted = named if self.event is None else self.event
        return self.sample.take(rows).rate(self.truth.values[rows] == counted)

    def group_figures(self) -> dict[str, Rate]:
        sample = self.sample
        if self.risk is None:
            figures = {"error_rate": sample.rate(~self._is_right)}
            if self.confidence is not None:
                figures["overconfidence"] = sample.mean(self.confidence.risks - self._is_right)
            return figures
        is_event = self.risk.is_event
        is_flagged = self.predictions.values == self.event
        return {
            "flagged": sample.rate(is_flagged),
            "miss_rate": sample.take(is_event).rate(~is_flagged[is_event]),
            "false_alarm_rate": sample.take(~is_event).rate(is_flagged[~is_event]),
            "predicted_risk": sample.mean(self.risk.risks),
            "event_rate": sample.rate(is_event),
        }

    def per_class(self) -> pd.DataFrame:
        frame = self._shares_right(members(self.truth.values, len(self.classes)), "recall")
        frame.insert(0, "class", pd.Series(self.classes, dtype=object))
        lows, highs = zip(*map(self.auc_interval, range(len(self.classes))), strict=True)
        return frame.assign(predicted=self.confusion.sum(axis=0), auc=self.aucs, auc_low=lows, auc_high=highs)

    def auc_interval(self, position: int = -1) -> Interval:
        """That of the class at this position in `classes`. Two classes have the same."""
        if self.predictions.scores is None:
            return math.nan, math.nan
        scores = self.predictions.scores[:, position]
        is_positive = self.truth.values == position % len(self.classes)
        sizes = [self.sample.take(side).effective_size(scores[side]) for side in (is_positive, ~is_positive)]
        return auc_interval(self.aucs[position], *sizes)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.n_rows,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "baseline": self.baseline,
            **json_figures(auc=self.auc, log_loss=self.log_loss, log_loss_skill=self.log_loss_skill),
            "classes": json_records(self.per_class()),
            "confusion": self.confusion.tolist(),
            **self._risk_record(),
            **super().to_dict(),
        }

    def _risk_record(self) -> dict[str, Any]:
        risk = self.risk
        if risk is None or self.event is None:
            return json_figures(calibration_error=self.confidence.calibration_error if self.confidence else math.nan)
        return {
            "event": self.classes[self.event],
            **json_figures(event_rate=risk.event_rate, ks=risk.ks, average_precision=risk.average_precision),
            **json_figures(brier=risk.brier, calibration_error=risk.calibration_error),
            "costs": dict(zip(("miss", "false_alarm"), risk.usual_costs, strict=True)),
            "decisions": json_figures(**self.decisions or {}),
            "cutoffs": json_records(risk.cutoffs()),
            "curve": json_records(risk.outline(_CURVE_STEPS)),
        }

    @cached_property
    def _is_right(self) -> NDArray[np.bool_]:
        return self.truth.values == self.predictions.values

    @property
    def _class_shares(self) -> NDArray[np.float64]:
        return self.confusion.sum(axis=1) / self.confusion.sum()

    def _rule_counts(self, parts: list[Positions]) -> pd.DataFrame:
        return self._shares_right(parts, "accuracy")

    def _shares_right(self, parts: list[Positions], name: str) -> pd.DataFrame:
        """How often the prediction is right in each part, such as a class or a rule."""
        rates = [self.sample.take(rows).rate(self._is_right[rows]) for rows in parts]
        correct = whole_counts([self.sample.weights[rows] @ self._is_right[rows] for rows in parts])
        counts = super()._rule_counts(parts).assign(correct=correct)
        return counts.join(pd.DataFrame(list(map(tuple, rates)), columns=[name, "low", "high"]))
