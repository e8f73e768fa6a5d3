"""How well a model does on labelled rows. Every interval is a 95% score interval."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antrules.data.encoding import category_text, factorize
from antrules.data.frames import as_frame, as_series
from antrules.data.schema import Label
from antrules.data.spellings import spelling_key
from antrules.errors import InputError
from antrules.model.base import Classifier

_Z = 1.959963984540054


@dataclass(frozen=True)
class Evaluation:
    """A classifier's results.

    Attributes:
        classes: The model's classes, then any that only these rows have.
        confusion: Rows counted by true class (down) and predicted class (across).
        baseline: The accuracy of always answering the commonest class.
        aucs: For each class, the AUC of its probability against the rest; NaN if either side has no rows.
        rules: For each rule: the `rows` that it decided, how many were `correct`, and `accuracy`, `low`, `high`.
        rule_classes: Rows counted by deciding rule (down) and true class (across).
    """

    classes: tuple[Label, ...]
    confusion: NDArray[np.int64]
    baseline: float
    aucs: tuple[float, ...]
    rules: pd.DataFrame | None = None
    rule_classes: NDArray[np.int64] | None = None

    @property
    def n_rows(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.n_rows)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(int(self.confusion.trace()), self.n_rows)

    @property
    def auc(self) -> float:
        """The mean over the classes that have one."""
        known = [auc for auc in self.aucs if not math.isnan(auc)]
        return sum(known) / len(known) if known else math.nan

    def per_class(self) -> pd.DataFrame:
        totals = self.confusion.sum(axis=1)
        frame = _rates(self.confusion.diagonal(), totals, "recall")
        frame.insert(0, "class", pd.Series(self.classes, dtype=object))
        bounds = np.array([_auc_interval(auc, n, self.n_rows - n) for auc, n in zip(self.aucs, totals, strict=True)])
        return frame.assign(
            predicted=self.confusion.sum(axis=0), auc=self.aucs, auc_low=bounds[:, 0], auc_high=bounds[:, 1]
        )

    def to_dict(self) -> dict[str, Any]:
        """As JSON values. What cannot be measured is None."""
        return {
            "rows": self.n_rows,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "baseline": self.baseline,
            "auc": None if math.isnan(self.auc) else self.auc,
            "classes": _records(self.per_class()),
            "confusion": self.confusion.tolist(),
            **({} if self.rules is None else {"rules": _records(self.rules)}),
        }


def evaluate(model: Any, X: Any, y: Any) -> Evaluation:
    """Score a classifier, or the estimator that learnt it, on labelled rows."""
    model = getattr(model, "model_", model)
    if not isinstance(model, Classifier):
        raise InputError(f"evaluate needs a fitted classifier, not a {type(model).__name__}")
    frame, labels = as_frame(X), as_series(y)
    if len(labels) != frame.n_rows or not frame.n_rows:
        raise InputError(f"cannot evaluate on {frame.n_rows} rows with {len(labels)} labels")
    classes, truth = class_codes(model.target.classes, labels)
    explained = model.explain(frame)
    predicted = class_codes(classes, explained["prediction"])[1]
    deciding, listed = explained["rule"].to_numpy() - 1, model.to_frame()
    decided = np.bincount(deciding, minlength=len(listed))
    correct = np.bincount(deciding[truth == predicted], minlength=len(listed))
    rules = listed[["rule", "conditions", "prediction"]].join(_rates(correct, decided, "accuracy"))
    baseline = float(np.bincount(truth).max() / len(truth))
    by_class = np.bincount(deciding * len(classes) + truth, minlength=len(listed) * len(classes))
    results = tally(classes, truth, predicted, model.predict_proba(frame), baseline)
    return replace(results, rules=rules, rule_classes=by_class.reshape(len(listed), -1))


def tally(
    classes: tuple[Label, ...], truth: NDArray[Any], predicted: NDArray[Any], scores: NDArray[Any], baseline: float
) -> Evaluation:
    """Count results that are given as positions in `classes`. `scores` has a column for each of the first classes."""
    size = len(classes)
    confusion = np.bincount(truth * size + predicted, minlength=size * size).reshape(size, size)
    aucs = tuple(class_auc(truth == at, scores[:, at]) if at < scores.shape[1] else math.nan for at in range(size))
    return Evaluation(classes, confusion, baseline, aucs)


def class_codes(classes: tuple[Label, ...], labels: pd.Series) -> tuple[tuple[Label, ...], NDArray[np.intp]]:
    """The classes with any new labels appended, and each row's position among them. `Yes` finds the class `yes`."""
    positions, distinct = factorize(labels)
    if (positions < 0).any():
        raise InputError(f"row {int(positions.argmin()) + 1} has no label")
    found = list(classes)
    exact = {category_text(label): at for at, label in enumerate(classes)}
    codes = np.zeros(len(distinct), np.intp)
    for at in np.unique(positions).tolist():
        text = category_text(distinct[at])
        if text not in exact:
            alike = [code for code, label in enumerate(classes) if _label_key(label) == _label_key(text)]
            exact[text] = alike[0] if len(alike) == 1 else len(found)
            found += [text] * (len(alike) != 1)
        codes[at] = exact[text]
    return tuple(found), codes[positions]


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    if not trials:
        return math.nan, math.nan
    middle = (successes + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def _label_key(label: Label) -> str:
    return spelling_key(category_text(label)).removesuffix(".0")


def _rates(correct: NDArray[Any], rows: NDArray[Any], name: str) -> pd.DataFrame:
    low, high = zip(*map(wilson_interval, correct.tolist(), rows.tolist()), strict=True)
    rate = correct / np.where(rows > 0, rows, np.nan)
    return pd.DataFrame({"rows": rows, "correct": correct, name: rate, "low": low, "high": high})


def class_auc(is_positive: NDArray[np.bool_], scores: NDArray[np.float64]) -> float:
    """The chance that a positive row outscores a negative one; a tie counts half."""
    if is_positive.all() or not is_positive.any():
        return math.nan
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    beaten = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def _auc_interval(auc: float, n_positive: int, n_negative: int) -> tuple[float, float]:
    """The true values under which the AUC seen is likely enough, if scores are exponentially distributed."""
    if math.isnan(auc):
        return math.nan, math.nan
    true = np.append(np.linspace(0, 1, 10_001), auc)
    shared = ((n_positive + n_negative) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    likely = true[(true - auc) ** 2 <= _Z**2 * true * (1 - true) * (1 + shared) / n_positive / n_negative]
    return float(likely.min()), float(likely.max())


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
