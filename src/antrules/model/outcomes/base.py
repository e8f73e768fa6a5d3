"""An outcome is what a rule says. It owns that part of the rule's text, record, recount and frame."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from antrules.data.schema import Target
from antrules.errors import InputError
from antrules.model.answers import Weights
from antrules.model.conditions import Conjunction
from antrules.model.coverage import Coverage
from antrules.model.rules import Antecedent
from antrules.model.text.page import Page
from antrules.model.text.tokens import Line

AnyRule = TypeVar("AnyRule", bound=Antecedent)
RuleReader = Callable[[Conjunction, Line], AnyRule]
Record = Mapping[str, Any]


class Says(NamedTuple):
    """What rules say, alone or combined: a row of `amounts` for each, and any class that is named outright."""

    amounts: NDArray[np.float64]
    choices: NDArray[np.intp] | None = None


class Outcome(ABC, Generic[AnyRule]):
    """Each subclass is a frozen dataclass of what the rules share, such as the classes and their prior."""

    task: ClassVar[str]
    brackets: ClassVar[str] = ""
    """What the figures in brackets are, to follow the words that say which rows they describe."""

    @property
    @abstractmethod
    def target_columns(self) -> tuple[str, ...]: ...

    @property
    def class_targets(self) -> tuple[Target, ...]:
        """The targets whose values are classes."""
        return ()

    # Predicting

    @abstractmethod
    def says(self, rules: Sequence[AnyRule]) -> Says: ...

    @abstractmethod
    def predictions(self, says: Says) -> NDArray[Any]: ...

    def probabilities(self, says: Says) -> NDArray[np.float64]:
        raise InputError("this model predicts no class, so it has no probabilities")

    def explanation(self, says: Says) -> dict[str, Any]:
        """The columns that `explain` starts with."""
        return {"prediction": self.predictions(says)}

    def deciding(self, rules: Sequence[AnyRule], costs: NDArray[np.float64]) -> tuple[Self, Sequence[AnyRule]]:
        """The outcome and rules that predict the cheapest class, given the cost of each answer to each true class."""
        raise InputError("this model predicts no class, so it has no cut-off")

    # Counting

    @abstractmethod
    def answers(self, labels: Any, n_rows: int) -> NDArray[Any]:
        """The right answers that a user gave, encoded."""

    @abstractmethod
    def counted(
        self, rules: Sequence[AnyRule], coverage: Coverage, answers: NDArray[Any], weights: Weights
    ) -> Iterable[AnyRule]:
        """The same rules, with the figures of these rows."""

    def recalibrated(self, says: Callable[[], Says], answers: NDArray[Any], weights: Weights) -> Self:
        """The outcome with its own figures brought up to date, given what the rules say of each row."""
        return self

    @abstractmethod
    def fault(self, rule: AnyRule) -> str | None:
        """What is wrong with the rule's outcome or figures."""

    # Text

    @abstractmethod
    def text(self, rule: AnyRule) -> str:
        """What follows THEN."""

    @abstractmethod
    def figures(self, rules: Sequence[AnyRule]) -> Iterable[str]:
        """The brackets after each rule."""

    @abstractmethod
    def frame_columns(self, rules: Sequence[AnyRule]) -> dict[str, Any]:
        """The columns of `to_frame` that follow the conditions."""

    def opening(self) -> Sequence[str]:
        return ()

    def closing(self, rules: Sequence[AnyRule]) -> Sequence[str]:
        return ()

    def notes(self, rules: Sequence[AnyRule]) -> Iterable[str]:
        return ()

    @classmethod
    @abstractmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[AnyRule]]:
        """The outcome that a text's notes describe, and a reader of what follows THEN."""

    # Files

    @abstractmethod
    def record(self) -> Record: ...

    @abstractmethod
    def rule_record(self, rule: AnyRule) -> Record: ...

    @classmethod
    @abstractmethod
    def parse(cls, record: Record) -> Self: ...

    @abstractmethod
    def parse_rule(self, conditions: Conjunction, record: Record) -> AnyRule: ...
