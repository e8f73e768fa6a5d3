"""Points for two classes. The score gives the risk of the event, and from one score upwards the event is predicted."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.schema import Label, Target
from antrules.errors import InputError
from antrules.model.answers import Weights, answer_columns, class_positions
from antrules.model.conditions import Conjunction
from antrules.model.outcomes.base import Record, RuleReader, Says
from antrules.model.outcomes.points import calibration
from antrules.model.outcomes.points.base import (
    PointsRule,
    WholePoints,
    read_doubling,
    read_zero_start,
    score_range,
    sentence,
    table_scores,
)
from antrules.model.rules import probabilities, to_digits
from antrules.model.storage.records import parse_class, parse_target, target_record
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text, number_text, per_class_text, percent_text
from antrules.model.text.tokens import Line
from antrules.text_tables import aligned_lines

_CLASSES = "Classes:"
_DECISION = "A score of"
_SCALE = "The table follows from this: the risk is 50% at a score of"
_SCORE_ROW = "Score "
_RISK_ROW = "Risk of "
_TABLE_DOUBLINGS = 9  # the table stops at odds of about 1 to 500
_NEVER = 10**9  # a score that no row reaches


class _OutcomeRecord(Struct):
    target: dict[str, Any]
    event: Label
    even: float
    doubling: float
    threshold: int


class _RuleRecord(Struct):
    then: float
    counts: tuple[float, ...]


@dataclass(frozen=True)
class Risk(WholePoints):
    """The odds of the event are 2 to the power of (score - even) / doubling.

    Attributes:
        event: The position of the class that points count towards.
        threshold: The lowest score at which that class is predicted.
    """

    task = "classes"

    target: Target
    event: int
    even: float
    doubling: float
    threshold: int

    def __post_init__(self) -> None:
        if len(self.target.classes) != 2 or not abs(self.threshold) <= _NEVER:
            raise InputError("a risk needs two classes, and a threshold of at most a billion points")

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target.name,)

    @property
    def class_targets(self) -> tuple[Target, ...]:
        return (self.target,)

    @property
    def count_names(self) -> Sequence[str]:
        return [f"count({label_text(label)})" for label in self.target.classes]

    def risks(self, scores: Any) -> NDArray[np.float64]:
        return calibration.risks(np.asarray(scores, np.float64), self.even, self.doubling)

    def judged(self, scores: NDArray[np.float64]) -> Says:
        return Says(scores, np.where(scores[:, 0] >= self.threshold, self.event, 1 - self.event))

    def predictions(self, says: Says) -> NDArray[Any]:
        return self.target.labels[says.choices]

    def probabilities(self, says: Says) -> NDArray[np.float64]:
        assert says.choices is not None
        risks = self.risks(says.amounts[:, 0])
        shares = np.column_stack([1 - risks, risks] if self.event else [risks, 1 - risks])
        return probabilities(shares, says.choices) if self.even % 1 == 0 else shares

    def explanation(self, says: Says) -> dict[str, Any]:
        return {"prediction": self.predictions(says), "score": says.amounts[:, 0].astype(np.int64)}

    def deciding(self, rules: Sequence[PointsRule], costs: NDArray[np.float64]) -> tuple[Self, Sequence[PointsRule]]:
        false_alarm = costs[1 - self.event, self.event]
        miss = costs[self.event, 1 - self.event]
        with np.errstate(divide="ignore"):
            balance = self.even + self.doubling * np.log2(false_alarm / miss)
        return replace(self, threshold=math.ceil(np.clip(balance - 1e-6, -_NEVER, _NEVER))), rules

    def answers(self, labels: Any, n_rows: int) -> NDArray[np.intp]:
        (series,) = answer_columns(labels, self.target_columns, n_rows)
        return class_positions(self.target, series)

    def counted_as(self, answers: NDArray[Any]) -> NDArray[np.intp]:
        return answers

    def centred(self, scores: NDArray[np.float64], answers: NDArray[Any], weights: Weights) -> Self:
        """With the score of even odds at which these rows' risks add up to their events."""
        even = calibration.even_score(*self._pooled(scores, answers, weights), self.doubling)
        return replace(self, even=round(even, 2) + 0.0)

    def recalibrated(self, says: Callable[[], Says], answers: NDArray[Any], weights: Weights) -> Self:
        scores, events, totals = self._pooled(says().amounts[:, 0], answers, weights)

        def loss(doubling: float, even: float | None = None) -> float:
            even = calibration.even_score(scores, events, totals, doubling) if even is None else even
            log_odds = (scores - even) * (math.log(2) / doubling)
            return float(totals @ np.logaddexp(0, log_odds) - events @ log_odds)

        doubling = to_digits(calibration.refitted_doubling(self.doubling, loss), 3)
        if loss(self.doubling, self.even) - loss(doubling) < calibration.CONTRADICTION:
            return self
        return replace(self, doubling=doubling, even=round(calibration.even_score(scores, events, totals, doubling), 2))

    def figures(self, rules: Sequence[PointsRule]) -> Iterable[str]:
        return (per_class_text(self.target.classes, rule.counts) for rule in rules)

    def closing(self, rules: Sequence[PointsRule]) -> Sequence[str]:
        lowest, highest = score_range(rules)
        reach = _TABLE_DOUBLINGS * self.doubling
        scores = table_scores(*np.clip([self.even - reach, self.even + reach], lowest, highest).tolist())
        event = label_text(self.target.classes[self.event])
        other = label_text(self.target.classes[1 - self.event])
        table = aligned_lines([["Score", *scores], [f"Risk of {event}", *map(percent_text, self.risks(scores))]])
        return [*table, f"{_DECISION} {self.threshold} or more gives {event} and a lower one gives {other}."]

    def notes(self, rules: Sequence[PointsRule]) -> Iterator[str]:
        yield f"{_SCALE} {number_text(self.even)}, and its odds double every {number_text(self.doubling)} points."
        yield f"{_CLASSES} {', '.join(map(label_text, self.target.classes))}"

    @classmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[PointsRule]]:
        def read_rule(conditions: Conjunction, line: Line) -> PointsRule:
            return PointsRule(conditions, (line.numeral(),), line.class_figures(target.classes))

        target = Target(page.target_name(title), page.required_note(_CLASSES, _read_two_classes))
        read_zero_start(page)
        page.take(_SCORE_ROW)
        tabled = page.take(_RISK_ROW)
        with sentence(page, _SCALE).reading() as line:
            even = line.numeral()
            line.expect(", and its odds double")
            doubling = read_doubling(line)
        with sentence(page, _DECISION).reading() as line:
            threshold = math.ceil(line.numeral())
            line.expect("or more gives")
            event = line.class_position(target.classes)
            line.expect("and a lower one gives")
            if line.class_position(target.classes) == event:
                raise InputError("high and low scores must give different classes")
            if not all(row.text.startswith(f"{label_text(target.classes[event])} ") for row in tabled):
                raise InputError("high scores must give the class whose risk the table shows")
            return cls(target, event, even, doubling, threshold), read_rule

    def record(self) -> Record:
        scale = {"even": self.even, "doubling": self.doubling, "threshold": self.threshold}
        return {"target": target_record(self.target), "event": self.target.classes[self.event], **scale}

    def rule_record(self, rule: PointsRule) -> Record:
        return {"then": rule.points[0], "counts": rule.counts}

    @classmethod
    def parse(cls, record: Record) -> Self:
        found = convert(record, _OutcomeRecord)
        target = parse_target(found.target)
        return cls(target, parse_class(found.event, target), found.even, found.doubling, found.threshold)

    def parse_rule(self, conditions: Conjunction, record: Record) -> PointsRule:
        found = convert(record, _RuleRecord)
        return PointsRule(conditions, (found.then,), found.counts)

    def _distance_from_middle(self) -> float:
        return abs(self.even)

    def _pooled(self, scores: NDArray[np.float64], answers: NDArray[Any], weights: Weights) -> tuple[Any, Any, Any]:
        """The distinct scores, and the weight of the events and of all the rows at each."""
        places, distinct = pd.factorize(scores, sort=True)
        amounts = calibration.evidence_weights(weights, len(scores))
        return distinct, np.bincount(places, amounts * (answers == self.event)), np.bincount(places, amounts)


def _read_two_classes(line: Line) -> tuple[Label, ...]:
    if len(classes := line.labels()) != 2:
        raise InputError("this scorecard needs two classes")
    return classes
