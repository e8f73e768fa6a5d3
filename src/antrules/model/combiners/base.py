"""A combiner says how the rules that match a row give one answer, and which rows each rule counts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from antrules.errors import InputError
from antrules.model.coverage import Coverage
from antrules.model.listing import Entry, Listing
from antrules.model.matching import Matcher
from antrules.model.outcomes.base import Outcome, Record, Says
from antrules.model.text.page import Page

Rules = Sequence[Any]
RulesReader = Callable[["Combiner", range | None], list[Any]]
"""Reads the rules that a combiner joins, from all of a text or from these of its lines."""


class Decisions(NamedTuple):
    """Rows that meet the same rules form a group. All but `groups` have an entry for each group.

    Attributes:
        groups: Each row's group, or None if each row is its own.
        rules: The position of the rule that is reported, where one is.
        consulted: Where several rules have a say: a flag for each rule, or their positions.
    """

    groups: NDArray[np.intp] | None
    says: Says
    rules: NDArray[np.intp] | None = None
    consulted: NDArray[np.bool_] | NDArray[np.intp] | None = None

    def by_row(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.groups is None else values.take(self.groups, axis=0)


class Combiner(ABC):
    """Each subclass is a frozen dataclass."""

    has_default: ClassVar[bool] = True
    brackets: ClassVar[str] = "that each rule decides"
    """Which rows a rule counts."""

    @property
    @abstractmethod
    def method(self) -> str:
        """The sentence in the heading that says how the rules combine."""

    @abstractmethod
    def decide(self, rules: Rules, outcome: Any, matcher: Matcher) -> Decisions: ...

    @abstractmethod
    def coverage(self, rules: Rules, matcher: Matcher) -> Coverage: ...

    def explanation(
        self, rules: Rules, outcome: Outcome[Any], matcher: Matcher, listing: Listing
    ) -> tuple[Decisions, dict[str, Any]]:
        """The decisions, and the columns of `explain` for each of their groups."""
        decisions = self.decide(rules, outcome, matcher)
        assert decisions.rules is not None
        consulted = decisions.rules[:, None] if decisions.consulted is None else decisions.consulted
        positions = [(row.nonzero()[0] if row.dtype == np.bool_ else row).tolist() for row in consulted]
        cited = {"rule": decisions.rules + 1, "text": listing.joint_texts(positions)}
        return decisions, outcome.explanation(decisions.says) | cited

    def check(self, rules: Rules, outcome: Outcome[Any]) -> None:
        """Refuse rules that cannot be combined in this way."""
        if not rules or rules[-1].conditions or not all(rule.conditions for rule in rules[:-1]):
            raise InputError("the rules need one default rule, at their end")
        refuse_faults(rules, self.fault)

    def fault(self, rule: Any) -> str | None:
        """What keeps one rule from being combined in this way."""
        return unwanted_mark(rule, None)

    def arranged(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """The entries as they are printed."""
        return entries

    def notes(self, outcome: Any) -> Iterable[str]:
        return ()

    def frame_columns(self) -> Mapping[str, Any]:
        return {}

    @classmethod
    @abstractmethod
    def methods(cls) -> Sequence[str]:
        """Every sentence that `method` can be."""

    @classmethod
    def read(cls, page: Page, method: str, outcome: Any, read_rules: RulesReader) -> tuple[Self, list[Any]]:
        combiner = cls()
        return combiner, read_rules(combiner, None)

    def record(self, rules: Rules, outcome: Any, plain: Callable[[Rules], Record]) -> Record:
        """The model's record. `plain` gives that of the outcome with some rules."""
        return plain(rules)

    @classmethod
    def parts(cls, record: Record) -> list[Record] | None:
        """The plain records within a model's record, or None if another combiner wrote it."""
        return [record]

    @classmethod
    def parse(cls, record: Record, outcome: Any) -> Self:
        return cls()


def refuse_faults(rules: Rules, fault: Callable[[Any], str | None]) -> None:
    for number, rule in enumerate(rules, 1):
        if found := fault(rule):
            raise InputError(f"rule {number} {found}")


def unwanted_mark(rule: Any, wanted: str | None) -> str | None:
    """What is wrong unless a rule with conditions has the `wanted` mark, quality or weight, and no other."""
    for name in ("quality", "weight"):
        is_wanted = name == wanted and bool(rule.conditions)
        if (getattr(rule, name, None) is not None) != is_wanted:
            return f"needs a {name}, such as ({name} 0.5)" if is_wanted else f"has a {name} that is not used"
    return None


def all_matches(rules: Rules, matcher: Matcher) -> Iterator[NDArray[np.bool_]]:
    """The rows that each rule matches. The default has those that no other does."""
    unmatched = np.ones(matcher.n_rows, np.bool_)
    for rule in rules[:-1]:
        rows = matcher.covers(rule.conditions)
        unmatched &= ~rows
        yield rows
    yield unmatched


def with_subheading(entry: Entry, subheading: str) -> Entry:
    return replace(entry, before=("", subheading))
