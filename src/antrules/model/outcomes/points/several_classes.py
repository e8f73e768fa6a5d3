"""Points for several classes. Each class has a score, and the gaps between the scores give the probabilities."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.schema import Label, Target
from antrules.errors import InputError
from antrules.model.answers import Weights, answer_columns, class_positions
from antrules.model.conditions import Conjunction
from antrules.model.outcomes.base import Record, RuleReader, Says
from antrules.model.outcomes.points import calibration
from antrules.model.outcomes.points.base import (
    START,
    PointsRule,
    WholePoints,
    read_doubling,
    sentence,
    signed_text,
    table_scores,
)
from antrules.model.rules import TIE_MARGIN, probabilities, to_digits
from antrules.model.storage.records import parse_target, target_record
from antrules.model.text.page import Page
from antrules.model.text.phrases import label_text, number_text, per_class_text
from antrules.model.text.tokens import Line, require_distinct
from antrules.text_tables import aligned_lines

_SCALE = "The table follows from this: a class's weight halves"
_HIGHEST = "The class with the highest score is predicted. A tie goes to the earlier class."
_CHEAPEST = "The class with the lowest expected cost is predicted. A tie goes to the earlier class."
_SHARES = "A class's probability is its share of all the classes' weights."
_COSTS = "Cost of each answer when the truth is"
_TABLE_ROWS = ("Points behind the top score", "Weight ")
_TABLE_HALVINGS = 7


class _OutcomeRecord(Struct):
    target: dict[str, Any]
    start: tuple[float, ...]
    doubling: float
    costs: tuple[tuple[float, ...], ...] | None


class _RuleRecord(Struct):
    then: tuple[float, ...]
    counts: tuple[float, ...]


@dataclass(frozen=True)
class ClassScores(WholePoints):
    """A class's probability is proportional to 2 to the power of its score / doubling.

    Attributes:
        costs: For each true class, the cost of each answer. If given, they decide rather than the highest score.
    """

    task = "classes"

    target: Target
    first_scores: tuple[float, ...]
    doubling: float
    costs: tuple[tuple[float, ...], ...] | None = None

    def __post_init__(self) -> None:
        size = len(self.target.classes)
        if len(self.first_scores) != size or not all(
            abs(score) < 1e9 and score % 1 == 0 for score in self.first_scores
        ):
            raise InputError("each class needs a whole starting score")
        if self.costs is not None:
            is_square = len(self.costs) == size and all(len(row) == size for row in self.costs)
            if not is_square or not all(0 <= cost < 1e100 for row in self.costs for cost in row):
                raise InputError("each pair of classes needs a cost that is not negative")

    @property
    def start(self) -> tuple[float, ...]:
        return self.first_scores

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target.name,)

    @property
    def class_targets(self) -> tuple[Target, ...]:
        return (self.target,)

    @property
    def count_names(self) -> Sequence[str]:
        return [f"count({label_text(label)})" for label in self.target.classes]

    def judged(self, scores: NDArray[np.float64]) -> Says:
        if self.costs is None:
            return Says(scores, scores.argmax(axis=1))
        weights = self._weights(scores)
        expected = sum(weights[:, [truth]] * row for truth, row in enumerate(np.array(self.costs)))
        is_least = expected <= np.min(expected, axis=1, keepdims=True) * (1 + TIE_MARGIN)
        return Says(scores, is_least.argmax(axis=1))

    def predictions(self, says: Says) -> NDArray[Any]:
        return self.target.labels[says.choices]

    def probabilities(self, says: Says) -> NDArray[np.float64]:
        assert says.choices is not None
        return probabilities(self._weights(says.amounts), says.choices)

    def explanation(self, says: Says) -> dict[str, Any]:
        scores = says.amounts.astype(np.int64)
        each = {f"score({label})": column for label, column in zip(self.target.classes, scores.T, strict=True)}
        return {"prediction": self.predictions(says), "score": scores[np.arange(len(scores)), says.choices], **each}

    def deciding(self, rules: Sequence[PointsRule], costs: NDArray[np.float64]) -> tuple[Self, Sequence[PointsRule]]:
        return replace(self, costs=tuple(map(tuple, costs.tolist()))), rules

    def answers(self, labels: Any, n_rows: int) -> NDArray[np.intp]:
        (series,) = answer_columns(labels, self.target_columns, n_rows)
        return class_positions(self.target, series)

    def counted_as(self, answers: NDArray[Any]) -> NDArray[np.intp]:
        return answers

    def recalibrated(self, says: Callable[[], Says], answers: NDArray[Any], weights: Weights) -> Self:
        scores = says().amounts
        behind = scores - scores.max(axis=1, keepdims=True)
        amounts = calibration.evidence_weights(weights, len(scores))
        own = float(amounts @ behind[np.arange(len(scores)), answers])

        def loss(doubling: float) -> float:
            return float(amounts @ np.log(np.exp2(behind / doubling).sum(axis=1))) - own * math.log(2) / doubling

        doubling = to_digits(calibration.refitted_doubling(self.doubling, loss), 3)
        # On the training rows a refit would always gain a little, and be too sure of itself.
        allowance = max(calibration.CONTRADICTION, loss(self.doubling) / 2 if doubling < self.doubling else 0)
        return self if loss(self.doubling) - loss(doubling) < allowance else replace(self, doubling=doubling)

    def fault(self, rule: PointsRule) -> str | None:
        return super().fault(rule) or (None if any(rule.points) else "gives no points")

    def text(self, rule: PointsRule) -> str:
        pairs = zip(self.target.classes, rule.points, strict=True)
        return ", ".join(f"{label_text(label)} {signed_text(points)}" for label, points in pairs if points)

    def figures(self, rules: Sequence[PointsRule]) -> Iterable[str]:
        return (per_class_text(self.target.classes, rule.counts) for rule in rules)

    def opening(self) -> Sequence[str]:
        pairs = zip(self.target.classes, self.start, strict=True)
        return [f"{START} {', '.join(f'{label_text(label)} {signed_text(score)}' for label, score in pairs)}."]

    def closing(self, rules: Sequence[PointsRule]) -> Sequence[str]:
        gaps = table_scores(0, _TABLE_HALVINGS * self.doubling)
        weights = (f"{2 ** (-gap / self.doubling):.2g}" for gap in gaps)
        table = aligned_lines([[_TABLE_ROWS[0], *gaps], ["Weight", *weights]])
        return [*table, _SHARES, _HIGHEST if self.costs is None else _CHEAPEST]

    def notes(self, rules: Sequence[PointsRule]) -> Iterator[str]:
        yield f"{_SCALE} every {number_text(self.doubling)} points."
        for label, row in zip(self.target.classes, self.costs or (), strict=False):
            yield f"{_COSTS} {label_text(label)}: {per_class_text(self.target.classes, row)}"

    @classmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[PointsRule]]:
        def read_rule(conditions: Conjunction, line: Line) -> PointsRule:
            pairs = line.series(lambda: (line.class_position(classes), line.numeral()))
            require_distinct([position for position, _ in pairs])
            points = tuple(dict(pairs).get(position, 0.0) for position in range(len(classes)))
            return PointsRule(conditions, points, line.class_figures(classes))

        def read_costs(line: Line) -> tuple[int, tuple[float, ...]]:
            truth = line.class_position(classes)
            line.expect(":")
            return truth, line.class_figures(classes)

        if page.mentions(_HIGHEST if page.mentions(_COSTS) else _CHEAPEST):
            raise InputError(
                f"the sentence on which class is predicted and the lines that start {_COSTS!r} disagree; "
                "to let the highest score win, delete both"
            )
        page.skip(_SHARES, _HIGHEST, _CHEAPEST)
        for start in _TABLE_ROWS:
            page.take(start)
        with sentence(page, _SCALE).reading() as line:
            doubling = read_doubling(line)
        name = page.target_name(title)
        with sentence(page, START).reading() as line:
            starts: list[tuple[Label, float]] = line.series(lambda: (line.label(), line.numeral()))
            classes = tuple(label for label, _ in starts)
            require_distinct(classes)
            outcome = cls(Target(name, classes), tuple(score for _, score in starts), doubling)
        if rows := dict(page.notes(_COSTS, read_costs)):
            if len(rows) < len(classes):
                raise InputError(f"the line that starts {_COSTS!r} is absent for a class")
            outcome = replace(outcome, costs=tuple(rows[truth] for truth in sorted(rows)))
        return outcome, read_rule

    def record(self) -> Record:
        return {
            "target": target_record(self.target),
            "start": self.start,
            "doubling": self.doubling,
            "costs": self.costs,
        }

    def rule_record(self, rule: PointsRule) -> Record:
        return {"then": rule.points, "counts": rule.counts}

    @classmethod
    def parse(cls, record: Record) -> Self:
        found = convert(record, _OutcomeRecord)
        return cls(parse_target(found.target), found.start, found.doubling, found.costs)

    def parse_rule(self, conditions: Conjunction, record: Record) -> PointsRule:
        found = convert(record, _RuleRecord)
        return PointsRule(conditions, found.then, found.counts)

    def _points_columns(self, rules: Sequence[PointsRule]) -> dict[str, Any]:
        columns = zip(self.target.classes, self.says(rules).amounts.T, strict=True)
        return {f"points({label_text(label)})": points for label, points in columns}

    def _distance_from_middle(self) -> NDArray[np.float64]:
        return np.abs(self.start)

    def _weights(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.exp2((scores - scores.max(axis=1, keepdims=True)) / self.doubling)
