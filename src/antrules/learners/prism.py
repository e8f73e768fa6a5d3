"""Prism and PrismCTC."""

from typing import Any

from antrules.data.dataset import Dataset
from antrules.errors import unknown_name
from antrules.learners.base import ClassLearner
from antrules.model.base import Classifier
from antrules.model.rule_model import RuleClassifier
from antrules.parameters import require_number
from antrules.search.prism.prism import MEASURES, learn_prism, learn_prism_ctc
from antrules.search.shared.class_weights import resolve_class_weights


class PrismClassifier(ClassLearner):
    """Cover each class with rules that are as exact as the data allows (Cendrowska 1987). See docs/prism.md.

    Args:
        min_cases: The fewest rows of its own class that a rule may cover.
        class_weight: None, "balanced", or a weight for each class.
        n_jobs: Accepted so that learners can be swapped. The search uses one thread.
        random_state: Accepted likewise. Nothing is left to chance.

    Attributes:
        model_: An unordered set of rules.
    """

    model_: RuleClassifier

    def __init__(
        self, *, min_cases: float = 1, class_weight: Any = None, n_jobs: int | None = None, random_state: Any = None
    ) -> None:
        self.min_cases = min_cases
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        require_number("min_cases", self.min_cases, 1)
        return learn_prism(dataset, self.min_cases, resolve_class_weights(dataset, self.class_weight))


class PrismCTCClassifier(ClassLearner):
    """Grow a Prism rule for every class, keep the best, and repeat (Liu, Chen and Cocea 2019). See docs/prism.md.

    Args:
        quality: What "best" means: "confidence", "j_measure", "lift" or "leverage".
        min_cases: The fewest rows of its own class that a rule may cover.
        class_weight: None, "balanced", or a weight for each class.
        n_jobs: Accepted so that learners can be swapped. The search uses one thread.
        random_state: Accepted likewise. Nothing is left to chance.

    Attributes:
        model_: An ordered list of rules.
    """

    model_: RuleClassifier

    def __init__(
        self,
        quality: str = "j_measure",
        *,
        min_cases: float = 1,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.quality = quality
        self.min_cases = min_cases
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        require_number("min_cases", self.min_cases, 1)
        if self.quality not in list(MEASURES):
            raise unknown_name("quality", self.quality, MEASURES)
        class_weights = resolve_class_weights(dataset, self.class_weight)
        return learn_prism_ctc(dataset, MEASURES[self.quality], self.min_cases, class_weights)
