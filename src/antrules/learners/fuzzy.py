"""Mixed Fuzzy Rule Formation."""

from typing import Any

from antrules.data.dataset import Dataset
from antrules.data.weights import as_evidence
from antrules.errors import unknown_name
from antrules.learners.base import ClassLearner
from antrules.model.base import Classifier
from antrules.model.fuzzy.memberships import NORMS
from antrules.model.fuzzy.rules import FuzzyRules
from antrules.parameters import require_flag, require_number, require_whole
from antrules.search.fuzzy.classifier import SHRINKS, FuzzySettings, learn_fuzzy
from antrules.search.fuzzy.rows import shuffled


class FuzzyRuleClassifier(ClassLearner):
    """Learn rules whose bounds fade gradually (Berthold 2003). See docs/fuzzy.md.

    Args:
        norm: The fuzzy AND and OR: "min", "product", "lukasiewicz", "yager2" or "yager0.5".
        shrink: What a rule tries to keep when it gives way to a row: its "border", "anchor" or whole "rule".
        min_cases: Above 1, rules that were shaped by fewer rows are dropped at the end.
        max_epochs: The most passes over the rows.
        shuffle: Take the rows in an order drawn from the seed, not as they are given.
        n_jobs: Accepted so that learners can be swapped. The search uses one thread.
        random_state: The seed.

    Attributes:
        model_: The rules. Print them, save them or plot them.
        n_epochs_: The passes that were made.
    """

    model_: FuzzyRules

    def __init__(
        self,
        *,
        norm: str = "min",
        shrink: str = "border",
        min_cases: float = 1,
        max_epochs: int = 100,
        shuffle: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.norm = norm
        self.shrink = shrink
        self.min_cases = min_cases
        self.max_epochs = max_epochs
        self.shuffle = shuffle
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _learn(self, dataset: Dataset, seed: int) -> Classifier:
        for name, value, known in (("norm", self.norm, list(NORMS)), ("shrink", self.shrink, list(SHRINKS))):
            if value not in known:
                raise unknown_name(name, value, known)
        require_number("min_cases", self.min_cases, 1)
        require_whole("max_epochs", self.max_epochs, 1)
        require_flag("shuffle", self.shuffle)
        settings = FuzzySettings(self.norm, self.shrink, self.min_cases if self.min_cases > 1 else 0, self.max_epochs)
        rows = shuffled(dataset, seed) if self.shuffle else dataset
        model, self.n_epochs_ = learn_fuzzy(as_evidence(rows), settings, rows.all_weights)
        return model
