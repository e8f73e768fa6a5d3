"""A rule names a class, and counts its rows by class. The counts give the probabilities, whatever class it names."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.schema import Label, Target
from antrules.errors import InputError
from antrules.model.answers import Weights, answer_columns, class_positions
from antrules.model.conditions import Conjunction
from antrules.model.coverage import Coverage
from antrules.model.outcomes.base import Outcome, Record, RuleReader, Says
from antrules.model.rules import TIE_MARGIN, Rule, probabilities, rarer_class, rounded, to_digits
from antrules.model.storage.records import parse_class, parse_target, target_record
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text, number_text, per_class_text, percent_text
from antrules.model.text.tokens import Line

_PRIOR = "For probabilities, add to the counts:"
_CLASS_WEIGHTS = "Then multiply by the class weights:"
_EVENT = "A rate is the probability of the event, and a lift is that over its overall rate. The event is:"


class _OutcomeRecord(Struct):
    target: dict[str, Any]
    prior: tuple[float, ...]
    class_weights: tuple[float, ...] | None
    event: Label | None = None


class _RuleRecord(Struct):
    then: Label
    counts: tuple[float, ...]
    quality: float | None = None
    weight: float | None = None
    fixed: bool = False


@dataclass(frozen=True)
class Classes(Outcome[Rule]):
    """A rule's probabilities are proportional to (counts + prior) x class_weights.

    Attributes:
        event: For two classes, the position of the one whose rate is printed beside each rule.
    """

    task = "classes"

    target: Target
    prior: tuple[float, ...]
    class_weights: tuple[float, ...] | None = None
    event: int | None = None

    def __post_init__(self) -> None:
        for amounts in (self.prior, self.prior if self.class_weights is None else self.class_weights):
            if len(amounts) != len(self.target.classes) or not all(0 < amount < math.inf for amount in amounts):
                raise InputError("the prior and the class weights need a positive number for each class")

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target.name,)

    @property
    def class_targets(self) -> tuple[Target, ...]:
        return (self.target,)

    def counts(self, rules: Sequence[Rule]) -> NDArray[np.float64]:
        return np.array([rule.counts for rule in rules], dtype=np.float64)

    def says(self, rules: Sequence[Rule]) -> Says:
        evidence = (self.counts(rules) + self.prior) * (self.class_weights or 1.0)
        return Says(evidence, np.array([rule.prediction for rule in rules], np.intp))

    def predictions(self, says: Says) -> NDArray[Any]:
        return self.target.labels[says.choices]

    def probabilities(self, says: Says) -> NDArray[np.float64]:
        assert says.choices is not None
        return probabilities(says.amounts, says.choices)

    def event_of(self, rules: Sequence[Rule]) -> int:
        """For two classes: the event, or if none was named, the rarer class."""
        return rarer_class(self.counts(rules).sum(axis=0)) if self.event is None else self.event

    def deciding(self, rules: Sequence[Rule], costs: NDArray[np.float64]) -> tuple[Self, Sequence[Rule]]:
        evidence = self.says(rules).amounts
        expected = evidence @ costs
        if self.event is not None:  # a rate that equals the cut-off is flagged
            expected[:, self.event] -= TIE_MARGIN * evidence.sum(axis=1) * costs.max()
        cheapest = zip(rules, expected.argmin(axis=1).tolist(), strict=True)
        return self, [rule if rule.is_fixed else replace(rule, prediction=label) for rule, label in cheapest]

    def answers(self, labels: Any, n_rows: int) -> NDArray[np.intp]:
        (series,) = answer_columns(labels, self.target_columns, n_rows)
        return class_positions(self.target, series)

    def counted(
        self, rules: Sequence[Rule], coverage: Coverage, answers: NDArray[Any], weights: Weights
    ) -> Iterable[Rule]:
        counts = coverage.counts(answers, len(self.prior), weights)
        return (replace(rule, counts=rounded(row)) for rule, row in zip(rules, counts, strict=True))

    def fault(self, rule: Rule) -> str | None:
        if len(rule.counts) != len(self.prior) or not all(0 <= count < math.inf for count in rule.counts):
            return "needs a count for each class"
        factors = self.class_weights or [1.0] * len(self.prior)
        parts = zip(rule.counts, self.prior, factors, strict=True)
        if not all(0 < (count + prior) * factor < 1e300 for count, prior, factor in parts):
            return "has counts or class weights that are too large or too small"
        return None if 0 <= rule.prediction < len(self.prior) else "predicts a class that does not exist"

    def text(self, rule: Rule) -> str:
        return label_text(self.target.classes[rule.prediction])

    def figures(self, rules: Sequence[Rule]) -> Iterable[str]:
        texts = ["".join(_marks(rule)) + per_class_text(self.target.classes, rule.counts) for rule in rules]
        if self.event is None:
            return texts
        rows = zip(texts, *self._rates_and_lifts(rules), strict=True)
        return (
            f"{text}  # rate {percent_text(rate)}, lift {number_text(to_digits(lift, 2))}" for text, rate, lift in rows
        )

    def frame_columns(self, rules: Sequence[Rule]) -> dict[str, Any]:
        says = self.says(rules)
        counts = self.counts(rules)
        own_class = (np.arange(len(rules)), says.choices)
        columns = {"prediction": self.predictions(says), "probability": self.probabilities(says)[own_class]}
        if self.event is not None:
            columns["rate"], columns["lift"] = self._rates_and_lifts(rules)
        strengths = {"quality": [rule.quality for rule in rules], "weight": [rule.weight for rule in rules]}
        return {
            **columns,
            **{name: values for name, values in strengths.items() if set(values) != {None}},
            "training_rows": counts.sum(axis=1),
            "training_correct": counts[own_class],
            **{f"count({label_text(label)})": counts[:, at] for at, label in enumerate(self.target.classes)},
        }

    def notes(self, rules: Sequence[Rule]) -> Iterator[str]:
        yield f"{_PRIOR} {per_class_text(self.target.classes, self.prior)}"
        if self.class_weights:
            yield f"{_CLASS_WEIGHTS} {per_class_text(self.target.classes, self.class_weights)}"
        if self.event is not None:
            yield f"{_EVENT} {label_text(self.target.classes[self.event])}"

    @classmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[Rule]]:
        def read_prior(line: Line) -> tuple[Target, tuple[float, ...]]:
            prior = line.figures(line.label)
            return Target(name, tuple(prior)), _positive(list(prior.values()))

        name = page.target_name(title)
        target, prior = page.required_note(_PRIOR, read_prior)
        weights = page.note(_CLASS_WEIGHTS, lambda line: _positive(line.class_figures(target.classes)))
        outcome = cls(target, prior, weights, page.note(_EVENT, lambda line: line.class_position(target.classes)))
        return outcome, outcome.read_rule

    def read_rule(self, conditions: Conjunction, line: Line) -> Rule:
        prediction = line.class_position(self.target.classes)
        is_fixed = line.accept("( fixed )")
        quality = _read_mark(line, "quality")
        weight = _read_mark(line, "weight")
        return Rule(conditions, prediction, line.class_figures(self.target.classes), quality, weight, is_fixed)

    def record(self) -> Record:
        record = {"target": target_record(self.target), "prior": self.prior, "class_weights": self.class_weights}
        return record if self.event is None else {**record, "event": self.target.classes[self.event]}

    def rule_record(self, rule: Rule) -> Record:
        marks = {"quality": rule.quality, "weight": rule.weight, "fixed": rule.is_fixed or None}
        given = {name: mark for name, mark in marks.items() if mark is not None}
        return {"then": self.target.classes[rule.prediction], "counts": rule.counts, **given}

    @classmethod
    def parse(cls, record: Record) -> Self:
        found = convert(record, _OutcomeRecord)
        target = parse_target(found.target)
        event = None if found.event is None else parse_class(found.event, target)
        return cls(target, found.prior, found.class_weights, event)

    def parse_rule(self, conditions: Conjunction, record: Record) -> Rule:
        found = convert(record, _RuleRecord)
        prediction = parse_class(found.then, self.target)
        return Rule(conditions, prediction, found.counts, found.quality, found.weight, found.fixed)

    def _rates_and_lifts(self, rules: Sequence[Rule]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        rates = self.probabilities(self.says(rules))[:, self.event]
        overall = (self.counts(rules).sum(axis=0) + self.prior) * (self.class_weights or 1.0)
        return rates, rates / (overall[self.event] / overall.sum())


def _marks(rule: Rule) -> Iterator[str]:
    if rule.is_fixed:
        yield "(fixed)  "
    for name, amount in (("quality", rule.quality), ("weight", rule.weight)):
        if amount is not None:
            yield f"({name} {number_text(amount)})  "


def _read_mark(line: Line, name: str) -> float | None:
    if not line.accept(f"( {name}"):
        return None
    amount = line.numeral()
    line.expect(")")
    return amount


def _positive(amounts: Sequence[float]) -> tuple[float, ...]:
    if not amounts or not all(amounts):
        raise InputError("each class needs a positive number")
    return tuple(amounts)
