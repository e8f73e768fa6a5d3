"""Quinlan's C4.5."""

from collections.abc import Callable
from functools import partial
from typing import Any

from antrules.data.dataset import Dataset
from antrules.data.weights import as_evidence
from antrules.learners.base import ClassLearner
from antrules.model.trees.models import DecisionTree
from antrules.parameters import require_flag, require_number
from antrules.search.shared.class_weights import resolve_class_weights
from antrules.search.trees.c45 import learn_c45


class C45Classifier(ClassLearner):
    """Learn a decision tree with C4.5. docs/trees.md describes the method.

    Args:
        min_cases: A split needs two branches with at least this many training rows.
        confidence: The confidence level of the pruning. Lower values prune more.
        prune: Whether to prune the grown tree.
        class_weight: None, "balanced", or a weight for each class.
        n_jobs: Accepted like every learner's. One tree grows on one thread.
        random_state: Accepted like every learner's. Nothing here is random.

    Attributes:
        model_: The tree. Print it, draw it, save it or export it.
    """

    model_: DecisionTree

    def __init__(
        self,
        *,
        min_cases: float = 2,
        confidence: float = 0.25,
        prune: bool = True,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.min_cases = min_cases
        self.confidence = confidence
        self.prune = prune
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _learn(self, dataset: Dataset, seed: int) -> DecisionTree:
        return self.grower(dataset)(as_evidence(dataset), dataset.all_weights)

    def grower(self, dataset: Dataset) -> Callable[..., DecisionTree]:
        """`learn_c45` with these settings, for the data set or any of its rows. The estimator is left as it is."""
        check_tree_settings(self)
        return partial(
            learn_c45,
            prune=self.prune,
            min_cases=self.min_cases,
            confidence=self.confidence,
            class_weights=resolve_class_weights(dataset, self.class_weight),
        )


def check_tree_settings(learner: Any) -> None:
    require_number("min_cases", learner.min_cases, 1)
    require_number("confidence", learner.confidence, 1e-6, 1)
    require_flag("prune", learner.prune)
