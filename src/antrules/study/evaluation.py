"""How well a model does on labelled rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from antrules.data.dataset import frame_rows, group_numbers, row_values, row_weights
from antrules.data.encoding import category_text
from antrules.data.frames import Frame, as_frame
from antrules.data.schema import Label
from antrules.data.splits import Dealer
from antrules.errors import InputError, listing
from antrules.io.engines.base import stays_in_place
from antrules.model.decisions.costs import cost_matrix
from antrules.model.in_place import pushdown
from antrules.study.answers import Truth, as_answers, predict, read_truth
from antrules.study.intervals import Sample
from antrules.study.measures.protected import as_names, protected_columns, protected_groups
from antrules.study.measures.rules import rule_rows
from antrules.study.measures.survival import horizon_of, risks_by
from antrules.study.results import Evaluation, Measure, assess
from antrules.study.tables import encoded
from antrules.study.tasks import CLASSES, task_of


def evaluate(
    model: Any, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, *, protected: Sequence[str] | None = None
) -> Any:
    """Score a model, or the estimator that learnt it, on labelled rows.

    Args:
        sample_weight: Each row's weight, or its count.
        groups: Each row's patient or customer. Intervals are wider where a group's rows are alike.
        protected: Columns whose groups to compare. By default, those that the model protects, if X has them.

    Returns:
        An `Evaluation` for classes, and a `Measure` for any other task.
    """
    model = getattr(model, "model_", model)
    task = task_of(model)
    if task is None or not hasattr(model, "target_columns"):
        raise InputError(f"evaluate needs a model or a fitted estimator, not a {type(model).__name__}")
    if stays_in_place(X):
        return pushdown().evaluate(model, X, y, sample_weight, groups, protected)
    frame = as_frame(X)
    answers = as_answers(task, y)
    if len(answers) != frame.n_rows or not frame.n_rows:
        raise InputError(f"cannot evaluate on {frame.n_rows} rows with {len(answers)} labels")
    weights = row_weights(sample_weight, frame.n_rows)
    units = None if groups is None else group_numbers(row_values("groups", groups, frame.n_rows, weights))
    if weights is not None and not weights.all():
        kept = np.flatnonzero(weights)
        frame = frame_rows(frame, kept)
        answers = answers.iloc[kept]
        weights = weights[kept]
    results = evaluate_rows(model, frame, answers, lambda truth: _sample(frame, truth, weights, units))
    names = [name for name in protected_columns(model) if name in frame.names] if protected is None else protected
    return replace(results, protected=protected_groups(frame, as_names(names), weights))


def evaluate_rows(model: Any, frame: Frame, answers: Any, worth: Callable[[Truth], Sample]) -> Evaluation | Measure:
    """`worth` says how much evidence the rows are, given their labels."""
    task = model.task
    classes = tuple(model.classes.tolist()) if task == CLASSES else ()
    truth = read_truth(task, answers, classes)
    if classes and truth.values.min() >= len(classes):
        labels = truth.classes[len(classes) :]
        raise InputError(
            f"no label is a class of the model: these rows have {listing(labels)}, and the model {listing(classes)}."
            + spelling_hint(labels, classes)
        )
    predictions = predict(model, frame, truth)
    if horizon := horizon_of(model):
        predictions = predictions._replace(scores=risks_by(horizon, model, frame)[:, None])
    results = as_model_asks(assess(truth, predictions, worth(truth)), model)
    return replace(results, rule_rows=rule_rows(model, frame))


def spelling_hint(labels: tuple[Label, ...], classes: tuple[Label, ...]) -> str:
    """A sentence on the first label that is nearly a class, or nothing."""
    known = [category_text(label) for label in classes]
    for label in labels:
        if near := get_close_matches(category_text(label), known, n=1):
            return f" Labels compare exactly: {label!r} is not {near[0]!r}."
    return ""


def _sample(frame: Frame, truth: Truth, weights: Any, units: Any) -> Sample:
    ones = np.ones(frame.n_rows)
    if weights is None:
        return Sample(ones, ones, units)
    counts = Dealer(encoded(frame, truth, weights), truth.numbers()).counts
    return Sample(weights, ones if counts is None else counts.astype(np.float64), units)


def as_model_asks(results: Evaluation | Measure, model: Any) -> Evaluation | Measure:
    """The results with the model's own event, costs or horizon."""
    if isinstance(results, Measure):
        return replace(results, horizon=horizon_of(model))
    known = getattr(model, "classes", ())
    if len(known) != 2:
        return results
    event = getattr(model, "event", None)
    if event is None:
        totals = results.confusion.sum(axis=1)
        event = int(totals[1] <= totals[0])
    return replace(results, event=event, costs=_costs(model, event))


def _costs(model: Any, event: int) -> tuple[float, float] | None:
    """Those of a miss and of a false alarm, among the settings that the model was fitted with."""
    given = getattr(model, "origin", {}).get("settings", {}).get("costs")
    try:
        matrix = None if given is None else cost_matrix(model.target, given)
    except InputError:  # they were given in a form that a model's file does not keep
        return None
    return None if matrix is None else (float(matrix[event, 1 - event]), float(matrix[1 - event, event]))
