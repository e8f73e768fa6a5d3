"""One fit, as a worker receives it, and the figures that it sends back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numba.core import event
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from antrules.study.evaluation import class_auc
from antrules.study.folds import FoldResult, evaluate_fold
from antrules.study.tables import Split, Table

SCORES = ("accuracy", "balanced_accuracy", "auc")
FIGURES = (*SCORES, "n_rules", "n_conditions", "n_terms", "seconds", "cpu_seconds")
_WORTH_REPEATING_SECONDS = 1.0

Figures = dict[str, Any]


@dataclass(frozen=True)
class Fit:
    """`key` is a digest of the table, the split, the seeded learner and the code."""

    key: str
    table: str
    split: Split
    learner: Any


def score_fit(fit: Fit, table: Table) -> Figures:
    """The figures of one fit, or its `error`."""
    inputs, labels = table.inputs, table.labels
    if fit.split.rows is not None:
        inputs, labels = inputs.iloc[fit.split.rows], labels.iloc[fit.split.rows]
    try:
        result, loading = _evaluate_warm(fit.learner, inputs, labels, fit.split.is_test)
        return {
            "accuracy": result.accuracy,
            "balanced_accuracy": balanced_accuracy(result.truth, result.predictions),
            "auc": _fold_auc(result, inputs),
            **model_sizes(result.learner),
            "seconds": max(result.seconds - loading, 0.0),
            "cpu_seconds": max(result.cpu_seconds - loading, 0.0),
        }
    except Exception as error:
        return failure(f"{type(error).__name__}: {error}")


def failure(message: str) -> Figures:
    return {"error": " ".join(message.split())}


def _evaluate_warm(*arguments: Any) -> tuple[FoldResult, float]:
    """The result, and how much of its time went on compiling or loading kernels. A short fit is simply redone."""
    loading: list[float] = []
    with event.install_timer("numba:compiler_lock", loading.append):
        result = evaluate_fold(*arguments)
    if loading and result.seconds - sum(loading) < _WORTH_REPEATING_SECONDS:
        return evaluate_fold(*arguments), 0.0
    return result, sum(loading)


# scikit-learn's two metrics spend longer checking their input than a small fit takes.
def balanced_accuracy(truth: NDArray[Any], predictions: NDArray[Any]) -> float:
    """The mean recall of the classes among the test rows."""
    codes = pd.factorize(truth)[0]
    return float(np.mean(np.bincount(codes, predictions == truth) / np.bincount(codes)))


def mean_auc(truth: NDArray[Any], classes: NDArray[Any], scores: NDArray[np.float64]) -> float:
    """The mean of each test class's AUC against the rest. A class that training never saw scores one half."""
    codes, present = pd.factorize(truth)
    if len(present) < 2:
        return math.nan
    columns = {label: column for column, label in enumerate(classes)}
    areas = [
        class_auc(codes == code, scores[:, columns[label]]) if label in columns else 0.5
        for code, label in enumerate(present)
    ]
    return float(np.mean(areas))


def _fold_auc(result: FoldResult, inputs: pd.DataFrame) -> float:
    learner = result.learner
    if learner is None:
        return mean_auc(result.truth, np.empty(0), np.empty(0))
    method = getattr(learner, "predict_proba", None) or getattr(learner, "decision_function", None)
    if method is None:
        return math.nan
    scores = np.asarray(method(inputs.take(result.test_rows)))
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return mean_auc(result.truth, learner.classes_, scores) if scores.shape[1] == len(learner.classes_) else math.nan


def model_sizes(learner: Any) -> dict[str, float]:
    """`n_terms` counts an interval once, as the Ant-Miner papers do. Only rules and trees have a size."""
    if learner is None:
        return {"n_rules": 1, "n_conditions": 0, "n_terms": 0}
    if isinstance(learner, Pipeline):
        return model_sizes(learner[-1])
    if hasattr(learner, "best_estimator_"):
        return model_sizes(learner.best_estimator_)
    if isinstance(learner, DecisionTreeClassifier):
        depths = learner.tree_.compute_node_depths()[learner.tree_.children_left < 0] - 1
        return {"n_rules": len(depths), "n_conditions": int(depths.sum())}
    model: Any = getattr(learner, "model_", None)
    if not hasattr(model, "n_conditions"):
        return {}
    sizes = {"n_rules": int(model.n_rules), "n_conditions": int(model.n_conditions)}
    rules = getattr(model, "rules", None)
    if rules is None or not all(hasattr(rule, "conditions") for rule in rules):
        return dict(sizes)
    return {**sizes, "n_terms": sum(len({test.column for test in rule.conditions}) for rule in rules)}
