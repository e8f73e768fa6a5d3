"""The one evaluator: from true and predicted answers to figures, for every task."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.study.answers import Predictions, Truth
from antrules.study.intervals import Sample
from antrules.study.results.base import Headline, Results
from antrules.study.results.classes import Evaluation
from antrules.study.results.other_tasks import Measure
from antrules.study.tasks import CLASSES

__all__ = ["Evaluation", "Headline", "Measure", "Results", "assess"]


def assess(
    truth: Truth, predictions: Predictions, sample: Sample, folds: NDArray[Any] | None = None
) -> Evaluation | Measure:
    """`folds` says which model scored each row, if there were several. The baseline is drawn from these rows."""
    folds = np.zeros(len(truth.values), np.int8) if folds is None else folds
    if truth.task != CLASSES:
        return Measure(truth, predictions, sample, folds)
    totals = np.bincount(truth.values, sample.weights, len(truth.classes))
    rarer = int(totals[1] <= totals[0]) if len(totals) == 2 else None
    return Evaluation(truth, predictions, sample, folds, event=rarer)
