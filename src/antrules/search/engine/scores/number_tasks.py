"""Scorecards for an amount, and for the time until an event."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from antrules.data.cuts import round_number
from antrules.data.dataset import Dataset
from antrules.data.schema import Target
from antrules.kernels.arrays import Floats, Ints
from antrules.model.matching import Matcher
from antrules.model.outcomes.base import Says
from antrules.model.outcomes.points.amount import Amount
from antrules.model.outcomes.points.base import PointsRule
from antrules.model.outcomes.points.calibration import cumulative_hazards
from antrules.model.outcomes.points.survival import Survival
from antrules.model.rule_model import RuleModel
from antrules.model.rules import to_digits
from antrules.search.engine.objectives.losses import Hazard, Loss, Squares
from antrules.search.engine.sample import stratified
from antrules.search.engine.scores.class_tasks import points_of, with_points
from antrules.search.engine.scores.fitting import fit_points
from antrules.search.engine.scores.lines import whole_points
from antrules.search.engine.scores.search import CardSearch, Lesson
from antrules.search.engine.scores.tasks import CardTask
from antrules.search.engine.teacher.boosted import boosted_teacher

_LEAST_NOISE = 1e-3  # as a share of the answers' variance; without a floor, any line at all would pay
# A line's points are rounded by no more than this share of the error that is left.
_PRECISION = 0.05
_SLIGHT_RIDGE = 1e-3
# The teacher shrinks the hazards. With so many events for each condition, the rows set the scale without flattering it.
_EVENTS_TO_RESCALE = 100
_TIME_QUANTILES = (0.25, 0.5, 0.75)
# While lines are chosen, an answer counts as no further from the teacher's than this many typical errors.
_FARTHEST_ANSWER = 3.5


class AmountTask(CardTask):
    """The search sees the amounts with a mean of 0 and a variance of 1."""

    has_slopes = True
    usual_size = 20
    ridge = 6.0  # chosen on the field tables; with much less, two lines that cancel single out one wild row

    def __init__(self, inputs: Dataset, amounts: Floats) -> None:
        super().__init__(stratified(inputs, amounts), amounts)
        size = np.abs(amounts).max() or 1.0  # squares of very large or small numbers would be lost
        mean = np.average(amounts / size, weights=inputs.weights)
        self._mean = float(size * mean)
        self._spread = float(size * math.sqrt(np.average((amounts / size - mean) ** 2, weights=inputs.weights)))
        self._noise = 1.0

    def loss_on(self, rows: Ints, weights: Floats) -> Loss:
        return Squares(((self.answers[rows] - self._mean) / (self._spread or 1.0))[None], weights / self._noise)

    def study(self, search: CardSearch) -> tuple[Loss, Lesson | None]:
        sample = search.sample
        loss = self.loss_on(sample.rows, sample.weights)
        if not self.is_taught(search):
            return loss, None
        teaching = boosted_teacher(search.bins, search.columns, sample, loss)
        self._noise = float(np.clip(2 * loss.total(teaching.held_out) / sample.weights.sum(), _LEAST_NOISE, 1.0))
        loss = self.loss_on(sample.rows, sample.weights)
        reach = _FARTHEST_ANSWER * math.sqrt(self._noise)
        calm = Squares(loss.targets.clip(teaching.held_out - reach, teaching.held_out + reach), loss.weights)
        # The noisier the answers are, the more the teacher is believed.
        lesson = self.lesson_of(search, loss, teaching, calm.taught(teaching.scores, self._noise))
        return loss, lesson and lesson._replace(own_share=1 - self._noise)

    def finished(self, search: CardSearch, rules: list[PointsRule], start: Floats, products: Floats) -> RuleModel:
        points, error = self._refitted(search, rules)
        step = _PRECISION * max(error, _LEAST_NOISE * self._spread) or 1.0
        units = [1.0 if rule.slope is None else rule.slope.high - rule.slope.low for rule in rules]
        rounded = [_rounded(amount, step / size) for amount, size in zip(points, units, strict=True)]
        draft = Amount(self.dataset.target.name, 0.0)
        model, scores = self.counted(search, draft, with_points(rules, np.array([rounded])))
        first_amount = float(np.average(self.answers - scores[:, 0], weights=self.dataset.weights))
        first_amount = _rounded(first_amount, step) if self._spread else float(self.answers[0])
        return replace(model, outcome=replace(draft, first_amount=first_amount))

    def _refitted(self, search: CardSearch, rules: list[PointsRule]) -> tuple[list[float], float]:
        """The points in the target's units, now that cuts and ranges are round, and the error that they leave."""
        sample = search.sample
        names = {
            name for rule in rules for name in (*(test.column for test in rule.conditions), *rule.measured_columns)
        }
        values = {name: self.dataset.values[name][sample.rows] for name in names}
        matcher = Matcher(self.dataset.schema, values, len(sample.rows))
        features = np.array([np.ones(len(sample.rows)), *(rule.multiples(matcher) for rule in rules)])
        tops = np.maximum(features.max(axis=1), 1e-300)
        scaled = (features / tops[:, None]).astype(np.float32)
        fit = fit_points(scaled, search.loss, _SLIGHT_RIDGE, np.zeros((1, len(features))))
        # The ridge is for noise as large as the teacher's. Lines that leave less are held less, so exact ones stay so.
        noise_left = min(1.0, 2 * fit.loss / len(sample.rows))
        fit = fit_points(scaled, search.loss, max(_SLIGHT_RIDGE, self.ridge * noise_left), fit.points)
        points = fit.points[0, 1:] / tops[1:]
        if search.limits.directions:  # a refit must not turn a monotone line round
            points *= np.sign(points) == np.sign(points_of(rules, 1)[0])
        error = math.sqrt(2 * search.loss.total(fit.scores) / search.loss.weights.sum())
        return (self._spread * points).tolist(), self._spread * error


class SurvivalTask(CardTask):
    """`answers` has each row's time and event. The table gives the survival at `times`, or else at some round ones."""

    def __init__(self, inputs: Dataset, answers: Floats, names: Sequence[str], times: Sequence[float] | None) -> None:
        early = answers[:, 0] <= np.median(_event_times(answers))
        strata = (answers[:, 1] * (1 + early)).astype(np.int64)
        super().__init__(replace(inputs, target=Target(names[0], (0, 1, 2)), labels=strata), answers)
        self._names = names
        self._times = tuple(times or _round_times(answers))
        self._exposures = np.zeros(len(answers))

    def loss_on(self, rows: Ints, weights: Floats) -> Loss:
        return Hazard(self.answers[rows, 1][None], weights, self._exposures[rows])

    def study(self, search: CardSearch) -> tuple[Loss, Lesson | None]:
        """The baseline depends on the hazards, so it is estimated again once the teacher has some."""
        sample = search.sample
        loss = self._with_baseline(search, np.zeros(len(sample.rows)))
        if not search.binned:
            return loss, None
        first = boosted_teacher(search.bins, search.columns, sample, loss)
        if not first.is_skilled:
            return loss, None
        loss = self._with_baseline(search, first.scores[0])
        if not search.method.teacher:
            return loss, None
        return loss, self.lesson_of(search, loss, boosted_teacher(search.bins, search.columns, sample, loss))

    def finished(self, search: CardSearch, rules: list[PointsRule], start: Floats, products: Floats) -> RuleModel:
        whole, worth = whole_points(points_of(rules, 1), products)
        duration, event = self._names
        draft = Survival(
            duration, event, to_digits(math.log(2) / worth, 3), 0.0, self._times, (1.0,) * len(self._times)
        )
        model, scores = self.counted(search, draft, with_points(rules, whole))
        anchored = replace(draft, anchor=round(float(np.average(scores[:, 0], weights=self.dataset.weights))) + 0.0)
        if self.answers[:, 1].sum() >= _EVENTS_TO_RESCALE * max(1, model.n_conditions):
            outcome = anchored.recalibrated(lambda: Says(scores), self.answers, self.dataset.weights)
            return replace(model, outcome=outcome)
        return replace(model, outcome=anchored.with_baseline(scores[:, 0], self.answers, self.dataset.weights))

    def _with_baseline(self, search: CardSearch, scores: Floats) -> Loss:
        sample = search.sample
        times, events = self.answers[sample.rows].T
        distinct, totals = cumulative_hazards(times, events, np.exp(scores.clip(-30, 30)), sample.weights)
        self._exposures = np.append(0.0, totals)[distinct.searchsorted(self.answers[:, 0], side="right")]
        return self.loss_on(sample.rows, sample.weights)


def _rounded(amount: float, reach: float) -> float:
    return round_number(amount - reach / 2, amount + reach / 2, amount) + 0.0


def _round_times(answers: Floats) -> list[float]:
    """Round times by which about a quarter, a half and three quarters of the events have come."""
    quantiles = np.quantile(_event_times(answers), _TIME_QUANTILES).tolist()
    return sorted({round_number(0.8 * time, 1.2 * time, time) for time in quantiles} - {0.0}) or [1.0]


def _event_times(answers: Floats) -> Floats:
    """Or all the times, in a fold that has no event."""
    return answers[answers[:, 1] == answers[:, 1].max(), 0]
