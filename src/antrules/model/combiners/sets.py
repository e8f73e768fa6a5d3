"""Unordered sets. All the rules are tried, and the default applies only when no other matches.

Ties go to the earlier rule, or to the earlier class.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from antrules.model.combiners.base import Combiner, Decisions, Rules, RulesReader, all_matches, unwanted_mark
from antrules.model.coverage import Coverage, Overlap
from antrules.model.matching import Matcher, group_rows
from antrules.model.outcomes.base import Record, Says
from antrules.model.outcomes.classes import Classes
from antrules.model.rules import Rule, as_points
from antrules.model.text.page import Page


class Conflict(StrEnum):
    QUALITY = "quality"
    CONFIDENCE = "confidence"
    FREQUENCY = "frequency"
    WEIGHTED_FREQUENCY = "weighted-frequency"


_METHODS = {
    Conflict.QUALITY: "Of the rules that match, the one of highest quality decides.",
    Conflict.CONFIDENCE: "Of the rules that match, the most confident decides.",
    Conflict.FREQUENCY: "If the rules that match disagree, their counts are added and the largest class wins.",
    Conflict.WEIGHTED_FREQUENCY: (
        "If the rules that match disagree, their counts times their confidence are added and the largest class wins."
    ),
}
CONFLICTS = {method: conflict for conflict, method in _METHODS.items()}
SET_NOTES = (
    "In a set, ELSE applies only if no rule matches. A tie goes to the earlier rule, or to the earlier class below.",
    "A rule's confidence is its own class's share of its counts, adjusted as for probabilities.",
)

_GROUPS_AT_ONCE = 4096


@dataclass(frozen=True)
class Unordered(Combiner):
    """Where the rules that match disagree, the best of them decides, or their counts are added."""

    brackets = "that each rule matches"

    conflict: Conflict = Conflict.CONFIDENCE

    @property
    def method(self) -> str:
        return _METHODS[self.conflict]

    @classmethod
    def methods(cls) -> Sequence[str]:
        return tuple(CONFLICTS)

    @property
    def adds_counts(self) -> bool:
        return self.conflict in (Conflict.FREQUENCY, Conflict.WEIGHTED_FREQUENCY)

    def ranking(self, rules: Sequence[Rule], outcome: Classes) -> NDArray[np.intp]:
        """Where the best rule decides: the rules' positions, strongest first and the default last."""
        qualities = np.array([rule.quality or 0.0 for rule in rules])
        strength = qualities if self.conflict == Conflict.QUALITY else _confidences(rules, outcome).round(12)
        return np.append(np.argsort(-strength[:-1], kind="stable"), len(rules) - 1)

    def points(self, rules: Sequence[Rule], outcome: Classes) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Where counts are added: each rule's whole points for each class, and the prior on the same scale."""
        factors = _confidences(rules, outcome) if self.conflict == Conflict.WEIGHTED_FREQUENCY else np.ones(len(rules))
        factors[-1] = 1.0
        class_weights = outcome.class_weights or 1.0
        points, scale = as_points(outcome.counts(rules) * class_weights * factors[:, None])
        return points, np.clip(np.array(outcome.prior) * class_weights, 0, 1e300 / max(scale, 1.0)) * scale

    def decide(self, rules: Rules, outcome: Classes, matcher: Matcher) -> Decisions:
        if self.adds_counts:
            return self._by_added_counts(rules, outcome, matcher)
        ranking = self.ranking(rules, outcome)
        deciding = ranking[matcher.first_match([rules[at].conditions for at in ranking])]
        return Decisions(deciding, outcome.says(rules), np.arange(len(rules)))

    def coverage(self, rules: Rules, matcher: Matcher) -> Coverage:
        return Overlap(lambda: all_matches(rules, matcher))

    def fault(self, rule: Rule) -> str | None:
        if rule.quality is not None and not math.isfinite(rule.quality):
            return "has a quality that is not a number"
        return unwanted_mark(rule, "quality" if self.conflict == Conflict.QUALITY else None)

    def notes(self, outcome: Any) -> Iterable[str]:
        uses_confidence = self.conflict in (Conflict.CONFIDENCE, Conflict.WEIGHTED_FREQUENCY)
        return SET_NOTES if uses_confidence else SET_NOTES[:1]

    @classmethod
    def read(cls, page: Page, method: str, outcome: Any, read_rules: RulesReader) -> tuple[Self, list[Any]]:
        page.skip(*SET_NOTES)
        combiner = cls(CONFLICTS[method])
        return combiner, read_rules(combiner, None)

    def record(self, rules: Rules, outcome: Any, plain: Callable[[Rules], Record]) -> Record:
        return {"conflict": str(self.conflict), **plain(rules)}

    @classmethod
    def parse(cls, record: Record, outcome: Any) -> Self:
        return cls(Conflict(record["conflict"]))

    def _by_added_counts(self, rules: Rules, outcome: Classes, matcher: Matcher) -> Decisions:
        groups, matching = group_by_matches(rules, matcher)
        points, prior = self.points(rules, outcome)
        blocks = np.array_split(matching, len(matching) // _GROUPS_AT_ONCE + 1)
        totals = np.concatenate([block @ points for block in blocks])
        named = np.array([rule.prediction for rule in rules])
        first = matching.argmax(axis=1)
        disagree = (matching & (named != named[first, None])).any(axis=1)
        winners = np.where(disagree, totals.argmax(axis=1), named[first])
        backing = matching & (named == winners[:, None])
        deciding = np.where(backing.any(axis=1), backing.argmax(axis=1), first)
        return Decisions(groups, Says(totals + prior, winners), deciding, matching)


def group_by_matches(rules: Rules, matcher: Matcher) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each row's group, and for each group the rules that it matches."""
    covers = list(all_matches(rules, matcher))
    groups, examples = group_rows(covers, matcher.n_rows)
    return groups, np.column_stack([rows[examples] for rows in covers])


def _confidences(rules: Sequence[Rule], outcome: Classes) -> NDArray[np.float64]:
    """Each rule's share of the evidence for its own class: with a prior of ones, its Laplace value."""
    evidence, named = outcome.says(rules)
    return evidence[np.arange(len(rules)), named] / evidence.sum(axis=1)
