"""Scorecards for two classes, and for several."""

import math
from dataclasses import replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.kernels.arrays import Floats, Ints
from antrules.model.decisions.needs import Need
from antrules.model.outcomes.points.base import PointsRule
from antrules.model.outcomes.points.risk import Risk
from antrules.model.outcomes.points.several_classes import ClassScores
from antrules.model.rule_model import RuleModel
from antrules.model.rules import to_digits
from antrules.search.engine.objectives.losses import Logistic, Loss, Softmax
from antrules.search.engine.scores.lines import sparse_points, whole_points
from antrules.search.engine.scores.search import CardSearch, Lesson
from antrules.search.engine.scores.tasks import CardTask
from antrules.search.engine.teacher.lesson import LEAST_SKILL, N_INVENTED, teach
from antrules.search.engine.teacher.risks import focused, taught_risks

_MOST_CONDITIONS = 40
_CENTRING_STEPS = 8
_CENTRING_ROWS = 20_000
_CONDITIONS_PER_CLASS = 3  # chosen on the suite, to stay near the length of a list


class RiskTask(CardTask):
    """Points count towards the class at position `event`."""

    def __init__(self, dataset: Dataset, event: int, need: Need | None = None) -> None:
        super().__init__(dataset, dataset.labels)
        self._event = event
        self._need = need

    def loss_on(self, rows: Ints, weights: Floats) -> Loss:
        return Logistic((self.answers[rows] == self._event)[None].astype(np.float64), weights)

    def study(self, search: CardSearch) -> tuple[Loss, Lesson | None]:
        loss = self.loss_on(search.sample.rows, search.sample.weights)
        if not self.is_taught(search):
            return loss, None
        teaching, taught = taught_risks(search.bins, search.columns, search.sample, loss)
        if self._need:
            taught = focused(taught, teaching.scores, self._need)[0]
        return loss, self.lesson_of(search, loss, teaching, taught)

    def finished(self, search: CardSearch, rules: list[PointsRule], start: Floats, products: Floats) -> RuleModel:
        whole, worth = whole_points(points_of(rules, 1), products)
        draft = Risk(self.dataset.target, self._event, 0.0, to_digits(math.log(2) / worth, 3), 0)
        model, scores = self.counted(search, draft, with_points(rules, whole))
        outcome = draft.centred(scores[:, 0], self.answers, self.dataset.weights)
        return replace(model, outcome=replace(outcome, threshold=math.floor(outcome.even) + 1))


class ClassesTask(CardTask):
    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset, dataset.labels)
        self.usual_size = min(_MOST_CONDITIONS, _CONDITIONS_PER_CLASS * (dataset.n_classes + 1))

    def loss_on(self, rows: Ints, weights: Floats) -> Loss:
        return Softmax((self.answers[rows] == np.arange(self.dataset.n_classes)[:, None]).astype(np.float64), weights)

    def study(self, search: CardSearch) -> tuple[Loss, Lesson | None]:
        sample = search.sample
        loss = self.loss_on(sample.rows, sample.weights)
        if not self.is_taught(search) or len(sample.rows) > N_INVENTED:
            return loss, None
        found = teach(search.bins, search.columns, sample, self.dataset.n_classes, search.seed)
        if found.skill < LEAST_SKILL:
            return loss, None
        weights = found.memberships.sum(axis=0)
        taught = Softmax(found.memberships / weights, weights)
        information = taught.total(taught.constant_scores()) - taught.total(np.log(taught.targets + 1e-9))
        return loss, Lesson(found.bins, taught, information, loss.total(np.log(found.held_out.T + 0.01)))

    def finished(self, search: CardSearch, rules: list[PointsRule], start: Floats, products: Floats) -> RuleModel:
        n_classes = self.dataset.n_classes
        whole, worth = whole_points(sparse_points(points_of(rules, n_classes), products), products)
        draft = ClassScores(self.dataset.target, (0.0,) * n_classes, to_digits(math.log(2) / worth, 3))
        model, scores = self.counted(search, draft, with_points(rules, whole))
        rows = search.sample.rows[:_CENTRING_ROWS]
        start = _centring(self.loss_on(rows, search.sample.weights[: len(rows)]), worth * scores[rows].T, start)
        first_scores = np.rint((start - start.min()) / worth)
        if not rules:  # rounding must not hand a near tie to the rarer class
            first_scores[self.dataset.class_totals().argmax()] += (
                np.count_nonzero(first_scores == first_scores.max()) > 1
            )
        return replace(model, outcome=replace(draft, first_scores=tuple(first_scores.tolist())))


def points_of(rules: list[PointsRule], n_outputs: int) -> Floats:
    return np.array([rule.points for rule in rules]).reshape(len(rules), n_outputs).T


def with_points(rules: list[PointsRule], points: Floats) -> list[PointsRule]:
    return [replace(rule, points=tuple(own)) for rule, own in zip(rules, points.T.tolist(), strict=True)]


def _centring(loss: Loss, scores: Floats, start: Floats) -> Floats:
    """The starting scores at which each class's probabilities add up to its rows."""
    wanted = loss.targets @ loss.weights + 0.1
    for _ in range(_CENTRING_STEPS):
        start = start + np.log(wanted / (loss.means(scores + start[:, None]) @ loss.weights + 0.1))
    return start
