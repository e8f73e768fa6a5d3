"""Ensembles in which trees and fuzzy rules work in stages."""

from typing import Any

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.threads import thread_count
from antrules.learners.base import ClassLearner
from antrules.model.base import Classifier
from antrules.model.stack.stack import Stack
from antrules.parameters import require_number, require_whole
from antrules.search.ensembles.stacking import Design, learn_stack
from antrules.search.shared.class_weights import resolve_class_weights


class _StagedLearner(ClassLearner):
    model_: Stack

    def _stack(self, dataset: Dataset, seed: int, n_stages: int, tolerance: float | None) -> Classifier:
        require_whole("n_trees", self.n_trees, 1)
        require_whole("n_fuzzy", self.n_fuzzy, 0)
        class_weights = resolve_class_weights(dataset, self.class_weight)
        n_threads = thread_count(self.n_jobs)
        design = Design(n_stages, tolerance, self.n_trees, self.n_fuzzy, class_weights, n_threads)
        model, scores = learn_stack(dataset, design, seed)
        self.scores_ = np.array(scores)
        self.n_stages_ = len(model.stages)
        return model


class MSMRLClassifier(_StagedLearner):
    """A set number of stages, each seeing the last one's answers (after Liu and Chen 2019). See docs/ensembles.md.

    Args:
        n_stages: How many stages.
        n_trees: The C4.5 trees in each stage.
        n_fuzzy: The sets of fuzzy rules in each stage.
        class_weight: None, "balanced", or a weight for each class.
        n_jobs: Threads; -1 is every core. The model does not depend on it.
        random_state: The seed.

    Attributes:
        model_: The stages, with every member's rules.
        scores_: The three-fold accuracy on the training rows, after each stage but the last.
        n_stages_: The stages in the model.
    """

    def __init__(
        self,
        *,
        n_stages: int = 3,
        n_trees: int = 26,
        n_fuzzy: int = 4,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_stages = n_stages
        self.n_trees = n_trees
        self.n_fuzzy = n_fuzzy
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        require_whole("n_stages", self.n_stages, 1)
        return self._stack(dataset, seed, self.n_stages, None)


class DeepEnsembleClassifier(_StagedLearner):
    """Add stages while they help, each seeing all earlier answers (after Liu and Chen 2020). See docs/ensembles.md.

    Args:
        max_stages: The most stages.
        tol: A stage is kept if it raises the three-fold accuracy by more than this.
        n_trees: The C4.5 trees in each stage.
        n_fuzzy: The sets of fuzzy rules in each stage.
        class_weight: None, "balanced", or a weight for each class.
        n_jobs: Threads; -1 is every core. The model does not depend on it.
        random_state: The seed.

    Attributes:
        model_: The stages, with every member's rules.
        scores_: The three-fold accuracy on the training rows after each stage, including any that was then discarded.
        n_stages_: The stages that were kept.
    """

    def __init__(
        self,
        *,
        max_stages: int = 10,
        tol: float = 0.0,
        n_trees: int = 26,
        n_fuzzy: int = 4,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.max_stages = max_stages
        self.tol = tol
        self.n_trees = n_trees
        self.n_fuzzy = n_fuzzy
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        require_whole("max_stages", self.max_stages, 1)
        require_number("tol", self.tol, 0, 1)
        return self._stack(dataset, seed, self.max_stages, self.tol)
