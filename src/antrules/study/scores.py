"""One fit, as a worker receives it, and the figures that it sends back."""

from dataclasses import dataclass
from typing import Any

from numba.core import event
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from antrules.data.splits import Fold
from antrules.study.folds import FoldResult, fit_fold
from antrules.study.tables import Table
from antrules.study.tasks import scores_of

COSTS = ("n_rules", "n_conditions", "n_terms", "seconds", "cpu_seconds")
_WORTH_REPEATING_SECONDS = 1.0

Figures = dict[str, Any]


@dataclass(frozen=True)
class Fit:
    """`key` is a digest of the table, the fold, the seeded learner and the code."""

    key: str
    table: str
    fold: Fold
    learner: Any
    takes_every_column: bool = False


def score_fit(fit: Fit, table: Table) -> Figures:
    """The figures of one fit, or its `error`."""
    try:
        inputs = table.inputs if fit.takes_every_column else table.predictors
        result, loading = _fit_warm(fit.learner, table, fit.fold, inputs)
        results = result.results()
        return {
            **{score: getattr(results, score) for score in scores_of(table.task)},
            **model_sizes(result.learner),
            "seconds": max(result.seconds - loading, 0.0),
            "cpu_seconds": max(result.cpu_seconds - loading, 0.0),
        }
    except Exception as error:
        return failure(f"{type(error).__name__}: {error}")


def failure(message: str) -> Figures:
    return {"error": " ".join(message.split())}


def _fit_warm(*arguments: Any) -> tuple[FoldResult, float]:
    """The result, and how much of its time went on compiling or loading kernels. A short fit is simply redone."""
    loading: list[float] = []
    with event.install_timer("numba:compiler_lock", loading.append):
        result = fit_fold(*arguments)
    if loading and result.seconds - sum(loading) < _WORTH_REPEATING_SECONDS:
        return fit_fold(*arguments), 0.0
    return result, sum(loading)


def model_sizes(learner: Any) -> dict[str, float]:
    """`n_terms` counts an interval once, as the Ant-Miner papers do. Only rules and trees have a size."""
    if learner is None:
        return {"n_rules": 1, "n_conditions": 0, "n_terms": 0}
    if isinstance(learner, Pipeline):
        return model_sizes(learner[-1])
    if hasattr(learner, "best_estimator_"):
        return model_sizes(learner.best_estimator_)
    if isinstance(learner, DecisionTreeClassifier | DecisionTreeRegressor):
        depths = learner.tree_.compute_node_depths()[learner.tree_.children_left < 0] - 1
        return {"n_rules": len(depths), "n_conditions": int(depths.sum())}
    model: Any = getattr(learner, "model_", None)
    if not hasattr(model, "n_conditions"):
        return {}
    sizes = {"n_rules": int(model.n_rules), "n_conditions": int(model.n_conditions)}
    rules = getattr(model, "rules", None)
    if rules is None or not all(hasattr(rule, "conditions") for rule in rules):
        return dict(sizes)
    if not all(hasattr(test, "column") for rule in rules for test in rule.conditions):  # evolved predicates
        return dict(sizes)
    return {**sizes, "n_terms": sum(len({test.column for test in rule.conditions}) for rule in rules)}
