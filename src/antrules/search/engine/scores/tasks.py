"""What a scorecard is searched for. A task owns the loss, the teacher, and the finished model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.weights import rows_behind
from antrules.kernels.arrays import Floats, Ints
from antrules.model.combiners.total import Total
from antrules.model.conditions import Operator
from antrules.model.matching import Matcher
from antrules.model.outcomes.points.base import Points, PointsRule
from antrules.model.rule_model import RuleModel, rule_model
from antrules.search.engine.objectives.losses import Logistic, Loss, Softmax
from antrules.search.engine.round_cuts import with_round_cuts
from antrules.search.engine.sample import Sample, draw_sample, sample_limit
from antrules.search.engine.scores.fitting import cross_products
from antrules.search.engine.scores.lines import (
    conditions_of,
    facing_the_few,
    in_reading_order,
    slope_of,
    with_plain_steps,
    without_repeats,
)
from antrules.search.engine.scores.pool import Card
from antrules.search.engine.scores.search import CardSearch, Lesson
from antrules.search.engine.scores.terms import Space, Term
from antrules.search.engine.teacher.boosted import Teaching

# The share by which each answer moves towards the teacher's. Anything from 0.7 to 0.9 did as well on the field tables.
_TAUGHT_SHARE = 0.8
# From this many rows the answers themselves are steady enough, and a teacher only costs time.
_MOST_TAUGHT_ROWS = 30_000
# Nats that moving a cut off its bin's edge must gain.
_LEAST_MOVE = 4.0


class CardTask(ABC):
    """`CardSearch` calls `sample`, `study` and then `model`.

    Attributes:
        dataset: The training rows. Their labels guide the sampling and the binning.
        answers: The right answers, as the finished model's outcome encodes them.
        usual_size: The most conditions, unless the user says otherwise.
        ridge: How firmly the points are held near 0.
    """

    has_slopes = False
    usual_size = 12
    ridge = 0.1

    def __init__(self, dataset: Dataset, answers: Floats | Ints) -> None:
        self.dataset = dataset
        self.answers = answers

    def sample(self) -> Sample:
        class_weights = np.ones(self.dataset.n_classes)
        return draw_sample(self.dataset, class_weights, sample_limit(self.dataset), answers=self.answers)

    @abstractmethod
    def loss_on(self, rows: Ints, weights: Floats) -> Loss:
        """The loss on these rows' own answers."""

    @abstractmethod
    def study(self, search: CardSearch) -> tuple[Loss, Lesson | None]:
        """The loss on the sample, and the lesson of a teacher that beats chance."""

    @abstractmethod
    def finished(self, search: CardSearch, rules: list[PointsRule], start: Floats, products: Floats) -> RuleModel:
        """The model of these lines, whose points are still real numbers on the scale of the loss.

        `products` says, for each output, how firmly the rows hold the points.
        """

    def model(self, search: CardSearch, space: Space, loss: Loss, card: Card) -> RuleModel:
        card = facing_the_few(space, with_plain_steps(space, card), partial(self._obeys_limits, search))
        rules = []
        for term, points in zip(card.terms, card.fit.points.T[1:], strict=True):
            slope = None if term.ramp is None else slope_of(search.binned, term.ramp)
            units = 1.0 if term.ramp is None else np.ptp(space.ends(term.ramp))
            rules.append(PointsRule(conditions_of(search.binned, term), tuple((points / units).tolist()), (), slope))
        products = cross_products(space.features(card.terms), loss.derivatives(card.fit.scores)[1])
        centred = products[:, 1:, 1:] - products[:, 1:, :1] * products[:, :1, 1:] / (products[:, :1, :1] + 1e-9)
        start = card.fit.points[:, 0]
        rules, centred = without_repeats(self._with_round_cuts(search, rules, start), centred)
        return self.finished(search, rules, start, centred + 0.1 * np.eye(len(rules)))

    def lesson_of(
        self, search: CardSearch, loss: Loss, teaching: Teaching, taught: Loss | None = None
    ) -> Lesson | None:
        """`taught` is the loss that the teacher's scores make, if it is more than the sample's own rows."""
        if not teaching.is_skilled:
            return None
        taught = taught or loss.taught(teaching.scores, _TAUGHT_SHARE)
        information = taught.total(taught.constant_scores()) - taught.total(teaching.scores)
        return Lesson(teaching.bins, taught, information, loss.total(teaching.held_out))

    def is_taught(self, search: CardSearch) -> bool:
        return search.method.teacher and bool(search.binned) and len(search.sample.rows) <= _MOST_TAUGHT_ROWS

    def makes_no_error(self, loss: Loss, card: Card) -> bool:
        """Whether the card gives every row's own class more than an even chance."""
        return isinstance(loss, Logistic | Softmax) and np.abs(loss.targets - loss.means(card.fit.scores)).max() < 0.5

    def counted(self, search: CardSearch, outcome: Points, rules: Sequence[PointsRule]) -> tuple[RuleModel, Floats]:
        """The lines that give points and obey the limits, in order and counted, and each training row's scores."""
        matcher = Matcher.for_dataset(self.dataset)
        sizes = rows_behind(self.dataset)
        uncounted = (0.0,) * len(outcome.count_names)
        kept = []
        spreads = []
        for rule in rules:
            multiples = rule.multiples(matcher)
            if any(rule.points) and sizes[multiples > 0].sum() >= search.limits.min_cases:
                kept.append(replace(rule, counts=uncounted))
                spreads.append(float(np.std(multiples[search.sample.rows]) * np.abs(rule.points).max()))
        model = rule_model(self.dataset.schema, in_reading_order(kept, spreads), outcome, Total())
        return model.counted(matcher, self.answers, self.dataset.weights), model.decide(matcher).says.amounts

    def _obeys_limits(self, search: CardSearch, term: Term) -> bool:
        limits = search.limits
        conditions = conditions_of(search.binned, term)
        if not limits.negation and any(test.operator in (Operator.DIFFERS, Operator.NOT_IN) for test in conditions):
            return False
        if limits.min_cases == 1:
            return True
        rows = Matcher.for_dataset(self.dataset).covers(conditions)
        return bool(rows_behind(self.dataset)[rows].sum() >= limits.min_cases)

    def _with_round_cuts(self, search: CardSearch, rules: list[PointsRule], start: Floats) -> list[PointsRule]:
        weights = self.dataset.all_weights / search.sample.row_weight

        def row_losses(matcher: Matcher, rows: Ints) -> Floats:
            scores = np.repeat(start[:, None], len(rows), axis=1)
            for rule in rules:
                slope = rule.slope
                units = 1.0 if slope is None else slope.units(self.dataset.values[slope.column][rows])
                scores += np.array(rule.points)[:, None] * (matcher.covers(rule.conditions) * units)
            return self.loss_on(rows, weights[rows]).by_row(scores)

        conjunctions = [rule.conditions for rule in rules]
        rounded = with_round_cuts(self.dataset, search.binned, conjunctions, row_losses, _LEAST_MOVE)
        return [replace(rule, conditions=conditions) for rule, conditions in zip(rules, rounded, strict=True)]
