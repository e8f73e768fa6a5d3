"""What can be predicted, and the scores by which experiments judge it."""

from typing import Any, NamedTuple

from antrules.errors import InputError, unknown_name

CLASSES = "classes"
AMOUNT = "amount"
SURVIVAL = "survival"
LABELS = "labels"
HIERARCHY = "hierarchy"

_TASK_OF_TAG = {"classifier": CLASSES, "regressor": AMOUNT}


class Score(NamedTuple):
    """A share is shown in points. A loss is better when it is lower."""

    title: str
    task: str
    is_loss: bool = False

    @property
    def sign(self) -> int:
        return -1 if self.is_loss else 1

    @property
    def scale(self) -> int:
        return 1 if self.is_loss else 100


# Each task's first score is its default.
SCORES = {
    "accuracy": Score("accuracy", CLASSES),
    "balanced_accuracy": Score("balanced accuracy", CLASSES),
    "auc": Score("AUC", CLASSES),
    "log_loss": Score("log loss", CLASSES, is_loss=True),
    "r2": Score("R²", AMOUNT),
    "rmse": Score("root mean squared error", AMOUNT, is_loss=True),
    "concordance": Score("concordance", SURVIVAL),
}


def task_of(predictor: Any) -> str | None:
    """The task of a model or an estimator, ours or scikit-learn's. None for anything else."""
    if isinstance(predictor, type):
        return None
    if task := getattr(predictor, "task", None):
        return task
    has_tags = hasattr(predictor, "__sklearn_tags__")
    return _TASK_OF_TAG.get(predictor.__sklearn_tags__().estimator_type) if has_tags else None


def scores_of(task: str) -> list[str]:
    return [name for name, score in SCORES.items() if score.task == task]


def chosen_score(name: str | None, task: str) -> str:
    """The named score, if it suits the task, or else the task's default."""
    suitable = scores_of(task)
    if name is not None and name not in SCORES:
        raise unknown_name("score", name, suitable)
    if name is not None and name not in suitable:
        raise InputError(f"the score {name!r} does not suit these learners; choose {' or '.join(suitable)}")
    return name or suitable[0]
