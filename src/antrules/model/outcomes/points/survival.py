"""Points for the time until an event. The score multiplies the hazard, which gives the survival at chosen times."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.targets import times_and_events
from antrules.errors import InputError
from antrules.model.answers import Weights, answer_columns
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
from antrules.model.rules import to_digits
from antrules.model.text.page import Page
from antrules.model.text.phrases import number_text, percent_text, quote
from antrules.model.text.tokens import Line
from antrules.text_tables import aligned_lines

_SCALE = "The table follows from this: the hazard doubles"
_BASELINE = "Survival by time, at a score of"
_EVENT = "A higher score means sooner. The event is a 1 in the column:"
_TABLE_ROWS = ("Score ", "Survival at ")
_COUNTS = ("censored", "events")


class _OutcomeRecord(Struct):
    duration: str
    event: str
    doubling: float
    anchor: float
    times: tuple[float, ...]
    survival: tuple[float, ...]


class _RuleRecord(Struct):
    then: float
    counts: tuple[float, ...]


@dataclass(frozen=True)
class Survival(WholePoints):
    """A row that scores `anchor` has the survival `baseline` at the `times`. Hazards are proportional."""

    task = "survival"
    count_names = tuple(f"training_{name}" for name in _COUNTS)

    duration: str
    event_column: str
    doubling: float
    anchor: float
    times: tuple[float, ...]
    baseline: tuple[float, ...]

    def __post_init__(self) -> None:
        is_rising = all(0 <= earlier < later < math.inf for earlier, later in pairwise((0.0, *self.times)))
        is_falling = all(0 < later <= earlier for earlier, later in pairwise((1.0, *self.baseline)))
        if not (self.times and len(self.times) == len(self.baseline) and is_rising and is_falling):
            raise InputError("the times must rise from above 0, each with a survival that falls from 1 towards 0")

    @property
    def target_columns(self) -> tuple[str, ...]:
        return self.duration, self.event_column

    def survival(self, scores: Any) -> NDArray[np.float64]:
        """A row for each score, and a column for each time."""
        hazards = np.exp2(np.clip((np.asarray(scores, np.float64) - self.anchor) / self.doubling, -1000, 1000))
        return np.array(self.baseline) ** hazards[:, None]

    def explanation(self, says: Says) -> dict[str, Any]:
        scores = says.amounts[:, 0].astype(np.int64)
        return {"prediction": scores, "score": scores}

    def answers(self, labels: Any, n_rows: int) -> NDArray[np.float64]:
        return times_and_events(answer_columns(labels, self.target_columns, n_rows))

    def counted_as(self, answers: NDArray[Any]) -> NDArray[np.intp]:
        return answers[:, 1].astype(np.intp)

    def with_baseline(self, scores: NDArray[np.float64], answers: NDArray[Any], weights: Weights) -> Self:
        """With the survival that these rows show. Beyond their last time, it stays as it was then."""
        hazards = np.exp2((scores - self.anchor) / self.doubling)
        amounts = calibration.evidence_weights(weights, len(scores))
        times, totals = calibration.cumulative_hazards(answers[:, 0], answers[:, 1], hazards, amounts)
        reached = np.append(0.0, totals)[times.searchsorted(self.times, side="right")]
        return replace(self, baseline=tuple(to_digits(max(math.exp(-total), 1e-300), 5) for total in reached))

    def recalibrated(self, says: Callable[[], Says], answers: NDArray[Any], weights: Weights) -> Self:
        scores = says().amounts[:, 0]
        places = np.unique(answers[:, 0], return_inverse=True)[1]
        amounts = calibration.evidence_weights(weights, len(scores))

        def loss(doubling: float) -> float:
            return calibration.partial_loss(places, answers[:, 1], scores * (math.log(2) / doubling), amounts)

        doubling = to_digits(calibration.refitted_doubling(self.doubling, loss), 3)
        is_contradicted = loss(self.doubling) - loss(doubling) >= calibration.CONTRADICTION
        return (replace(self, doubling=doubling) if is_contradicted else self).with_baseline(scores, answers, weights)

    def figures(self, rules: Sequence[PointsRule]) -> Iterable[str]:
        return (f"[events: {number_text(rule.counts[1])}, censored: {number_text(rule.counts[0])}]" for rule in rules)

    def closing(self, rules: Sequence[PointsRule]) -> Sequence[str]:
        scores = table_scores(*score_range(rules))
        columns = zip(self.times, self.survival(scores).T.tolist(), strict=True)
        rows = ([f"Survival at {number_text(time)}", *map(percent_text, shares)] for time, shares in columns)
        return aligned_lines([["Score", *scores], *rows])

    def notes(self, rules: Sequence[PointsRule]) -> Iterator[str]:
        pairs = zip(self.times, self.baseline, strict=True)
        baseline = ", ".join(f"{number_text(time)}: {number_text(share)}" for time, share in pairs)
        yield f"{_SCALE} every {number_text(self.doubling)} points."
        yield f"{_BASELINE} {number_text(self.anchor)}: [{baseline}]"
        yield f"{_EVENT} {quote(self.event_column)}"

    @classmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[PointsRule]]:
        def read_rule(conditions: Conjunction, line: Line) -> PointsRule:
            return PointsRule(conditions, (line.numeral(),), tuple(line.named_figures(*_COUNTS)))

        def read_baseline(line: Line) -> Any:
            anchor = line.numeral()
            line.expect(":")
            baseline = line.figures(line.numeral)
            return cls(duration, event_column, doubling, anchor, tuple(baseline), tuple(baseline.values()))

        read_zero_start(page)
        for start in _TABLE_ROWS:
            page.take(start)
        duration = page.target_name(title)
        event_column = page.required_note(_EVENT, Line.name)
        with sentence(page, _SCALE).reading() as line:
            doubling = read_doubling(line)
        return page.required_note(_BASELINE, read_baseline), read_rule

    def record(self) -> Record:
        scale = {"doubling": self.doubling, "anchor": self.anchor, "times": self.times, "survival": self.baseline}
        return {"duration": self.duration, "event": self.event_column, **scale}

    def rule_record(self, rule: PointsRule) -> Record:
        return {"then": rule.points[0], "counts": rule.counts}

    @classmethod
    def parse(cls, record: Record) -> Self:
        found = convert(record, _OutcomeRecord)
        return cls(found.duration, found.event, found.doubling, found.anchor, found.times, found.survival)

    def parse_rule(self, conditions: Conjunction, record: Record) -> PointsRule:
        found = convert(record, _RuleRecord)
        return PointsRule(conditions, (found.then,), found.counts)

    def _distance_from_middle(self) -> float:
        return abs(self.anchor)
