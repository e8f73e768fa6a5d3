"""An unordered set of rules, with a stated way to settle conflicts among those that match a row."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.schema import Schema, Target
from antrules.errors import unknown_name
from antrules.model.answers import Weights
from antrules.model.class_rules import ClassRules, Decisions, as_floats, parse_content, read_classes, read_rules
from antrules.model.matching import Matcher, group_rows
from antrules.model.rules import Rule, as_points, probabilities, rounded
from antrules.model.simplify import simplify, simplify_alone
from antrules.model.text.page import Page
from antrules.model.text.phrases import quote


class Conflict(StrEnum):
    QUALITY = "quality"
    CONFIDENCE = "confidence"
    FREQUENCY = "frequency"
    WEIGHTED_FREQUENCY = "weighted-frequency"


METHODS = {
    Conflict.QUALITY: "Of the rules that match, the one of highest quality decides.",
    Conflict.CONFIDENCE: "Of the rules that match, the most confident decides.",
    Conflict.FREQUENCY: "If the rules that match disagree, their counts are added and the largest class wins.",
    Conflict.WEIGHTED_FREQUENCY: (
        "If the rules that match disagree, their counts times their confidence are added and the largest class wins."
    ),
}
CONFLICTS = {method: conflict for conflict, method in METHODS.items()}
SET_NOTES = (
    "In a set, ELSE applies only if no rule matches. A tie goes to the earlier rule, or to the earlier class below.",
    "A rule's confidence is its own class's share of its counts, adjusted as for probabilities.",
)

_GROUPS_AT_ONCE = 4096


@dataclass(frozen=True, repr=False, eq=False)
class RuleSet(ClassRules):
    """Rules that are all tried. The last has no conditions, and applies only when no other matches.

    Ties go to the earlier rule, or to the earlier class.
    """

    kind = "rule-set"
    title = rf"Unordered rules for (.*)\. (?:{'|'.join(map(re.escape, CONFLICTS))})"
    brackets = "that each rule matches"

    schema: Schema
    target: Target
    rules: tuple[Rule, ...]
    prior: tuple[float, ...]
    class_weights: tuple[float, ...] | None = None
    conflict: Conflict = Conflict.CONFIDENCE
    origin: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_training(
        cls,
        dataset: Dataset,
        rules: Sequence[Rule],
        prior: Iterable[float],
        class_weights: tuple[float, ...] | None = None,
        conflict: Conflict | str = Conflict.CONFIDENCE,
    ) -> Self:
        """Simplify each rule, count it on all the training rows, and drop those that can never have a say."""
        if conflict not in METHODS:
            raise unknown_name("conflict strategy", conflict, map(str, Conflict))
        tidy = []
        for rule in rules:
            if (conditions := simplify_alone(dataset.schema, rule.conditions)) is not None:
                is_scored = conflict == Conflict.QUALITY and conditions and rule.quality is not None
                quality = rounded(np.array([rule.quality]))[0] if is_scored else None
                tidy.append(Rule(conditions, int(rule.prediction), (0.0,) * dataset.n_classes, quality))
        weights = None if class_weights is None else as_floats(class_weights)
        model = cls(dataset.schema, dataset.target, tuple(tidy), as_floats(prior), weights, Conflict(conflict))
        model = model.counted(Matcher(dataset.schema, dataset.values, dataset.n_rows), dataset.labels, dataset.weights)
        # Where counts are added, even a rule that another subsumes can turn a decision.
        return model if model.adds_counts else model._without_outranked()

    @property
    def method(self) -> str:
        """How the rules combine."""
        return METHODS[self.conflict]

    @property
    def heading(self) -> str:
        return f"Unordered rules for {quote(self.target.name)}. {self.method}"

    @property
    def adds_counts(self) -> bool:
        return self.conflict in (Conflict.FREQUENCY, Conflict.WEIGHTED_FREQUENCY)

    @cached_property
    def confidences(self) -> NDArray[np.float64]:
        """Each rule's share of the evidence for its own class: with a prior of ones, its Laplace value."""
        evidence = self.rule_evidence
        return evidence[np.arange(self.n_rules), self.rule_predictions] / evidence.sum(axis=1)

    @cached_property
    def ranking(self) -> NDArray[np.intp]:
        """The rules' positions, strongest first and the default last, where one rule decides."""
        qualities = np.array([rule.quality or 0.0 for rule in self.rules])
        strength = qualities if self.conflict == Conflict.QUALITY else self.confidences.round(12)
        return np.append(np.argsort(-strength[:-1], kind="stable"), self.n_rules - 1)

    @cached_property
    def points(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Where counts are added: each rule's whole points for each class, and the prior on the same scale."""
        factors = self.confidences.copy() if self.conflict == Conflict.WEIGHTED_FREQUENCY else np.ones(self.n_rules)
        factors[-1] = 1.0
        class_weights = self.class_weights or 1.0
        points, scale = as_points(self.rule_counts * class_weights * factors[:, None])
        return points, np.clip(np.array(self.prior) * class_weights, 0, 1e300 / max(scale, 1.0)) * scale

    def decide(self, matcher: Matcher) -> Decisions:
        if not self.adds_counts:
            return self._by_rule(self.ranking[matcher.first_match([self.rules[at].conditions for at in self.ranking])])
        covers = list(self._covers(matcher))
        groups, examples = group_rows(covers, matcher.n_rows)
        matching = np.column_stack([rows[examples] for rows in covers])
        points, prior = self.points
        blocks = np.array_split(matching, len(matching) // _GROUPS_AT_ONCE + 1)
        totals = np.concatenate([block @ points for block in blocks])
        first = matching.argmax(axis=1)
        disagree = (matching & (self.rule_predictions != self.rule_predictions[first, None])).any(axis=1)
        winners = np.where(disagree, totals.argmax(axis=1), self.rule_predictions[first])
        backing = matching & (self.rule_predictions == winners[:, None])
        deciding = np.where(backing.any(axis=1), backing.argmax(axis=1), first)
        return Decisions(groups, deciding, winners, probabilities(totals + prior, winners), matching)

    def counted(self, matcher: Matcher, classes: NDArray[Any], weights: Weights) -> Self:
        rules = []
        for rule, rows in zip(self.rules, self._covers(matcher), strict=True):
            counts = np.bincount(classes[rows], None if weights is None else weights[rows], len(self.prior))
            rules.append(replace(rule, counts=rounded(counts.astype(np.float64))))
        return replace(self, rules=tuple(rules))

    def to_dict(self) -> dict[str, Any]:
        return {"conflict": str(self.conflict), **super().to_dict()}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        (target, prior, weights), rules = parse_content(content, schema)
        return cls(schema, target, rules, prior, weights, Conflict(content["conflict"]), origin)

    @classmethod
    def from_page(cls, page: Page) -> Self:
        conflict = next(conflict for method, conflict in CONFLICTS.items() if page.heading.text.endswith(method))
        target, prior, weights = read_classes(page, cls.title)
        page.skip(*SET_NOTES)
        rules = read_rules(page, target, None, with_quality=conflict == Conflict.QUALITY)
        return cls(page.schema, target, rules, prior, weights, conflict, page.origin)

    def _notes(self) -> Iterator[str]:
        yield from SET_NOTES[: 1 + (self.conflict in (Conflict.CONFIDENCE, Conflict.WEIGHTED_FREQUENCY))]
        yield from super()._notes()

    def _covers(self, matcher: Matcher) -> Iterator[NDArray[np.bool_]]:
        unmatched = np.ones(matcher.n_rows, np.bool_)
        for rule in self.rules[:-1]:
            yield (rows := matcher.covers(rule.conditions))
            unmatched &= ~rows
        yield unmatched

    def _without_outranked(self) -> Self:
        reached = simplify(self.schema, [self.rules[position].conditions for position in self.ranking])
        kept = {int(self.ranking[rank]) for rank, _ in reached} | {self.n_rules - 1}
        return replace(self, rules=tuple(self.rules[position] for position in sorted(kept)))

    def _fault(self, rule: Rule) -> str | None:
        if (rule.quality is not None) != (self.conflict == Conflict.QUALITY and bool(rule.conditions)):
            return "needs a quality" if rule.quality is None else "has a quality that is not used"
        return super()._fault(rule)
