"""What lists, sets and votes share: rules that each name one class, and count their rows by class."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from antrules.data.schema import Schema, Target
from antrules.errors import InputError
from antrules.model.answers import Weights, answer_columns, class_positions
from antrules.model.base import Classifier
from antrules.model.conditions import Conjunction
from antrules.model.matching import Matcher
from antrules.model.rule_model import RuleModel
from antrules.model.rules import Rule, probabilities
from antrules.model.storage import records
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text, number_text, per_class_text
from antrules.model.text.tokens import Line

_PRIOR, _CLASS_WEIGHTS = "For probabilities, add to the counts:", "Then multiply by the class weights:"


class Decisions(NamedTuple):
    """Rows that meet the same rules form a group. All but `groups` have an entry for each group."""

    groups: NDArray[np.intp]
    rules: NDArray[np.intp]
    predictions: NDArray[np.intp]
    probabilities: NDArray[np.float64]
    consulted: NDArray[np.bool_] | NDArray[np.intp] | None = None
    """Where several rules have a say: a flag for each rule, or their positions."""


class Classes(NamedTuple):
    """What a text's notes say about the classes."""

    target: Target
    prior: tuple[float, ...]
    weights: tuple[float, ...] | None


class ClassRules(RuleModel[Rule], Classifier):
    """A rule's probabilities are proportional to (counts + prior) x class_weights."""

    prior: tuple[float, ...]
    class_weights: tuple[float, ...] | None

    def __post_init__(self) -> None:
        for amounts in (self.prior, self.prior if self.class_weights is None else self.class_weights):
            if len(amounts) != len(self.target.classes) or not all(0 < amount < math.inf for amount in amounts):
                raise InputError("the prior and the class weights need a positive number for each class")
        super().__post_init__()
        with np.errstate(over="ignore"):
            evidence = self.rule_evidence
            if not (evidence.min() > 0 and evidence.sum() < math.inf):
                raise InputError("the counts or the class weights are too large or too small")

    @property
    def classes(self) -> NDArray[Any]:
        return self.target.labels

    @cached_property
    def rule_predictions(self) -> NDArray[np.intp]:
        """Each rule's class, as a position in `classes`."""
        return np.array([rule.prediction for rule in self.rules])

    @cached_property
    def rule_counts(self) -> NDArray[np.float64]:
        return np.array([rule.counts for rule in self.rules], dtype=np.float64)

    @property
    def rule_evidence(self) -> NDArray[np.float64]:
        return (self.rule_counts + self.prior) * (self.class_weights or 1.0)

    @cached_property
    def rule_probabilities(self) -> NDArray[np.float64]:
        """Each rule's probability for each class."""
        return probabilities(self.rule_evidence, self.rule_predictions)

    @abstractmethod
    def decide(self, matcher: Matcher) -> Decisions: ...

    @abstractmethod
    def counted(self, matcher: Matcher, classes: NDArray[Any], weights: Weights) -> Self:
        """The same rules, with the counts of these rows. Their classes are positions."""

    def deciding_rules(self, table: Any) -> NDArray[np.intp]:
        """The position, from 0, of the rule that decides each row."""
        decisions = self.decide(self._matcher(table))
        return decisions.rules.take(decisions.groups)

    def predict(self, table: Any) -> NDArray[Any]:
        decisions = self.decide(self._matcher(table))
        return self.classes[decisions.predictions].take(decisions.groups)

    def predict_proba(self, table: Any) -> NDArray[np.float64]:
        decisions = self.decide(self._matcher(table))
        return decisions.probabilities.take(decisions.groups, axis=0)

    def outcome_text(self, rule: Rule) -> str:
        return label_text(self.target.classes[rule.prediction])

    def figures_text(self, rule: Rule) -> str:
        counts = per_class_text(self.target.classes, rule.counts)
        return counts if rule.quality is None else f"(quality {number_text(rule.quality)})  {counts}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": records.target_record(self.target),
            "prior": self.prior,
            "class_weights": self.class_weights,
            "rules": [records.rule_record(rule, self.target) for rule in self.rules],
        }

    def _by_rule(self, deciding: NDArray[np.intp]) -> Decisions:
        return Decisions(deciding, np.arange(self.n_rules), self.rule_predictions, self.rule_probabilities)

    def _explanations(self, matcher: Matcher) -> tuple[NDArray[np.intp], Mapping[str, Any]]:
        decisions = self.decide(matcher)
        consulted = decisions.rules[:, None] if decisions.consulted is None else decisions.consulted
        positions = [(row.nonzero()[0] if row.dtype == np.bool_ else row).tolist() for row in consulted]
        labels = self.classes[decisions.predictions]
        return decisions.groups, {
            "prediction": labels,
            "rule": decisions.rules + 1,
            "text": self._joint_texts(positions),
        }

    def _rule_columns(self) -> Mapping[str, Any]:
        counts, own_class = self.rule_counts, (np.arange(self.n_rules), self.rule_predictions)
        qualities = [rule.quality for rule in self.rules]
        return {
            "prediction": self.classes[self.rule_predictions],
            "probability": self.rule_probabilities[own_class],
            **({"quality": qualities} if set(qualities) != {None} else {}),
            "training_rows": counts.sum(axis=1),
            "training_correct": counts[own_class],
            **{f"count({label_text(label)})": counts[:, at] for at, label in enumerate(self.target.classes)},
        }

    def _recounted(self, matcher: Matcher, labels: Any, weights: Weights) -> Self:
        (series,) = answer_columns(labels, self.target_columns, matcher.n_rows)
        return self.counted(matcher, class_positions(self.target, series), weights)

    def _fault(self, rule: Rule) -> str | None:
        n_classes = len(self.target.classes)
        if len(rule.counts) != n_classes or not all(0 <= count < math.inf for count in rule.counts):
            return "needs a count for each class"
        if rule.quality is not None and not math.isfinite(rule.quality):
            return "has a quality that is not a number"
        return None if 0 <= rule.prediction < n_classes else "predicts a class that does not exist"

    def _notes(self) -> Iterator[str]:
        yield f"{_PRIOR} {per_class_text(self.target.classes, self.prior)}"
        if self.class_weights:
            yield f"{_CLASS_WEIGHTS} {per_class_text(self.target.classes, self.class_weights)}"


def as_floats(amounts: Any) -> tuple[float, ...]:
    return tuple(map(float, amounts))


def parse_content(content: Mapping[str, Any], schema: Schema) -> tuple[Classes, tuple[Rule, ...]]:
    """The reverse of `ClassRules.to_dict`."""
    target = records.parse_target(content["target"])
    rules = tuple(records.parse_rule(record, schema, target) for record in records.expect(content["rules"], list))
    weights = None if content["class_weights"] is None else records.parse_numbers(content["class_weights"])
    return Classes(target, records.parse_numbers(content["prior"]), weights), rules


def read_classes(page: Page, title: str | None) -> Classes:
    def read_prior(line: Line) -> Classes:
        prior = line.figures(line.label)
        return Classes(Target(name, tuple(prior)), _positive(list(prior.values())), None)

    name = page.target_name(title)
    classes = page.required_note(_PRIOR, read_prior)
    weights = page.note(_CLASS_WEIGHTS, lambda line: _positive(line.class_figures(classes.target.classes)))
    return classes._replace(weights=weights)


def read_rules(page: Page, target: Target, within: range | None, with_quality: bool = False) -> tuple[Rule, ...]:
    def read(conditions: Conjunction, line: Line) -> Rule:
        prediction, quality = line.class_position(target.classes), None
        if with_quality and conditions:
            if not line.accept("( quality"):
                line.refuse("a quality, such as (quality 0.5)")
            quality = line.numeral()
            line.expect(")")
        return Rule(conditions, prediction, line.class_figures(target.classes), quality)

    return tuple(page.rules(read, within))


def _positive(amounts: Sequence[float]) -> tuple[float, ...]:
    if not amounts or not all(amounts):
        raise InputError("each class needs a positive number")
    return tuple(amounts)
