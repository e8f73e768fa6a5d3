"""One fold: fit on some rows, and predict the rest."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from antrules.data.blanks import allow_blank
from antrules.data.splits import Fold, Part
from antrules.errors import InputError
from antrules.learners.advice import NoRuleWarning
from antrules.study.answers import Predictions, predict
from antrules.study.intervals import Sample
from antrules.study.results import assess
from antrules.study.tables import Table
from antrules.study.tasks import CLASSES


@dataclass(frozen=True)
class FoldResult:
    """One fit. `learner` is None when the training rows had a single class, which is then the prediction."""

    learner: Any
    table: Table
    test: Part
    predictions: Predictions
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    @property
    def model(self) -> Any:
        """The antrules model, or None for any other estimator."""
        return getattr(self.learner, "model_", None)

    @property
    def weights(self) -> Any:
        return np.ones(len(self.test.rows)) if self.test.weights is None else self.test.weights

    def results(self) -> Any:
        """The figures of this fold alone. Its intervals take the rows to be independent."""
        sample = Sample(self.weights, np.ones(len(self.test.rows)))
        return assess(self.table.truth.take(self.test.rows), self.predictions, sample)


def fit_fold(learner: Any, table: Table, fold: Fold, inputs: pd.DataFrame | None = None) -> FoldResult:
    """Fit a copy of any scikit-learn estimator. The times cover all of `fit`, preparation included.

    Args:
        inputs: The columns to give it, if not the table's predictors.
    """
    inputs = table.predictors if inputs is None else inputs
    truth = table.truth
    rows = fold.training.rows
    if truth.task == CLASSES and np.ptp(truth.values[rows]) == 0:
        codes = np.full(len(fold.test.rows), truth.values[rows[0]])
        return FoldResult(None, table, fold.test, Predictions(codes, np.eye(len(truth.classes))[codes], True))
    learner = clone(learner)
    training = inputs.take(rows)
    labels = table.labels.take(rows)
    groups = None if table.groups is None else table.groups.to_numpy()[rows]
    arguments = fit_arguments(learner, fold.training.weights, groups)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NoRuleWarning)  # the figures show it
        started = time.perf_counter()
        cpu_started = time.process_time()
        learner.fit(training, labels, **arguments)
        seconds = time.perf_counter() - started
        cpu_seconds = time.process_time() - cpu_started
    with allow_blank(*map(str, inputs.columns)):  # a column's only blanks may fill a small fold
        predictions = predict(learner, inputs.take(fold.test.rows), truth)
    return FoldResult(learner, table, fold.test, predictions, seconds, cpu_seconds)


def fit_arguments(learner: Any, weights: Any, groups: Any) -> dict[str, Any]:
    """What to pass to `fit`. Any learner can do without the groups, but none may ignore the weights."""
    if isinstance(learner, Pipeline):
        name, last = learner.steps[-1]
        return {f"{name}__{key}": value for key, value in fit_arguments(last, weights, groups).items()}
    arguments = {"groups": groups} if groups is not None and has_fit_parameter(learner, "groups") else {}
    if weights is None:
        return arguments
    if not has_fit_parameter(learner, "sample_weight"):
        raise InputError(f"{type(learner).__name__} cannot learn from weighted rows")
    return arguments | {"sample_weight": weights}
