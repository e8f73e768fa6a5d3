"""An objective says what a list is searched for. It owns the payoffs, the prices, the teacher and the final labels."""

from abc import ABC, abstractmethod
from typing import ClassVar

from antrules.data.dataset import Dataset
from antrules.model.rule_model import RuleModel
from antrules.model.rules import Rule
from antrules.search.engine.lists.optimiser import Optimiser
from antrules.search.engine.lists.search import ListSearch, Plan
from antrules.search.engine.sample import Sample


class Objective(ABC):
    """`ListSearch` calls these in their order here.

    Attributes:
        dataset: The training rows. Their labels also guide the sampling and the binning.
        score: The name of the score by which its lists are judged on unseen rows.
    """

    score: ClassVar[str]
    dataset: Dataset

    @abstractmethod
    def sample(self) -> Sample:
        """The rows to search, and their weights."""

    @abstractmethod
    def plan(self, search: ListSearch, teacher_size: int) -> Plan | None:
        """The payoffs and prices of the main search, or None if there is nothing to find. It may run pilots."""

    def settled(self, search: ListSearch, plan: Plan, optimiser: Optimiser) -> list[Rule]:
        """The rules to keep, once the main search has run."""
        return search.rules(optimiser)

    @abstractmethod
    def model(self, search: ListSearch, rules: list[Rule] | None) -> RuleModel:
        """The rules with their final labels, counted on all the real rows. None stands for the default alone."""
