"""The one evaluator: from true and predicted answers to figures, for every task."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.schema import Label
from antrules.study import metrics
from antrules.study.answers import Predictions, Truth
from antrules.study.intervals import Interval, Sample, auc_interval
from antrules.study.tasks import AMOUNT, CLASSES, LABELS, SURVIVAL

# Accuracy says little if a class is rarer than this, or if the model avoids less than this of the baseline's errors.
_RARE_SHARE = 0.2
_SMALL_GAIN = 0.2


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A classifier's results. Counts of rows are sums of their weights, and every interval is a 95% score interval.

    Attributes:
        folds: For each row, which model scored it.
        deciding: For each row, the position in `listed` of the rule that decided, if one rule does.
        listed: The model's rules.
    """

    truth: Truth = field(repr=False)
    predictions: Predictions = field(repr=False)
    sample: Sample = field(repr=False)
    folds: NDArray[Any] = field(repr=False)
    deciding: NDArray[Any] | None = field(default=None, repr=False)
    listed: pd.DataFrame | None = field(default=None, repr=False)

    def __repr__(self) -> str:
        return f"Evaluation(n_rows={self.n_rows}, accuracy={self.accuracy:.4f}, auc={self.auc:.4f})"

    @property
    def classes(self) -> tuple[Label, ...]:
        """The model's classes, then any that only these rows have."""
        return self.truth.classes

    @property
    def n_rows(self) -> int:
        return int(self.sample.counts.sum().round())

    @cached_property
    def confusion(self) -> NDArray[Any]:
        """Rows by true class (down) and predicted class (across)."""
        return self._cross_count(self.truth.values, len(self.classes), self.predictions.values)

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
    def rules(self) -> pd.DataFrame | None:
        """For each rule: the `rows` that it decided, how many were `correct`, and `accuracy`, `low` and `high`."""
        if self.listed is None or self.deciding is None:
            return None
        rates = self._rates(self.deciding, len(self.listed), "accuracy")
        return self.listed[["rule", "conditions", "prediction"]].join(rates)

    @property
    def rule_classes(self) -> NDArray[Any] | None:
        """Rows by deciding rule (down) and true class (across)."""
        if self.listed is None or self.deciding is None:
            return None
        return self._cross_count(self.deciding, len(self.listed), self.truth.values)

    def per_class(self) -> pd.DataFrame:
        frame = self._rates(self.truth.values, len(self.classes), "recall")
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
        """As JSON values. What cannot be measured is None."""
        return {
            "rows": self.n_rows,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "baseline": self.baseline,
            "auc": _or_none(self.auc),
            "log_loss": _or_none(self.log_loss),
            "log_loss_skill": _or_none(self.log_loss_skill),
            "classes": _records(self.per_class()),
            "confusion": self.confusion.tolist(),
            **({} if self.rules is None else {"rules": _records(self.rules)}),
        }

    @property
    def _is_right(self) -> NDArray[np.bool_]:
        return self.truth.values == self.predictions.values

    @property
    def _class_shares(self) -> NDArray[np.float64]:
        return self.confusion.sum(axis=1) / self.confusion.sum()

    def _count(self, places: NDArray[Any], n_places: int, is_counted: Any = True) -> NDArray[Any]:
        totals = np.bincount(places, self.sample.weights * is_counted, n_places)
        is_whole = totals.max() < 2**53 and np.allclose(totals, totals.round(), rtol=1e-12, atol=0)
        return totals.round().astype(np.int64) if is_whole else totals

    def _cross_count(self, down: NDArray[Any], n_down: int, across: NDArray[Any]) -> NDArray[Any]:
        n_across = len(self.classes)
        return self._count(down * n_across + across, n_down * n_across).reshape(n_down, n_across)

    def _rates(self, places: NDArray[Any], n_places: int, name: str) -> pd.DataFrame:
        """How often the prediction is right at each place, such as a class or a rule."""
        is_right = self._is_right
        order = np.argsort(places, kind="stable")
        members = np.split(order, places[order].searchsorted(np.arange(1, n_places)))
        rates = pd.DataFrame([self.sample.take(rows).rate(is_right[rows]) for rows in members])
        counts = pd.DataFrame(
            {"rows": self._count(places, n_places), "correct": self._count(places, n_places, is_right)}
        )
        return counts.join(rates.set_axis([name, "low", "high"], axis=1))


@dataclass(frozen=True)
class Measure:
    """The results of any other task: one figure, beside that of the simplest answer.

    An amount also has `rmse` and `r2`, and survival has `concordance`. They are NaN for the other tasks.
    """

    name: str
    value: float
    baseline: float
    n_rows: int
    rmse: float = math.nan
    r2: float = math.nan
    concordance: float = math.nan

    def to_dict(self) -> dict[str, Any]:
        """As JSON values."""
        own = {"rmse": self.rmse, "r2": self.r2, "concordance": self.concordance}
        known = {name: figure for name, figure in own.items() if not math.isnan(figure)}
        return {
            "name": self.name,
            "value": _or_none(self.value),
            "baseline": self.baseline,
            "rows": self.n_rows,
        } | known


def assess(
    truth: Truth, predictions: Predictions, sample: Sample, folds: NDArray[Any] | None = None
) -> Evaluation | Measure:
    """`folds` says which model scored each row, if there were several. The baseline is drawn from these rows."""
    folds = np.zeros(len(truth.values), np.int8) if folds is None else folds
    if truth.task == CLASSES:
        return Evaluation(truth, predictions, sample, folds)
    true = truth.values
    said = predictions.values
    weights = sample.weights
    n_rows = int(sample.counts.sum().round())
    if truth.task == AMOUNT:
        error = metrics.root_mean_square(true - said, weights)
        spread = metrics.root_mean_square(true - np.average(true, weights=weights), weights) if np.ptp(true) else 0.0
        r2 = 1 - (error / spread) ** 2 if spread else math.nan
        return Measure("root mean squared error", error, spread, n_rows, rmse=error, r2=r2)
    if truth.task == SURVIVAL:
        share = metrics.within_folds(metrics.concordant_pairs, folds, true[:, 0], true[:, 1] == 1, said, weights)
        return Measure("concordance", share, 0.5, n_rows, concordance=share)
    commonest = [pd.Series(weights).groupby(column).sum().idxmax() for column in true.T]
    usual = np.broadcast_to(np.array(commonest, object), true.shape)
    if truth.task == LABELS:
        baseline = metrics.share_right(usual, true, weights)
        return Measure("share of labels right", metrics.share_right(said, true, weights), baseline, n_rows)
    baseline = metrics.path_f1(usual[:, 0], true[:, 0], weights)
    return Measure("hierarchical F1", metrics.path_f1(said[:, 0], true[:, 0], weights), baseline, n_rows)


def _or_none(figure: float) -> float | None:
    return None if math.isnan(figure) else figure


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
